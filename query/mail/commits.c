#include "query/mail/commits.h"

#include "query/code/changes.h"
#include "query/mail/columns.h"
#include "query/mail/patch_lines.h"
#include "query/mail/results.h"
#include "query/mail/scope.h"

/* Of a commit's added lines, for a patch that is not linked to it. */
#define LEAST_SHARE 0.1

static void
add_lines(GHashTable *lines, const FileDiff *diff, gboolean trim)
{
	for (guint h = 0; h < diff->hunks->len; h++) {
		Hunk hunk = g_array_index(diff->hunks, Hunk, h);

		for (guint32 i = 0; i < hunk.new_count; i++) {
			Span text = lines_span(&diff->new, hunk.new_start + i);

			if (!trim || span_trim(text).size > 0)
				g_hash_table_add(
					lines, span_dup(trim ? span_trim(text) :
							       text));
		}
	}
}

/*
 * The distinct lines, trimmed and not blank if "trim" is set, that a commit
 * added to "paths", or to any file if that is NULL. Some are missing if the
 * call runs out of time.
 */
static GHashTable *
added_lines(ToolCall *call, Store *store, CommitId commit, GStrv paths,
	    gboolean trim, GError **error)
{
	g_autoptr(GHashTable) lines =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) changes =
		changes_of_commit(call, store, commit, error);

	for (guint i = 0;
	     changes && i < changes->len && !tool_out_of_time(call); i++) {
		const FileChange *change =
			&g_array_index(changes, FileChange, i);
		g_auto(FileDiff) diff = { 0 };

		if (change->added == 0 ||
		    (paths && !g_strv_contains((const char *const *)paths,
					       change->path)))
			continue;
		if (!file_diff_load(&diff, store, change->old_version,
				    change->version, DIFF_AS_SHOW, error))
			return NULL;
		add_lines(lines, &diff, trim);
	}
	return changes ? g_steal_pointer(&lines) : NULL;
}

static guint
count_shared(GHashTable *added, const PGresult *patches, int row)
{
	g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
	g_auto(PatchReader) reader = stored_patch_reader(patches, row, 0);
	PatchLine line;

	while (patch_read(&reader, &line)) {
		if (line.kind != PATCH_ADDED)
			continue;

		g_autofree char *text = span_dup(span_trim(line.text));
		gpointer known = g_hash_table_lookup(added, text);
		if (known)
			g_hash_table_add(shared, known);
	}
	return g_hash_table_size(shared);
}

/* The linked patch; failing that, the most alike in the commit's threads. */
static gboolean
put_committed_patch(json_t *result, ToolCall *call, Store *store,
		    CommitId commit, GError **error)
{
	static const char sql[] =
		"WITH linked AS (SELECT array_agg(patch_id) AS ids FROM patch_links"
		"                 WHERE sha = $2 AND rank = 1)"
		" SELECT p.content AS _content,"
		"       (SELECT ids IS NOT NULL FROM linked) AS _is_linked, " SQL_POSTED
		", m.thread_id, p.filename, p.series_version AS \"version?\""
		"  FROM messages m JOIN patches p ON p.message_id = m.id"
		" WHERE p.id = ANY (coalesce((SELECT ids FROM linked),"
		"  (SELECT array_agg(o.id) FROM messages r JOIN patches o ON o.message_id = r.id"
		"    WHERE r.has_patch AND r.thread_id = ANY (ARRAY("
		"          SELECT thread_id FROM code_commit_threads WHERE sha = $2)))))"
		" ORDER BY " SQL_DATE_ORDER ", p.ord";
	g_autoptr(PGresult) patches =
		db_query(store->db, sql,
			 DB_PARAMS(db_time(MAIL_END_OF_TIME),
				   db_text(json_get_text(result, "sha"))),
			 error);
	if (!patches || PQntuples(patches) == 0)
		return patches != NULL;

	g_autoptr(GHashTable) added =
		added_lines(call, store, commit, NULL, TRUE, error);
	if (!added)
		return FALSE;

	guint most = 0;
	int best = 0;
	for (int row = 0; row < PQntuples(patches); row++) {
		guint shared = count_shared(added, patches, row);

		if (!tool_check_time(call, error))
			return FALSE;
		if (shared >= most) {
			most = shared;
			best = row;
		}
	}

	double share = most ? (double)most / g_hash_table_size(added) : 0;
	if (db_get_bool(patches, best, 1) || share >= LEAST_SHARE) {
		json_t *patch = json_put_object(result, "committed_patch");

		result_put_row(patch, patches, best);
		json_put_real(patch, "share",
			      (double)(int)(share * 1000) / 1000);
	}
	return TRUE;
}

