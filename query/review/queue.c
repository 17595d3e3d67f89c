#include "query/review/queue.h"

#include "common/error.h"
#include "query/code/revision.h"
#include "query/mail/paths.h"
#include "query/review/posted.h"

Ids *
queue_find(Db *db, const MailScope *scope, const QueueFilter *filter,
	   gint64 offset, gint64 limit, GError **error)
{
	/*
	 * The best index depends on which filters there are, so it is planned
	 * for each call. Mail that was forgotten since the last "link" drops
	 * out.
	 */
	static const char sql[] =
		"SELECT series_id FROM series_state_periods q"
		" WHERE began < $1 AND (ended = 'infinity' OR $1 < '9999-01-01' AND $1 <= ended)"
		"   AND sent_at >= $2 AND sent_at < $1 AND (ours OR NOT $3)"
		"   AND ($4 IS NULL OR state = ANY ($4))"
		"   AND ($5 = 0 OR author_id = $5)"
		"   AND ($6 = 0 OR $6::integer = ANY (reviewers) OR series_id = ANY (ARRAY("
		"          SELECT series_id FROM series_delegates($1) WHERE author_id = $6)))"
		"   AND ($7 IS NULL OR (series_id, version_id) IN ("
		"          SELECT series_id, version_id FROM version_paths WHERE (ours OR NOT $3)"
		"             AND path_hash = ANY (ARRAY("
		"               SELECT hashtextextended(path, 0) FROM unnest($7) path))))"
		"   AND ($8 IS NULL OR active_at < $8)"
		"   AND (SELECT ($9 IS NULL OR strpos(lower(subject), lower($9)) > 0)"
		"           AND ($10 IS NULL OR $10 = ANY (lists))"
		"          FROM messages WHERE id = q.message)"
		" ORDER BY sent_at DESC, series_id DESC OFFSET $11 LIMIT $12";
	const char *const *states = filter->states;
	const DbParam *params = DB_PARAMS(
		db_time(scope->until), db_time(scope->since),
		db_bool(filter->only_ours),
		db_optional(
			states != NULL,
			db_texts(states,
				 states ? g_strv_length((GStrv)states) : 0)),
		db_int(filter->author), db_int(filter->reviewer),
		patched_paths_param(filter->paths),
		db_optional(filter->quiet_since != 0,
			    db_time(filter->quiet_since)),
		db_text(filter->subject), db_text(scope->list), db_int(offset),
		db_int(limit));
	g_autoptr(Ids) series = ids_new();

	if (!db_script(db, "SET LOCAL plan_cache_mode = force_custom_plan",
		       error) ||
	    !ids_query(series, db, sql, params, error) ||
	    !db_script(db, "SET LOCAL plan_cache_mode = force_generic_plan",
		       error))
		return NULL;
	return g_steal_pointer(&series);
}

typedef enum {
	SERIES_APPLIES,
	SERIES_CONFLICTS,
	SERIES_UNTRIED,
} Verdict;

static gboolean
apply_waiting_parts(ToolCall *call, Store *store, CommitId head, gint64 until,
		    guint32 series, Verdict *verdict, GError **error)
{
	static const char sql[] =
		"SELECT s.patch_id, q.message"
		"  FROM series_state_periods q, version_parts(q.version_id) s"
		"  JOIN patch_fates($1) f USING (patch_id)"
		" WHERE q.series_id = $2 AND q.began < $1 AND $1 <= q.ended"
		"   AND f.fate = 'not_landed' AND (s.ours OR NOT q.ours) ORDER BY s.part";
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_time(until), db_int(series)), error);
	g_autoptr(Ids) parts = ids_new();
	g_auto(Stack) stack = { 0 };
	g_autoptr(Draft) draft = NULL;

	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;
	ids_add_column(parts, rows, 0);
	if (!stack_choose(&stack, call, (guint32)db_get_int(rows, 0, 1), parts,
			  error) ||
	    !stack_load(&stack, store, error) ||
	    !stack_apply(&stack, store, head, &draft, error))
		return FALSE;
	*verdict = draft && draft->merged->len == 0 ? SERIES_APPLIES :
						      SERIES_CONFLICTS;
	return TRUE;
}

gboolean
queue_keep_applying(ToolCall *call, const MailScope *scope, gboolean applying,
		    Ids *series, gint64 most, GError **error)
{
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	Revision head;

	if (!store || !revision_of_branch_at(store, store->main_branch,
					     scope->until, &head, error))
		return FALSE;

	guint kept = 0, untried = 0;

	for (guint i = 0; i < series->len && kept < most; i++) {
		guint32 id = ids_data(series)[i];
		g_autoptr(GError) failure = NULL;
		Verdict verdict = SERIES_UNTRIED;

		/* One series that cannot be opened must not hide the rest. */
		if (!apply_waiting_parts(call, store, head.commit, scope->until,
					 id, &verdict, &failure) &&
		    failure->code != ANNALS_ERROR_INVALID &&
		    failure->code != ANNALS_ERROR_LIMIT &&
		    failure->code != ANNALS_ERROR_NOT_FOUND) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		if (!tool_check_time(call, error))
			return FALSE;
		if (verdict == SERIES_UNTRIED)
			untried++;
		else if ((verdict == SERIES_APPLIES) == applying)
			ids_data(series)[kept++] = id;
	}
	if (untried > 0)
		tool_note(
			call,
			"%u series were not tried, since they have no part that waits, or patch:ID refuses them.",
			untried);
	g_array_set_size(series, kept);
	return TRUE;
}
