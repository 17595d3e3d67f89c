/*
 * indexer/mail/parse/clean.c - the words that a sender wrote in a message
 *
 * Lines are kept in a list as they are read. What turns out to introduce a
 * quotation, or to be a diffstat, is taken off the list's end again.
 */
#include "indexer/mail/parse/clean.h"

#include "common/mail/redact.h"

#define SIGNATURE_LINES 12
#define LOOSE_SIGNATURE_LINES 6
#define MAX_ATTRIBUTION_BYTES 300
#define MAX_GREETING_BYTES 30
#define MAX_PREFACE_LINES 10

/* The line "back" lines before the last one kept; empty if there is none. */
static Span
kept_line(const GArray *kept, guint back)
{
	if (back >= kept->len)
		return span_of("");
	return g_array_index(kept, Span, kept->len - 1 - back);
}

static void
drop_lines(GArray *kept, guint count)
{
	g_array_set_size(kept, kept->len - count);
}

static void
drop_blank_lines(GArray *kept)
{
	while (kept->len && !kept_line(kept, 0).size)
		drop_lines(kept, 1);
}

/* Keeps no blank line first, nor two in a row. */
static void
keep(GArray *kept, Span line)
{
	if (!span_trim_start(line).size)
		line.size = 0;
	if (line.size || kept_line(kept, 0).size)
		g_array_append_val(kept, line);
}

static void
end_paragraph(GArray *kept)
{
	keep(kept, (Span){ "", 0 });
}

/* "> text", or Emacs's " Ann> text". */
static gboolean
is_quoted(Span line)
{
	Span text = span_trim_start(line);
	gsize indent = line.size - text.size, letters = 0;

	if (indent && g_ascii_isupper(span_at(text, 0)))
		while (g_ascii_isalpha(span_at(text, letters)))
			letters++;
	return span_at(text, letters) == '>' && (letters || indent <= 4) &&
	       !span_starts(text, "SQL>");
}

static gboolean
starts_attribution(Span line)
{
	static const char *const starts[] = { "On ",
					      "At ",
					      "Am ",
					      "Le ",
					      "El ",
					      "Em ",
					      "Il ",
					      "Op ",
					      "Den ",
					      "W dniu ",
					      "In message ",
					      "Quoting ",
					      "Excerpts from ",
					      NULL };

	return span_starts_any(span_trim_start(line), starts);
}

static gboolean
is_attribution(Span line)
{
	static const char *const verbs[] = { "wrote",	"writes",   "schrieb",
					     "écrit",	"escribió", "escreveu",
					     "scritto", "schreef",  "skrev",
					     "napisa",	"napsal",   "kirjoit",
					     "写道",	"пишет",    "писал",
					     NULL };

	line = span_trim_end(line);
	if (line.size > MAX_ATTRIBUTION_BYTES)
		return FALSE;
	if (span_starts(line, "Thus spake "))
		return TRUE;
	if (!span_ends(line, ":") && !span_ends(line, "："))
		return span_ends(line, REDACTED "> wrote") ||
		       (starts_attribution(line) && span_ends(line, " wrote"));
	return span_has_any(line, verbs) || span_find(line, REDACTED) ||
	       span_ends(line, " said:") ||
	       span_is(line, "Forwarded message:") ||
	       span_starts(line, "Quoting ") ||
	       span_starts(line, "Excerpts from ");
}

/* What stands for the part of a quotation that was cut. */
static gboolean
is_elision(Span line)
{
	static const char *const marks[] = { "...",    "[...]",	 "(...)",
					     "<...>",  "[..]",	 "[ ... ]",
					     "…",      "[snip]", "<snip>",
					     "(snip)", NULL };

	return span_is_any_nocase(span_trim(line), marks);
}

/* Drops "On DATE, Ann wrote:", which mailers wrap over up to three lines. */
static void
drop_attribution(GArray *kept)
{
	guint lines = 1;

	drop_blank_lines(kept);
	if (is_elision(kept_line(kept, 0)))
		drop_lines(kept, 1);
	drop_blank_lines(kept);
	if (!is_attribution(kept_line(kept, 0)))
		return;
	for (guint back = 0; back < 3 && kept_line(kept, back).size; back++) {
		Span line = kept_line(kept, back);

		if (starts_attribution(line) && span_has_digit(line)) {
			lines = back + 1;
			break;
		}
	}
	if (lines == 1 && span_find(kept_line(kept, 1), REDACTED) &&
	    span_is(span_trim(kept_line(kept, 0)), "wrote:"))
		lines = 2;
	drop_lines(kept, lines);
}

