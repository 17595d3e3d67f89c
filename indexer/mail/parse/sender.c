/*
 * indexer/mail/parse/sender.c - who wrote a message
 *
 * GMime's parser of addresses gets wrong what archives hold. It drops the
 * comment from "Ann Reed (Acme) <ann@example.org>", and refuses pipermail's
 * "ann at example.org (Ann)" and a name with unquoted square brackets.
 */
#include "indexer/mail/parse/sender.h"

#include "common/mail/redact.h"
#include "common/text/utf8.h"

#define MAX_NAME_BYTES 200
#define MAX_FIELD_BYTES 16384
#define ON_BEHALF " on behalf of "

typedef struct {
	char *name;    /* perhaps empty */
	char *address; /* as written; NULL if none */
} Mailbox;

static void
mailbox_clear(Mailbox *mailbox)
{
	g_free(mailbox->name);
	g_free(mailbox->address);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mailbox, mailbox_clear)

/* Takes off a quoted string or a comment, and appends what is inside. */
static void
take_enclosed(Span *text, GString *out)
{
	gboolean is_comment = text->data[0] == '(';
	int depth = 1;
	gsize i;

	for (i = 1; i < text->size; i++) {
		char byte = text->data[i];

		if (byte == '\\' && byte_in(span_at(*text, i + 1), "\"\\()"))
			byte = text->data[++i];
		else if (is_comment && byte == '(')
			depth++;
		else if (byte == (is_comment ? ')' : '"') && --depth == 0)
			break;
		g_string_append_c(out, byte);
	}
	*text = span_from(*text, i + 1);
}

/* The parts of one mailbox, still encoded. */
typedef struct {
	GString *phrase;  /* all before the brackets, with its comments */
	GString *bare;	  /* the same without them */
	GString *comment; /* the last */
	Span bracketed;
} Parts;

static void
take_comment(Span *text, Parts *parts)
{
	take_enclosed(text, g_string_truncate(parts->comment, 0));
	if (!parts->bracketed.data)
		g_string_append_printf(parts->phrase, "(%s)",
				       parts->comment->str);
}

static void
take_parts(Span *text, Parts *parts)
{
	while (text->size) {
		char byte = text->data[0];
		Span after = span_from(*text, 1);
		const char *close = NULL;
		gsize start = parts->bare->len;

		if (byte == ',' &&
		    (parts->bracketed.size || strchr(parts->bare->str, '@'))) {
			*text = after;
			return;
		}
		if (byte == '(' && span_find(after, ")")) {
			take_comment(text, parts);
		} else if (byte == '"' && span_find(after, "\"")) {
			take_enclosed(text, parts->bare);
		} else if (byte == '"') {
			*text = after;
		} else if (span_starts(*text, "=?") &&
			   (close = span_find(span_from(*text, 2), "?= "))) {
			/* An encoded word may hold commas and brackets. */
			g_string_append_len(parts->bare, text->data,
					    close - text->data);
			*text = span_between(close, span_end(*text));
		} else if (byte == '<') {
			close = span_find(after, ">");
			parts->bracketed = span_between(
				after.data, close ? close : span_end(after));
			*text = span_from(after, parts->bracketed.size + 1);
		} else {
			g_string_append_c(parts->bare, byte);
			*text = after;
		}
		if (!parts->bracketed.data)
			g_string_append(parts->phrase,
					parts->bare->str + start);
	}
}

/* "user@host" from that or from "user at host"; otherwise NULL. */
static char *
read_address(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);

	for (char **word = words; *word; word++)
		if (strchr(*word + (**word == '@'), '@'))
			return g_strdup(*word + (g_str_has_prefix(*word, "<")));

	/* pipermail writes "at" in the list's language. */
	if (g_strv_length(words) == 3 && strlen(words[1]) <= 3 &&
	    g_ascii_islower(words[1][0]) && strchr(words[2], '.') &&
	    g_ascii_isalpha(span_last(span_of(words[2]))))
		return g_strconcat(words[0], "@", words[2], NULL);
	return NULL;
}

static Mailbox
take_mailbox(Span *text)
{
	g_autoptr(GString) phrase = g_string_new(NULL);
	g_autoptr(GString) bare = g_string_new(NULL);
	g_autoptr(GString) comment = g_string_new(NULL);
	Parts parts = { phrase, bare, comment, { 0 } };
	Mailbox mailbox;

	take_parts(text, &parts);

	Span written =
		parts.bracketed.size ? parts.bracketed : span_of_string(bare);
	Span name = span_trim(span_of_string(phrase));
	gboolean bare_is_name = span_trim(span_of_string(bare)).size > 0;
	g_autofree char *decoded = header_text(written);

	mailbox.address = read_address(decoded);
	if (comment->len && (!parts.bracketed.size || !bare_is_name))
		name = span_of_string(comment);
	mailbox.name = header_text(name.size ? name : written);
	if (mailbox.address && g_str_has_suffix(mailbox.address, ">"))
		mailbox.address[strlen(mailbox.address) - 1] = '\0';
	return mailbox;
}

static void
strip_quotes(char *name)
{
	gsize size = strlen(g_strstrip(name));

	while (size >= 2 && byte_in(name[0], "'\"") &&
	       name[size - 1] == name[0]) {
		name[0] = name[size - 1] = ' ';
		size = strlen(g_strstrip(name));
	}
}

