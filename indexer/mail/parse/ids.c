/*
 * indexer/mail/parse/ids.c - a message's own ID, and those of its ancestors
 */
#include "indexer/mail/parse/ids.h"

#include "common/mail/msgid.h"

#define MAX_FIELD_BYTES 32768

/* Mailers that copied senders' addresses into References were gone by 2010. */
#define END_OF_OLD_MAILERS 1262304000

/* Copies differ in their line ends and trailing blank lines. */
static char *
id_from_content(Span raw)
{
	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);

	for (raw = span_trim(raw); raw.size;) {
		Span line = span_take_line(&raw);

		g_checksum_update(hash, (const guchar *)line.data,
				  (gssize)line.size);
		g_checksum_update(hash, (const guchar *)"\n", 1);
	}
	return g_strdup_printf("%.40s@annals.invalid",
			       g_checksum_get_string(hash));
}

/* Some mailers encode a long ID as if it were text. */
static char *
field_text(const Headers *headers, Field field)
{
	Span value = headers->fields[field];

	/* The nearest ancestors come last. */
	if (value.size > MAX_FIELD_BYTES)
		value = span_from(value, value.size - MAX_FIELD_BYTES);
	return span_find(value, "=?") && span_find(value, "?=") ?
		       header_text(value) :
		       span_dup(value);
}

static char *
own_id(const Headers *headers, Span raw)
{
	g_autofree char *text = field_text(headers, FIELD_MESSAGE_ID);
	g_autofree char *id = NULL;
	char *comment = strstr(text, " (");

	if (comment && !strchr(text, '<'))
		*comment = '\0';
	id = msgid_normalize(text, NULL);

	/* Different messages share a placeholder such as "no.id". */
	if (!id || !strpbrk(id, "@0123456789"))
		return id_from_content(raw);
	return g_steal_pointer(&id);
}

char *
mail_message_id(const char *raw, gsize size)
{
	Headers headers = headers_of_message((Span){ raw, size });

	return own_id(&headers, (Span){ raw, size });
}

static void
add_id(GPtrArray *ids, Span text)
{
	g_autofree char *written = span_dup(text);

	char *id = strchr(written, '@') ? msgid_normalize(written, NULL) : NULL;

	if (id)
		g_ptr_array_add(ids, id);
}

/* Without brackets, only a field that holds nothing but IDs is believed. */
static void
add_bare_ids(GPtrArray *ids, char *text)
{
	Span rest = span_of(g_strdelimit(text, ",", ' ')), word;

	while ((word = span_take_word(&rest)).size && word.data[0] != '(') {
		if (!span_find(word, "@")) {
			g_ptr_array_set_size(ids, 0);
			return;
		}
		add_id(ids, word);
	}
}

/*
 * The IDs of a field. The bracket after "from" holds the sender replied to, as
 * in "Message from Ann <ann@example.org> of DATE <id>", and goes to "senders".
 */
static GPtrArray *
read_ids(const Headers *headers, Field field, GPtrArray *senders)
{
	g_autofree char *text = field_text(headers, field);
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
	gboolean after_from = FALSE;

	if (!strchr(text, '<'))
		add_bare_ids(ids, text);
	for (const char *p = text; *p; p++) {
		const char *close = NULL;

		if (*p == '(' || *p == '"')
			close = strchr(p + 1, *p == '(' ? ')' : '"');
		if (close) {
			p = close;
		} else if (*p == '<') {
			close = p + 1 + strcspn(p + 1, "<>");
			if (*close == '>')
				add_id(after_from ? senders : ids,
				       span_between(p + 1, close));
			after_from = FALSE;
			p = close - 1;
		} else if (!g_ascii_strncasecmp(p, "from", 4) &&
			   g_ascii_isspace(p[4])) {
			after_from = TRUE;
		} else if (g_ascii_isspace(*p) &&
			   (!strncmp(p + 1, "of", 2) ||
			    !strncmp(p + 1, "on", 2)) &&
			   g_ascii_isspace(p[3])) {
			after_from = FALSE;
		}
	}
	return ids;
}

static gboolean
holds(GPtrArray *ids, const char *id)
{
	return g_ptr_array_find_with_equal_func(ids, id, g_str_equal, NULL);
}

static gboolean
is_participant(const Headers *headers, const char *id)
{
	static const Field fields[] = { FIELD_FROM, FIELD_TO, FIELD_CC };

	for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
		Span field =
			span_head(headers->fields[fields[i]], MAX_FIELD_BYTES);
		const char *found = span_find(field, id);

		if (found &&
		    (found == field.data || byte_in(found[-1], "<, \t\n")) &&
		    !g_ascii_isalnum(
			    span_at(field, found - field.data + strlen(id))))
			return TRUE;
	}
	return FALSE;
}

/* No mailer of that time made an ID without a digit. */
static gboolean
is_inherited_address(const MailMessage *message, const char *id)
{
	gsize size = strspn(id,
			    "abcdefghijklmnopqrstuvwxyz"
			    "ABCDEFGHIJKLMNOPQRSTUVWXYZ._");

	return message->sent_at < END_OF_OLD_MAILERS && id[size] == '@' &&
	       size <= 20;
}

/* In-Reply-To names the parent; of several, the one that ends References. */
static const char *
choose_parent(GPtrArray *replied, GPtrArray *references)
{
	const char *last =
		references->len ? references->pdata[references->len - 1] : NULL;

	return !replied->len || (last && holds(replied, last)) ?
		       last :
		       replied->pdata[0];
}

static void
drop_non_messages(GPtrArray *ids, const Headers *headers, GPtrArray *senders,
		  const MailMessage *message)
{
	for (guint i = ids->len; i-- > 0;) {
		const char *id = ids->pdata[i];

		if (g_str_equal(id, message->message_id) ||
		    holds(senders, id) || is_participant(headers, id) ||
		    (i + 1 < ids->len && is_inherited_address(message, id)))
			g_ptr_array_remove_index(ids, i);
	}
}

void
ids_parse(const Headers *headers, Span raw, MailMessage *message)
{
	g_autoptr(GPtrArray) senders = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) replied =
		read_ids(headers, FIELD_IN_REPLY_TO, senders);
	g_autoptr(GPtrArray) written =
		read_ids(headers, FIELD_REFERENCES, senders);
	GPtrArray *ancestors = g_ptr_array_new();

	message->message_id = own_id(headers, raw);
	drop_non_messages(replied, headers, senders, message);
	drop_non_messages(written, headers, senders, message);

	const char *parent = choose_parent(replied, written);
	gboolean is_reversed =
		written->len && g_str_equal(written->pdata[0], parent);

	for (guint i = 0; i < written->len; i++) {
		const char *id =
			written->pdata[is_reversed ? written->len - 1 - i : i];

		if (!g_str_equal(id, parent) && !holds(ancestors, id))
			g_ptr_array_add(ancestors, g_strdup(id));
	}
	if (parent)
		g_ptr_array_add(ancestors, g_strdup(parent));
	g_ptr_array_add(ancestors, NULL);
	message->references = (GStrv)g_ptr_array_free(ancestors, FALSE);
}
