/*
 * common/mail/redact.c - text without its email addresses
 */
#include "common/mail/redact.h"

#include "common/mail/domain.h"

/* How far from the "@" anything is looked for, to keep the time linear. */
#define REACH 320

typedef struct {
	const char *text;
	gboolean is_word; /* and so is mostly no part of an address */
} AtSign;

static const AtSign spellings[] = {
	{ "@", FALSE },	  { "%40", FALSE }, { "(at)", FALSE },
	{ "(a)", FALSE }, { " at ", TRUE },
};

/* The length of the letter or digit at "p", or 0. */
static gsize
alnum_size(const char *p)
{
	if ((guchar)*p < 0x80)
		return g_ascii_isalnum(*p);

	gunichar character = g_utf8_get_char_validated(p, -1);

	if (!g_unichar_validate(character))
		return 1;

	/* Scripts without spaces would lose the words around an address. */
	return character < 0x800 && g_unichar_isalnum(character) ?
		       g_utf8_next_char(p) - p :
		       0;
}

/* The character that ends at "p", or else the byte before it. */
static const char *
previous_char(const char *floor, const char *p)
{
	const char *start = g_utf8_find_prev_char(floor, p);

	return start && g_utf8_validate(start, p - start, NULL) ? start : p - 1;
}

/* Where the dotted name at "p" ends, or NULL if there is none. */
static const char *
domain_end(const char *p)
{
	const char *limit = p + strnlen(p, REACH), *end = NULL;
	int labels = 0, numbers = 0;

	if (*p == '[' && g_ascii_isdigit(p[1])) {
		p += 1 + strspn(p + 1, "0123456789.");
		return *p == ']' ? p + 1 : NULL;
	}
	while (p < limit && alnum_size(p)) {
		const char *label = p;
		gsize first = alnum_size(p);

		while (p < limit && (alnum_size(p) || *p == '-' || *p == '_'))
			p += MAX(alnum_size(p), 1);
		while (p[-1] == '-' || p[-1] == '_')
			p--;
		numbers += label + strspn(label, "0123456789") == p;
		labels++;

		gboolean is_word = !g_ascii_isdigit(*label) &&
				   alnum_size(label + first) &&
				   !g_ascii_isdigit(label[first]);

		if ((labels > 1 && is_word) || (labels == 4 && numbers == 4))
			end = p;
		if (*p++ != '.')
			break;
	}
	return end;
}

/* Where the name before "at" begins; "at" itself if there is none. */
static const char *
local_start(const char *floor, const char *at)
{
	const char *start = at, *before_equals = NULL;
	gboolean is_tagged = FALSE;

	if (at > floor && at[-1] == '"') {
		for (start = at - 2; start >= floor && *start != '\n'; start--)
			if (*start == '"')
				return start;
		return at;
	}
	for (const char *p = at; p > floor;) {
		p = previous_char(floor, p);
		if (alnum_size(p) || *p == '_')
			start = p;
		else if (*p == '=' && !before_equals)
			before_equals = start;
		else if (*p == '+' && before_equals && p > floor &&
			 g_ascii_isalnum(p[-1]))
			is_tagged = TRUE;
		else if (!byte_in(*p, ".+-%'$=~!#"))
			break;
	}

	/* "bounces+ann=example.org@" is one name, and "--cc=ann@" is not. */
	return before_equals && before_equals < at && !is_tagged ?
		       before_equals :
		       start;
}

static gboolean
is_in_archive_url(const char *const *id_urls, const char *floor, const char *at)
{
	const char *start = at;

	while (start > floor && !g_ascii_isspace(start[-1]) &&
	       !byte_in(start[-1], "<>\","))
		start--;
	/* An archive's search takes addresses too. */
	return span_has_any(span_between(start, at), id_urls) &&
	       !span_find(span_between(start, at), "q=");
}

/* All of "<anything@anything>", as a Message-ID can be. */
static gboolean
find_bracketed(const char *floor, Span sign, Span *address)
{
	const char *start = sign.data, *end = span_end(sign);

	while (start > floor && g_ascii_isgraph(start[-1]) &&
	       !byte_in(start[-1], "<>:@"))
		start--;
	if (start == floor || start == sign.data || start[-1] != '<' ||
	    !g_ascii_isalnum(*end))
		return FALSE;
	while (end < sign.data + REACH && g_ascii_isgraph(*end) &&
	       !byte_in(*end, "<>"))
		end++;
	*address = span_between(start, end);
	return *end == '>';
}

