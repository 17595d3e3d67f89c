/*
 * indexer/links/followups.c - what commit messages say of earlier commits
 */
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define COMMITS_PER_ROUND 10000
#define BLAME_REACH 6
#define MIN_SHA_DIGITS 7
#define MAX_SHA_DIGITS 64

typedef struct {
	GPtrArray *shas, *prefixes, *kinds;
} Mentions;

static gboolean
is_sha(Span word)
{
	gboolean has_letter = FALSE;

	for (gsize i = 0; i < word.size; i++) {
		if (!byte_in(word.data[i], "0123456789abcdef"))
			return FALSE;
		has_letter |= word.data[i] > '9';
	}
	/* A date or a count is as long as a short SHA. */
	return word.size >= MIN_SHA_DIGITS + (has_letter ? 0 : 2) &&
	       word.size <= MAX_SHA_DIGITS;
}

/*
 * A commit's subject, as in 1234567 ("Fix it"), is not what the sentence says.
 */
static Span
take_word(Span *text)
{
	while (text->size && !is_name_byte(text->data[0])) {
		const char *end = span_starts(*text, "(\"") ?
					  span_find(*text, "\")") :
					  NULL;

		*text = span_from(*text, end ? (gsize)(end - text->data) : 1);
	}
	return span_take_name(text);
}

/* A sentence ends at a stop, a blank line, or a trailer's line. */
static Span
take_sentence(Span *text)
{
	gsize size = 0;

	for (; size < text->size; size++) {
		Span next = span_from(*text, size + 1);

		if (text->data[size] == '.' &&
		    g_ascii_isspace(span_at(next, 0)))
			break;
		if (text->data[size] != '\n')
			continue;
		if (span_at(next, 0) == '\n' ?
			    size == 0 || text->data[size - 1] != ':' :
			    g_ascii_isupper(span_at(next, 0)) &&
				    span_last(span_take_word(&next)) == ':')
			break;
	}

	Span sentence = span_head(*text, size);

	*text = span_from(*text, size + 1);
	return sentence;
}

