#include "query/mail/roster.h"

#include "common/error.h"
#include "query/mail/facts.h"
#include "query/mail/names.h"

#define SCORE_DISPLAY_NAME 1.0
#define SCORE_OTHER_NAME 0.94
#define RIVAL_WITHIN 0.05

/* A namesake with a tenth of the mail is mostly the same person, elsewhere. */
#define OVERSHADOWS 10

#define MAX_RIVALS_SHOWN 8

enum {
	ID,
	DISPLAY_NAME = ROSTER_COUNT + 1,
	FIRST_SEEN,
	LAST_SEEN
};

#define NAME_ORDER " ORDER BY 1, 3 DESC, 7 DESC, 2"

static PGresult *
names_today(Db *db, const Ids *authors, GError **error)
{
	static const char sql[] =
		"SELECT a.id, n.name, n.count, display_name, first_seen, last_seen,"
		"       length(n.name)"
		"  FROM unnest($1) wanted,"
		"       LATERAL (SELECT * FROM authors WHERE id = wanted LIMIT 1) a,"
		"       LATERAL (SELECT * FROM author_names"
		"                 WHERE author_id = a.id OFFSET 0) n" NAME_ORDER;

	return db_query(db, sql, DB_PARAMS(ids_param(authors)), error);
}

/* Each sender's number of messages, and the ids of its first and last. */
typedef struct {
	Ids *counts, *firsts, *lasts;
} SenderTotals;

static void
sum_up_senders(SenderTotals *totals, const Facts *facts, const Keys *senders,
	       const Bitset *messages, gint64 until)
{
	/* Where each sender is in the lists, from 1. */
	g_autofree guint32 *places = g_new0(guint32, senders->limit);

	bitset_foreach(member, messages, facts->id_limit) {
		guint32 id = (guint32)member, *place = &places[senders->of[id]];

		if (!facts_have(facts, id, until))
			continue;
		if (!*place) {
			ids_add(totals->counts, 0);
			ids_add(totals->firsts, id);
			ids_add(totals->lasts, id);
			*place = totals->counts->len;
		}

		guint32 *first = &ids_data(totals->firsts)[*place - 1];
		guint32 *last = &ids_data(totals->lasts)[*place - 1];
		ids_data(totals->counts)[*place - 1]++;
		if (facts->of[id].sent_at < facts->of[*first].sent_at)
			*first = id;
		if (facts->of[id].sent_at > facts->of[*last].sent_at)
			*last = id;
	}
}

static PGresult *
names_until(Db *db, const MailScope *scope, const Ids *wanted, GError **error)
{
	static const char sql[] =
		"SELECT author_id, from_name, sum(count), from_name, min(sent_at),"
		"       max((SELECT sent_at FROM messages WHERE id = last)),"
		"       length(from_name)"
		"  FROM unnest($1, $2, $3) sender(count, first, last),"
		"       LATERAL (SELECT * FROM messages WHERE id = first LIMIT 1) m"
		" GROUP BY author_id, from_name" NAME_ORDER;
	g_autoptr(Facts) facts = facts_load(db, scope, error);
	g_autoptr(Keys) authors = NULL;
	g_autoptr(Keys) senders = NULL;

	if (!facts ||
	    !(authors = facts_load_keys(facts, db, scope, MAIL_AUTHOR_IDS,
					error)) ||
	    !(senders = facts_load_keys(facts, db, scope, MAIL_SENDER_IDS,
					error)))
		return NULL;

	g_autofree Bitset *messages = facts_with_keys(facts, authors, wanted);
	g_autoptr(Ids) counts = ids_new();
	g_autoptr(Ids) firsts = ids_new();
	g_autoptr(Ids) lasts = ids_new();

	sum_up_senders(&(SenderTotals){ counts, firsts, lasts }, facts, senders,
		       messages, scope->until);
	return db_query(db, sql,
			DB_PARAMS(ids_param(counts), ids_param(firsts),
				  ids_param(lasts)),
			error);
}

static Roster *
load_people(Db *db, const MailScope *scope, const Ids *authors, GError **error)
{
	PGresult *rows = scope->until < END_OF_TIME ?
				 names_until(db, scope, authors, error) :
				 names_today(db, authors, error);
	if (!rows)
		return NULL;

	Roster *roster = g_new(Roster, 1);
	Person *person = NULL;

	*roster = (Roster){ rows, g_array_new(FALSE, FALSE, sizeof(Person)) };
	for (int row = 0; row < PQntuples(rows); row++) {
		Person next = {
			.id = (guint32)db_get_int(rows, row, ID),
			.name = db_get_text(rows, row, DISPLAY_NAME),
			.first_seen = db_get_time(rows, row, FIRST_SEEN),
			.last_seen = db_get_time(rows, row, LAST_SEEN),
			.first_row = row,
		};

		if (!person || person->id != next.id) {
			g_array_append_val(roster->people, next);
			person = &g_array_index(roster->people, Person,
						roster->people->len - 1);
		}
		person->messages += db_get_int(rows, row, ROSTER_COUNT);
		person->first_seen = MIN(person->first_seen, next.first_seen);
		person->last_seen = MAX(person->last_seen, next.last_seen);
		person->end_row = row + 1;
	}
	return roster;
}

