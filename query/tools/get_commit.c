/*
 * query/tools/get_commit.c - the get_commit tool
 */
#include "query/code/backpatches.h"
#include "query/code/presence.h"
#include "query/links/landing.h"
#include "query/tools/shared/aftermath.h"
#include "query/tools/shared/diff.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/shared/functions.h"
#include "query/tools/shared/unfixed.h"

static json_t *
describe(Store *store, CommitId id, GError **error)
{
	static const char sql[] =
		"SELECT cardinality(c.parents) AS _count, sha, p.shas[1] AS \"parent?\","
		"       p.shas AS parents, branch,"
		"       coalesce(proper_author, author_name) AS author, authored_at,"
		"       coalesce(proper_committer, committer_name) AS committer,"
		"       committed_at, subject, message,"
		"       trailers::json, nullif(is_reformat, false) AS \"reformat?\""
		"  FROM history_commit c, LATERAL (SELECT ARRAY(SELECT (SELECT sha"
		"         FROM history_commit WHERE generation = $1 AND id = parent)"
		"         FROM unnest(c.parents) parent) OFFSET 0) p(shas)"
		" WHERE generation = $1 AND id = $2";
	g_autoptr(PGresult) row = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(id)), error);

	if (!row ||
	    (PQntuples(row) == 0 && !store_damaged(error, "commit", id)))
		return NULL;

	g_autoptr(json_t) result = json_object();

	json_put_text(result, "repo", store->repo);
	result_put_row(result, row, 0);
	if (json_array_size(json_object_get(result, "parents")) !=
	    (gsize)db_get_int(row, 0, 0)) {
		store_damaged(error, "a parent of commit", id);
		return NULL;
	}
	return g_steal_pointer(&result);
}

static gboolean
put_group(json_t *result, Store *store, CommitId id, GError **error)
{
	g_autoptr(GPtrArray) group = backpatch_group(store, id, error);
	g_autoptr(Presence) presence =
		group ? presence_new(store, error) : NULL;

	if (!presence)
		return FALSE;

	json_t *backpatches = json_put_array(result, "backpatches");
	json_t *releases = json_put_array(result, "releases");
	for (guint i = 0; i < group->len; i++) {
		const Commit *member = group->pdata[i];
		const Ref *first =
			releases_among(store_refs(store, NULL),
				       presence_of_commit(presence, member->id))
				.first;

		if (member->id != id)
			json_array_append_new(backpatches,
					      answer_commit(member));
		if (!first)
			continue;

		json_t *release = json_push_object(releases);
		json_put_text(release, "branch", member->branch);
		json_put_text(release, "tag", first->name);
		json_put_date(
			release, "date",
			graph_node(store_graph(store, NULL), first->commit)
				->time);
	}
	return TRUE;
}

static gboolean
put_committed_patch(json_t *result, ToolCall *call, Store *store, CommitId id,
		    GError **error)
{
	static const char sql[] = SQL_POSTS(
		"m.thread_id, p.filename, p.series_version AS \"version?\"");
	g_autoptr(Commit) commit = store_commit(store, id, error);
	CommittedPatch found;

	if (!commit ||
	    !find_committed_patch(call, store, commit, &found, error))
		return FALSE;
	if (!found.patch)
		return TRUE;

	json_t *patch = json_put_object(result, "committed_patch");
	if (!result_put_query(
		    patch, call->db, sql,
		    DB_PARAMS(db_time(END_OF_TIME), db_ints(&found.patch, 1)),
		    error))
		return FALSE;
	json_put_real(patch, "share", (double)(int)(found.share * 1000) / 1000);
	return TRUE;
}

