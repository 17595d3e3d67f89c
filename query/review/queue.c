#include "query/review/queue.h"

#include "query/code/revision.h"
#include "query/links/patches.h"
#include "query/mail/paths.h"
#include "query/patch/apply.h"
#include "query/patch/encoding.h"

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

/* None if they are over MAX_DIFF_BYTES together. */
static GPtrArray *
load_waiting_parts(Db *db, gint64 until, guint32 series, GError **error)
{
	static const char sql[] =
		"SELECT patch_id FROM ("
		"  SELECT s.*, sum(octet_length(p.content)) OVER () AS size"
		"    FROM series_state_periods q, version_parts(q.version_id) s"
		"    JOIN patch_fates($1) f USING (patch_id) JOIN patches p ON p.id = s.patch_id"
		"   WHERE q.series_id = $2 AND q.began < $1 AND $1 <= q.ended"
		"     AND f.fate = 'not_landed' AND (s.ours OR NOT q.ours)) waiting"
		" WHERE size <= $3 ORDER BY part";
	g_autoptr(Ids) ids = ids_new();

	if (!ids_query(ids, db, sql,
		       DB_PARAMS(db_time(until), db_int(series),
				 db_int(MAX_DIFF_BYTES)),
		       error))
		return NULL;
	return patches_load(db, ids, error);
}

static gboolean
try_parts(const ToolCall *call, Store *store, const Tree *tree,
	  const GPtrArray *parts, gboolean *applies, GError **error)
{
	for (guint i = 0; i < parts->len; i++)
		if (!patch_restore_encoding(parts->pdata[i], store, tree,
					    error))
			return FALSE;

	g_autoptr(GPtrArray) tracks = tracks_of_series(parts);

	*applies = TRUE;
	for (guint t = 0; *applies && t < tracks->len; t++) {
		const Track *track = tracks->pdata[t];
		g_autofree Outcome *outcomes =
			track_try(call, tracks, t, store, tree, error);

		if (!outcomes)
			return FALSE;
		for (guint i = 0; i < track->steps->len; i++)
			*applies &= outcomes[i].status == HUNK_APPLIES;
	}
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

	g_autoptr(Tree) tree = store_tree(store, head.commit, error);
	guint kept = 0, untried = 0;

	for (guint i = 0; tree && i < series->len && kept < most; i++) {
		guint32 id = ids_data(series)[i];
		g_autoptr(GPtrArray) parts =
			load_waiting_parts(call->db, scope->until, id, error);
		gboolean applies;

		if (!parts || !tool_check_time(call, error) ||
		    !try_parts(call, store, tree, parts, &applies, error))
			return FALSE;
		if (parts->len == 0)
			untried++;
		else if (applies == applying)
			ids_data(series)[kept++] = id;
	}
	if (untried > 0)
		tool_note(
			call,
			"%u series were not tried, since they are over %d MiB or have no part that waits.",
			untried, MAX_DIFF_BYTES >> 20);
	g_array_set_size(series, kept);
	return tree != NULL;
}
