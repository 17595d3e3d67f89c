#include "indexer/history/bloat.h"

/*
 * Bloat is measured against the size of a fresh build, which is not known. But
 * it is at least that of the last build, less the share that no ref reaches any
 * more. Since the limit is a percentage, builds get rarer as a history grows.
 */
#define TOLERATED_PERCENT 15

/* Less than this is not worth a build, however small the history. */
#define NEGLIGIBLE_BYTES (512 << 10)
#define NEGLIGIBLE_BLOCKS 100

gboolean
bloat_set_baseline(Db *db, guint32 generation, GError **error)
{
	static const char sql[] =
		"UPDATE history_generation SET built_commits = last_commit,"
		"       built_blocks = last_block, built_bytes = history_bytes(id)"
		" WHERE id = $1";

	return db_exec(db, sql, DB_PARAMS(db_int(generation)), error);
}

gboolean
bloat_vacuum(Db *db, GError **error)
{
	/*
	 * Autovacuum comes too seldom for a burst. Truncating would block
	 * calls.
	 */
	return db_script(
		db,
		"VACUUM (TRUNCATE false) history_graph, history_posting,"
		" history_segment, history_names, history_ref, history_file",
		error);
}

static gboolean
exceeds(gint64 now, gint64 built, gint64 percent_kept, gint64 negligible)
{
	gint64 least = built * percent_kept / 100;

	return now - least > MAX(least * TOLERATED_PERCENT / 100, negligible);
}

gboolean
bloat_check(Db *db, gboolean *is_bloated, GError **error)
{
	enum {
		BYTES,
		BUILT_BYTES,
		BLOCKS,
		BUILT_BLOCKS,
		PERCENT_KEPT
	};
	static const char sql[] =
		"SELECT history_bytes(id), built_bytes, last_block, built_blocks,"
		"       CASE WHEN commits = last_commit THEN 100 ELSE ("
		"         SELECT least(100.0 * count(branch) / count(*),"
		"                      100.0 * sum(added) FILTER (WHERE branch IS NOT NULL)"
		"                        / nullif(sum(added), 0))::int"
		"           FROM history_commit c"
		"          WHERE c.generation = g.id AND c.id <= built_commits) END"
		"  FROM history_generation g WHERE state = 'live'";
	g_autoptr(PGresult) row = db_query(db, sql, NULL, error);

	if (!row)
		return FALSE;

	gint64 kept = db_get_int(row, 0, PERCENT_KEPT);
	*is_bloated = exceeds(db_get_int(row, 0, BYTES),
			      db_get_int(row, 0, BUILT_BYTES), kept,
			      NEGLIGIBLE_BYTES) ||
		      exceeds(db_get_int(row, 0, BLOCKS),
			      db_get_int(row, 0, BUILT_BLOCKS), kept,
			      NEGLIGIBLE_BLOCKS);
	return TRUE;
}