/* A line of "GIT binary patch": a letter for its length, and groups of five. */
static gboolean
is_in_base85(const char *floor, const char *at)
{
	const char *start = at, *end;

	while (start > floor && !g_ascii_isspace(start[-1]))
		start--;
	if (!g_ascii_isalpha(*start))
		return FALSE;
	for (end = start; g_ascii_isgraph(*end) && end < at + REACH; end++)
		if (byte_in(*end, "\"',./:[\\]"))
			return FALSE;

	int bytes =
		g_ascii_isupper(*start) ? *start - 'A' + 1 : *start - 'a' + 27;

	return end - start == 1 + (bytes + 3) / 4 * 5;
}

/* A word that "at" follows in sentences, as in "it is hosted at x.org". */
static gboolean
leads_to_place(Span word)
{
	static const char *const stems[] = {
		"about",      "also",	    "and",
		"appear",     "archive",    "are",
		"arrive",     "article",    "ask",
		"available",  "back",	    "be",
		"been",	      "begin",	    "branch",
		"break",      "bug",	    "but",
		"call",	      "code",	    "copy",
		"crash",      "define",	    "detail",
		"discussion", "document",   "documentation",
		"download",   "error",	    "exist",
		"fail",	      "failure",    "fault",
		"file",	      "find",	    "folk",
		"found",      "glance",	    "hang",
		"happen",     "here",	    "hosted",
		"is",	      "issue",	    "it",
		"just",	      "keep",	    "kept",
		"link",	      "live",	    "locate",
		"look",	      "maintain",   "mirror",
		"not",	      "now",	    "occur",
		"one",	      "online",	    "only",
		"or",	      "out",	    "over",
		"page",	      "panic",	    "peek",
		"people",     "point",	    "posted",
		"problem",    "publish",    "read",
		"report",     "repository", "run",
		"running",    "see",	    "seen",
		"server",     "site",	    "start",
		"stop",	      "store",	    "that",
		"them",	      "there",	    "this",
		"thread",     "tree",	    "up",
		"update",     "was",	    "were",
		"work",	      NULL
	};
	static const char *const endings[] = {
		"s", "es", "d", "ed", "ing", NULL
	};

	for (const char *const *stem = stems; *stem; stem++) {
		Span ending = span_from(word, strlen(*stem));

		/* A short one with an ending is as likely a mailbox: "bugs". */
		if (span_starts_nocase(word, *stem) &&
		    (!ending.size || (strlen(*stem) > 3 &&
				      span_is_any_nocase(ending, endings))))
			return TRUE;
	}
	return FALSE;
}

/* Whether "user at domain" is an address, though no brackets say so. */
static gboolean
reads_as_address(Span user, Span domain)
{
	Span after = { span_end(domain), strnlen(span_end(domain), REACH) };
	DomainKind kind = domain_kind(domain);

	if (kind == DOMAIN_NONE)
		return FALSE;
	if (span_starts(after, " wrote:") || span_starts(after, " writes:"))
		return TRUE;

	/* A URL, a call, or a line of a file. */
	if (span_starts_nocase(domain, "www.") || span_starts(after, "/") ||
	    span_starts(after, "()") ||
	    (span_starts(after, ":") && g_ascii_isdigit(span_at(after, 1))))
		return FALSE;
	return kind == DOMAIN_REAL ? !leads_to_place(user) :
				     span_find(user, ".") != NULL;
}

static gboolean
find_address(const char *floor, Span sign, const AtSign *kind,
	     RedactScope scope, Span *address)
{
	const char *end = domain_end(span_end(sign));
	Span domain = span_between(span_end(sign), end ? end : span_end(sign));

	if (scope == REDACT_PATHS && domain_kind(domain) != DOMAIN_REAL)
		return FALSE;
	if (find_bracketed(floor, sign, address) &&
	    (end || (sign.size == 1 && !is_in_base85(floor, sign.data))))
		return TRUE;
	if (!end)
		return FALSE;

	Span user = span_between(local_start(floor, sign.data), sign.data);

	*address = span_between(user.data, end);
	return user.size > 0 &&
	       (!kind->is_word ||
		span_ends(span_between(floor, user.data), "mailto:") ||
		(scope == REDACT_PROSE && reads_as_address(user, domain)));
}

