#include "query/code/intent.h"

#include "common/span.h"

static gboolean
has_word(const char *subject, const char *const *beginnings)
{
	Span rest = span_of(subject);

	for (Span word; (word = span_next_name(&rest)).size > 0;)
		if (span_starts_any_nocase(word, beginnings))
			return TRUE;
	return FALSE;
}

/* The earlier of these wins: to "fix a warning" fixes no behaviour. */
Intent
intent_of_subject(const char *subject)
{
	static const char *const wording[] = {
		"typo",	   "spell",  "misspell",  "grammar",  "grammat",
		"wording", "reword", "wordsmith", "punctuat", NULL
	};
	static const char *const naming[] = { "renam", "naming", NULL };
	static const char *const looks[] = { "indent",	"whitespace", "style",
					     "warning", "cosmetic",   NULL };
	static const char *const fix[] = { "fix",	"bug",	   "wrong",
					   "incorrect", "correct", "missing",
					   "avoid",	"prevent", "repair",
					   "regress",	NULL };
	static const char *const cleanup[] = {
		"refactor",   "factor",	    "cleanup",	  "tidy",
		"unify",      "simplif",    "consolidat", "harmoniz",
		"standardiz", "consisten",  "constif",	  "unused",
		"useless",    "unnecessar", "unneeded",	  "redundant",
		"helper",     "macro",	    "wrapper",	  NULL
	};
	static const char *const update[] = { "update",	 "upgrade", "regenerat",
					      "refresh", "sync",    NULL };

	/* With these, "rename" or "indent" is only where the fault was. */
	static const char *const harm[] = { "crash",	"leak",	     "overflow",
					    "overrun",	"underflow", "race",
					    "deadlock", "corrupt",   "cve",
					    NULL };

	return has_word(subject, wording) ? INTENT_WORDING :
	       has_word(subject, harm)	  ? INTENT_FIX :
	       has_word(subject, naming)  ? INTENT_RENAME :
	       has_word(subject, looks)	  ? INTENT_CLEANUP :
	       has_word(subject, fix)	  ? INTENT_FIX :
	       has_word(subject, cleanup) ? INTENT_CLEANUP :
	       has_word(subject, update)  ? INTENT_UPDATE :
					    INTENT_UNKNOWN;
}

gboolean
subject_says_revert(const char *subject)
{
	static const char *const revert[] = { "revert", NULL };

	return has_word(subject, revert);
}

gboolean
intent_of_commit(Store *store, const Commit *commit, Intent *intent,
		 GError **error)
{
	static const char sql[] =
		"SELECT message ~* '(^|\\n)(Fixes:|Security:|Bug:|Backpatch-through:|Cc:[^\\n]*stable)'"
		"       OR EXISTS (SELECT FROM followup_links f"
		"                   WHERE f.sha = c.sha AND f.kind = 'fixes'),"
		"       message ~* 'no\\s+(functional|behaviou?r(al)?)\\s+change'"
		"  FROM history_commit c WHERE generation = $1 AND id = $2";

	*intent = intent_of_subject(commit->subject);
	if (*intent == INTENT_FIX)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(commit->id)),
		error);

	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;

	/* Hardly anything but fixes is copied to release branches. */
	if (commit->is_backpatched || db_get_bool(rows, 0, 0))
		*intent = *intent == INTENT_WORDING ? INTENT_CORRECTION :
						      INTENT_FIX;
	else if ((*intent == INTENT_UNKNOWN || *intent == INTENT_UPDATE) &&
		 db_get_bool(rows, 0, 1))
		*intent = INTENT_CLEANUP;
	return TRUE;
}