/* Whether one of the first "count" words has one of those stems. */
static gboolean
has_word(Span text, guint count, const char *const *stems)
{
	for (; text.size && count > 0; count--)
		if (span_starts_any_nocase(take_word(&text), stems))
			return TRUE;
	return FALSE;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* What the words so far make of a SHA that comes next. */
typedef struct {
	guint blame; /* for how many more words it would be at fault */
	gboolean is_reverting, is_listing;
	gboolean is_credited; /* as after "fixed in" or "see" */
	gboolean is_doubtful; /* as after "could" or "not" */
} Context;

static void
read_word(Context *context, Span word, Span rest, Span sentence)
{
	if (span_is_any_nocase(word, WORDS("commit", "commits", "and", "the",
					   "following", "my"))) {
		/* Each line of a list has a SHA and then a subject. */
		context->is_listing |=
			context->is_reverting && span_starts(rest, ":\n");
		return;
	}
	if (context->is_listing)
		return;
	context->is_reverting = FALSE;
	context->blame -= context->blame > 0;
	if (span_is_any_nocase(word, WORDS("revert", "reverts")) &&
	    !context->is_doubtful) {
		context->is_reverting = !has_word(
			sentence, G_MAXUINT,
			WORDS("partial", "partly", "mostly", "largely"));
		context->blame = BLAME_REACH;
	} else if (span_is_any_nocase(word,
				      WORDS("fixed", "repaired", "corrected",
					    "reverted", "see", "like",
					    "similar", "as", "cherry",
					    "example", "before", "after"))) {
		*context = (Context){ .is_credited = TRUE };
	} else if (span_is_any_nocase(word, WORDS("could", "would", "might",
						  "should", "may", "if", "not",
						  "t", "than", "instead"))) {
		context->is_doubtful = TRUE;
	} else if (span_starts_any_nocase(
			   word, WORDS("fix", "bug", "broke", "oversight",
				       "thinko", "typo", "regression",
				       "mistake", "missed", "wrong", "fallout",
				       "problem", "issue", "repair"))) {
		*context = (Context){ .blame = BLAME_REACH,
				      .is_doubtful = context->is_doubtful };
	}
}

/*
 * "blames_first" is for a fix, whose first SHA is at fault however it is put.
 */
static const char *
kind_of(const Context *context, Span rest, gboolean blames_first)
{
	if (context->is_reverting && !span_starts(rest, "'s"))
		return "reverts";
	if (context->blame > 0 || (blames_first && !context->is_credited) ||
	    has_word(rest, 2,
		     WORDS("broke", "missed", "forgot", "neglected", "failed",
			   "overlooked", "accidental", "inadvertent",
			   "incorrectly", "mistaken")))
		return "fixes";
	return "mentions";
}

static void
read_message(Mentions *mentions, const char *sha, Span message)
{
	gboolean blames_first = span_starts_any_nocase(
		message, WORDS("fix", "repair", "correct"));

	while (message.size) {
		Span sentence = take_sentence(&message);
		Context context = { 0 };

		for (Span rest = sentence; rest.size;) {
			Span word = take_word(&rest);

			if (!is_sha(word)) {
				read_word(&context, word, rest, sentence);
				continue;
			}
			g_ptr_array_add(mentions->shas, (gpointer)sha);
			g_ptr_array_add(mentions->prefixes, span_dup(word));
			g_ptr_array_add(mentions->kinds,
					(gpointer)kind_of(&context, rest,
							  blames_first));
			blames_first = FALSE;
		}
	}
}

static gboolean
save(Store *store, const Mentions *mentions, GError **error)
{
	static const char sql[] =
		"INSERT INTO followup_links"
		" SELECT DISTINCT ON (m.sha, t.sha) m.sha, t.sha, m.kind"
		"   FROM unnest($2, $3, $4) m(sha, prefix, kind)"
		"   JOIN history_commit c ON c.generation = $1 AND c.sha = m.sha,"
		"   LATERAL (SELECT min(sha) AS sha FROM history_commit"
		"             WHERE generation = $1 AND sha >= m.prefix"
		"               AND sha < m.prefix || 'g' AND id <> c.id"
		"               AND authored_at <= c.committed_at"
		"            HAVING count(*) = 1) t"
		"  ORDER BY m.sha, t.sha, m.kind <> 'reverts', m.kind <> 'fixes'";

	return db_exec(store->db, sql,
		       DB_PARAMS(db_int(store->generation),
				 texts_param(mentions->shas),
				 texts_param(mentions->prefixes),
				 texts_param(mentions->kinds)),
		       error);
}

static gboolean
read_round(Store *store, gint64 after, GError **error)
{
	static const char sql[] =
		"SELECT sha, message FROM history_commit"
		" WHERE generation = $1 AND id > $2 AND id <= $3";
	g_autoptr(PGresult) rows =
		db_query(store->db, sql,
			 DB_PARAMS(db_int(store->generation), db_int(after),
				   db_int(MIN(after + COMMITS_PER_ROUND,
					      store->last_commit))),
			 error);
	g_autoptr(GPtrArray) shas = g_ptr_array_new();
	g_autoptr(GPtrArray) prefixes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) kinds = g_ptr_array_new();
	Mentions mentions = { shas, prefixes, kinds };

	for (int row = 0; rows && row < PQntuples(rows); row++)
		read_message(&mentions, db_get_text(rows, row, 0),
			     span_of(db_get_text(rows, row, 1)));
	progress_advance(PQntuples(rows));
	return rows && save(store, &mentions, error);
}

/* After a rebase, the SHA in a revert's message is no longer any commit's. */
static gboolean
add_reverts_by_subject(Store *store, CommitId read, GError **error)
{
	static const char sql[] =
		"WITH revert AS MATERIALIZED ("
		"  SELECT id, sha, branch,"
		"         substring(subject FROM '^Revert \"(.*)\"\\.?$') AS subject"
		"    FROM history_commit c WHERE generation = $1 AND id > $2 AND id <= $3"
		"     AND starts_with(subject, 'Revert \"') AND NOT EXISTS"
		"         (SELECT FROM followup_links WHERE sha = c.sha AND kind <> 'mentions')),"
		" named AS MATERIALIZED ("
		"  SELECT id, sha, branch, subject FROM history_commit WHERE generation = $1"
		"     AND (subject IN (SELECT subject FROM revert)) IS TRUE"
		"     AND EXISTS (SELECT FROM revert))"
		" INSERT INTO followup_links SELECT DISTINCT ON (c.sha) c.sha, t.sha, 'reverts'"
		"   FROM revert c JOIN named t ON t.subject = c.subject AND t.id < c.id"
		"  ORDER BY c.sha, t.branch IS DISTINCT FROM c.branch, t.id DESC"
		" ON CONFLICT (sha, target_sha) DO UPDATE SET kind = 'reverts'";

	return db_exec(store->db, sql,
		       DB_PARAMS(db_int(store->generation), db_int(read),
				 db_int(store->last_commit)),
		       error);
}

gboolean
followups_add(Store *store, CommitId read, GError **error)
{
	progress_start("reading commit messages", store->last_commit - read);
	for (gint64 after = read; after < store->last_commit;
	     after += COMMITS_PER_ROUND)
		if (!read_round(store, after, error))
			return FALSE;
	return read >= store->last_commit ||
	       add_reverts_by_subject(store, read, error);
}