gboolean
mail_put_commit(json_t *result, ToolCall *call, Store *store, CommitId commit,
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
		" ORDER BY l.rank, " SQL_DATE_ORDER ", p.ord";
	const char *sha = json_get_text(result, "sha");
	json_t *threads = json_put_array(result, "threads");

	return result_push_rows(threads, store->db, sql,
				DB_PARAMS(db_text(sha)), error) &&
	       result_push_rows(
		       json_put_array(result, "patches"), store->db,
		       patches_sql,
		       DB_PARAMS(db_time(MAIL_END_OF_TIME), db_text(sha)),
		       error) &&
	       (json_array_size(threads) == 0 ||
		put_committed_patch(result, call, store, commit, error));
}

void
mail_print_commit(Printer *out, const json_t *result)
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
append_to(json_t *object, const char *key, json_t *value)
{
	json_t *array = json_object_get(object, key);

	json_array_append_new(array ? array : json_put_array(object, key),
			      value);
}

static gboolean
put_trailers(json_t *commits, Db *db, DbParam shas, GError **error)
{
	static const char sql[] =
		"SELECT array_position($1, sha) - 1, value FROM commit_mentions"
		" WHERE sha = ANY ($1) AND kind = 'message' ORDER BY ord";
	g_autoptr(PGresult) rows = db_query(db, sql, DB_PARAMS(shas), error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		append_to(json_array_get(commits,
					 (gsize)db_get_int(rows, row, 0)),
			  "discussion", json_text(db_get_text(rows, row, 1)));
	return rows != NULL;
}

/* "threads" has the ids of "links", in the same order: the best first. */
static gboolean
put_links(json_t *commits, Db *db, DbParam shas, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT * FROM (SELECT DISTINCT ON (sha, thread_id)"
		"       array_position($1, sha) - 1 AS _commit, " SQL_LINK_ORDER " AS _order,"
		"       thread_id, message_id, " SQL_LINK
		"  FROM code_commit_threads l WHERE sha = ANY ($1) AND thread_id > 0"
		" ORDER BY sha, thread_id, 2) best ORDER BY 2, 3";
	/* clang-format on */
	g_autoptr(PGresult) rows = db_query(db, sql, DB_PARAMS(shas), error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *commit = json_array_get(
			commits, (gsize)db_get_int(rows, row, 0));
		json_t *link = json_object();

		result_put_row(link, rows, row);
		append_to(commit, "threads",
			  json_integer(db_get_int(rows, row, 2)));
		append_to(commit, "links", link);
	}
	return rows != NULL;
}

gboolean
mail_put_discussions(json_t *commits, Db *db, GError **error)
{
	gsize count = json_array_size(commits);
	g_autofree const char **shas = g_new0(const char *, count + 1);

	for (gsize i = 0; i < count; i++)
		shas[i] = json_get_text(json_array_get(commits, i), "sha");
	return put_trailers(commits, db, db_texts(shas, count), error) &&
	       put_links(commits, db, db_texts(shas, count), error);
}

static gboolean
added_a_match(ToolCall *call, Store *store, CommitId commit,
	      const Matcher *matcher, GStrv paths, gboolean *matches,
	      GError **error)
{
	g_autoptr(GHashTable) added =
		added_lines(call, store, commit, paths, FALSE, error);
	GHashTableIter lines;
	gpointer line;

	if (!added)
		return FALSE;
	g_hash_table_iter_init(&lines, added);
	while (!*matches && g_hash_table_iter_next(&lines, &line, NULL))
		if (!matcher_test(matcher, line, strlen(line), matches, error))
			return FALSE;
	return TRUE;
}

gboolean
mail_put_landed(ToolCall *call, Store *store, const Matcher *matcher,
		GStrv paths, gint64 until, json_t *threads, GError **error)
{
	static const char sql[] =
		"SELECT DISTINCT ON (c.committed_at, c.addr, l.thread_id)"
		"       array_position($2, l.thread_id) - 1 AS _thread, c.addr AS _addr, " SQL_LINK
		"  FROM code_commit_threads l JOIN code_commits c USING (sha)"
		"  JOIN messages m ON m.message_id = l.message_id"
		" WHERE l.thread_id = ANY ($2) AND c.committed_at < $1 AND m.sent_at < $1"
		" ORDER BY c.committed_at, c.addr, l.thread_id, " SQL_LINK_ORDER;
	g_autoptr(Ids) ids = result_ids(threads, "thread_id");
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_time(until), ids_param(ids)), error);
	for (int row = 0; row < PQntuples(rows) && !tool_out_of_time(call);
	     row++) {
		g_autoptr(Commit) commit = store_commit(
			store, (CommitId)db_get_int(rows, row, 1), error);
		gboolean matches = FALSE;

		if (!commit || !added_a_match(call, store, commit->id, matcher,
					      paths, &matches, error))
			return FALSE;
		if (!matches)
			continue;

		json_t *landed = answer_commit(commit);

		result_put_row(landed, rows, row);
		append_to(json_array_get(threads,
					 (gsize)db_get_int(rows, row, 0)),
			  "landed", landed);
	}
	if (PQntuples(rows) > 0 && tool_out_of_time(call))
		tool_note(
			call,
			"The time budget ran out, so \"landed\" may lack commits.");
	return rows != NULL;
}
