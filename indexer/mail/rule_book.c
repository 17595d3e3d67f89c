#include "indexer/mail/rule_book.h"

#include "common/profile.h"

struct RuleBook {
	const Profile *fallback;
	GHashTable *claims; /* a list's name to its Profile */
	GHashTable *rules;  /* a Profile to its MailRules */
};

RuleBook *
rule_book_open(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db, "SELECT coalesce((SELECT profile FROM code_history), $1)",
		DB_PARAMS(db_text(PROFILE_GENERIC)), error);
	const Profile *fallback =
		rows ? profile_get(db_get_text(rows, 0, 0), error) : NULL;
	if (!fallback)
		return NULL;

	RuleBook *book = g_new(RuleBook, 1);
	*book = (RuleBook){
		fallback,
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(NULL, NULL, NULL,
				      (GDestroyNotify)mail_rules_free),
	};
	return book;
}

void
rule_book_free(RuleBook *book)
{
	g_hash_table_unref(book->claims);
	g_hash_table_unref(book->rules);
	g_free(book);
}

static const Profile *
profile_of_list(RuleBook *book, const char *list)
{
	const Profile *claimant = g_hash_table_lookup(book->claims, list);
	if (claimant)
		return claimant;

	claimant = profile_claiming(list, book->fallback);
	g_hash_table_insert(book->claims, g_strdup(list), (gpointer)claimant);
	return claimant;
}

const MailRules *
rule_book_get(RuleBook *book, const char *chosen, const char *list)
{
	const Profile *profile = chosen ? profile_get(chosen, NULL) : NULL;

	if (!profile)
		profile = profile_of_list(book, list);

	MailRules *rules = g_hash_table_lookup(book->rules, profile);
	if (!rules) {
		rules = mail_rules_new(profile);
		g_hash_table_insert(book->rules, (gpointer)profile, rules);
	}
	return rules;
}
