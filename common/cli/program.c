/*
 * common/cli/program.c - from a command line to an exit status
 */
#include "common/cli/program.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <stdio.h>

#include "common/cli/flags.h"
#include "common/cli/help.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/text/nearest.h"
#include "common/text/utf8.h"
#include "common/tool/params.h"
#include "common/version.h"

enum {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE
};

static const ToolParam help_params[] = {
	{ .name = "help", .type = PARAM_BOOL, .letter = 'h' }, { 0 }
};

/* Only before the subcommand: after it, --version names a revision. */
static const ToolParam version_params[] = {
	{ .name = "version", .type = PARAM_BOOL, .letter = 'V' }, { 0 }
};

typedef struct {
	const Program *program;

	/* The tools, in their order and without "run", then the commands. */
	GArray *subcommands;
	GStringChunk *names;
	GPtrArray *params; /* of the tools */

	const Command *chosen;
	json_t *given, *options, *requests; /* the last: help and version */
} Invocation;

static void
list_subcommands(Invocation *in)
{
	for (const Tool *const *tool = in->program->tools; tool && *tool;
	     tool++) {
		char *name = g_string_chunk_insert(in->names, (*tool)->name);
		ToolParam *params = tool_params(*tool);
		Command command = { .name = g_strdelimit(name, "_", '-'),
				    .summary = (*tool)->summary,
				    .description = (*tool)->description,
				    .example = (*tool)->example,
				    .params = params };

		g_ptr_array_add(in->params, params);
		g_array_append_val(in->subcommands, command);
	}
	for (const Command *const *at = in->program->commands; *at; at++)
		g_array_append_vals(in->subcommands, *at, 1);
}

static const Command *
first_subcommand(const Invocation *in)
{
	return &g_array_index(in->subcommands, Command, 0);
}

/* Moves *argv past the subcommand's one or two words. */
static const Command *
take_subcommand(const Invocation *in, char ***argv)
{
	g_autofree char *one = g_strdelimit(g_strdup((*argv)[0]), "_", '-');
	g_autofree char *two = g_strjoin(" ", one, (*argv)[1], NULL);

	for (const Command *c = first_subcommand(in); c->name; c++) {
		gboolean is_one = g_str_equal(c->name, one);

		if (is_one || g_str_equal(c->name, two)) {
			*argv += is_one ? 1 : 2;
			return c;
		}
	}
	return NULL;
}

/* A first word alone, as "history", may be asked for its help. */
static gboolean
explain_unknown(const Invocation *in, char **argv, GError **error)
{
	g_autofree char *prefix = g_strconcat(argv[0], " ", NULL);
	g_autoptr(GString) members = g_string_new(NULL);
	g_autofree char *two = g_strjoin(" ", argv[0], argv[1], NULL);
	Nearest one_word = { .wanted = argv[0] }, two_words = { .wanted = two };

	for (const Command *c = first_subcommand(in); c->name; c++) {
		nearest_offer(&one_word, c->name);
		nearest_offer(&two_words, c->name);
		if (g_str_has_prefix(c->name, prefix))
			g_string_append_printf(members, "%s%s",
					       members->len ? ", " : "",
					       c->name + strlen(prefix));
	}
	if (members->len && (json_get_bool(in->requests, "help") ||
			     g_strcmp0(argv[1], "--help") == 0 ||
			     g_strcmp0(argv[1], "-h") == 0)) {
		help_list(in->program, first_subcommand(in), argv[0]);
		return TRUE;
	}
	if (members->len)
		return fail(error, ANNALS_ERROR_USAGE,
			    "%s command \"%s\"\n"
			    "hint: After \"%s\" comes one of: %s.",
			    argv[1] ? "unknown" : "incomplete", two, argv[0],
			    members->str);

	const Nearest *nearest =
		two_words.distance < one_word.distance ? &two_words : &one_word;
	if (!nearest_is_close(nearest))
		return fail(error, ANNALS_ERROR_USAGE,
			    "unknown command \"%s\"\n"
			    "hint: \"%s --help\" lists the commands. %s",
			    argv[0], in->program->name, in->program->sibling);
	return fail(
		error, ANNALS_ERROR_USAGE,
		"unknown command \"%s\"\n"
		"hint: The nearest one is \"%s\"; \"%s --help\" lists them all. %s",
		argv[0], nearest->best, in->program->name,
		in->program->sibling);
}

