/*
 * query/tools/blame.c - the blame tool
 */
#include "common/error.h"
#include "query/answer/size.h"
#include "query/code/attribution.h"
#include "query/code/reverse.h"
#include "query/code/trail.h"
#include "query/links/proposals.h"
#include "query/tools/shared/mail.h"
#include "query/tools/shared/target.h"

#define SHORT_SHA_DIGITS 12

/* Returns the last commit that had each line. */
static Ids *
attribute_removals(ToolCall *call, Store *store, const Target *target,
		   Slice *slice, GError **error)
{
	if (target->place.revision.overlay)
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"\"reverse\" follows lines through later commits, and a posted series has none\n"
			"hint: Leave it out, or give a commit as the version.");

	const Ref *branch =
		revision_branch(store, &target->place.revision, error);

	return branch ? reverse_blame(call, store, target, slice,
				      branch->commit, error) :
			NULL;
}

/* Returns how many commits were looked through, or -1. */
static gint64
attribute(ToolCall *call, Store *store, const Target *target, Slice *slice,
	  GError **error)
{
	g_autoptr(GHashTable) ignored = NULL;
	if (tool_arg_bool(call, "ignore_revs") &&
	    !(ignored = attribution_ignored(store, target->place.tree, error)))
		return -1;

	gboolean skips_sweeps = tool_arg_bool(call, "skip_sweeps");
	Transparent transparent = {
		ignored, skips_sweeps || tool_arg_bool(call, "skip_reformats")
	};
	gint64 passed = attribution_look_through(call, store, slice,
						 transparent, error);
	gint64 swept =
		passed >= 0 && skips_sweeps ?
			trail_look_through(&(Trail){ .call = call,
						     .store = store,
						     .ignored = ignored },
					   slice, error) :
			0;

	return swept < 0 ? swept : passed + swept;
}

static gboolean
put_lines(json_t *result, Store *store, const Target *target,
	  const Slice *slice, GError **error)
{
	g_autoptr(Ids) ids = slice_commits(slice);
	g_autoptr(GPtrArray) commits =
		store_commits(store, ids_data(ids), ids->len, error);

	if (!commits)
		return FALSE;

	json_t *lines = json_put_array(result, "lines");
	for (guint32 i = 0; i < slice->count; i++) {
		const TaggedLine *line = &slice->lines[i];
		const Commit *commit = line->tag.commit ?
					       commits->pdata[ids_position(
						       ids, line->tag.commit)] :
					       NULL;
		json_t *item = json_push_object(lines);

		json_put_int(item, "line", target->start + i + 1);
		json_put_bytes(item, "commit", commit ? commit->sha : "",
			       commit ? SHORT_SHA_DIGITS : 0);
		json_put_bytes(item, "text", line->text.data, line->text.size);
	}

	/*
	 * In order of first use, which unlike that of the ids is the same in
	 * every build.
	 */
	json_t *by_sha = json_put_object(result, "commits");
	g_autofree Bitset *listed = bitset_new(ids->len);
	for (guint32 i = 0; i < slice->count; i++) {
		guint at = ids_position(ids, slice->lines[i].tag.commit);
		char key[SHORT_SHA_DIGITS + 1];

		if (!slice->lines[i].tag.commit || bitset_has(listed, at))
			continue;
		bitset_add(listed, at);
		g_strlcpy(key, ((const Commit *)commits->pdata[at])->sha,
			  sizeof key);
		json_put(by_sha, key, answer_commit_by(commits->pdata[at]));
	}
	return TRUE;
}

static void
put_last_seen(json_t *lines, const Graph *graph, const Ids *last_seen)
{
	char sha[SHA_HEX_SIZE];

	for (guint i = 0; i < last_seen->len; i++)
		json_put_bytes(
			json_array_get(lines, i), "last_seen",
			sha_to_hex(
				graph_node(graph, ids_data(last_seen)[i])->sha,
				sha),
			SHORT_SHA_DIGITS);
}