/* " 2 files changed, 5 insertions(+)" */
static gboolean
is_diffstat_total(Span line)
{
	guint files;

	line = span_trim_start(line);
	return span_take_number(&line, &files) &&
	       (span_starts(line, " file changed") ||
		span_starts(line, " files changed"));
}

static void
drop_diffstat(GArray *kept)
{
	while (span_find(kept_line(kept, 0), " |"))
		drop_lines(kept, 1);
	drop_blank_lines(kept);
	if (span_is(kept_line(kept, 0), "---"))
		drop_lines(kept, 1);
	end_paragraph(kept);
}

static gboolean
is_rule(Span line)
{
	return span_starts(line, "________") || span_starts(line, "--------");
}

/* "----- Original Message -----", in the languages of common mailers. */
static gboolean
is_reply_banner(Span line)
{
	static const char *const titles[] = { "Original Message",
					      "Original message",
					      "Ursprüngliche Nachricht",
					      "Original-Nachricht",
					      "Message d'origine",
					      "Mail original",
					      "Mensaje original",
					      "Mensagem original",
					      "Messaggio originale",
					      "Oorspronkelijk bericht",
					      "Ursprungligt meddelande",
					      "Исходное сообщение",
					      "原始邮件",
					      "邮件原件",
					      NULL };

	return span_starts(span_trim_start(line), "--") &&
	       span_has_any(line, titles);
}

/* The start of another message, forwarded or quoted as Outlook does. */
static gboolean
starts_other_message(Span line, Span rest)
{
	static const char *const titles[] = { "Forwarded message",
					      "Forwarded Message",
					      "Forwarded by ", NULL };
	static const char *const senders[] = {
		"From: ", "*From:*", "Von: ", "De : ", "De: ",	 "Da: ",
		"Van: ",  "Från: ",  "Od: ",  "От: ",  "发件人", NULL
	};
	static const char *const times[] = {
		"Sent: ",    "*Sent:*",	     "Gesendet: ",  "Envoyé",
		"Enviado",   "Inviato: ",    "Verzonden: ", "Skickat: ",
		"Wysłano: ", "Отправлено: ", "发送时间",    NULL
	};

	line = span_trim_start(line);
	if (span_starts(line, "--"))
		return is_reply_banner(line) || span_has_any(line, titles);
	if (span_starts(line, "Begin forwarded message"))
		return TRUE;
	if (!span_starts_any(line, senders))
		return FALSE;

	Span second = span_take_line(&rest);

	/* A patch's own header has From and Date too, but no To. */
	return span_starts_any(span_trim_start(second), times) ||
	       span_starts_any(rest, times) ||
	       (span_starts(second, "Date: ") && span_starts(rest, "To: "));
}

static gboolean
starts_footer(Span line, Span rest)
{
	static const char *const starts[] = {
		"-------------- next part",
		"-----BEGIN PGP SIGNATURE",
		"To unsubscribe from this ",
		"To unsubscribe, e-mail",
		"You received this message because you are subscribed",
		NULL
	};

	if (is_rule(line) && (span_find(line, "(end of broadcast)") ||
			      span_find(span_first_line(rest), "mailing list")))
		return TRUE;
	return span_starts_any(line, starts) ||
	       (span_starts(line, "Sent via ") &&
		span_find(line, " mailing list"));
}

/* All that follows the paragraph at the start of "text". */
static Span
after_paragraph(Span text)
{
	while (span_trim_start(span_take_line(&text)).size)
		continue;
	return text;
}

static void
drop_signature(GArray *kept)
{
	guint back = 0;

	while (back <= SIGNATURE_LINES && back < kept->len) {
		Span line = kept_line(kept, back);

		if (span_is(line, "-- ") ||
		    (span_is(line, "--") && back <= LOOSE_SIGNATURE_LINES) ||
		    (back == 0 &&
		     (!line.size || is_rule(line) || span_is(line, "---")))) {
			drop_lines(kept, back + 1);
			back = 0;
		} else {
			back++;
		}
	}
}

/* Whether the words so far only greet, or point to answers further down. */
static gboolean
leaves_answer_to_come(const GArray *kept)
{
	static const char *const greetings[] = { "Hi", "Hello", "Hey", "Dear",
						 NULL };
	static const char *const pointers[] = {
		"inline",	  "in-line",
		"in line",	  "Inline",
		"comments below", "answers below",
		"replies below",  "see below",
		"See below",	  NULL
	};
	guint statements = 0;

	if (kept->len > MAX_PREFACE_LINES)
		return FALSE;
	for (guint back = 0; back < kept->len; back++) {
		Span line = span_trim(kept_line(kept, back)), rest = line;

		if (span_has_any(line, pointers))
			return TRUE;
		statements +=
			line.size > MAX_GREETING_BYTES ||
			(line.size && !is_rule(line) && !span_ends(line, ",") &&
			 !span_is_any_nocase(span_take_name(&rest), greetings));
	}
	return statements == 0;
}

