/*
 * query/am/commit.c - a commit as a mail, read and written as git does
 */
#include "query/am/commit.h"

#include "common/mail/raw.h"
#include "common/patch/pasted.h"

#define BASE64_LINE_BYTES 76

MailCommit
mail_commit_new(void)
{
	return (MailCommit){ .log = g_string_new(NULL),
			     .diff = g_string_new(NULL) };
}

void
mail_commit_clear(MailCommit *commit)
{
	g_free(commit->from);
	g_free(commit->date);
	g_free(commit->subject);
	g_string_free(commit->log, TRUE);
	g_string_free(commit->diff, TRUE);
}

static Span
skip_blank_lines(Span text)
{
	while (text.size && !span_trim(span_first_line(text)).size)
		span_take_line(&text);
	return text;
}

/* Whether git takes the line for the start of the patch. */
static gboolean
ends_log(Span line)
{
	if (span_take(&line, "---"))
		return !span_trim(line).size ||
		       (span_starts(line, " ") &&
			!g_ascii_isspace(span_at(line, 1)));
	return span_starts(line, "diff -") || span_starts(line, "Index: ");
}

static gboolean
starts_with_header(Span text)
{
	return line_is_commit_field(span_first_line(skip_blank_lines(text)));
}

/*
 * People write a few words, and then paste a commit below a mark. But in a log
 * they also put scissors around a listing, so outside a reply those count only
 * if a header follows.
 */
static Span
skip_introduction(Span text, gboolean is_reply, gboolean *has_separator)
{
	gboolean log_has_ended = FALSE;

	*has_separator = FALSE;
	for (Span rest = text; rest.size;) {
		Span line = span_take_line(&rest);
		gboolean cuts = line_is_scissors(line);

		if (line_is_patch_separator(line) ||
		    (cuts && is_reply && !log_has_ended) ||
		    ((cuts || (is_reply && ends_log(line))) &&
		     starts_with_header(rest))) {
			*has_separator = line_is_patch_separator(line);
			log_has_ended = FALSE;
			text = rest;
		} else {
			log_has_ended |= ends_log(line);
		}
	}
	return skip_blank_lines(text);
}

static char **
field_of(MailCommit *commit, Span name, Span value)
{
	if (span_is_nocase(name, "From"))
		return span_find(value, "@") ? &commit->from : NULL;
	if (span_is_nocase(name, "Date"))
		return &commit->date;
	return span_is_nocase(name, "Subject") ? &commit->subject : NULL;
}

/* Without a separator above it, a line such as "Fixes: ..." begins the log. */
static void
take_header(MailCommit *commit, Span *text, gboolean has_separator)
{
	static const char *const known[] = { "From",	 "Date",     "Subject",
					     "To",	 "Message-", "MIME-",
					     "Content-", NULL };

	for (Span rest = *text, name, value;
	     raw_take_field(&rest, &name, &value) &&
	     (has_separator || span_starts_any_nocase(name, known));
	     *text = rest) {
		char **field = field_of(commit, name, value);

		if (field && span_trim(value).size) {
			g_free(*field);
			*field = raw_unfold(value);
		}
	}
}

static gboolean
is_quotation(Span line)
{
	return span_starts(line, ">") || span_ends(line, " wrote:");
}

/* The first "---" that stands alone on its line; or NULL. */
static const char *
find_dashes(Span text)
{
	while (text.size) {
		Span line = span_take_line(&text);

		if (span_is(span_trim_end(line), "---"))
			return line.data;
	}
	return NULL;
}

void
mail_commit_read(MailCommit *commit, Span text, gboolean is_reply)
{
	GString *log = g_string_truncate(commit->log, 0);
	gboolean has_separator;
	Span rest = skip_introduction(text, is_reply, &has_separator);
	gboolean may_quote =
		is_reply && rest.data == skip_blank_lines(text).data;

	if (has_separator || starts_with_header(rest))
		take_header(commit, &rest, has_separator);

	const char *dashes = find_dashes(rest);

	while (rest.size) {
		Span line = span_take_line(&rest);

		if (span_is(line, "-- ") ||
		    (ends_log(line) && !(dashes && line.data < dashes)))
			break;

		/* Unless it is indented, git would drop the rest of the log. */
		if (ends_log(line))
			g_string_append_c(log, ' ');
		if ((may_quote && is_quotation(line)) ||
		    (!log->len && !span_trim(line).size))
			continue;
		g_string_append_len(log, line.data, (gssize)line.size);
		g_string_append_c(log, '\n');
	}
	g_string_truncate(log, span_trim_end(span_of_string(log)).size);
	if (log->len)
		g_string_append_c(log, '\n');
}

