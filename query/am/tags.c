/*
 * query/am/tags.c - the tags that replies gave, as trailers with their
 * addresses
 */
#include "query/am/tags.h"

#include "common/mail/raw.h"

/* A mailer may have wrapped an address, or a fixed commit's title. */
static Span
with_wrapped_rest(Span value, Span next_line)
{
	gboolean goes_on =
		span_find(value, "(\"") ?
			!span_ends(value, ")") && span_ends(next_line, "\")") :
			!span_find(value, "@") && span_starts(next_line, "<");

	return goes_on ? span_between(value.data, span_end(next_line)) : value;
}

/* After an address, only a remark such as "# v6.1" belongs to the tag. */
static Span
without_prose(Span value)
{
	const char *close = span_find(value, ">");

	if (!close || !span_find(span_between(value.data, close), "@"))
		return value;

	Span after = span_trim_start(span_between(close + 1, span_end(value)));

	return byte_in(span_at(after, 0), "#[") ?
		       value :
		       span_between(value.data, close + 1);
}

/* A tag with only an address is stored under the name of its sender. */
static gboolean
names(Span value, const char *name, const char *sender)
{
	while (byte_in(span_at(value, 0), "\"'< "))
		value = span_from(value, 1);
	return span_starts(value, name) ||
	       (sender && span_starts_nocase(value, sender));
}

/* What follows the key on the line, which prose may begin; or nothing. */
static Span
value_after(Span line, const char *key)
{
	gsize size = strlen(key);

	for (; line.size > size; line = span_from(line, 1))
		if (line.data[size] == ':' && span_starts_nocase(line, key))
			return span_trim(span_from(line, size + 1));
	return span_head(line, 0);
}

char *
tag_trailer(Span body, const char *key, const char *name, const char *sender)
{
	gboolean is_person = g_str_has_suffix(key, "-by");

	while (body.size) {
		Span line = span_trim_start(span_take_line(&body));
		Span value = value_after(line, key);

		if (span_starts(line, ">") || !names(value, name, sender))
			continue;
		value = with_wrapped_rest(value,
					  span_trim(span_first_line(body)));
		if (is_person && !span_find(value, "@"))
			continue;

		g_autofree char *text =
			raw_unfold(is_person ? without_prose(value) : value);

		return g_strdup_printf("%s: %s", key, text);
	}
	return is_person && sender ?
		       g_strdup_printf("%s: %s <%s>", key, name, sender) :
		       g_strdup_printf("%s: %s", key, name);
}

static void
given_tag_free(gpointer data)
{
	GivenTag *tag = data;

	g_free(tag->trailer);
	g_free(tag->reply);
	g_array_unref(tag->patches);
	g_free(tag);
}

GPtrArray *
given_tags_load(ToolCall *call, const Ids *patches, GError **error)
{
	enum {
		ID,
		MESSAGE_ID,
		BODY,
		KEY,
		NAME,
		CONDITIONAL,
		PATCHES
	};
	static const char sql[] =
		"SELECT m.id, m.message_id, m.body, tag, name, conditional, patches"
		"  FROM (SELECT message_id, tag, name, conditional,"
		"               carried_from IS NOT NULL AS carried,"
		"               array_agg(DISTINCT patch_id ORDER BY patch_id) AS patches"
		"          FROM review_tags WHERE patch_id = ANY ($1) GROUP BY 1, 2, 3, 4, 5) t"
		"  JOIN messages m ON m.id = t.message_id"
		" ORDER BY carried, m.sent_at, m.id, strpos(m.body, tag || ':'), tag, name";
	g_autoptr(PGresult) rows =
		db_query(call->db, sql, DB_PARAMS(ids_param(patches)), error);
	g_autoptr(GPtrArray) tags =
		g_ptr_array_new_with_free_func(given_tag_free);
	g_autoptr(Ids) ids = ids_new();

	if (!rows)
		return NULL;
	ids_add_column(ids, rows, ID);

	g_autoptr(GPtrArray) replies =
		raw_mail_load(call, ids, RAW_ADDRESSES, error);

	for (int row = 0; replies && row < PQntuples(rows); row++) {
		const RawMail *reply = replies->pdata[row];
		g_autoptr(GString) body = raw_mail_unredact(
			reply, RAW_BODY, span_of(db_get_text(rows, row, BODY)),
			error);

		if (!body || !tool_check_time(call, error))
			return NULL;

		GivenTag *tag = g_new(GivenTag, 1);

		*tag = (GivenTag){ tag_trailer(span_of_string(body),
					       db_get_text(rows, row, KEY),
					       db_get_text(rows, row, NAME),
					       reply->address),
				   g_strdup(db_get_text(rows, row, MESSAGE_ID)),
				   db_get_bool(rows, row, CONDITIONAL),
				   ids_new() };
		ids_add_array(tag->patches, rows, row, PATCHES);
		g_ptr_array_add(tags, tag);
	}
	return replies ? g_steal_pointer(&tags) : NULL;
}
