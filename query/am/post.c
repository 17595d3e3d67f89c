/*
 * query/am/post.c - a message that carries patches, as it was sent
 */
#include "query/am/post.h"

#include <time.h>

#include "common/mail/raw.h"

/*
 * The header itself gives the author that git would, unless a list rewrote it
 * or an archive disguised it. Then the indexer's reading is better.
 */
static char *
sender_of(const RawMail *mail, const char *name)
{
	g_autofree char *field =
		raw_unfold(raw_field(raw_mail_span(mail), "From"));
	g_autofree char *lower = g_ascii_strdown(field, -1);
	g_autofree char *bracketed =
		g_strdup_printf("<%s>", mail->address ? mail->address : "");

	if (g_str_has_suffix(lower, bracketed) && *field != '<' &&
	    g_utf8_validate(field, -1, NULL))
		return g_steal_pointer(&field);

	g_autoptr(GString) quoted = g_string_new(name);

	g_string_replace(quoted, "\\", "\\\\", 0);
	g_string_replace(quoted, "\"", "\\\"", 0);
	return g_strdup_printf("\"%s\" %s", quoted->str, bracketed);
}

/*
 * The zone of a Date as it is written, so -130 for "-0130"; 0 if it has none.
 */
static int
zone_of(Span date)
{
	for (Span word; (word = span_take_word(&date)).size;) {
		int sign = span_take(&word, "-") ? -1 : span_take(&word, "+");
		guint zone;

		if (sign && span_take_number(&word, &zone) == 4 &&
		    zone <= 1400 && zone % 100 < 60)
			return sign * (int)zone;
	}
	return 0;
}

/* git refuses a Date that is absurd or absent, so this is written anew. */
static char *
date_of(const RawMail *mail, gint64 sent_at)
{
	static const char days[] = "SunMonTueWedThuFriSat";
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	int zone = zone_of(raw_field(raw_mail_span(mail), "Date"));
	time_t local = sent_at + (gint64)(zone / 100 * 60 + zone % 100) * 60;
	struct tm tm;

	gmtime_r(&local, &tm);
	return g_strdup_printf("%.3s, %d %.3s %d %02d:%02d:%02d %+05d",
			       days + (gsize)tm.tm_wday * 3, tm.tm_mday,
			       months + (gsize)tm.tm_mon * 3, tm.tm_year + 1900,
			       tm.tm_hour, tm.tm_min, tm.tm_sec, zone);
}

Post *
post_load(ToolCall *call, guint32 id, GError **error)
{
	enum {
		MESSAGE_ID,
		URL,
		NAME,
		SENT_AT,
		IS_REPLY,
		SUBJECT,
		BODY
	};
	static const char sql[] =
		"SELECT message_id, archive_url, from_name, sent_at, is_reply, subject, body"
		"  FROM messages WHERE id = $1";
	g_autoptr(Ids) ids = ids_new();

	ids_add(ids, id);

	g_autoptr(GPtrArray) raw =
		raw_mail_load(call, ids, RAW_WITH_BYTES, error);
	g_autoptr(PGresult) row =
		raw ? db_query(call->db, sql, DB_PARAMS(db_int(id)), error) :
		      NULL;

	if (!row)
		return NULL;

	const RawMail *mail = raw->pdata[0];
	g_autoptr(Post) post = g_new(Post, 1);

	*post = (Post){
		.id = id,
		.message_id = g_strdup(db_get_text(row, 0, MESSAGE_ID)),
		.archive_url = g_strdup(db_get_text(row, 0, URL)),
		.from = sender_of(mail, db_get_text(row, 0, NAME)),
		.date = date_of(mail, db_get_time(row, 0, SENT_AT)),
		.sent_at = db_get_time(row, 0, SENT_AT),
		.is_reply = db_get_bool(row, 0, IS_REPLY),
		.subject = raw_mail_unredact(
			mail, RAW_SUBJECT,
			span_of(db_get_text(row, 0, SUBJECT)), error),
	};
	if (post->subject)
		post->body = raw_mail_unredact(
			mail, RAW_BODY, span_of(db_get_text(row, 0, BODY)),
			error);
	return post->body ? g_steal_pointer(&post) : NULL;
}

void
post_free(Post *post)
{
	g_free(post->message_id);
	g_free(post->archive_url);
	g_free(post->from);
	g_free(post->date);
	if (post->subject)
		g_string_free(post->subject, TRUE);
	if (post->body)
		g_string_free(post->body, TRUE);
	g_free(post);
}
