/*
 * indexer/extracts/check.c - every problem of a submission
 *
 * Values of the wrong shape have been reported already, and are passed over.
 */
#include "common/mail/msgid.h"
#include "common/mail/quotes.h"
#include "common/span.h"
#include "common/text/dates.h"
#include "indexer/extracts/judgement.h"
#include "indexer/extracts/lookalikes.h"
#include "indexer/extracts/submission.h"

#define MIN_QUOTE_CHARS 12
#define MAX_SLUG_BYTES 60
#define MAX_NAME_CHARS 200
#define MAX_TEXT_CHARS 4000

/* One feature, decision or position. */
typedef struct {
	Submission *submission;
	const char *kind;
	json_t *items, *value;
	gsize index;
} Item;

G_GNUC_PRINTF(2, 3)
static void
complain(const Item *item, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *what = g_strdup_vprintf(format, arguments);
	g_autofree char *text =
		g_strdup_printf("%ss[%zu].%s", item->kind, item->index, what);

	va_end(arguments);
	json_array_append_new(item->submission->problems, json_text(text));
}

static glong
chars_in(const char *text)
{
	Span trimmed = span_trim(span_of(text));

	return g_utf8_strlen(trimmed.data, (gssize)trimmed.size);
}

static void
check_texts(const Item *item)
{
	static const struct {
		const char *key;
		glong most;
		gboolean may_be_empty;
	} fields[] = {
		{ "name", MAX_NAME_CHARS, FALSE },
		{ "title", MAX_NAME_CHARS, FALSE },
		{ "description", MAX_TEXT_CHARS, FALSE },
		{ "outcome", MAX_TEXT_CHARS, FALSE },
		{ "rationale", MAX_TEXT_CHARS, FALSE },
		{ "summary", MAX_TEXT_CHARS, FALSE },
		{ "alternatives", MAX_TEXT_CHARS, TRUE },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
		const char *text = json_get_text(item->value, fields[i].key);

		if (text && chars_in(text) > fields[i].most)
			complain(item, "%s has more than %ld characters",
				 fields[i].key, fields[i].most);
		else if (text && chars_in(text) == 0 && !fields[i].may_be_empty)
			complain(item, "%s is empty", fields[i].key);
	}
}

static gboolean
check_citation(const Item *item, json_t *citation, gsize index, GError **error)
{
	static const char sql[] =
		"SELECT id, thread_id, author_id, subject, body_clean, body, is_reply"
		"  FROM messages WHERE message_id = $1";
	const char *given = json_get_text(citation, "message_id");
	const char *quote = json_get_text(citation, "quote");
	if (!given || !quote)
		return TRUE;

	g_autofree char *name = msgid_normalize(given, NULL);
	g_autoptr(PGresult) row = db_query(item->submission->db, sql,
					   DB_PARAMS(db_text(name)), error);
	if (!row)
		return FALSE;

	if (chars_in(quote) < MIN_QUOTE_CHARS ||
	    chars_in(quote) > MAX_TEXT_CHARS)
		complain(
			item,
			"citations[%zu].quote must have from %d to %d characters",
			index, MIN_QUOTE_CHARS, MAX_TEXT_CHARS);
	if (PQntuples(row) == 0 ||
	    db_get_int(row, 0, 1) != item->submission->lease.thread_id) {
		complain(item, "citations[%zu]: message \"%.200s\" is %s",
			 index, given,
			 PQntuples(row) ? "in another thread" :
					  "not in the index");
		return TRUE;
	}

	QuotePlace place = quote_place(&(QuoteSource){ db_get_text(row, 0, 3),
						       db_get_text(row, 0, 4),
						       db_get_text(row, 0, 5),
						       db_get_bool(row, 0, 6) },
				       quote);

	if (place != QUOTE_OWN)
		complain(item, "citations[%zu]: the quote %s", index,
			 quote_place_describe(place));
	json_put_int(citation, "_message", db_get_int(row, 0, 0));
	json_put_int(citation, "_author", db_get_int(row, 0, 2));
	return TRUE;
}

static gboolean
check_citations(const Item *item, GError **error)
{
	json_t *citations = json_object_get(item->value, "citations"),
	       *citation;
	gsize i;

	if (json_is_array(citations) && json_array_size(citations) == 0)
		complain(item,
			 "citations is empty: quote at least one message");
	json_array_foreach(citations, i, citation)
		if (!check_citation(item, citation, i, error))
			return FALSE;
	return TRUE;
}

/* Sets *value to the one number that a statement gives, or to 0. */
static gboolean
ask_number(const Item *item, const char *sql, const DbParam *params,
	   gint64 *value, GError **error)
{
	g_autoptr(PGresult) rows =
		db_query(item->submission->db, sql, params, error);

	*value = PQntuples(rows) > 0 ? db_get_int(rows, 0, 0) : 0;
	return rows != NULL;
}

