/*
 * query/sql/rule_file.c - the syntax of a file of mask rules
 */
#include "query/sql/rule_file.h"

#include "common/error.h"
#include "common/text/saved.h"
#include "common/text/utf8.h"

/* An editor may have curled them. */
static const struct {
	const char *open, *close;
} quotes[] = {
	{ "\"", "\"" }, { "'", "'" }, { "`", "`" }, { "“", "”" }, { "‘", "’" },
};

static void
line_free(gpointer data)
{
	RuleLine *line = data;

	g_free(line->key);
	g_free(line->value);
	g_free(line);
}

static void
section_free(gpointer data)
{
	RuleSection *section = data;

	g_free(section->name);
	g_ptr_array_unref(section->lines);
	g_free(section);
}

/* The mark that must close the quote which the text opens, or NULL. */
static const char *
take_opening(Span *text)
{
	for (gsize i = 0; i < G_N_ELEMENTS(quotes); i++)
		if (span_take(text, quotes[i].open))
			return quotes[i].close;
	return NULL;
}

/* Takes a quoted string off, and sets *inside. */
static gboolean
take_quoted(Span *text, Span *inside)
{
	Span rest = *text;
	const char *mark = take_opening(&rest);
	const char *close = mark ? span_find(rest, mark) : NULL;

	if (!close)
		return FALSE;
	*inside = span_between(rest.data, close);
	*text = span_trim(span_between(close + strlen(mark), span_end(rest)));
	return TRUE;
}

char *
rule_file_unquote(const char *text)
{
	Span rest = span_of(text), inside;

	return take_quoted(&rest, &inside) && !rest.size ? span_dup(inside) :
							   NULL;
}

gboolean
rule_file_check_quotes(const char *value, GError **error)
{
	Span rest = span_of(value), inside;

	if (!take_quoted(&rest, &inside))
		return !take_opening(&rest) ||
		       fail(error, ANNALS_ERROR_INVALID,
			    "a quote is not closed\n"
			    "hint: To match a quotation mark, put a backslash before it.");
	while (span_take(&rest, ",") || span_take(&rest, "|") ||
	       span_take(&rest, " ") || take_quoted(&rest, &inside))
		if (!rest.size)
			return fail(
				error, ANNALS_ERROR_INVALID,
				"there are several quoted patterns\n"
				"hint: Join them as one|other, or give each a rule.");
	return TRUE;
}

static gboolean
is_comment(Span text)
{
	return !text.size || byte_in(text.data[0], "#;") ||
	       span_starts(text, "// ");
}

/* Whether a "#" after a space begins a comment, as far as one can tell. */
typedef enum {
	MARK_IS_TEXT,	 /* bug #\d+ */
	MARK_IS_COMMENT, /* larder # why */
	MARK_IS_UNCLEAR, /* larder #why, or bug # \d+ */
} Mark;

static Mark
judge_mark(Span before, Span rest, gboolean is_pattern)
{
	char next = span_at(rest, span_starts(rest, "//") ? 2 : 1);
	gboolean is_spaced = !next || g_ascii_isspace(next);
	gboolean has_operators = FALSE;

	for (gsize i = 0; i < rest.size; i++)
		has_operators |= byte_in(rest.data[i], "\\[{*+|");
	if (!is_pattern || span_ends(before, "  ") || span_ends(before, "\t"))
		return MARK_IS_COMMENT;
	if (is_spaced)
		return has_operators || !before.size ? MARK_IS_UNCLEAR :
						       MARK_IS_COMMENT;
	return has_operators || !before.size || !g_ascii_isalpha(next) ?
		       MARK_IS_TEXT :
		       MARK_IS_UNCLEAR;
}

/* ";" parts columns, and a cover may well be "###". */
static gboolean
may_start_comment(const char *key, Span before, Span rest)
{
	if (before.size ? !g_ascii_isspace(span_last(before)) :
			  g_str_equal(key, "with"))
		return FALSE;
	return is_comment(rest) &&
	       !(span_starts(rest, ";") && g_str_equal(key, "columns"));
}

