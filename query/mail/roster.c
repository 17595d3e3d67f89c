#include "query/mail/roster.h"

#include "common/error.h"
#include "common/text/similarity.h"

#define SCORE_DISPLAY_NAME 1.0
#define SCORE_OTHER_NAME 0.94
#define SCORE_WHOLE_WORDS 0.88
#define SCORE_SUBSTRING 0.7
#define SCORE_LEAST 0.3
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

#define MERGED_INTO                                                            \
	"(SELECT coalesce(merged_into, id) FROM authors WHERE id = $2)"
#define NAME_ORDER " ORDER BY 1, 3 DESC, 7 DESC, 2"

static const char today_sql[] =
	"SELECT a.id, n.name, n.count, display_name, first_seen, last_seen,"
	"       length(n.name)"
	"  FROM authors a JOIN author_names n ON n.author_id = a.id"
	" WHERE $2 = 0 OR a.id = " MERGED_INTO NAME_ORDER;

static const char earlier_sql[] =
	"SELECT author_id, from_name, count(*), from_name, min(sent_at),"
	"       max(sent_at), length(from_name)"
	"  FROM messages WHERE sent_at < $1"
	"   AND ($2 = 0 OR author_id = " MERGED_INTO
	")"
	" GROUP BY author_id, from_name" NAME_ORDER;

Roster *
roster_load(Db *db, const MailScope *scope, guint32 only, GError **error)
{
	PGresult *rows = db_query(
		db, scope->until < MAIL_END_OF_TIME ? earlier_sql : today_sql,
		DB_PARAMS(db_time(scope->until), db_int(only)), error);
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

void
roster_free(Roster *roster)
{
	PQclear(roster->names);
	g_array_unref(roster->people);
	g_free(roster);
}

/* Its words, without case or accents, each between spaces. */
static char *
fold_name(const char *name)
{
	g_autofree char *cased = g_utf8_casefold(name, -1);
	g_autofree char *apart = g_utf8_normalize(cased, -1, G_NORMALIZE_ALL);
	GString *folded = g_string_new(" ");

	for (const char *at = apart; at && *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (g_unichar_isalnum(c))
			g_string_append_unichar(folded, c);
		else if (!g_unichar_ismark(c) &&
			 folded->str[folded->len - 1] != ' ')
			g_string_append_c(folded, ' ');
	}
	if (folded->str[folded->len - 1] != ' ')
		g_string_append_c(folded, ' ');
	return g_string_free(folded, FALSE);
}

typedef struct {
	const char *padded, *bare;
} Wanted;

static double
score_name(const Wanted *wanted, const char *name, double if_equal)
{
	g_autofree char *folded = fold_name(name);

	if (!*wanted->bare)
		return 0;
	if (g_str_equal(folded, wanted->padded))
		return if_equal;
	if (strstr(folded, wanted->padded))
		return SCORE_WHOLE_WORDS;

	double similarity =
		SCORE_WHOLE_WORDS * text_similarity(folded, wanted->padded);
	return strstr(folded, wanted->bare) ? MAX(similarity, SCORE_SUBSTRING) :
					      similarity;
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

void
roster_match(Roster *roster, const char *query)
{
	g_autofree char *padded = fold_name(query);
	g_autofree char *bare = g_strstrip(g_strdup(padded));
	const Wanted wanted = { padded, bare };
	Person *people = (Person *)roster->people->data;
	guint kept = 0;

	for (guint i = 0; i < roster->people->len; i++) {
		Person person = people[i];

		person.score = g_str_equal(person.name, query) ?
				       SCORE_DISPLAY_NAME :
				       score_name(&wanted, person.name,
						  SCORE_DISPLAY_NAME);
		for (int row = person.first_row; row < person.end_row; row++) {
			const char *name =
				db_get_text(roster->names, row, ROSTER_NAME);
			double score = g_str_equal(name, person.name) ?
					       0 :
					       score_name(&wanted, name,
							  SCORE_OTHER_NAME);

			person.score = MAX(person.score, score);
		}
		if (person.score >= SCORE_LEAST)
			people[kept++] = person;
	}
	g_array_set_size(roster->people, kept);
	g_array_sort(roster->people, compare_people);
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
		roster_load(call->db, scope, (guint32)number, error);
	if (!roster)
		return FALSE;
	if (!number)
		roster_match(roster, text);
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
