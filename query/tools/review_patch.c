/*
 * query/tools/review_patch.c - the review_patch tool
 */
#include "common/error.h"
#include "common/history/paths.h"
#include "common/history/refs.h"
#include "common/text/utf8.h"
#include "query/review/advice.h"
#include "query/review/review.h"

#define MAX_BRANCHES 30

static void
review_clear(Review *review)
{
	g_clear_pointer(&review->paths, g_ptr_array_unref);
	g_clear_pointer(&review->tracks, g_ptr_array_unref);
	g_clear_pointer(&review->patches, g_ptr_array_unref);
	g_clear_pointer(&review->stored, g_array_unref);
	g_clear_pointer(&review->tree, cached_unref);
	g_clear_pointer(&review->store, store_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

/* Where the next of the messages that git format-patch wrote begins. */
static gsize
part_size(Span text)
{
	for (Span rest = text; span_take_line(&rest), rest.size > 0;)
		if (span_starts(rest, "From ") &&
		    span_ends(span_first_line(rest),
			      " Mon Sep 17 00:00:00 2001"))
			return text.size - rest.size;
	return text.size;
}

static gboolean
read_diff(Review *review, Span text, GError **error)
{
	review->patches = patches_new();
	for (span_take(&text, UTF8_BOM); text.size > 0;) {
		gsize size = part_size(text);
		g_autoptr(Patch) part = patch_of_text(
			g_string_new_len(text.data, (gssize)size), "");

		if (part->parsed->file_count > 0)
			g_ptr_array_add(review->patches,
					g_steal_pointer(&part));
		text = span_from(text, size);
	}
	return review->patches->len > 0 ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "diff is no diff: it names no file and has no hunk\n"
		    "hint: Give the output of git diff, git format-patch, diff -u or diff -c.");
}

/* The post itself may be later than "until". */
static gboolean
read_post(Review *review, const char *message_id, GError **error)
{
	const MailScope always = { .until = MAIL_END_OF_TIME };

	review->patches =
		patches_of_post(review->call, &always, message_id,
				tool_arg_text(review->call, "filename"),
				PATCHES_PATCHSET, error);
	return review->patches != NULL;
}

static gboolean
read_series(Review *review, GError **error)
{
	const json_t *diff = json_object_get(review->call->args, "diff");
	const char *message_id = tool_arg_text(review->call, "message_id");

	if (!diff == !message_id)
		return fail(
			error, ANNALS_ERROR_USAGE,
			"give either diff or message_id\n"
			"hint: For your own changes, run \"git diff | annals review-patch\".");
	if (!(diff ? read_diff(review, json_span(diff), error) :
		     read_post(review, message_id, error)))
		return FALSE;
	review->stored = patches_ids(review->patches);
	review->tracks = tracks_of_series(review->patches);
	for (guint i = 0; i < review->patches->len; i++)
		if (((const Patch *)review->patches->pdata[i])
			    ->parsed->is_mended)
			tool_note(
				review->call,
				"Part %u is cut short or was damaged by a mailer, and was read as well as could be. git apply may refuse it.",
				i + 1);
	return TRUE;
}

static gboolean
open_base(Review *review, GError **error)
{
	const char *version = tool_arg_text(review->call, "version");

	if (!mail_read_until(review->call, &review->until, error) ||
	    !(review->store = store_open(review->call->db, STORE_LIVE, error)))
		return FALSE;

	const Refs *refs = store_refs(review->store, error);
	if (!refs)
		return FALSE;

	const char *name =
		version && *version ? version : review->store->main_branch;
	const Ref *branch = refs_find(refs, name, FALSE);

	if (branch ? !revision_of_branch_at(review->store, branch->name,
					    review->until, &review->base,
					    error) :
		     !revision_resolve(review->store, name, &review->base,
				       error))
		return FALSE;
	review->tree = store_tree(review->store, review->base.commit, error);
	return review->tree != NULL;
}

static void
add_path(Review *review, GHashTable *seen, const char *path)
{
	if (g_hash_table_add(seen, (gpointer)path))
		g_ptr_array_add(review->paths, utf8_repair(path, -1));
}

/* Sets *fits if the repository has ever had any of them, or all are new. */
static gboolean
gather_paths(Review *review, gboolean *fits, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	gboolean is_known = FALSE, changes_any = FALSE;

	review->paths = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < review->tracks->len; i++) {
		const Track *track = review->tracks->pdata[i];
		const TreeEntry *entry = track_find(track, review->tree);

		if (!tool_check_overtime(review->call, error))
			return FALSE;
		add_path(review, seen, track->path);
		if (entry)
			add_path(review, seen, entry->name);
		is_known |=
			entry || paths_find(review->tree->paths, track->path);
		changes_any |=
			g_array_index(track->steps, Step, 0).file->action !=
			PATCH_CREATES;
	}
	*fits = is_known || !changes_any;
	return TRUE;
}