/* Sets *id to what an extract is today, or complains. */
static gboolean
find_existing(const Item *item, const char *kind, const char *key, gint64 *id,
	      GError **error)
{
	gint64 given = json_get_int(item->value, key);

	if (!ask_number(
		    item,
		    "SELECT coalesce(merged_into, id) FROM extract_texts WHERE kind = $1 AND id = $2",
		    DB_PARAMS(db_text(kind), db_int(given)), id, error))
		return FALSE;
	if (!*id)
		complain(item, "%s: there is no %s %" G_GINT64_FORMAT, key,
			 kind, given);
	return TRUE;
}

static gboolean
find_slug(const Item *item, const char *slug, gint64 *id, GError **error)
{
	return ask_number(
		item,
		"SELECT coalesce(merged_into, id) FROM features WHERE slug = $1",
		DB_PARAMS(db_text(slug)), id, error);
}

/* The first of "items" with that member, as an index from 1; or 0. */
static gsize
place_of(const json_t *items, const char *key, const json_t *value)
{
	for (gsize i = 0; value && i < json_array_size(items); i++)
		if (json_equal(json_object_get(json_array_get(items, i), key),
			       value))
			return i + 1;
	return 0;
}

static gboolean
is_repeat(const Item *item, const char *key)
{
	gsize first =
		place_of(item->items, key, json_object_get(item->value, key));

	return first > 0 && first - 1 < item->index;
}

/* Done again here: another worker may have saved the same thing meanwhile. */
static gboolean
check_novelty(const Item *item, const char *name, GError **error)
{
	Db *db = item->submission->db;
	g_autoptr(PGresult) names = lookalikes_load(db, item->kind, error);
	g_autoptr(GArray) found =
		names ? lookalikes_find(db, names, item->kind, name,
					submission_vector(item->submission,
							  item->items,
							  item->index),
					error) :
			NULL;
	json_t *near = json_put_array(item->value, "_near");

	for (guint i = 0; found && i < found->len; i++)
		if (lookalike_is_near(&g_array_index(found, Lookalike, i)))
			json_array_append_new(
				near,
				json_integer(
					g_array_index(found, Lookalike, i).id));
	if (json_array_size(near) == 0 ||
	    reason_suffices(json_get_text(item->value, "distinct_because")))
		return found != NULL;

	gint64 id = json_integer_value(json_array_get(near, 0));
	int row = 0;

	while (db_get_int(names, row, 0) != id)
		row++;
	complain(
		item,
		"distinct_because is needed, of 10 characters or more: this is a near duplicate of %s %" G_GINT64_FORMAT
		", \"%s\". If it is the same thing, reuse that with existing_id",
		item->kind, id, db_get_text(names, row, 1));
	return TRUE;
}

static gboolean
check_draft(const Item *item, const char *name_key, GError **error)
{
	const Lease *lease = &item->submission->lease;
	const char *name = json_get_text(item->value, name_key);
	gint64 draft = json_get_int(item->value, "draft_id"), id;

	if (!ask_number(
		    item,
		    "SELECT id FROM drafts WHERE id = $1 AND token = $2 AND thread_id = $3 AND kind = $4",
		    DB_PARAMS(db_int(draft), db_text(lease->token),
			      db_int(lease->leased_id), db_text(item->kind)),
		    &id, error))
		return FALSE;
	if (!id && json_is_integer(json_object_get(item->value, "draft_id")))
		complain(
			item,
			"draft_id %" G_GINT64_FORMAT
			" is no %s that match_extracts was given for this lease and thread",
			draft, item->kind);
	if (is_repeat(item, "draft_id"))
		complain(item, "draft_id is used twice");
	if (item_is_new(item->value))
		return !name || check_novelty(item, name, error);
	if (!json_has_text(item->value, "action", "reuse"))
		return TRUE;
	if (!json_get_int(item->value, "existing_id"))
		complain(item, "existing_id is needed to reuse a %s",
			 item->kind);
	else if (!find_existing(item, item->kind, "existing_id", &id, error))
		return FALSE;
	json_put_int(item->value, "_id", id);
	return TRUE;
}

static gboolean
check_slug(const Item *item, GError **error)
{
	const char *slug = json_get_text(item->value, "slug");
	gint64 id;

	if (!item_is_new(item->value))
		return TRUE;
	if (!slug || strlen(slug) > MAX_SLUG_BYTES ||
	    !g_regex_match_simple("^[a-z0-9]+(-[a-z0-9]+)*\\z", slug, 0, 0)) {
		complain(
			item,
			"slug must be lowercase words joined by hyphens, at most %d characters",
			MAX_SLUG_BYTES);
		return TRUE;
	}
	if (!find_slug(item, slug, &id, error))
		return FALSE;
	if (id)
		complain(item,
			 "slug \"%s\" is taken by feature %" G_GINT64_FORMAT
			 ": reuse that, or choose another",
			 slug, id);
	else if (is_repeat(item, "slug"))
		complain(item, "slug \"%s\" is used twice", slug);
	return TRUE;
}