static gboolean
put_mail(json_t *result, ToolCall *call, Store *store, CommitId commit,
	 GError **error)
{
	/* A thread that discussed it is not listed again for a mention. */
	static const char sql[] =
		"WITH link AS MATERIALIZED"
		"     (SELECT * FROM code_commit_threads WHERE sha = $1)"
		" SELECT " SQL_LINK
		", message_id, thread_id AS \"thread_id?\","
		"        t.root_message_id AS \"root_message_id?\", t.subject AS \"subject?\""
		"  FROM link l LEFT JOIN threads t ON t.id = l.thread_id"
		" WHERE via = 'trailer' OR NOT EXISTS (SELECT FROM link"
		"       WHERE (via = 'trailer' OR via = 'patch' AND l.via = 'anchor')"
		"         AND thread_id = l.thread_id)"
		" ORDER BY " SQL_LINK_ORDER
		", (SELECT ord FROM commit_mentions"
		"       WHERE sha = $1 AND value = l.message_id), score DESC, thread_id";
	static const char patches_sql[] =
		"SELECT " SQL_POSTED
		", m.thread_id, p.filename,"
		"       p.series_version AS \"version?\", l.method,"
		"       to_json(l.score / 1000::float8) AS score, l.rank"
		"  FROM patch_links l JOIN patches p ON p.id = l.patch_id"
		"  JOIN messages m ON m.id = p.message_id WHERE l.sha = $2"
		" ORDER BY l.rank, l.method = 'ported', " SQL_DATE_ORDER
		", p.ord";
	const char *sha = json_get_text(result, "sha");
	json_t *threads = json_put_array(result, "threads");

	return result_push_rows(threads, store->db, sql,
				DB_PARAMS(db_text(sha)), error) &&
	       result_push_rows(json_put_array(result, "patches"), store->db,
				patches_sql,
				DB_PARAMS(db_time(END_OF_TIME), db_text(sha)),
				error) &&
	       (json_array_size(threads) == 0 ||
		put_committed_patch(result, call, store, commit, error));
}

