/*
 * query/tools/get_release.c - the get_release tool
 */
#include "query/code/release.h"
#include "query/tools/shared/series.h"
#include "query/tools/shared/unfixed.h"

/* The patches that were applied as the commit "c". A port is no landing. */
#define SQL_APPLIED                                                            \
	"(SELECT f.* FROM patch_links l JOIN patch_fates() f USING (patch_id)" \
	"  WHERE l.sha = c.sha AND l.rank = 1 AND l.method <> 'ported'"        \
	"    AND f.fate IN ('landed', 'reverted') OFFSET 0) applied"

/* The commits $1, each as "c", with "n" for its place. */
#define SQL_COMMITS                                                            \
	"unnest($1) WITH ORDINALITY wanted(id, n), LATERAL"                    \
	" (SELECT * FROM code_commits WHERE addr = wanted.id OFFSET 0) c"

/* The columns of find_series(). */
enum {
	SERIES_VERSION,
	SERIES_COMMITS,
	SERIES_FATE
};

/* A row for each series that the commits came from, the latest landed first. */
static PGresult *
find_series(Db *db, const Ids *commits, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT (array_agg(version_id ORDER BY sent_at DESC, version_id DESC))[1],"
		"       array_agg(DISTINCT c.addr), joint_fate(array_agg(fate))"
		"  FROM " SQL_COMMITS ", LATERAL " SQL_APPLIED
		" GROUP BY series_id ORDER BY min(n), min(sent_at) DESC, series_id";
	/* clang-format on */

	return db_query(db, sql, DB_PARAMS(ids_param(commits)), error);
}

/*
 * Adds the "authors" and the "reviewers" of some commits. Where a committer
 * credits the author in a trailer, git's own author is only that committer.
 */
static gboolean
put_people(json_t *object, Db *db, const Ids *commits, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"WITH credit AS MATERIALIZED (SELECT n, credit.* FROM " SQL_COMMITS ", LATERAL ("
		"   SELECT 'authors', c.author_name, true WHERE NOT c.trailers ? 'Author'"
		"   UNION ALL SELECT CASE WHEN tag IN ('Reviewed-by', 'Acked-by')"
		"                    THEN 'reviewers' ELSE 'authors' END, name, true"
		"     FROM unnest('{Author,Co-authored-by,Reviewed-by,Acked-by}'::text[]) tag,"
		"          jsonb_array_elements_text(c.trailers -> tag) name"
		"   UNION ALL SELECT 'reviewers', t.name, false FROM " SQL_APPLIED ", LATERAL"
		"          (SELECT name FROM review_tags WHERE patch_id = applied.patch_id"
		"              AND tag IN ('Reviewed-by', 'Acked-by') OFFSET 0) t"
		"   ) credit(role, name, is_in_commit)),"
		" person AS MATERIALIZED (SELECT name, name_key(name) AS key FROM credit GROUP BY name)"
		" SELECT role AS _key, mode() WITHIN GROUP (ORDER BY name) AS name,"
		"        count(DISTINCT n) AS commits, nullif(count(DISTINCT n)"
		"          - count(DISTINCT n) FILTER (WHERE is_in_commit), 0) AS \"uncredited?\""
		"   FROM credit JOIN person USING (name) GROUP BY role, key ORDER BY 3 DESC, 2";
	/* clang-format on */
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(commits)), error);

	json_put_array(object, "authors");
	json_put_array(object, "reviewers");
	for (int row = 0; rows && row < PQntuples(rows); row++)
		result_put_row(json_push_object(json_object_get(
				       object, db_get_text(rows, row, 0))),
			       rows, row);
	return rows != NULL;
}

static gboolean
push_commits(json_t *items, Store *store, const Ids *ids, GError **error)
{
	g_autoptr(GPtrArray) commits =
		store_commits(store, ids_data(ids), ids->len, error);

	for (guint i = 0; commits && i < commits->len; i++)
		json_array_append_new(items,
				      answer_commit_by(commits->pdata[i]));
	return commits != NULL;
}

