/*
 * query/tools/compare_patches.c - the compare_patches tool
 */
#include "common/error.h"
#include "query/links/patches.h"
#include "query/patch/parts.h"
#include "query/review/rebase.h"
#include "query/tools/shared/comparison.h"
#include "query/tools/shared/diff.h"
#include "query/tools/shared/series.h"

#define MAX_COMMIT_LINES 200000

typedef struct {
	GPtrArray *patches;
	json_t *about;
	RebaseSide named;
} Side;

static void
side_clear(Side *side)
{
	g_clear_pointer(&side->patches, g_ptr_array_unref);
	json_decref(side->about);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static gboolean
read_commit(Side *side, ToolCall *call, const char *name, GError **error)
{
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	Revision revision;

	if (!store || !revision_resolve(store, name, &revision, error))
		return FALSE;

	g_autoptr(Commit) commit = store_commit(store, revision.commit, error);
	g_autoptr(GArray) changes =
		commit ? changes_of_commit(call, store, commit->id, error) :
			 NULL;
	gint64 lines = 0;

	if (!changes)
		return FALSE;
	for (guint i = 0; i < changes->len; i++)
		lines += g_array_index(changes, FileChange, i).added +
			 g_array_index(changes, FileChange, i).removed;
	if (lines > MAX_COMMIT_LINES)
		return fail(
			error, ANNALS_ERROR_LIMIT,
			"commit %.12s changes %" G_GINT64_FORMAT
			" lines, and the limit is %d\n"
			"hint: Read it in parts with get_commit and its paths.",
			commit->sha, lines, MAX_COMMIT_LINES);

	Patch *patch = patch_of_commit(call, store, commit, NULL, error);
	if (!patch)
		return FALSE;
	side->patches = patches_new();
	g_ptr_array_add(side->patches, patch);
	side->named = (RebaseSide){ .commit = commit->id, .diff = patch };
	json_put_text(side->about, "sha", commit->sha);
	return TRUE;
}

static gboolean
read_post(Side *side, ToolCall *call, const char *name, GError **error)
{
	MailScope scope;

	if (!mail_scope_read(&scope, call, error))
		return FALSE;
	side->patches = patches_of_post(
		call, &scope, name, NULL,
		tool_arg_bool(call, "series") ? PATCHES_PATCHSET : PATCHES_OWN,
		error);
	if (!side->patches)
		return FALSE;
	side->named.message_id = name;
	json_put_text(side->about, "message_id", name);
	return TRUE;
}

/* A revision may have an "@" too, and a Message-ID may lack one. */
static gboolean
read_side(Side *side, ToolCall *call, const char *argument, GError **error)
{
	const char *name = tool_arg_text(call, argument);
	gboolean seems_post = strchr(name, '@') || strstr(name, "://");
	g_autoptr(GError) failure = NULL;

	side->about = json_object();
	if ((seems_post ? read_post : read_commit)(side, call, name,
						   &failure) ||
	    (failure->code == ANNALS_ERROR_NOT_FOUND &&
	     (seems_post ? read_commit : read_post)(side, call, name, NULL)))
		return TRUE;
	g_propagate_prefixed_error(error, g_steal_pointer(&failure),
				   "%s: ", argument);
	return FALSE;
}

/* If the later side is one patch made of several earlier ones, joins those. */
static gboolean
join_if_squashed(ToolCall *call, GPtrArray *old, const GPtrArray *new,
		 Comments *comments, GError **error)
{
	g_autoptr(GPtrArray) squashed =
		new->len == 1 ? squashed_parts(old, new->pdata[0]) : NULL;

	if (!squashed)
		return TRUE;

	/* Comments count lines within their own part, so mark them first. */
	for (guint i = 1; i < squashed->len; i++) {
		g_auto(Interdiff) diff = { 0 };

		if (!interdiff_init(&diff, call, squashed->pdata[i],
				    new->pdata[0], comments, NULL, error))
			return FALSE;
	}
	tool_note(
		call,
		"%u parts were squashed into one, and are compared with it together.",
		squashed->len);
	join_parts(old, squashed);
	return TRUE;
}

static json_t *
compare_patches_run(ToolCall *call, GError **error)
{
	g_auto(Side) from = { 0 };
	g_auto(Side) to = { 0 };

	if (!read_side(&from, call, "from", error) ||
	    !read_side(&to, call, "to", error))
		return NULL;

	g_autoptr(Ids) ids = patches_ids(from.patches);
	g_autoptr(Comments) comments =
		comments_load(call->db, END_OF_TIME, ids, error);
	g_autoptr(json_t) parts = json_array();
	g_autoptr(GString) text = g_string_new(NULL);

	if (!comments)
		return NULL;
	comments_find_functions(comments, from.patches);

	guint posted = from.patches->len;
	g_autoptr(Rebase) rebase = rebase_new(call, from.named, to.named,
					      tool_arg_bool(call, "series"));
	Rebaser rebaser = rebaser_of(rebase);
	Comparison comparison = { call,	    comments,
				  &rebaser, to.named.commit != 0,
				  parts,    text };

	if (!join_if_squashed(call, from.patches, to.patches, comments, error))
		return NULL;

	/* Parts that were joined are no one step of their series. */
	if (from.patches->len < posted)
		comparison.rebaser = NULL;
	if (!comparison_run(&comparison, from.patches, to.patches, error))
		return NULL;

	g_autoptr(json_t) result = json_pack(
		"{s:O,s:O,s:b,s:O}", "from", from.about, "to", to.about,
		"identical", text->len == 0, "parts", parts);
	json_t *compared = json_put_array(result, "comments");

	for (guint i = 0; i < comments->count; i++)
		if (comments->of[i].state != COMMENT_NOT_COMPARED)
			comment_push(compared, &comments->of[i]);
	if (!text_put_page(result, "diff", call, span_of_string(text), error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
compare_patches_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		      const json_t *result)
{
	const json_t *comment;
	gsize i;

	if (json_get_bool(result, "identical"))
		print_format(out, STYLE_PLAIN, "Both make the same changes.\n");
	print_diff(out, json_object_get(result, "diff"));
	json_array_foreach(json_object_get(result, "comments"), i, comment) {
		print_format(out, STYLE_PLAIN, "\n");
		print_comment(out, comment);
	}
	print_next_page(out, result);
}

static const ToolParam compare_patches_params[] = {
	{ .name = "from",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The earlier: a Message-ID or a commit. A cover letter stands for its series." },
	{ .name = "to",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The later, likewise." },
	{ .name = "series",
	  .type = PARAM_BOOL,
	  .help = "Let any part stand for all that were posted with it." },
	OFFSET_PARAM("lines of the diff"),
	{ 0 }
};

#define SIDE_FIELDS "{message_id?:str sha?:str}"

const Tool compare_patches_tool = {
	.name = "compare_patches",
	.summary =
		"Show what changed between two versions of a patch, or a patch and its commit.",
	.description =
		"Like git range-diff, but neither has to apply: a line's first sign says how the versions differ, its second is the patch's own. Where both do apply, what only a rebase changed is left out, and the file is marked rebased. Each review comment on the earlier version is marked as touched or not by the later. Each side may have 8 MiB.",
	.example =
		"annals compare-patches v1.1234@example.org v2.5678@example.org",
	.params = compare_patches_params,
	.result = "from:" SIDE_FIELDS " to:" SIDE_FIELDS
		  " identical:bool " COMPARED_PARTS_FIELD
		  " comments:[{" COMMENT_FIELDS
		  " touched:bool}] diff:str " OLD_PAGE_FIELDS "cut:bool",
	.lists = (const ToolList[]){ { "parts.files", FILES_PER_PAGE },
				     { "comments", LIST_PAGE_SIZE },
				     { 0 } },
	.paging = PAGED("diff"),
	.run = compare_patches_run,
	.print = compare_patches_print,
};
