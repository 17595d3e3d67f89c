#include "query/code/intent.h"

#include "common/span.h"

static gboolean
has_word(const char *subject, const char *const *beginnings)
{
	for (Span rest = span_of(subject); rest.size > 0;) {
		Span word = span_take_name(&rest);

		if (word.size == 0)
			rest = span_from(rest, 1);
		else if (span_starts_any_nocase(word, beginnings))
			return TRUE;
	}
	return FALSE;
}

static gboolean
is_cosmetic(const char *subject)
{
	static const char *const words[] = { "renam",	   "naming", "indent",
					     "whitespace", "style",  "warning",
					     "cosmetic",   NULL };

	return has_word(subject, words);
}

Intent
intent_of_subject(const char *subject)
{
	static const char *const wording[] = { "typo",	  "spell",   "misspell",
					       "grammar", "grammat", "wording",
					       NULL };
	static const char *const fix[] = {
		"fix",	   "bug",	"crash",   "leak",     "overflow",
		"overrun", "underflow", "race",	   "deadlock", "corrupt",
		"wrong",   "incorrect", "correct", "missing",  "avoid",
		"prevent", "repair",	"regress", "cve",      NULL
	};

	if (has_word(subject, wording))
		return INTENT_WORDING;
	return has_word(subject, fix) && !is_cosmetic(subject) ? INTENT_FIX :
								 INTENT_UNKNOWN;
}

gboolean
intent_of_commit(Store *store, const Commit *commit, Intent *intent,
		 GError **error)
{
	static const char sql[] =
		"SELECT message ~* '(^|\\n)(Fixes:|Security:|Cc:[^\\n]*stable)'"
		"  FROM history_commit WHERE generation = $1 AND id = $2";

	*intent = intent_of_subject(commit->subject);
	if (*intent != INTENT_UNKNOWN || is_cosmetic(commit->subject))
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(commit->id)),
		error);

	/* Only fixes are copied to release branches. */
	if (rows && (commit->is_backpatched ||
		     (PQntuples(rows) > 0 && db_get_bool(rows, 0, 0))))
		*intent = INTENT_FIX;
	return rows != NULL;
}