static gboolean
put_one_series(json_t *series, Store *store, const PGresult *found, int row,
	       GError **error)
{
	static const char version_sql[] =
		"SELECT series_id, message_id, subject,"
		"       " SQL_DAY("sent_at") " AS date, version, label AS \"label?\", parts"
		"  FROM series_versions WHERE id = $1";
	static const char threads_sql[] =
		"SELECT t.id AS thread_id, t.root_message_id, t.subject,"
		"       t.message_count AS messages FROM threads t"
		" WHERE t.id = ANY (ARRAY(SELECT thread_id FROM series_versions WHERE series_id = $1))"
		" ORDER BY t.started_at, t.root_message_id";
	g_autoptr(Ids) commits = ids_new();
	gint64 version = db_get_int(found, row, SERIES_VERSION);

	ids_add_array(commits, found, row, SERIES_COMMITS);
	graph_sort_newest_first(store_graph(store, NULL), commits);
	if (!result_put_query(series, store->db, version_sql,
			      DB_PARAMS(db_int(version)), error))
		return FALSE;
	json_put_text(series, "fate", db_get_text(found, row, SERIES_FATE));
	return put_people(series, store->db, commits, error) &&
	       result_push_rows(
		       json_put_array(series, "threads"), store->db,
		       threads_sql,
		       DB_PARAMS(db_int(json_get_int(series, "series_id"))),
		       error) &&
	       push_commits(json_put_array(series, "commits"), store, commits,
			    error);
}

static gboolean
put_series(json_t *result, ToolCall *call, Store *store, const PGresult *found,
	   GError **error)
{
	Page page = page_of(call, PQntuples(found));

	json_put_int(result, "total", PQntuples(found));
	page_put(call, result, page);

	json_t *series = json_put_array(result, "series");
	for (gint64 i = page.offset; i < page.offset + page.count; i++)
		if (!tool_check_time(call, error) ||
		    !put_one_series(json_push_object(series), store, found,
				    (int)i, error))
			return FALSE;
	return TRUE;
}

static gboolean
put_other_commits(json_t *result, Store *store, const Ids *commits,
		  const PGresult *series, GError **error)
{
	g_autoptr(Ids) posted = ids_new();
	g_autoptr(Ids) others = ids_new();

	for (int row = 0; row < PQntuples(series); row++)
		ids_add_array(posted, series, row, SERIES_COMMITS);
	ids_sort(posted);
	for (guint i = 0; i < commits->len; i++)
		if (!ids_contain(posted, ids_data(commits)[i]))
			ids_add(others, ids_data(commits)[i]);
	return push_commits(json_put_array(result, "other_commits"), store,
			    others, error);
}

