/*
 * common/cli/flags.c - parsing flags and operands
 */
#include "common/cli/flags.h"

#include "common/error.h"
#include "common/text/nearest.h"
#include "common/tool/params.h"

typedef struct {
	const ToolParam *param; /* NULL if there is none */
	json_t *values;
} Flag;

static Flag
find_flag(const FlagSet *sets, const char *name, char letter)
{
	for (; sets->values; sets++)
		for (const ToolParam *p = sets->params; p && p->name; p++)
			if (name ? g_str_equal(p->name, name) :
				   p->letter == letter ||
					    p->off_letter == letter)
				return (Flag){ p, sets->values };
	return (Flag){ 0 };
}

static void
store(Flag flag, const char *text)
{
	param_store(flag.param, text, flag.values);
}

static gboolean
store_next_word(Flag flag, char ***argv, GError **error)
{
	if (!**argv) {
		g_autofree char *name = param_flag(flag.param);

		return fail(error, ANNALS_ERROR_USAGE,
			    "option %s needs a value", name);
	}
	store(flag, *(*argv)++);
	return TRUE;
}

static gboolean
fail_unknown(const FlagSet *sets, const char *name, const char *word,
	     GError **error)
{
	Nearest nearest = { .wanted = name };
	int length = (int)strcspn(word, "=");

	for (; sets->values; sets++)
		for (const ToolParam *p = sets->params; p && p->name; p++)
			nearest_offer(&nearest, p->name);
	if (!nearest_is_close(&nearest))
		return fail(error, ANNALS_ERROR_USAGE,
			    "unknown option \"%.*s\"", length, word);

	g_autofree char *best =
		param_flag(&(ToolParam){ .name = nearest.best });
	return fail(error, ANNALS_ERROR_USAGE,
		    "unknown option \"%.*s\"\nhint: The nearest one is %s.",
		    length, word, best);
}

static gboolean
parse_long(const FlagSet *sets, const char *word, char ***argv, GError **error)
{
	const char *equals = strchr(word, '=');
	g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
	Flag flag = find_flag(sets, g_strdelimit(name, "-", '_'), 0);

	if (!flag.param && !equals && g_str_has_prefix(name, "no_")) {
		flag = find_flag(sets, name + strlen("no_"), 0);
		if (!flag.param || flag.param->type != PARAM_BOOL)
			return fail_unknown(sets, name, word, error);
		store(flag, "false");
		return TRUE;
	}
	if (!flag.param)
		return fail_unknown(sets, name, word, error);
	if (!equals && flag.param->type != PARAM_BOOL)
		return store_next_word(flag, argv, error);
	store(flag, equals ? equals + 1 : "true");
	return TRUE;
}

static gboolean
parse_short(const FlagSet *sets, const char *word, char ***argv, GError **error)
{
	for (const char *letter = word + 1; *letter; letter++) {
		Flag flag = find_flag(sets, NULL, *letter);

		if (!flag.param)
			return fail(
				error, ANNALS_ERROR_USAGE,
				"unknown option \"-%c\"\n"
				"hint: Put -- before an operand that begins with a hyphen.",
				*letter);
		if (flag.param->type == PARAM_BOOL) {
			store(flag,
			      *letter == flag.param->letter ? "true" : "false");
			continue;
		}
		if (!letter[1])
			return store_next_word(flag, argv, error);
		store(flag, letter + 1);
		break;
	}
	return TRUE;
}

static gboolean
parse_operand(const FlagSet *set, const char *word, GError **error)
{
	gboolean takes_any = FALSE;

	for (const ToolParam *p = set->params; p && p->name; p++) {
		takes_any |= p->positional;
		if (p->positional && (p->type == PARAM_TEXTS ||
				      !json_object_get(set->values, p->name))) {
			store((Flag){ p, set->values }, word);
			return TRUE;
		}
	}
	return fail(error, ANNALS_ERROR_USAGE, "unexpected operand \"%s\"%s",
		    word,
		    takes_any ? "\nhint: Quote a value that has spaces." : "");
}

static gboolean
is_long_flag(const FlagSet *sets, const char *word)
{
	if (!g_str_has_prefix(word, "--"))
		return FALSE;

	g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
	const char *bare = g_strdelimit(name, "-", '_') +
			   (g_str_has_prefix(word, "--no-") ? 3 : 0);
	Flag flag = find_flag(sets, bare, 0);

	/* A bare --color is the other program's, where it takes no value. */
	return flag.param &&
	       (flag.param->type != PARAM_CHOICE || strchr(word, '='));
}

/* One word that is a whole line, as 'grep x | head' is, stays as it is. */
static void
store_command_line(const FlagSet *set, const GPtrArray *words)
{
	const char *program = set->params->command_line;
	g_autoptr(GString) line = g_string_new(program);
	g_autofree char *start = g_strconcat(program, " ", NULL);

	for (guint i = 0; i < words->len; i++) {
		g_autofree char *quoted = g_shell_quote(words->pdata[i]);

		g_string_append_printf(line, " %s", quoted);
	}
	if (words->len == 1 && (g_str_has_prefix(words->pdata[0], start) ||
				g_str_has_prefix(words->pdata[0], "cd ")))
		g_string_assign(line, words->pdata[0]);
	if (words->len > 0)
		store((Flag){ set->params, set->values }, line->str);
}

static gboolean
parse_command_line(char ***argv, const FlagSet *sets, GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	gboolean only_operands = FALSE;

	for (const char *previous = ""; **argv;) {
		char *word = *(*argv)++;

		only_operands |= g_str_equal(word, "--");
		if (only_operands || g_str_equal(previous, "-e") ||
		    !is_long_flag(sets, word))
			g_ptr_array_add(words, word);
		else if (!parse_long(sets, word, argv, error))
			return FALSE;
		previous = word;
	}
	store_command_line(sets, words);
	return TRUE;
}

gboolean
flags_parse(char ***argv, const FlagSet *sets, gboolean stop_at_operand,
	    GError **error)
{
	gboolean only_operands = FALSE;
	gboolean ok = TRUE;

	if (sets->params && sets->params->command_line)
		return parse_command_line(argv, sets, error);
	while (ok && **argv) {
		const char *word = **argv;
		gboolean operand = only_operands || word[0] != '-' || !word[1];

		if (operand && stop_at_operand)
			break;
		++*argv;
		if (operand)
			ok = parse_operand(sets, word, error);
		else if (g_str_equal(word, "--"))
			only_operands = TRUE;
		else if (word[1] == '-')
			ok = parse_long(sets, word, argv, error);
		else
			ok = parse_short(sets, word, argv, error);
	}
	return ok;
}
