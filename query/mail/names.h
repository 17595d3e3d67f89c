/*
 * query/mail/names.h - comparing a query with the names of all authors
 *
 * Case, accents and punctuation never count. The searches cover every name that
 * an author has had, so one whom they find may have had none like it by
 * "until".
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"

/* A name that scores less is not like the query. */
#define NAME_SCORE_LEAST 0.3

typedef struct NameQuery NameQuery;

NameQuery *name_query_new(const char *text);
void name_query_free(NameQuery *query);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameQuery, name_query_free)

/* "if_equal" for the same words; less for a part, and less for a near miss. */
double name_score(const NameQuery *query, const char *name, double if_equal);

/* The authors with a name like the query. Fails if the time runs out. */
Ids *names_like(ToolCall *call, const MailScope *scope, const NameQuery *query,
		GError **error);

/* The authors with a name that holds "part". */
Ids *names_holding(Db *db, const MailScope *scope, const char *part,
		   GError **error);