static json_t *
get_release_run(ToolCall *call, GError **error)
{
	const char *given = tool_arg_text(call, "range");
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	const Ref *previous = NULL;
	g_autoptr(Ids) commits =
		store ? release_commits(store, given, &previous, error) : NULL;
	g_autoptr(PGresult) series =
		commits ? find_series(call->db, commits, error) : NULL;

	if (!series)
		return NULL;

	g_autoptr(json_t) result = json_object();
	g_autofree char *range = g_strconcat(
		previous ? previous->name : "", previous ? ".." : "",
		given && *given ? given : store->default_branch, NULL);

	json_put_text(result, "repo", store->repo);
	json_put_text(result, "range", range);
	json_put_int(result, "total_commits", commits->len);
	if (!put_series(result, call, store, series, error) ||
	    !put_other_commits(result, store, commits, series, error) ||
	    !tool_check_time(call, error) ||
	    !put_people(result, call->db, commits, error) ||
	    !unfixed_put(result, call, store, ids_data(commits), commits->len,
			 error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
print_people_line(Printer *out, const char *label, const json_t *people)
{
	const json_t *person;
	gsize i;

	json_array_foreach(people, i, person)
		print_format(out, STYLE_PLAIN, "%s%s", i ? ", " : label,
			     json_get_text(person, "name"));
	if (json_array_size(people) > 0)
		print_format(out, STYLE_PLAIN, "\n");
}

static void
print_commits(Printer *out, const json_t *commits)
{
	const json_t *commit;
	gsize i;

	json_array_foreach(commits, i, commit) {
		print_format(out, STYLE_PLAIN, "  ");
		print_commit_line(out, commit);
	}
}

static void
print_one_series(Printer *out, const json_t *series)
{
	const json_t *thread;
	gsize i;

	print_format(out, STYLE_HEADING, "\n%s",
		     json_get_text(series, "subject"));
	print_format(out, STYLE_REMOVED, "%s",
		     json_has_text(series, "fate", "reverted") ? " (reverted)" :
								 "");
	print_format(out, STYLE_PLAIN, "\n");
	json_array_foreach(json_object_get(series, "threads"), i, thread) {
		print_format(out, STYLE_PLAIN, "  Thread:    ");
		print_field(out, STYLE_ID, thread, "root_message_id");
		print_format(out, STYLE_FAINT, " (%" G_GINT64_FORMAT ")",
			     json_get_int(thread, "messages"));
		print_format(out, STYLE_PLAIN, "\n");
	}
	print_people_line(
		out, "  Reviewers: ", json_object_get(series, "reviewers"));
	print_commits(out, json_object_get(series, "commits"));
}

/* Returns the list. One that is empty gets no title. */
static const json_t *
print_title(Printer *out, const char *title, const json_t *result,
	    const char *key)
{
	const json_t *list = json_object_get(result, key);

	if (json_array_size(list) > 0) {
		print_format(out, STYLE_HEADING, "\n%s", title);
		print_format(out, STYLE_PLAIN, "\n");
	}
	return list;
}

static void
print_people(Printer *out, const json_t *people)
{
	const json_t *person;
	gsize i;

	json_array_foreach(people, i, person) {
		print_format(out, STYLE_PLAIN, "%6" G_GINT64_FORMAT "  %s",
			     json_get_int(person, "commits"),
			     json_get_text(person, "name"));
		if (json_get_int(person, "uncredited"))
			print_format(out, STYLE_FAINT,
				     " (%" G_GINT64_FORMAT " only on the list)",
				     json_get_int(person, "uncredited"));
		print_format(out, STYLE_PLAIN, "\n");
	}
}

static void
print_unfixed(Printer *out, const json_t *branches)
{
	const json_t *unfixed;
	gsize i;

	json_array_foreach(branches, i, unfixed) {
		print_format(out, STYLE_PLAIN, "  %s lacks ",
			     json_get_text(unfixed, "branch"));
		print_format(out, STYLE_ID, "%.12s",
			     json_get_text(unfixed, "fix"));
		print_format(out, STYLE_PLAIN, " %s%s\n",
			     json_get_text(unfixed, "subject"),
			     unfixed_remark(unfixed));
	}
}

static void
get_release_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		  const json_t *result)
{
	gint64 commits = json_get_int(result, "total_commits");
	const json_t *series;
	gsize i;

	print_format(out, STYLE_PLAIN,
		     "%s: %" G_GINT64_FORMAT " commit%s, %" G_GINT64_FORMAT
		     " series\n",
		     json_get_text(result, "range"), commits,
		     commits == 1 ? "" : "s", json_get_int(result, "total"));
	json_array_foreach(json_object_get(result, "series"), i, series)
		print_one_series(out, series);
	if (json_get_int(result, "offset") == 0) {
		print_commits(out, print_title(out, "Other commits", result,
					       "other_commits"));
		print_people(out,
			     print_title(out, "Authors", result, "authors"));
		print_people(out, print_title(out, "Reviewers", result,
					      "reviewers"));
		print_unfixed(out, print_title(out, "Missing fixes", result,
					       "unfixed_branches"));
	}
	print_next_page(out, result);
}

static const ToolParam get_release_params[] = {
	{ .name = "range",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .placeholder = "RANGE",
	  .help = "A..B, or a release or any other revision, for what is new in it since the release before. By default, the default revision." },
	PAGE_PARAMS("series", 50, 500),
	TOOL_BUDGET_PARAM,
	{ 0 }
};

#define PEOPLE_FIELDS                                                          \
	" authors:[{name:str commits:int}]"                                    \
	" reviewers:[{name:str commits:int uncredited?:int}]"

const Tool get_release_tool = {
	.name = "get_release",
	.summary =
		"Show what a release or a range brought: series, authors, reviewers and missing fixes.",
	.description =
		"Lists the posted series that landed in it, the latest first, each with its threads and commits. other_commits are those that came from no posted series, and merges are left out. "
		"A reviewer gave a Reviewed-by or an Acked-by; uncredited counts the commits that lack a tag which was given on the list. "
		"unfixed_branches names the maintained branches that lack a fix which is in the range, or which is for one of its commits.",
	.example = "annals get-release 2.39",
	.params = get_release_params,
	.result =
		"repo:str range:str total_commits:int total:int " PAGE_FIELDS
		"series:[{series_id:int message_id:str subject:str date:str version:int"
		" label?:str parts:int fate:(landed|reverted)" PEOPLE_FIELDS
		" threads:[{thread_id:int root_message_id:str subject:str messages:int}]"
		" commits:[{" COMMIT_BY_FIELDS
		"}]}]"
		" other_commits:[{" COMMIT_BY_FIELDS
		"}]" PEOPLE_FIELDS UNFIXED_FIELDS,
	.lists = (const ToolList[]){ { "series.threads", LIST_PAGE_SIZE },
				     { "series.commits", LIST_PAGE_SIZE },
				     { "other_commits", LIST_PAGE_SIZE },
				     { "authors", LIST_PAGE_SIZE },
				     { "reviewers", LIST_PAGE_SIZE },
				     { "unfixed_branches", LIST_PAGE_SIZE },
				     { 0 } },
	.paging = PAGED("series"),
	.run = get_release_run,
	.print = get_release_print,
};