Roster *
roster_load(Db *db, const MailScope *scope, guint32 author, GError **error)
{
	g_autoptr(Ids) ids = ids_new();

	if (!ids_query(
		    ids, db,
		    "SELECT coalesce(merged_into, id) FROM authors WHERE id = $1",
		    DB_PARAMS(db_int(author)), error))
		return NULL;
	return load_people(db, scope, ids, error);
}

void
roster_free(Roster *roster)
{
	PQclear(roster->names);
	g_array_unref(roster->people);
	g_free(roster);
}

static int
compare_people(gconstpointer a, gconstpointer b)
{
	const Person *one = a, *other = b;

	if (one->score != other->score)
		return one->score > other->score ? -1 : 1;
	if (one->messages != other->messages)
		return one->messages > other->messages ? -1 : 1;
	return one->id < other->id ? -1 : 1;
}

/* Keeps the people with a name like "query", the best match first. */
static void
rank_people(Roster *roster, const char *query, const NameQuery *wanted)
{
	Person *people = (Person *)roster->people->data;
	guint kept = 0;

	for (guint i = 0; i < roster->people->len; i++) {
		Person person = people[i];

		person.score = g_str_equal(person.name, query) ?
				       SCORE_DISPLAY_NAME :
				       name_score(wanted, person.name,
						  SCORE_DISPLAY_NAME);
		for (int row = person.first_row; row < person.end_row; row++) {
			const char *name =
				db_get_text(roster->names, row, ROSTER_NAME);
			double score = g_str_equal(name, person.name) ?
					       0 :
					       name_score(wanted, name,
							  SCORE_OTHER_NAME);

			person.score = MAX(person.score, score);
		}
		if (person.score >= NAME_SCORE_LEAST)
			people[kept++] = person;
	}
	g_array_set_size(roster->people, kept);
	g_array_sort(roster->people, compare_people);
}

Roster *
roster_find(ToolCall *call, const MailScope *scope, const char *query,
	    GError **error)
{
	g_autoptr(NameQuery) wanted = name_query_new(query);
	g_autoptr(Ids) authors = names_like(call, scope, wanted, error);
	Roster *roster =
		authors ? load_people(call->db, scope, authors, error) : NULL;

	if (roster)
		rank_people(roster, query, wanted);
	return roster;
}

/* Those who match about as well as the first, the first included. */
static char *
list_rivals(const GArray *matches)
{
	const Person *people = (const Person *)matches->data;
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < MIN(matches->len, MAX_RIVALS_SHOWN) &&
			  people[i].score >= people[0].score - RIVAL_WITHIN;
	     i++)
		g_string_append_printf(
			list, "%s%s (id %u, %" G_GINT64_FORMAT " message%s)",
			i > 0 ? ", " : "", people[i].name, people[i].id,
			people[i].messages, people[i].messages == 1 ? "" : "s");
	return g_string_free(list, FALSE);
}

gboolean
roster_read_author(ToolCall *call, const MailScope *scope, const char *argument,
		   guint32 *id, GError **error)
{
	const char *text = tool_arg_text(call, argument);
	guint64 number = 0;

	*id = 0;
	if (!text)
		return TRUE;
	g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, &number, NULL);

	g_autoptr(Roster) roster =
		number ? roster_load(call->db, scope, (guint32)number, error) :
			 roster_find(call, scope, text, error);
	if (!roster)
		return FALSE;
	if (roster->people->len == 0)
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "no author matches \"%s\"\n"
			    "hint: Find the name or id with search_authors.",
			    text);

	const Person *best = (const Person *)roster->people->data;
	*id = best->id;
	if (roster->people->len == 1 ||
	    best[1].score < best->score - RIVAL_WITHIN)
		return TRUE;

	g_autofree char *rivals = list_rivals(roster->people);
	if (best->score < SCORE_DISPLAY_NAME ||
	    best->messages < best[1].messages * OVERSHADOWS)
		return fail(error, ANNALS_ERROR_INVALID,
			    "several authors match \"%s\": %s\n"
			    "hint: Give the id of one.",
			    text, rivals);
	tool_note(call, "The first of these authors is meant: %s.", rivals);
	return TRUE;
}