static gboolean
run_chosen(const Invocation *in, GError **error)
{
	const Program *program = in->program;
	g_autoptr(json_t) options =
		params_check(program->options, in->options, NULL, TRUE, error);

	if (!options || !config_load(error))
		return FALSE;
	if (program->apply_options && !program->apply_options(options, error))
		return FALSE;
	if (!in->chosen->run)
		return program->run_tool(
			program->tools[in->chosen - first_subcommand(in)],
			in->given, options, error);

	g_autoptr(json_t) args =
		params_check(in->chosen->params, in->given, NULL, TRUE, error);
	if (!args)
		return FALSE;
	json_object_update_missing(args, options);
	return in->chosen->run(args, error);
}

static gboolean
dispatch(Invocation *in, char **argv, GError **error)
{
	const FlagSet before[] = { { in->program->options, in->options },
				   { help_params, in->requests },
				   { version_params, in->requests },
				   { 0 } };

	if (!flags_parse(&argv, before, TRUE, error))
		return FALSE;
	if (json_get_bool(in->requests, "version")) {
		printf("%s " ANNALS_VERSION "\n", in->program->name);
		return TRUE;
	}
	if (*argv && g_str_equal(*argv, "help")) {
		json_put_bool(in->requests, "help", TRUE);
		argv++;
	}
	if (!*argv) {
		help_list(in->program, first_subcommand(in), NULL);
		return json_get_bool(in->requests, "help") ||
		       fail(error, ANNALS_ERROR_USAGE, "no command given");
	}

	in->chosen = take_subcommand(in, &argv);
	if (!in->chosen)
		return explain_unknown(in, argv, error);

	const FlagSet after[] = { { in->chosen->params, in->given },
				  { in->program->options, in->options },
				  { help_params, in->requests },
				  { 0 } };
	if (!flags_parse(&argv, after, FALSE, error))
		return FALSE;
	if (!json_get_bool(in->requests, "help"))
		return run_chosen(in, error);
	help_subcommand(in->program, in->chosen);
	return TRUE;
}

static int
report(const Invocation *in, const GError *error)
{
	g_autoptr(GString) message = g_string_new(NULL);
	gboolean usage =
		g_error_matches(error, ANNALS_ERROR, ANNALS_ERROR_USAGE);

	utf8_append_filtered(message, error->message, strlen(error->message));
	fflush(stdout);
	fprintf(stderr, "%s: %s\n", in->program->name, message->str);
	if (usage && in->chosen) {
		g_autofree char *synopsis =
			help_synopsis(in->program, in->chosen);

		fprintf(stderr, "usage: %s\n", synopsis);
		if (in->chosen->example)
			fprintf(stderr, "example: %s\n", in->chosen->example);
	}
	return usage ? EXIT_USAGE : EXIT_FAILED;
}

const char *
program_project(const json_t *options)
{
	const char *name = json_get_text(options, "project");

	return name ? name : config_text("ANNALS_PROJECT");
}

int
program_main(const Program *program, char **argv)
{
	g_autoptr(GArray) subcommands =
		g_array_new(TRUE, TRUE, sizeof(Command));
	g_autoptr(GStringChunk) names = g_string_chunk_new(512);
	g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(json_t) given = json_object();
	g_autoptr(json_t) options = json_object();
	g_autoptr(json_t) requests = json_object();
	g_autoptr(GError) error = NULL;
	Invocation in = { .program = program,
			  .subcommands = subcommands,
			  .names = names,
			  .params = params,
			  .given = given,
			  .options = options,
			  .requests = requests };

	/* Its clean-up at exit would race with the pools' ending threads. */
	OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
	g_set_prgname(program->name);
	list_subcommands(&in);
	gboolean done = dispatch(&in, argv + 1, &error);
	if (program->finish)
		program->finish(error);
	if (done && (fflush(stdout) != 0 || ferror(stdout)))
		done = fail(&error, ANNALS_ERROR_SYSTEM,
			    "could not write the output: %s",
			    g_strerror(errno));
	return done ? EXIT_DONE : report(&in, error);
}