/*
 * Takes off the header of the message that "banner" begins, and says whether
 * that message is quoted with ">", so that the lines between are the sender's.
 *
 * Outlook repeats a message bare. Any ">" in it is then an older message's, and
 * the answers between those are not the sender's. Zimbra quotes the header too,
 * and others write an attribution, which leaves no doubt.
 */
static gboolean
take_quoting_header(const GArray *kept, Span banner, Span *text)
{
	Span last = banner;

	for (*text = span_trim_start(*text);
	     span_trim(span_first_line(*text)).size &&
	     !is_quoted(span_first_line(*text)) && !span_starts(*text, "| ");)
		last = span_take_line(text);
	*text = span_trim_start(*text);
	if (!is_quoted(span_first_line(*text)) && !span_starts(*text, "| "))
		return FALSE;
	return (is_reply_banner(banner) &&
		(last.data == banner.data || is_attribution(last))) ||
	       leaves_answer_to_come(kept);
}

/* Returns FALSE if nothing that follows this text is the sender's either. */
static gboolean
read_prose(GArray *kept, Span text)
{
	static const char *const modes[] = { " create mode ", " delete mode ",
					     " mode change ", " rename ",
					     NULL };
	gboolean in_quote = FALSE, after_diffstat = FALSE;

	while (text.size) {
		Span line = span_take_line(&text);
		gboolean was_in_quote = in_quote;

		/* Elsewhere a bar begins a table's row. */
		in_quote =
			is_quoted(line) ||
			(span_starts(line, "|") &&
			 (was_in_quote || is_attribution(kept_line(kept, 0))));
		after_diffstat = after_diffstat && span_starts_any(line, modes);
		if (in_quote && !was_in_quote) {
			drop_attribution(kept);
			end_paragraph(kept);
		} else if (in_quote || after_diffstat ||
			   (span_ends(line, " wrote:") &&
			    starts_attribution(line) && span_has_digit(line))) {
			continue;
		} else if (starts_other_message(line, text)) {
			drop_signature(kept);
			if (!take_quoting_header(kept, line, &text))
				return FALSE;
			end_paragraph(kept);
			in_quote = TRUE;
		} else if (starts_footer(line, text)) {
			return FALSE;
		} else if (span_starts(line, "-----BEGIN PGP SIGNED")) {
			text = after_paragraph(text);
		} else if (is_diffstat_total(line)) {
			drop_diffstat(kept);
			after_diffstat = TRUE;
		} else {
			keep(kept, line);
		}
	}
	return TRUE;
}

/* What git format-patch writes below a diff: its base, and git's version. */
static Span
after_patch_trailer(Span text)
{
	static const char *const bases[] = { "base-commit: ", "prerequisite-",
					     NULL };
	Span rest = span_trim_start(text);

	while (span_starts_any(rest, bases)) {
		span_take_line(&rest);
		text = rest = span_trim_start(rest);
	}
	if (span_is(span_trim_end(span_take_line(&rest)), "--") &&
	    g_ascii_isdigit(span_at(span_take_line(&rest), 0)))
		return rest;
	return text;
}

GArray *
clean_lines(Span body)
{
	GArray *kept = g_array_sized_new(FALSE, FALSE, sizeof(Span), 64);

	read_prose(kept, body);
	drop_signature(kept);
	return kept;
}

void
clean_body(MailMessage *message)
{
	g_autoptr(GArray) kept =
		g_array_sized_new(FALSE, FALSE, sizeof(Span), 64);
	Span rest = { message->body, message->body_size };
	gboolean goes_on = TRUE;

	for (guint i = 0; goes_on && i < message->patches->len; i++) {
		const MailPatch *patch = message->patches->pdata[i];

		if (patch->body_offset < 0)
			break;

		const char *start = message->body + patch->body_offset;

		goes_on = read_prose(
			kept, span_between(MIN(rest.data, start), start));
		end_paragraph(kept);
		rest = after_patch_trailer(
			span_between(start + patch->size, span_end(rest)));
	}
	if (goes_on)
		read_prose(kept, rest);
	drop_signature(kept);

	GString *text = g_string_new(NULL);

	for (guint i = 0; i < kept->len; i++) {
		Span line = span_trim_end(g_array_index(kept, Span, i));

		if (i)
			g_string_append_c(text, '\n');
		g_string_append_len(text, line.data, (gssize)line.size);
	}
	message->body_clean_size = text->len;
	message->body_clean = g_string_free(text, FALSE);
}