/* Text that is copied from a web page may bring these along. */
static gboolean
check_visible(const char *value, GError **error)
{
	for (const char *p = value; *p; p = g_utf8_next_char(p)) {
		gunichar character = g_utf8_get_char(p);

		if (character >= 0x80 && (g_unichar_isspace(character) ||
					  !g_unichar_isprint(character)))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"it has the invisible character U+%04X\n"
				"hint: Remove it or, if it is meant, put the value in quotes.",
				character);
	}
	return TRUE;
}

static gboolean
read_value(RuleLine *line, Span text, GError **error)
{
	Span rest = text, inside;

	line->is_quoted = take_quoted(&rest, &inside) && is_comment(rest);
	if (line->is_quoted) {
		line->value = span_dup(inside);
		return TRUE;
	}
	for (gsize i = 0; i < text.size; i++) {
		Span before = span_head(text, i), after = span_from(text, i);
		Mark mark =
			may_start_comment(line->key, before, after) ?
				judge_mark(before, after,
					   g_str_equal(line->key, "content")) :
				MARK_IS_TEXT;

		if (mark == MARK_IS_UNCLEAR)
			return fail(
				error, ANNALS_ERROR_INVALID,
				"\"%c\" may begin a comment, or be part of the pattern\n"
				"hint: Put the pattern in quotes.",
				after.data[0]);
		if (mark == MARK_IS_COMMENT)
			text = before;
	}
	line->value = span_dup(span_trim(text));
	return g_str_equal(line->key, "with") ||
	       check_visible(line->value, error);
}

static gboolean
add_line(RuleSection *section, Span text, guint number, GError **error)
{
	const char *equals = span_find(text, "=");

	if (!equals)
		return fail(error, ANNALS_ERROR_INVALID,
			    "expected [name], key = value or a # comment");
	if (!section)
		return fail(error, ANNALS_ERROR_INVALID,
			    "a key must be in a group that a [name] heads");

	Span key = span_trim(span_between(text.data, equals));
	RuleLine *line = g_new0(RuleLine, 1);

	line->number = number;
	line->key = g_ascii_strdown(key.data, (gssize)key.size);
	g_ptr_array_add(section->lines, line);
	for (guint i = 0; i + 1 < section->lines->len; i++)
		if (g_str_equal(((RuleLine *)section->lines->pdata[i])->key,
				line->key))
			return fail(error, ANNALS_ERROR_INVALID,
				    "rule [%s] has %s twice\n"
				    "hint: Give the second a rule of its own.",
				    section->name, line->key);
	return read_value(line,
			  span_trim(span_between(equals + 1, span_end(text))),
			  error);
}

static gboolean
add_section(GPtrArray *sections, Span text, guint number, GError **error)
{
	const char *close = span_find(text, "]");

	if (!close ||
	    !is_comment(span_trim(span_between(close + 1, span_end(text)))))
		return fail(error, ANNALS_ERROR_INVALID,
			    "expected [name] on a line of its own");

	Span name = span_between(text.data + 1, close);

	for (guint i = 0; i < sections->len; i++)
		if (span_is(name, ((RuleSection *)sections->pdata[i])->name))
			return fail(error, ANNALS_ERROR_INVALID,
				    "two rules have one name");

	RuleSection section = { number, span_dup(name),
				g_ptr_array_new_with_free_func(line_free) };

	g_ptr_array_add(sections, g_memdup2(&section, sizeof section));
	return TRUE;
}

static gboolean
read_line(GPtrArray *sections, Span text, guint number, GError **error)
{
	if (!saved_check_line(text, error))
		return FALSE;
	if (is_comment(text))
		return TRUE;
	if (span_starts(text, "["))
		return add_section(sections, text, number, error);
	return add_line(sections->len ? sections->pdata[sections->len - 1] :
					NULL,
			text, number, error);
}

GPtrArray *
rule_file_read(const char *path, GError **error)
{
	g_autoptr(GPtrArray) sections =
		g_ptr_array_new_with_free_func(section_free);
	g_autofree char *bytes = NULL;
	gsize size;

	if (!g_file_get_contents(path, &bytes, &size, error))
		return NULL;

	Span rest = { bytes, size };

	span_take(&rest, UTF8_BOM);
	for (guint number = 1; rest.size > 0; number++) {
		if (!read_line(sections, span_trim(span_take_line(&rest)),
			       number, error)) {
			g_prefix_error(error, "line %u: ", number);
			return NULL;
		}
	}
	return g_steal_pointer(&sections);
}