/* A list may serve several repositories, and then its mail is still of use. */
static gboolean
check_paths(Review *review, GError **error)
{
	gboolean fits;

	if (!gather_paths(review, &fits, error))
		return FALSE;
	if (fits)
		return TRUE;

	g_autoptr(PGresult) rows =
		db_query(review->call->db,
			 "SELECT FROM patches WHERE paths && $1 LIMIT 1",
			 DB_PARAMS(texts_param(review->paths)), error);
	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0 && review->stored->len == 0)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"%s has none of the diff's files, such as \"%.200s\"\n"
			"hint: Make the diff at the top of a checkout of %s; list_files shows its paths.",
			review->store->repo, (char *)review->paths->pdata[0],
			review->store->repo);
	tool_note(
		review->call,
		"%s has none of these files, so this rests on the mail alone.",
		review->store->repo);
	return TRUE;
}

static gboolean
push_branch(json_t *branches, const Review *review, const char *name,
	    GError **error)
{
	Revision revision;
	gint64 failing = 0;
	char hex[SHA_HEX_SIZE];

	/* It may not have been there yet. */
	if (!revision_of_branch_at(review->store, name, review->until,
				   &revision, NULL))
		return TRUE;

	g_autoptr(Tree) tree =
		store_tree(review->store, revision.commit, error);
	g_autoptr(json_t) files = json_array();

	for (guint t = 0; tree && t < review->tracks->len; t++) {
		const Track *track = review->tracks->pdata[t];
		g_autofree Outcome *outcomes =
			track_try(review->call, review->tracks, t,
				  review->store, tree, error);
		gint64 before = failing;

		if (!outcomes)
			return FALSE;
		for (guint i = 0; i < track->steps->len; i++)
			failing += outcomes[i].status != HUNK_APPLIES;
		if (failing > before)
			json_array_append_new(files, json_text(track->path));
	}
	if (!tree)
		return FALSE;

	json_t *branch = json_push_object(branches);

	json_put_text(branch, "branch", name);
	json_put_text(branch, "sha",
		      sha_to_hex(graph_node(store_graph(review->store, NULL),
					    revision.commit)
					 ->sha,
				 hex));
	json_put_bool(branch, "applies", failing == 0);
	json_put_int(branch, "failing_hunks", failing);
	json_put(branch, "failing_files", g_steal_pointer(&files));
	return TRUE;
}

