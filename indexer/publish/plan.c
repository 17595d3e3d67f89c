#include "indexer/publish/plan.h"

#include "common/json/rows.h"
#include "common/mail/raw.h"
#include "indexer/publish/reply.h"
#include "indexer/publish/text.h"
#include "indexer/reviewer/requests.h"
#include "indexer/robot.h"

/*
 * Only a GitHub review can answer a task other than a review. Somebody asked
 * for such a task, and so is told also that it has failed.
 */
static gboolean
plan_channel(Db *db, const Policy *policy, ChannelKind kind, DbParam lists,
	     GError **error)
{
	static const char sql[] =
		"INSERT INTO publications AS p (review_id, list, channel, post, due_at)"
		" SELECT DISTINCT r.id, $1, $2, post, finished_at + $3 * interval '1 hour'"
		"   FROM reviews r JOIN messages m USING (message_id),"
		"        unnest(CASE $2 WHEN 'patchwork' THEN parts ELSE ARRAY[message_id] END) post"
		"  WHERE finished_at > now() - interval '7 days'"
		"    AND (state IN ('complete', 'partial') OR state = 'failed' AND task <> 'review')"
		"    AND (task = 'review' OR $2 = 'github_review')"
		"    AND $1 = (SELECT name FROM unnest(m.lists) name WHERE name = ANY ($4) LIMIT 1)"
		"    AND NOT EXISTS (SELECT FROM publications o"
		"      WHERE (o.review_id, o.channel, o.post) = (r.id, $2, post.post)"
		"        AND (o.state <> 'waiting' OR o.attempts > 0))"
		"  ORDER BY r.id, post"
		" ON CONFLICT (review_id, channel, post) DO UPDATE SET due_at = excluded.due_at"
		"  WHERE p.due_at <> excluded.due_at";

	return db_exec(db, sql,
		       DB_PARAMS(db_text(policy->list),
				 db_text(channel_names[kind]),
				 db_int((gint64)policy->embargo_hours), lists),
		       error);
}

gboolean
publications_plan(Db *db, const GPtrArray *policies, GError **error)
{
	g_autofree const char **lists = g_new(const char *, policies->len);

	for (guint i = 0; i < policies->len; i++)
		lists[i] = ((const Policy *)policies->pdata[i])->list;
	for (guint i = 0; i < policies->len; i++) {
		const Policy *policy = policies->pdata[i];

		for (ChannelKind kind = 0; kind < CHANNEL_KINDS; kind++)
			if (policy->channels[kind] &&
			    !plan_channel(db, policy, kind,
					  db_texts(lists, policies->len),
					  error))
				return FALSE;
	}
	return TRUE;
}

/* RFC 3834. Lists put "Precedence: bulk" on everyone's mail, so that says
 * nothing. */
static gboolean
is_automatic(const PGresult *rows)
{
	g_autoptr(GBytes) raw = raw_unpack(rows, 0, 0);
	Span message = { raw ? g_bytes_get_data(raw, NULL) : "",
			 raw ? g_bytes_get_size(raw) : 0 };
	Span value = span_trim(
		raw_field(raw_skip_envelope(message), "Auto-Submitted"));

	return value.size > 0 && !span_starts_nocase(value, "no");
}

/* The address is the From header's: in the stored text it reads [email]. */
gboolean
publication_load(Publication *item, gint64 review_id, GError **error)
{
	static const char sql[] =
		"SELECT raw.packed AS _raw, m.subject, m.from_name, s.address,"
		"       m.references_ids || m.message_id AS references_ids,"
		"       v.version_id, v.series_id, pull, head, is_closed,"
		"       r.task = 'review' AND EXISTS (SELECT FROM version_reviews(v.version_id)"
		"         WHERE id > r.id AND task = 'review'"
		"           AND state IN ('complete', 'partial')) AS is_replaced,"
		"       EXISTS (SELECT FROM version_reviews(v.version_id) o"
		"         JOIN publications p ON p.review_id = o.id"
		"        WHERE p.id <> $2 AND channel IN ('maildir', 'sendmail')"
		"          AND p.state IN ('sending', 'sent', 'uncertain')) AS is_answered"
		"  FROM reviews r JOIN messages m USING (message_id)"
		"  LEFT JOIN pull_versions USING (message_id)"
		"  JOIN senders s ON s.id = m.sender_id JOIN raw_messages raw ON raw.id = m.id"
		"  LEFT JOIN version_of(r.message_id) v ON true"
		" WHERE r.id = $1";
	g_autoptr(PGresult) rows =
		db_query(item->db, sql,
			 DB_PARAMS(db_int(review_id), db_int(item->id)), error);

	if (!rows)
		return FALSE;
	item->posting = json_object();
	if (PQntuples(rows) > 0) {
		result_put_row(item->posting, rows, 0);
		json_put_bool(item->posting, "is_automatic",
			      is_automatic(rows));
	}
	item->review = review_read(item->db, review_id, error);
	return item->review != NULL;
}

void
publication_clear(Publication *item)
{
	json_decref(item->review);
	json_decref(item->posting);
	g_free(item->content);
	g_free(item->target);
}

static gboolean
matches_any(char *const *patterns, const char *text)
{
	g_autofree char *folded = g_utf8_casefold(text ? text : "", -1);

	for (; *patterns; patterns++) {
		g_autofree char *pattern = g_utf8_casefold(*patterns, -1);

		if (*pattern && g_pattern_match_simple(pattern, folded))
			return TRUE;
	}
	return FALSE;
}

static const char *
objection_to_author(const Policy *policy, const json_t *posting)
{
	const char *name = json_get_text(posting, "from_name");
	const char *address = json_get_text(posting, "address");
	char *own[] = { policy->from_address, NULL };

	if (matches_any(own, address))
		return "Annals itself sent the series";
	if (json_get_bool(posting, "is_automatic") ||
	    sender_is_robot(json_span(json_object_get(posting, "from_name"))) ||
	    sender_is_robot(json_span(json_object_get(posting, "address"))))
		return "a robot sent the series";
	if (matches_any(policy->opted_out, name) ||
	    matches_any(policy->opted_out, address))
		return "its author has opted out";
	return NULL;
}

static const char *
objection_to_reply(const Publication *item)
{
	g_auto(GStrv) recipients = reply_recipients(item);

	if (!review_has_faults(item->review))
		return "it has no open error or warning";
	if (json_get_bool(item->posting, "is_answered"))
		return "this version has had its reply";
	return *recipients ? NULL : "its author has no usable address";
}

const char *
publication_objection(const Publication *item)
{
	if (!item->policy)
		return "the policy no longer asks for it";
	if (!json_get_bool(item->review, "is_current") ||
	    json_get_bool(item->posting, "is_closed"))
		return "the version is out of date, or its series is closed";
	if (json_get_bool(item->posting, "is_replaced"))
		return "a later review has replaced it";
	if (item->kind >= CHANNEL_GITHUB_REVIEW &&
	    !json_get_text(item->posting, "head"))
		return "it is no pull request";

	const char *objection =
		objection_to_author(item->policy, item->posting);

	return objection || item->kind > CHANNEL_SENDMAIL ?
		       objection :
		       objection_to_reply(item);
}