/* A search for one byte is several times faster, where that byte is rare. */
static const char *
find_sign(const char *text, const char *sign)
{
	if (*sign == ' ')
		return strstr(text, sign);
	while ((text = strchr(text, *sign)) &&
	       strncmp(text, sign, strlen(sign)) != 0)
		text++;
	return text;
}

static void
redact_spelling(const char *const *id_urls, GString *text, const AtSign *kind,
		RedactScope scope)
{
	g_autoptr(GString) out = NULL;
	const char *copied = text->str, *at;

	for (const char *p = copied; (at = find_sign(p, kind->text));) {
		Span sign = { at, strlen(kind->text) }, address;
		const char *floor = at - copied > REACH ? at - REACH : copied;

		p = at + 1;
		if (!find_address(floor, sign, kind, scope, &address) ||
		    is_in_archive_url(id_urls, floor, at))
			continue;
		if (!out)
			out = g_string_sized_new(text->len);
		g_string_append_len(out, copied, address.data - copied);
		g_string_append(out, REDACTED);
		p = copied = span_end(address);
	}
	if (out) {
		g_string_append(out, copied);
		g_string_assign(text, out->str);
	}
}

gboolean
redact_may_change(Span text)
{
	for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (span_find(text, spellings[i].text))
			return TRUE;
	return FALSE;
}

void
redact(const char *const *id_urls, GString *text, RedactScope scope)
{
	for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++)
		redact_spelling(id_urls, text, &spellings[i], scope);
}

char *
redact_string(const char *const *id_urls, char *text)
{
	GString *string = g_string_new(text);

	g_free(text);
	redact(id_urls, string, REDACT_PROSE);
	return g_string_free(string, FALSE);
}

/* Takes the text before the next REDACTED, and that too. FALSE at the last. */
static gboolean
take_kept(Span *redacted, Span *kept)
{
	const char *mark = span_find(*redacted, REDACTED);

	*kept = mark ? span_between(redacted->data, mark) : *redacted;
	*redacted = span_from(*redacted, kept->size + strlen(REDACTED));
	return mark != NULL;
}

gsize
redacted_count(Span text)
{
	gsize count = 0;

	for (Span kept; take_kept(&text, &kept);)
		count++;
	return count;
}

/*
 * Takes the original that stands before a kept piece. As when matching a glob,
 * that piece is put at its first possible place. Between two addresses of one
 * line that may be too early, but the line comes out the same.
 */
static char *
take_original(Span *text, Span kept, gboolean is_last)
{
	Span rest = span_from(*text, 1);

	if (is_last && rest.size > kept.size)
		rest = span_from(rest, rest.size - kept.size);

	const char *end = memmem(rest.data, rest.size, kept.data, kept.size);

	/* One spelling's address may have cut into another's REDACTED. */
	if (!end || end == text->data)
		return g_strdup(REDACTED);

	char *original = span_dup(span_between(text->data, end));

	*text = span_between(end + kept.size, span_end(*text));
	return original;
}

GStrv
redacted_originals(Span redacted, Span text)
{
	GPtrArray *originals = g_ptr_array_new();
	Span kept;
	gboolean more = take_kept(&redacted, &kept);

	text = span_from(text, kept.size);
	while (more) {
		more = take_kept(&redacted, &kept);
		g_ptr_array_add(originals, take_original(&text, kept, !more));
	}
	g_ptr_array_add(originals, NULL);
	return (GStrv)g_ptr_array_free(originals, FALSE);
}

GString *
unredact(Span redacted, const char *const *originals)
{
	g_autoptr(GString) text = g_string_sized_new(redacted.size);

	for (;; originals++) {
		Span kept;
		gboolean more = take_kept(&redacted, &kept);

		g_string_append_len(text, kept.data, (gssize)kept.size);
		if (!more)
			return g_steal_pointer(&text);
		if (!*originals || !**originals)
			return NULL;
		g_string_append(text, *originals);
	}
}