/* "by_line" has a patch's id for each line, or 0. "sql" is an SQL_POSTS. */
static gboolean
put_posts(json_t *lines, const char *key, Db *db, const char *sql,
	  const Ids *by_line, GError **error)
{
	g_autoptr(Ids) patches = ids_new();
	for (guint i = 0; i < by_line->len; i++)
		if (ids_data(by_line)[i])
			ids_add(patches, ids_data(by_line)[i]);
	ids_sort(patches);

	g_autoptr(PGresult) posts = db_query(
		db, sql, DB_PARAMS(db_time(END_OF_TIME), ids_param(patches)),
		error);
	for (guint i = 0; posts && i < by_line->len; i++)
		if (ids_data(by_line)[i])
			result_put_row(
				json_put_object(json_array_get(lines, i), key),
				posts,
				(int)ids_position(patches,
						  ids_data(by_line)[i]));
	return posts != NULL;
}

static gboolean
put_proposals(json_t *lines, ToolCall *call, const char *path,
	      const Slice *slice, GError **error)
{
	g_autoptr(Ids) proposals = find_proposals(call, path, slice, error);

	return proposals &&
	       put_posts(lines, "proposed", call->db, SQL_POSTS("m.thread_id"),
			 proposals, error);
}

static gboolean
put_patches(json_t *lines, const Store *store, const Slice *slice,
	    GError **error)
{
	g_autoptr(Ids) patches = ids_new();

	for (guint32 i = 0; i < slice->count; i++)
		ids_add(patches,
			overlay_patch_of(store, slice->lines[i].instance));
	return put_posts(lines, "patch", store->db, SQL_POSTS(SQL_PART),
			 patches, error);
}

static json_t *
blame_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open_with_series(call, error);
	g_auto(Target) target = { 0 };

	if (!store || !target_resolve(call, store, &target, error))
		return NULL;

	g_autoptr(Slice) slice =
		target_page(call, store, &target, MAX_PAGE_BYTES, error);
	if (!slice)
		return NULL;

	g_autoptr(Ids) last_seen = NULL;
	gint64 passed = 0;

	if (!tool_arg_bool(call, "reverse"))
		passed = attribute(call, store, &target, slice, error);
	else if (!(last_seen = attribute_removals(call, store, &target, slice,
						  error)))
		return NULL;

	g_autoptr(json_t) result =
		passed < 0 ? NULL :
			     target_answer(store, &target, slice->count, error);
	if (!result)
		return NULL;

	json_put_bool(result, "reverse", tool_arg_bool(call, "reverse"));
	json_put_int(result, "ignored_revs", passed);
	json_put_bool(result, "cut", target.start + slice->count < target.end);
	if (!put_lines(result, store, &target, slice, error) ||
	    (target.place.revision.overlay &&
	     !put_patches(json_object_get(result, "lines"), store, slice,
			  error)) ||
	    (tool_arg_bool(call, "proposals") &&
	     !put_proposals(json_object_get(result, "lines"), call,
			    target.entry->name, slice, error)))
		return NULL;
	if (last_seen)
		put_last_seen(json_object_get(result, "lines"),
			      store_graph(store, NULL), last_seen);
	return g_steal_pointer(&result);
}

/* Keeps only the commits of the lines that are left. */
static char *
blame_end_early(const ToolCall *call, json_t *result, gint64 kept)
{
	const json_t *all = json_object_get(result, "commits"), *line;
	json_t *used = json_object();
	gsize i;

	json_array_foreach(json_object_get(result, "lines"), i, line) {
		const char *sha = json_get_text(line, "commit");

		json_object_set(used, sha, json_object_get(all, sha));
	}
	json_put(result, "commits", used);
	return target_end_early(call, result, kept);
}

/* Tells of a line's proposal, unless that of the line before is the same. */
static void
print_proposal(Printer *out, const json_t *lines, gsize index)
{
	const json_t *proposal =
		json_object_get(json_array_get(lines, index), "proposed");
	const json_t *before = NULL;

	while (proposal && !before && index-- > 0)
		before = json_object_get(json_array_get(lines, index),
					 "proposed");
	if (!proposal || json_equal(proposal, before))
		return;
	print_format(out, STYLE_HUNK,
		     "proposed by %s on %s in thread %" G_GINT64_FORMAT ", %s",
		     json_get_text(proposal, "author"),
		     json_get_text(proposal, "date"),
		     json_get_int(proposal, "thread_id"),
		     json_get_text(proposal, "message_id"));
	print_format(out, STYLE_PLAIN, "\n");
}

