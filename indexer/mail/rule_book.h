/*
 * indexer/mail/rule_book.h - which profile's rules a message is parsed by
 */
#pragma once

#include "common/db/db.h"
#include "indexer/mail/parse/message.h"

typedef struct RuleBook RuleBook;

RuleBook *rule_book_open(Db *db, GError **error);
void rule_book_free(RuleBook *book);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleBook, rule_book_free)

/*
 * Those of the profile named "chosen", if it is not NULL and exists; else of
 * the profile that claims the list; else of the history's; else the generic
 * ones. Borrowed. One thread at a time may ask.
 */
const MailRules *rule_book_get(RuleBook *book, const char *chosen,
			       const char *list);