typedef struct {
	Span key, name, address; /* each is empty if the line has none */
} Trailer;

/* Of "Fixes: 1a2b3c4 ("Title")", the commit counts as the name. */
static Trailer
parse_trailer(Span line)
{
	Trailer trailer = { 0 };
	gsize size = 0;

	line = span_trim(line);
	while (g_ascii_isalnum(span_at(line, size)) ||
	       span_at(line, size) == '-')
		size++;
	if (span_at(line, size) != ':' ||
	    !g_ascii_isspace(span_at(line, size + 1)))
		return trailer;
	trailer.key = span_head(line, size);

	Span value = span_from(line, size + 1);
	const char *open = span_find(value, "<"),
		   *close = span_find(value, ">");

	for (size = 0; size < value.size && !byte_in(value.data[size], "<(");)
		size++;
	trailer.name = span_trim(span_head(value, size));
	if (open && close && close > open)
		trailer.address = span_between(open + 1, close);
	return trailer;
}

static gboolean
are_alike(Span one, Span other)
{
	return one.size && one.size == other.size &&
	       g_ascii_strncasecmp(one.data, other.data, one.size) == 0;
}

static gboolean
has_trailer(Span log, const char *line)
{
	Trailer wanted = parse_trailer(span_of(line));

	while (log.size) {
		Trailer trailer = parse_trailer(span_take_line(&log));

		if (are_alike(trailer.key, wanted.key) &&
		    (are_alike(trailer.name, wanted.name) ||
		     are_alike(trailer.address, wanted.address)))
			return TRUE;
	}
	return FALSE;
}

/*
 * Whether the last paragraph is one of trailers. A long one may be wrapped, and
 * remarks such as "[ann: rebased]" may stand among them.
 */
static gboolean
ends_with_trailers(Span log)
{
	gboolean names_person = FALSE, begins = FALSE, ends = FALSE;

	for (gboolean is_first = TRUE; log.size;) {
		Span line = span_trim(span_take_line(&log));
		Span key = parse_trailer(line).key;

		if (is_first) {
			names_person = FALSE;
			begins = key.size > 0;
		}
		names_person |= span_ends(key, "-by");
		ends = key.size || byte_in(span_last(line), "])");
		is_first = !line.size;
	}
	return names_person || (begins && ends);
}

static void
append_trailer(GString *log, const char *trailer)
{
	if (log->len && !ends_with_trailers(span_of_string(log)))
		g_string_append_c(log, '\n');
	g_string_append_printf(log, "%s\n", trailer);
}

gboolean
mail_commit_add_trailer(MailCommit *commit, const char *trailer)
{
	if (has_trailer(span_of_string(commit->log), trailer))
		return FALSE;
	append_trailer(commit->log, trailer);
	return TRUE;
}

void
mail_commit_sign_off(MailCommit *commit, const char *signer)
{
	g_autofree char *trailer = g_strconcat("Signed-off-by: ", signer, NULL);

	if (!span_ends(span_trim_end(span_of_string(commit->log)), trailer))
		append_trailer(commit->log, trailer);
}

/*
 * git am drops the CR that ends a line, and begins a new mail at "From " with a
 * time of day. An encoded body keeps both as they are.
 */
static gboolean
needs_encoding(const char *body)
{
	return strchr(body, '\r') ||
	       g_regex_match_simple("^From .*\\d:\\d", body,
				    G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static void
append_base64(GString *out, const char *text)
{
	g_autofree char *encoded =
		g_base64_encode((const guchar *)text, strlen(text));

	for (Span rest = span_of(encoded); rest.size;) {
		Span line = span_head(rest, MIN(rest.size, BASE64_LINE_BYTES));

		g_string_append_len(out, line.data, (gssize)line.size);
		g_string_append_c(out, '\n');
		rest = span_from(rest, line.size);
	}
}

void
mail_commit_write(const MailCommit *commit, const char *message_id,
		  GString *mbox)
{
	g_autofree char *body =
		g_strconcat(commit->log->str, "---\n", commit->diff->str, NULL);
	gboolean encodes = needs_encoding(body);

	g_string_append_printf(
		mbox,
		"From 0000000000000000000000000000000000000000" PATCH_SEPARATOR_END
		"\nFrom: %s\nDate: %s\nSubject: %s\nMessage-ID: <%s>\n"
		"MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
		"Content-Transfer-Encoding: %s\n\n",
		commit->from, commit->date, commit->subject, message_id,
		encodes ? "base64" : "8bit");
	if (encodes)
		append_base64(mbox, body);
	else
		g_string_append(mbox, body);
	g_string_append_c(mbox, '\n');
}