/* The release branches, newest first; if none has a version, all but main. */
static gboolean
push_branches(json_t *branches, const Review *review, GError **error)
{
	const Refs *refs = store_refs(review->store, error);
	gboolean has_releases = FALSE;

	for (guint i = 1; refs && i < refs->count; i++)
		has_releases |= !refs->refs[i].is_tag && refs->refs[i].version;
	for (guint i = refs ? refs->count : 0; i-- > 1;) {
		const Ref *ref = &refs->refs[i];
		g_autoptr(GError) failure = NULL;

		if (ref->is_tag || (!ref->version && has_releases))
			continue;
		if (json_array_size(branches) < MAX_BRANCHES &&
		    tool_check_overtime(review->call, &failure) &&
		    push_branch(branches, review, ref->name, &failure))
			continue;
		if (failure && !review_can_go_on(review, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		tool_note(
			review->call,
			"%s, so %s and older branches were not tried. Give one as version to try it.",
			failure ? "The time ran out" :
				  "There are more than " G_STRINGIFY(
					  MAX_BRANCHES) " branches",
			ref->name);
		break;
	}
	return refs != NULL;
}

static json_t *
review_patch_run(ToolCall *call, GError **error)
{
	g_auto(Review) review = { .call = call };

	if (!read_series(&review, error) || !open_base(&review, error) ||
	    !check_paths(&review, error))
		return NULL;

	g_autoptr(json_t) result =
		answer_head(review.store, &review.base, error);
	if (!result)
		return NULL;

	json_put_int(result, "parts", review.patches->len);

	/* The hunks come first: the rest may have whatever time they leave. */
	if (!review_put_hunks(result, &review, error) ||
	    !reviewers_push(json_put_array(result, "reviewers"), call->db,
			    review.until, review.paths,
			    review.stored->len ? ids_data(review.stored)[0] : 0,
			    error) ||
	    !companions_push(json_put_array(result, "missing_files"),
			     review.store, review.base.commit, review.tree,
			     review.paths, error) ||
	    (tool_arg_bool(call, "branches") &&
	     !push_branches(json_put_array(result, "branches"), &review,
			    error)))
		return NULL;
	return g_steal_pointer(&result);
}

static const ToolParam review_patch_params[] = {
	{ .name = "diff",
	  .type = PARAM_TEXT,
	  .max_bytes = MAX_DIFF_BYTES,
	  .too_long = "Review it in parts, as with \"git diff -- FOLDER\".",
	  .positional = TRUE,
	  .from_file = TRUE,
	  .instead = "message_id",
	  .placeholder = "FILE",
	  .help = "A unified or context diff, or a whole series of them." },
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .letter = 'm',
	  .placeholder = "ID",
	  .help = "In place of diff: any part of a posted series, or its cover letter." },
	{ .name = "filename",
	  .type = PARAM_TEXT,
	  .help = "If that message has a variant for each branch: a file of the one to take." },
	{ .name = "version",
	  .type = PARAM_TEXT,
	  .letter = 'r',
	  .placeholder = "REV",
	  .help = "What to apply it to; by default, the development branch. A branch is taken as it was at until." },
	MAIL_UNTIL_PARAM,
	{ .name = "branches",
	  .type = PARAM_BOOL,
	  .help = "Also say for each stable branch whether it applies." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 500,
	  .fallback = 50,
	  .letter = 'n',
	  .help = "Most hunks to describe." },
	OFFSET_PARAM("hunks"),
	LIST_PAGE_PARAM,
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool review_patch_tool = {
	.name = "review_patch",
	.summary =
		"Check a patch or a series against the code's history and the list's.",
	.description =
		"For each hunk: whether it applies or which commit broke it, who wrote the lines and where that was discussed, and earlier attempts on them with their replies. For the whole: likely reviewers, and files that usually change with these but are missing.",
	.example = "git diff | annals review-patch",
	.params = review_patch_params,
	.result = HEAD_FIELDS
	"parts:int " HUNKS_FIELDS
	"branches?:[{branch:str sha:str applies:bool failing_hunks:int failing_files:[str]}]"
	" reviewers:[" REVIEWER_FIELDS "] missing_files:[" COMPANION_FIELDS
	"]" LIST_PAGE_FIELDS,
	.lists =
		(const ToolList[]){
			{ "branches.failing_files", LIST_PAGE_SIZE }, { 0 } },
	.run = review_patch_run,
	.print = review_print,
};