/* A line's commit or its patch; NULL if it has neither. */
static const json_t *
writer_of(const json_t *result, const json_t *line)
{
	const json_t *patch = json_object_get(line, "patch");

	return patch ? patch :
		       json_object_get(json_object_get(result, "commits"),
				       json_get_text(line, "commit"));
}

static const char *
author_of(const json_t *writer)
{
	return writer ? json_get_text(writer, "author") : "";
}

static void
blame_print(Printer *out, const json_t *args G_GNUC_UNUSED,
	    const json_t *result)
{
	const json_t *lines = json_object_get(result, "lines"), *value;
	int digits = g_snprintf(NULL, 0, "%" G_GINT64_FORMAT,
				json_get_int(result, "end_line"));
	glong width = 0;
	size_t i;

	json_array_foreach(lines, i, value)
		width = MAX(
			width,
			g_utf8_strlen(author_of(writer_of(result, value)), -1));

	json_array_foreach(lines, i, value) {
		const json_t *writer = writer_of(result, value);
		const char *author = author_of(writer);
		g_autofree char *name =
			json_object_get(value, "patch") ?
				g_strdup_printf("patch %" G_GINT64_FORMAT,
						json_get_int(writer, "part")) :
				g_strdup(json_get_text(value, "commit"));

		print_proposal(out, lines, i);
		print_format(out, STYLE_ID, "%-*s", SHORT_SHA_DIGITS, name);
		print_format(out, STYLE_FAINT,
			     " (%s%*s %-10s %*" G_GINT64_FORMAT ") ", author,
			     (int)(width - g_utf8_strlen(author, -1)), "",
			     writer ? json_get_text(writer, "date") : "",
			     digits, json_get_int(value, "line"));
		print_field(out, STYLE_PLAIN, value, "text");
		print_bytes(out, STYLE_PLAIN, "\n", 1);
	}
	print_next_lines(out, result);
}

static const ToolParam blame_params[] = {
	TARGET_PARAMS,
	VERSION_PARAM,
	{ .name = "ignore_revs",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Look through the commits of that tree's .git-blame-ignore-revs, as git does." },
	{ .name = "skip_reformats",
	  .type = PARAM_BOOL,
	  .letter = 'w',
	  .help = "Look through commits that only reindent or rewrap, also where they joined or split lines." },
	{ .name = "skip_sweeps",
	  .type = PARAM_BOOL,
	  .help = "Look through those, and through renames, new arguments, changed types and moved code, as why does." },
	{ .name = "reverse",
	  .type = PARAM_BOOL,
	  .help = "Name the commit that later removed each line on that branch instead, or none. last_seen is the last that had it, as in git. Give an old version." },
	{ .name = "proposals",
	  .type = PARAM_BOOL,
	  .help = "Also name the earliest posted patch that added each line." },
	{ 0 }
};

const Tool blame_tool = {
	.name = "blame",
	.summary = "Name the commit that wrote each line, across renames.",
	.description =
		"The answers are git blame's, for at most 2,000 lines: if cut is true, go on from end_line + 1. "
		"Set skip_sweeps to find who really wrote a line, then read that commit with get_commit.",
	.example =
		"annals blame src/backend/access/heap/heapam.c --function heap_insert --skip-reformats",
	.params = blame_params,
	.result = TARGET_FIELDS
	"reverse:bool ignored_revs:int cut:bool"
	" lines:[{line:int commit:str text:str last_seen?:str patch?:{" POSTED_PART_FIELDS
	"} proposed?:{thread_id:int " POSTED_FIELDS
	"}}]"
	" commits:{*:{" COMMIT_BY_FIELDS "}}",
	.paging = { .fields = "lines", .end_early = blame_end_early },
	.run = blame_run,
	.print = blame_print,
};
