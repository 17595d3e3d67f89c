#include "indexer/history/cherry_picks.h"

#define SHA "\\b([0-9a-f]{7,40})\\b"
#define COPY "(?:back[- ]?(?:port|patch)|cherry[- ]?pick)"

/* What may follow a SHA that has its line to itself: a subject, in brackets. */
#define REST_OF_LINE "(?: \\(.*|[] .)\\r]*)$"

/*
 * "Oversight in the backport of SHA" only mentions a commit, so each form must
 * begin its line or its sentence.
 */
/* clang-format off */
#define ORIGINAL "(?|" \
	/* A revert's "SHA which is\ncommit SHA upstream" is about another commit. */ \
	"(?<!which is\\n)^[[ ]*commit " SHA " upstream" REST_OF_LINE \
	"|^[[( ]*(?:x-)?(?:upstream|original|mainline)[- ]commit:? +" SHA REST_OF_LINE \
	"|(?:^[[( ]*|\\.\\s+|\\s\\()(?:this\\s+(?:commit\\s+|patch\\s+)?(?:is\\s+an?\\s+|was\\s+)?)?" \
	  COPY "(?:e?s|ed)?(?:[-\\s](?:of|from))?:?\\s+" \
	  "(?:(?:upstream|mainline|master|main)\\s+)?(?:commits?\\s+)?" SHA \
	")"
/* clang-format on */

GStrv
cherry_picks_parse(const char *utf8_message)
{
	static GRegex *regex;
	g_autoptr(GStrvBuilder) shas = g_strv_builder_new();
	g_autoptr(GMatchInfo) match = NULL;

	if (g_once_init_enter(&regex))
		g_once_init_leave(&regex,
				  g_regex_new(ORIGINAL,
					      G_REGEX_CASELESS |
						      G_REGEX_MULTILINE |
						      G_REGEX_RAW,
					      0, NULL));

	for (g_regex_match(regex, utf8_message, 0, &match);
	     g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *sha = g_match_info_fetch(match, 1);
		g_autofree char *lower = g_ascii_strdown(sha, -1);

		g_strv_builder_add(shas, lower);
	}
	return g_strv_builder_end(shas);
}

gboolean
cherry_picks_store(Store *store, CommitId first, GError **error)
{
	static const char messages_sql[] =
		"SELECT id, message FROM history_commit WHERE generation = $1 AND id >= $2"
		"   AND message ~* '[0-9a-f]{7}'";
	static const char store_sql[] =
		"INSERT INTO history_original"
		" SELECT $1, * FROM unnest($2, $3) ON CONFLICT DO NOTHING";
	DbParam generation = db_int(store->generation);
	g_autoptr(PGresult) rows =
		db_query(store->db, messages_sql,
			 DB_PARAMS(generation, db_int(first)), error);
	g_autoptr(Ids) commits = ids_new();
	g_autoptr(GPtrArray) originals = g_ptr_array_new_with_free_func(g_free);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		g_auto(GStrv) shas =
			cherry_picks_parse(db_get_text(rows, row, 1));

		for (char **sha = shas; *sha; sha++) {
			ids_add(commits, db_get_int(rows, row, 0));
			g_ptr_array_add(originals, g_strdup(*sha));
		}
	}
	return rows && db_exec(store->db, store_sql,
			       DB_PARAMS(generation, ids_param(commits),
					 texts_param(originals)),
			       error);
}