/* Finds for each file the first message of the thread that shows it. */
static gboolean
check_files(const Item *item, GError **error)
{
	static const char sql[] =
		"SELECT id FROM messages m WHERE thread_id = $1 AND ("
		"  EXISTS (SELECT FROM patches WHERE message_id = m.id AND $2 = ANY (paths)) OR"
		"  EXISTS (SELECT FROM message_anchors"
		"           WHERE message_id = m.id AND kind = 'file' AND value = $2))"
		" ORDER BY sent_at, id LIMIT 1";
	json_t *shown = json_put_object(item->value, "_files");
	g_auto(GStrv) paths = json_get_texts(item->value, "files");

	for (char **path = paths; *path; path++) {
		gint64 message;

		if (!ask_number(
			    item, sql,
			    DB_PARAMS(db_int(item->submission->lease.thread_id),
				      db_text(*path)),
			    &message, error))
			return FALSE;
		if (!message)
			complain(
				item,
				"files: no patch or anchor of this thread has \"%.200s\"",
				*path);
		json_put_int(shown, *path, message);
	}
	return TRUE;
}

static gboolean
check_feature_slug(const Item *item, GError **error)
{
	const json_t *slug = json_object_get(item->value, "feature_slug");
	gsize place = place_of(item->submission->features, "slug", slug);
	gint64 id = 0;

	if (!json_is_string(slug))
		return TRUE;
	if (!place && !find_slug(item, json_string_value(slug), &id, error))
		return FALSE;
	if (!place && !id)
		complain(
			item,
			"feature_slug \"%.100s\" is neither stored nor in this submission",
			json_string_value(slug));
	json_put_int(item->value, "_feature_place", (gint64)place);
	json_put_int(item->value, "_feature", id);
	return TRUE;
}

static gboolean
check_subject(const Item *item, GError **error)
{
	const json_t *draft = json_object_get(item->value, "decision_draft_id");
	gboolean names_stored =
		json_is_integer(json_object_get(item->value, "decision_id"));
	gsize place = place_of(item->submission->decisions, "draft_id", draft);
	gint64 id = 0;

	if (json_is_integer(draft) + names_stored +
		    (json_get_text(item->value, "feature_slug") != NULL) !=
	    1)
		complain(
			item,
			"feature_slug, decision_draft_id or decision_id is needed, and only one of them");
	if (json_is_integer(draft) && !place)
		complain(
			item,
			"decision_draft_id is that of no decision in this submission");
	if (names_stored &&
	    !find_existing(item, "decision", "decision_id", &id, error))
		return FALSE;
	json_put_int(item->value, "_decision_place", (gint64)place);
	json_put_int(item->value, "_decision", id);
	return check_feature_slug(item, error);
}

static gboolean
check_holder(const Item *item, GError **error)
{
	gint64 given = json_get_int(item->value, "author_id"), author;
	const json_t *citation;
	gsize i;

	if (!ask_number(
		    item,
		    "SELECT coalesce(merged_into, id) FROM authors WHERE id = $1",
		    DB_PARAMS(db_int(given)), &author, error))
		return FALSE;
	json_array_foreach(json_object_get(item->value, "citations"), i,
			   citation)
		if (author && json_get_int(citation, "_author") == author) {
			json_put_int(item->value, "_message",
				     json_get_int(citation, "_message"));
			return TRUE;
		}
	complain(
		item,
		"citations must include a message by author_id %" G_GINT64_FORMAT
		", in that author's own words",
		given);
	return TRUE;
}

static gboolean
check_feature(const Item *item, GError **error)
{
	return check_draft(item, "name", error) && check_slug(item, error) &&
	       check_files(item, error);
}

static gboolean
check_decision(const Item *item, GError **error)
{
	const char *time = json_get_text(item->value, "decided_at");
	gint64 seconds = 0, thread = 0;

	if (time && date_parse(time, &seconds, NULL, NULL) &&
	    !ask_number(
		    item,
		    "SELECT id FROM threads WHERE id = $1 AND $2 BETWEEN"
		    " started_at - interval '1 day' AND last_at + interval '1 day'",
		    DB_PARAMS(db_int(item->submission->lease.thread_id),
			      db_time(seconds)),
		    &thread, error))
		return FALSE;
	if (thread)
		json_put_int(item->value, "_decided_at", seconds);
	else if (time)
		complain(
			item,
			"decided_at must be a day or an RFC 3339 time within the thread");
	return check_draft(item, "title", error) &&
	       check_feature_slug(item, error);
}

static gboolean
check_position(const Item *item, GError **error)
{
	return check_subject(item, error) && check_holder(item, error);
}

static gboolean
check_items(Submission *submission, const char *kind, json_t *items,
	    gboolean (*check)(const Item *, GError **), GError **error)
{
	for (gsize i = 0; i < json_array_size(items); i++) {
		Item item = { submission, kind, items, json_array_get(items, i),
			      i };

		if (!json_is_object(item.value))
			continue;
		check_texts(&item);
		if (!check_citations(&item, error) || !check(&item, error))
			return FALSE;
	}
	return TRUE;
}

gboolean
submission_check(Submission *submission, GError **error)
{
	return check_items(submission, "feature", submission->features,
			   check_feature, error) &&
	       check_items(submission, "decision", submission->decisions,
			   check_decision, error) &&
	       check_items(submission, "position", submission->positions,
			   check_position, error);
}
