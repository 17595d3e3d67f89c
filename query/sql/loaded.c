/*
 * query/sql/loaded.c - the "loaded" part of get_ontology
 */
#include "query/sql/loaded.h"

#include "common/json/rows.h"

/* A list that was imported from files has no source, and is not followed. */
#define LISTS                                                                  \
	"SELECT json_build_object('name', name,"                               \
	"         'enabled', coalesce(enabled, true),"                         \
	"         'follow', coalesce((config->'follow')::bool, false))"        \
	"  FROM (SELECT list AS name FROM list_totals) imported"               \
	"  FULL JOIN (SELECT * FROM sources WHERE kind = 'mailing_list') s"    \
	" USING (name) ORDER BY name"

#define MONTHS                                                                 \
	"SELECT json_build_object('first', min(name), 'last', max(name),"      \
	"         'count', count(*) FILTER (WHERE has_mail),"                  \
	"         'missing', coalesce(array_agg(name ORDER BY name)"           \
	"                             FILTER (WHERE NOT has_mail), '{}'))"     \
	"  FROM (SELECT to_char(month, 'YYYY-MM') AS name, EXISTS ("           \
	"          SELECT FROM messages WHERE sent_at >= month"                \
	"             AND sent_at < month + interval '1 month') AS has_mail"   \
	"          FROM generate_series(date_trunc('month', m.earliest),"      \
	"                               m.latest, '1 month') month) months"

#define CODE                                                                   \
	"SELECT json_build_object('repo', repo, 'url', url, 'paths', paths,"   \
	"  'master', master, 'head', head,"                                    \
	"  'built_at', rfc3339(built_at),"                                     \
	"  'synced_at', rfc3339(synced_at), 'commits', commits,"               \
	"  'branches', ARRAY(SELECT name FROM code_refs"                       \
	"                     WHERE kind = 'branch' ORDER BY name),"           \
	"  'tags', (SELECT count(*) FROM code_refs WHERE kind = 'tag'),"       \
	"  'default', json_build_object('ref', default_branch, 'sha', ("       \
	"     SELECT sha FROM code_refs"                                       \
	"      WHERE kind = 'branch' AND name = default_branch)))"             \
	"  FROM code_history"

static const char loaded_sql[] =
	"SELECT json_build_object("
	" 'mail', json_build_object('lists', ARRAY(" LISTS
	"),"
	"   'messages', counted('messages'), 'threads', counted('threads'),"
	"   'authors', counted('authors'),"
	"   'from', rfc3339(m.earliest),"
	"   'to', rfc3339(m.latest), 'months', (" MONTHS
	")),"
	" 'extraction', json_build_object('threads_extracted',"
	"   counted('threads extracted'), 'features', counted('features'),"
	"   'decisions', counted('decisions'), 'positions', counted('positions')),"
	" 'embeddings', json_build_object('chunks_embedded', chunks_embedded(), 'chunks', counted('chunks')),"
	" 'code', (" CODE
	")) AS loaded"
	"  FROM (SELECT min(sent_at), max(sent_at) FROM messages) m (earliest, latest)";

gboolean
loaded_put(json_t *result, Db *db, GError **error)
{
	if (!result_put_query(result, db, loaded_sql, NULL, error))
		return FALSE;

	json_t *loaded = json_object_get(result, "loaded");
	json_put_text(
		loaded, "code_note",
		json_is_null(json_object_get(loaded, "code")) ?
			"No history is loaded." :
			"Every branch, tag and commit is loaded. To find text in the code, search is far quicker than SQL.");
	return TRUE;
}

json_t *
loaded_describe_nothing(void)
{
	return json_pack(
		"{s:{s:[],s:i,s:i,s:i,s:n,s:n,s:{s:n,s:n,s:i,s:[]}},"
		" s:{s:i,s:i,s:i,s:i},s:{s:i,s:i},s:n,s:s}",
		"mail", "lists", "messages", 0, "threads", 0, "authors", 0,
		"from", "to", "months", "first", "last", "count", 0, "missing",
		"extraction", "threads_extracted", 0, "features", 0,
		"decisions", 0, "positions", 0, "embeddings", "chunks_embedded",
		0, "chunks", 0, "code", "code_note",
		"This project is a plain SQL database, without code or mail.");
}