/* Takes over "name", and returns it without addresses or their brackets. */
static char *
clean_name(const MailRules *rules, char *name)
{
	static const char *const remains[] = {
		"(" REDACTED ")",
		"<" REDACTED ">",
		"[" REDACTED "]",
		"'" REDACTED "'",
		"\"" REDACTED "\"",
		REDACTED,
		"()",
	};
	g_autoptr(GString) text = g_string_new(name);
	g_autofree char *address = NULL;

	g_free(name);

	/* "Ann Reed at Example.org" is a name. */
	redact(rules->id_urls, text, REDACT_CODE);
	for (gsize i = 0; i < G_N_ELEMENTS(remains); i++)
		g_string_replace(text, remains[i], "", 0);
	g_string_replace(text, "  ", " ", 0);
	strip_quotes(text->str);

	/* "user at host" and "user@host" are no more a name than the rest. */
	address = read_address(text->str);
	if (address && (!strchr(text->str, '@') || !strchr(text->str, ' ')))
		return g_strdup("");
	return g_strndup(text->str,
			 utf8_prefix_bytes(text->str, strlen(text->str),
					   MAX_NAME_BYTES));
}

/*
 * Leaves the writer's name of "Ann via list" or "list on behalf of Ann", as a
 * list writes that puts its own address in From.
 */
static gboolean
undo_rewriting(char *name)
{
	static const char *const marks[] = { " via ", " (via ", " [via " };
	char *mark = strcasestr(name, ON_BEHALF);

	if (mark) {
		char *writer = mark + strlen(ON_BEHALF);

		memmove(name, writer, strlen(writer) + 1);
	}
	for (gsize i = 0; !mark && i < G_N_ELEMENTS(marks); i++)
		if ((mark = g_strrstr(name, marks[i])))
			*mark = '\0';
	if (!mark)
		return FALSE;
	if (g_str_has_suffix(name, "---"))
		name[strlen(name) - strlen("---")] = '\0';
	strip_quotes(name);
	return TRUE;
}

static Span
field_of(const Headers *headers, Field field)
{
	return span_head(headers->fields[field], MAX_FIELD_BYTES);
}

static gboolean
field_has_word(Span field, const char *word)
{
	while (field.size) {
		gsize size = 0;

		while (size < field.size &&
		       !byte_in(field.data[size], "<>:, \t\r\n"))
			size++;
		if (span_is_nocase(span_head(field, size), word))
			return TRUE;
		field = span_from(field, size + 1);
	}
	return FALSE;
}

/* By the fields in which list managers name the list. */
static gboolean
is_list_address(const Headers *headers, const char *address)
{
	g_autofree char *id = g_strdelimit(g_strdup(address), "@", '.');

	return field_has_word(field_of(headers, FIELD_LIST_POST), address) ||
	       field_has_word(field_of(headers, FIELD_BEEN_THERE), address) ||
	       field_has_word(field_of(headers, FIELD_MAILING_LIST), address) ||
	       field_has_word(field_of(headers, FIELD_LIST_ID), id);
}

/* Such a list moves the writer's address to one of three other fields. */
static char *
moved_address(const Headers *headers, const Mailbox *from)
{
	static const Field fields[] = { FIELD_ORIGINAL_FROM, FIELD_REPLY_TO,
					FIELD_CC };

	for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
		Span text = field_of(headers, fields[i]);

		while (text.size) {
			g_auto(Mailbox) other = take_mailbox(&text);

			if (other.address &&
			    (fields[i] == FIELD_ORIGINAL_FROM ||
			     g_str_equal(other.name, from->name)) &&
			    !(from->address &&
			      !g_ascii_strcasecmp(other.address,
						  from->address)) &&
			    !is_list_address(headers, other.address))
				return g_steal_pointer(&other.address);
		}
	}
	return NULL;
}

static char *
local_part(const MailRules *rules, const char *text)
{
	return clean_name(rules, g_strndup(text, strcspn(text, "@%")));
}

void
sender_parse(const MailRules *rules, const Headers *headers,
	     MailMessage *message)
{
	Span text = field_of(headers, headers->fields[FIELD_FROM].size ?
					      FIELD_FROM :
					      FIELD_SENDER);
	g_auto(Mailbox) from = take_mailbox(&text);

	if (undo_rewriting(from.name) ||
	    (from.address && is_list_address(headers, from.address))) {
		char *moved = moved_address(headers, &from);

		g_free(from.address);
		from.address = moved ? moved : read_address(from.name);
	}

	char *name = clean_name(rules, g_steal_pointer(&from.name));

	if (!*name && from.address) {
		g_free(name);
		name = local_part(rules, from.address);
	}
	message->from_name = g_strdup(*name ? name : "unknown");
	g_free(name);
	if (!from.address || strlen(from.address) > 2 * (gsize)MAX_NAME_BYTES)
		return;

	/* Other lists keep the address, but mark it as not to be checked. */
	if (g_str_has_suffix(from.address, ".INVALID"))
		*strrchr(from.address, '.') = '\0';
	message->from_address = g_ascii_strdown(from.address, -1);
}