static json_t *
get_commit_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	g_auto(GStrv) paths = tool_arg_texts(call, "paths");
	Revision revision;

	if (!store || !revision_resolve(store, tool_arg_text(call, "commit"),
					&revision, error))
		return NULL;

	g_autoptr(PathFilter) filter = filter_for_history(store, paths, error);
	g_autoptr(GArray) changes =
		filter ?
			changes_of_commit(call, store, revision.commit, error) :
			NULL;
	g_autoptr(json_t) result =
		changes ? describe(store, revision.commit, error) : NULL;
	if (!result || !put_group(result, store, revision.commit, error) ||
	    !unfixed_put(result, call, store, &revision.commit, 1, error) ||
	    !put_mail(result, call, store, revision.commit, error) ||
	    !aftermath_put(result, call, store, revision.commit, changes,
			   error))
		return NULL;

	changes_put(result, changes, 0, changes->len);
	if (!functions_put(result, call, store, changes, filter, error))
		return NULL;
	if (!tool_arg_bool(call, "diff"))
		json_put_bool(result, "cut", FALSE);
	else if (!diff_put(call, store, changes, filter, result, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
print_heading(Printer *out, const json_t *result)
{
	const json_t *parents = json_object_get(result, "parents");
	size_t i;
	json_t *value;

	print_format(out, STYLE_ID, "commit %s (%s)\n",
		     json_get_text(result, "sha"),
		     json_get_text(result, "branch"));
	if (json_array_size(parents) > 1) {
		print_format(out, STYLE_PLAIN, "Merge:    ");
		json_array_foreach(parents, i, value)
			print_format(out, STYLE_PLAIN, " %.12s",
				     json_string_value(value));
		print_format(out, STYLE_PLAIN, "\n");
	}
	print_format(out, STYLE_PLAIN, "Author:    %s, %s\nCommitter: %s, %s\n",
		     json_get_text(result, "author"),
		     json_get_text(result, "authored_at"),
		     json_get_text(result, "committer"),
		     json_get_text(result, "committed_at"));
	json_array_foreach(json_object_get(result, "backpatches"), i, value) {
		print_format(out, STYLE_PLAIN, "Also as:   ");
		print_commit_line(out, value);
	}
	json_array_foreach(json_object_get(result, "releases"), i, value)
		print_format(out, STYLE_PLAIN, "Released:  %s, %s\n",
			     json_get_text(value, "tag"),
			     json_get_text(value, "date"));
}

static void
print_mail(Printer *out, const json_t *result)
{
	const json_t *patch = json_object_get(result, "committed_patch"), *link;
	gsize i;

	json_array_foreach(json_object_get(result, "threads"), i, link) {
		if (!json_get_text(link, "subject"))
			continue;
		print_format(out, STYLE_PLAIN,
			     "Thread:    %" G_GINT64_FORMAT " %s ",
			     json_get_int(link, "thread_id"),
			     json_get_text(link, "subject"));
		print_link(out, link);
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(result, "patches"), i, link)
		if (json_get_int(link, "rank") == 1 &&
		    json_has_text(link, "method", "ported"))
			print_format(out, STYLE_PLAIN,
				     "Port of:   %s in %s, %s\n",
				     json_get_text(link, "filename"),
				     json_get_text(link, "message_id"),
				     json_get_text(link, "date"));
	if (!patch)
		return;

	double share = json_number_value(json_object_get(patch, "share"));

	print_format(out, STYLE_PLAIN, "Posted as: %s in %s, %s",
		     json_get_text(patch, "filename"),
		     json_get_text(patch, "message_id"),
		     json_get_text(patch, "date"));
	if (share > 0)
		print_format(out, STYLE_PLAIN, " (%.0f%% of the added lines)",
			     share * 100);
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_unfixed(Printer *out, const json_t *result)
{
	const json_t *unfixed;
	gsize i;

	json_array_foreach(json_object_get(result, "unfixed_branches"), i,
			   unfixed)
		print_format(
			out, STYLE_PLAIN,
			"Unfixed:   %s has %.12s and lacks its fix %.12s%s\n",
			json_get_text(unfixed, "branch"),
			json_get_text(unfixed, "faulty"),
			json_get_text(unfixed, "fix"), unfixed_remark(unfixed));
}

static void
get_commit_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		 const json_t *result)
{
	if (json_get_int(result, "offset") == 0) {
		print_heading(out, result);
		print_mail(out, result);
		print_aftermath(out, json_object_get(result, "aftermath"));
		print_unfixed(out, result);
		print_format(out, STYLE_PLAIN, "\n");
		for (Span rest = json_span(json_object_get(result, "message"));
		     rest.size > 0;) {
			Span line = span_take_line(&rest);

			print_format(out, STYLE_PLAIN, "    %.*s\n",
				     (int)line.size, line.data);
		}
		print_format(out, STYLE_PLAIN, "\n");
		changes_print(out, result);
		functions_print(out, result);
		if (json_string_length(json_object_get(result, "diff")) > 0)
			print_format(out, STYLE_PLAIN, "\n");
	}
	print_diff(out, json_object_get(result, "diff"));
	print_next_page(out, result);
}

static const ToolParam get_commit_params[] = {
	{ .name = "commit",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .placeholder = "REV",
	  .help = "A SHA, or any other revision." },
	{ .name = "paths",
	  .type = PARAM_TEXTS,
	  .positional = TRUE,
	  .placeholder = "PATH",
	  .help = "Show the diff of only these files, folders or globs." },
	CONTEXT_PARAM,
	{ .name = "diff",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Include the diff." },
	FUNCTIONS_PARAM,
	OFFSET_PARAM("lines of the diff"),
	{ 0 }
};

#define POST_FIELDS                                                            \
	"message_id:str thread_id:int date:str author:str filename:str version?:str"

const Tool get_commit_tool = {
	.name = "get_commit",
	.summary =
		"Show a commit: its message, discussion, back-patches, releases and diff.",
	.description =
		"Like git show, and also names the mail threads that discussed it, the patches that it came from, the same change on other branches, the first release of each, and its aftermath: reverts, fixes, later citations and how many of its lines survive. "
		"For a fix, or a commit that has one, it names the maintained branches that have the fault and lack the fix. "
		"A merge is compared with its first parent. The diff comes in pages of 3,000 lines, and the files in pages of 5,000.",
	.example = "annals get-commit master~3",
	.params = get_commit_params,
	.core = "commit paths diff offset list_page",
	.result =
		"repo:str sha:str parent?:str parents:[str] branch:str author:str authored_at:str"
		" committer:str committed_at:str subject:str message:str trailers:{*:[str]} reformat?:bool"
		" backpatches:[" COMMIT_FIELDS
		"] releases:[{branch:str tag:str date:str}]" UNFIXED_FIELDS
		" threads:[{" LINK_FIELDS
		" message_id:str thread_id?:int root_message_id?:str subject?:str}]"
		" patches:[{" POST_FIELDS
		" method:str score:num rank:int}]"
		" committed_patch?:{" POST_FIELDS
		" share:num} " AFTERMATH_FIELDS FILES_FIELDS FUNCTIONS_FIELDS
		"diff?:str offset?:int next_offset?:int cut:bool",
	.lists =
		(const ToolList[]){
			{ "files", FILES_PER_PAGE },
			{ "functions", LIST_PAGE_SIZE },
			{ "backpatches", LIST_PAGE_SIZE },
			{ "releases", LIST_PAGE_SIZE },
			{ "unfixed_branches", LIST_PAGE_SIZE },
			{ "threads", LIST_PAGE_SIZE },
			{ "patches", LIST_PAGE_SIZE },
			{ "aftermath.reverted_by", LIST_PAGE_SIZE },
			{ "aftermath.fixed_by", LIST_PAGE_SIZE },
			{ "aftermath.mentioned_by", LIST_PAGE_SIZE },
			{ "aftermath.cited_in", LIST_PAGE_SIZE },
			{ 0 } },
	.paging = PAGED("diff"),
	.run = get_commit_run,
	.print = get_commit_print,
};
