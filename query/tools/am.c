/*
 * query/tools/am.c - annals am
 */
#include "query/am/am.h"

#include "common/error.h"
#include "common/libgit2.h"
#include "query/tools/shared/diff.h"

static char *
identity_part(git_repository *repository, const char *variable,
	      const char *setting)
{
	if (g_getenv(variable))
		return g_strdup(g_getenv(variable));
	return repository ? libgit2_setting(repository, setting) : NULL;
}

/* Whoever signs off is the committer that git would name in this folder. */
static void
am_prepare(json_t *args)
{
	if (!json_get_bool(args, "signoff") || json_object_get(args, "signer"))
		return;

	g_autoptr(git_repository) repository = libgit2_open(".", 0, NULL);
	g_autofree char *name =
		identity_part(repository, "GIT_COMMITTER_NAME", "user.name");
	g_autofree char *address =
		identity_part(repository, "GIT_COMMITTER_EMAIL", "user.email");
	g_autofree char *signer =
		name && address ? g_strdup_printf("%s <%s>", name, address) :
				  NULL;

	if (signer)
		json_put_text(args, "signer", signer);
}

static gboolean
check_signer(const ToolCall *call, const char *signer, GError **error)
{
	if (!signer)
		return !tool_arg_bool(call, "signoff") ||
		       fail(error, ANNALS_ERROR_USAGE,
			    "git's user.name and user.email are not known here, so nobody can sign off\n"
			    "hint: Set them and run this in a work tree, or give --signer.");
	return g_regex_match_simple("\\A[^<>\\n]+ <[^<>\\s]+>\\z", signer,
				    G_REGEX_RAW, 0) ||
	       fail(error, ANNALS_ERROR_USAGE,
		    "invalid signer \"%.100s\": must be as in \"Ann Reed <ann@example.org>\"",
		    signer);
}

static void
push_commit(json_t *list, const AmCommit *commit)
{
	json_t *object = json_push_object(list);

	json_put_int(object, "part", commit->part);
	json_put_text(object, "message_id", commit->message_id);
	json_put_text(object, "subject", commit->mail.subject);

	json_t *tags = json_put_array(object, "tags");

	for (guint i = 0; i < commit->tags->len; i++)
		json_array_append_new(
			tags, json_string_nocheck(commit->tags->pdata[i]));
}

static json_t *
am_run(ToolCall *call, GError **error)
{
	if (call->max_bytes)
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"am takes no max_bytes, since git would apply a cut mbox in part\n"
			"hint: Take fewer parts instead.");

	AmOptions options = {
		.choice = { .message_id = tool_arg_text(call, "message_id"),
			    .filename = tool_arg_text(call, "filename"),
			    .version = tool_arg_text(call, "version"),
			    .parts = tool_arg_text(call, "parts") },
		.adds_link = tool_arg_bool(call, "link"),
		.allows_controls =
			tool_arg_bool(call, "allow_control_characters"),
		.signer = tool_arg_text(call, "signer"),
	};
	g_autoptr(GPtrArray) commits =
		check_signer(call, options.signer, error) ?
			am_commits(call, &options, error) :
			NULL;

	if (!commits)
		return NULL;

	g_autoptr(GString) mbox = g_string_new(NULL);
	json_t *result = json_object();
	json_t *list = json_put_array(result, "commits");

	for (guint i = 0; i < commits->len; i++) {
		const AmCommit *commit = commits->pdata[i];

		push_commit(list, commit);
		mail_commit_write(&commit->mail, commit->message_id, mbox);
	}
	json_put_bytes(result, "mbox", mbox->str, mbox->len);
	return result;
}

static void
am_print(Printer *out, G_GNUC_UNUSED const json_t *args, const json_t *result)
{
	const json_t *commit, *tag;
	gsize i, j;

	print_diff(out, json_object_get(result, "mbox"));
	json_array_foreach(json_object_get(result, "commits"), i, commit) {
		print_aside(out, "%s", json_get_text(commit, "subject"));
		json_array_foreach(json_object_get(commit, "tags"), j, tag)
			print_aside(out, "  + %s", json_string_value(tag));
	}
}

static const ToolParam am_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .takes_id = TRUE,
	  .help = "Any message of the series, or a reply to one; its URL in an archive; or the series_id." },
	{ .name = "filename",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .help = "Where the message has variants for several branches, a file of the one to take." },
	{ .name = "version",
	  .type = PARAM_TEXT,
	  .letter = 'v',
	  .takes_id = TRUE,
	  .placeholder = "N",
	  .help = "That version, as 3 or v3; or \"" AM_THIS_VERSION
		  "\" for the one of that message. By default the newest." },
	{ .name = "parts",
	  .type = PARAM_TEXT,
	  .letter = 'P',
	  .takes_id = TRUE,
	  .max_bytes = 1000,
	  .placeholder = "LIST",
	  .help = "Only these parts, as 1,3-5." },
	{ .name = "link",
	  .type = PARAM_BOOL,
	  .letter = 'l',
	  .help = "Add a Link: to each patch in its archive, or a Message-ID: if no archive is known." },
	{ .name = "signoff",
	  .type = PARAM_BOOL,
	  .letter = 's',
	  .help = "Add a Signed-off-by: with git's user.name and user.email." },
	{ .name = "signer",
	  .type = PARAM_TEXT,
	  .max_bytes = 1000,
	  .placeholder = "WHO",
	  .help = "Sign off as this \"Name <address>\"." },
	{ .name = "allow_control_characters",
	  .type = PARAM_BOOL,
	  .help = "Do not refuse characters that are invisible, reorder text or control a terminal." },
	{ 0 }
};

const Tool am_tool = {
	.name = "am",
	.summary =
		"Print a posted series for git am, with the tags that replies gave.",
	.description =
		"It needs \"annals-index mail addresses show\". Standard error lists the commits, and the tags that each gained.",
	.example =
		"annals am --link --signoff 20240601.1234@example.org | git am",
	.params = am_params,
	.is_unlisted = TRUE,
	.result =
		"commits:[{part:int message_id:str subject:str tags:[str]}] mbox:str",
	.prepare = am_prepare,
	.run = am_run,
	.print = am_print,
};
