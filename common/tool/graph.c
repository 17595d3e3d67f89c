/*
 * common/tool/graph.c - the graph as get_ontology and ingest_status give it
 *
 * Its counts equal those of the views graph_vertices and graph_edges. But to
 * count there would read all the mail, so whatever grows with the mail comes
 * from the running counts, and only the rest from the views.
 */
#include "common/tool/graph.h"

#include "common/json/rows.h"

/* clang-format off */

/* Steps through an index from each distinct key of a kind of anchor to the next. */
#define ANCHOR_KEY(prefix) "('" prefix "' || value COLLATE \"default\")"
#define ANCHOR_KEYS(kind, prefix) \
	"(WITH RECURSIVE walk(key) AS (SELECT '' COLLATE \"default\" UNION ALL" \
	"   SELECT (SELECT min" ANCHOR_KEY(prefix) " FROM message_anchors" \
	"            WHERE kind = '" kind "' AND " ANCHOR_KEY(prefix) " > key)" \
	"     FROM walk WHERE key IS NOT NULL)" \
	" SELECT key FROM walk WHERE key <> '')"

#define VERTICES \
	"SELECT label, count(*) FROM graph_vertices" \
	" WHERE label IN ('Commit', 'Subsystem') GROUP BY 1" \
	" UNION ALL SELECT 'File', counted('anchor targets file') + count(*)" \
	"   FROM (SELECT path FROM history_file WHERE generation = (SELECT live_generation())" \
	"         UNION SELECT path FROM feature_files) known" \
	"  WHERE (SELECT true FROM anchor_targets" \
	"          WHERE value = path COLLATE \"C\" AND kind = 'file') IS NULL" \
	" UNION ALL SELECT 'Release', count(key) FROM (" ANCHOR_KEYS("release", "release:") \
	"   UNION SELECT 'release:' || release FROM features) releases" \
	" UNION ALL SELECT 'CommitFestEntry', count(*) FROM " ANCHOR_KEYS("commitfest", "cf:") " entries" \
	" UNION ALL VALUES ('Series', counted('series')), ('SeriesVersion', counted('series versions'))," \
	"                  ('Patch', counted('series parts'))" \
	" UNION ALL SELECT label, counted(lower(label) || 's')" \
	"   FROM unnest('{Author,Thread,Message,Feature,Decision,Position}'::text[]) label"

/*
 * Every anchor of a file has its target. Those of commits may name none. Most
 * patches got a tag from one reply, so its sender need not be looked up.
 */
#define EDGES \
	"SELECT type, count(*) FROM graph_edges" \
	" WHERE type IN ('BACKPATCH_OF', 'DISCUSSED_IN', 'PART_OF', 'DISCUSSES'," \
	"                'IMPLEMENTS', 'TARGETS', 'DECIDES', 'ABOUT', 'EVIDENCED_BY'," \
	"                'FIXES', 'REVERTS') GROUP BY 1" \
	" UNION ALL SELECT 'APPLIED_AS', count(*) FROM edge_patch_applied_as_commit" \
	" UNION ALL SELECT upper(left(tag, -3)), sum(CASE cardinality(replies) WHEN 1 THEN 1" \
	"          ELSE (SELECT count(DISTINCT author_id) FROM messages WHERE id = ANY (replies)) END)" \
	"   FROM (SELECT tag, array_agg(message_id) AS replies FROM given_tags" \
	"          WHERE tag IN ('Reviewed-by', 'Acked-by', 'Tested-by') GROUP BY tag, patch_id) tags" \
	"  GROUP BY tag" \
	" UNION ALL SELECT 'COMMITTED', sum(commits * (SELECT count(*) FROM author_names" \
	"          WHERE left(name, 100) = committer GROUP BY author_id" \
	"          ORDER BY max(count) DESC, author_id LIMIT 1))" \
	"   FROM (SELECT left(committer_name, 100), count(*) FROM code_commits" \
	"          GROUP BY 1) c (committer, commits)" \
	" UNION ALL SELECT 'MODIFIES', sum(files) FROM history_commit" \
	"  WHERE generation = (SELECT live_generation()) AND branch IS NOT NULL" \
	" UNION ALL SELECT 'MENTIONS', count(DISTINCT (message_id, resolved)) +" \
	"        counted('anchors file') + counted('anchors release') + counted('anchors commitfest')" \
	"   FROM anchor_targets t, LATERAL (SELECT a.message_id FROM message_anchors a" \
	"          JOIN messages m ON m.id = a.message_id AND m.sent_at >= t.not_before" \
	"         WHERE a.value = t.value AND a.kind = t.kind OFFSET 0) mention" \
	"  WHERE t.kind = 'commit' AND t.resolved IN (SELECT sha FROM code_commits)" \
	"    AND t.resolved IS NOT NULL" \
	" UNION ALL VALUES ('AUTHORED', counted('messages')), ('IN_THREAD', counted('messages'))," \
	"                  ('REPLIES_TO', counted('replies')), ('HOLDS', counted('positions'))," \
	"   ('VERSION_OF', counted('series versions')), ('SUPERSEDES', counted('series parts rerolled'))," \
	"   ('HAS_PATCH', counted('series parts') + counted('series parts carried'))," \
	"   ('POSTED_IN', counted('series parts') + counted('series versions'))"

#define WITH_COUNTS \
	"WITH vertices (label, count) AS MATERIALIZED (" VERTICES \
	"), edges (type, count) AS MATERIALIZED (" EDGES ")"

/* The graph is views, so it is never behind. */
static const char status_sql[] =
	WITH_COUNTS " SELECT json_build_object("
	"  'nodes', (SELECT json_object_agg(label, coalesce(count, 0) ORDER BY ord)"
	"              FROM graph_labels LEFT JOIN vertices USING (label)),"
	"  'edges', (SELECT json_object_agg(type, coalesce(count, 0) ORDER BY type)"
	"              FROM (SELECT DISTINCT type FROM graph_edge_kinds) k LEFT JOIN edges USING (type)),"
	"  'last_sync', NULL, 'pending_changes', 0, 'oldest_pending_at', NULL,"
	"  'full_sync', NULL) AS graph";

static const char graph_sql[] =
	WITH_COUNTS " SELECT json_build_object('name', 'annals',"
	"  'keys', col_description('graph_vertices'::regclass, 1),"
	"  'vertices', ARRAY("
	"    SELECT json_build_object('label', label, 'count', coalesce(count, 0),"
	"                             'properties', array_to_string(properties, ', '))"
	"      FROM graph_labels LEFT JOIN vertices USING (label) ORDER BY ord),"
	"  'edges', ARRAY("
	"    SELECT json_build_object('type', type, 'count', coalesce(count, 0), 'connects',"
	"             string_agg(DISTINCT from_label, ', ') || ' -> ' || string_agg(DISTINCT to_label, ', '))"
	"      FROM graph_edge_kinds LEFT JOIN edges USING (type)"
	"     GROUP BY type, count ORDER BY min(ord))) AS graph";

/* clang-format on */

gboolean
graph_put(json_t *result, Db *db, GError **error)
{
	return result_put_query(result, db, graph_sql, NULL, error);
}

gboolean
graph_put_status(json_t *result, Db *db, GError **error)
{
	return result_put_query(result, db, status_sql, NULL, error);
}
