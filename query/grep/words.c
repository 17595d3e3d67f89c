#include "query/grep/words.h"

#include "common/error.h"
#include "common/span.h"

gboolean
shell_refuse(const char *what, GError **error)
{
	return fail(
		error, ANNALS_ERROR_INVALID,
		"%s is not supported\n"
		"hint: The form is [cd DIR &&] grep ... [| STAGE]... [|| true], where a stage is head, tail, wc, sort, uniq, cut, cat or grep. Put a pattern in single quotes.",
		what);
}

static void
append_quoted(GString *word, const char *text, gsize size)
{
	for (gsize i = 0; i < size; i++) {
		if (text[i] != '/')
			g_string_append_c(word, '\\');
		g_string_append_c(word, text[i]);
	}
}

static gboolean
fail_unclosed(char quote, GError **error)
{
	return fail(error, ANNALS_ERROR_INVALID,
		    "the command has a %c that is never closed\n"
		    "hint: Write a single quote within single quotes as '\\''.",
		    quote);
}

static gboolean
read_single_quoted(const char **text, GString *word, GError **error)
{
	const char *end = strchr(*text, '\'');

	if (!end)
		return fail_unclosed('\'', error);
	append_quoted(word, *text, end - *text);
	*text = end + 1;
	return TRUE;
}

static gunichar
read_digits(const char **text, int base, int most)
{
	gunichar value = 0;

	for (; most > 0 && g_ascii_isxdigit(**text) &&
	       g_ascii_xdigit_value(**text) < base;
	     most--)
		value = value * base + g_ascii_xdigit_value(*(*text)++);
	return value;
}

/* Reads what follows a backslash in $'...', and returns its size in bytes. */
static gsize
read_c_escape(const char **text, char bytes[6])
{
	static const char letters[] = "abeEfnrtv\\'\"?";
	static const char meanings[] = "\a\b\033\033\f\n\r\t\v\\'\"?";
	char c = **text;

	if (byte_in(c, "uU") && g_ascii_isxdigit((*text)[1])) {
		++*text;
		return g_unichar_to_utf8(
			read_digits(text, 16, c == 'u' ? 4 : 8) & G_MAXINT32,
			bytes);
	}
	if (c == 'x' && g_ascii_isxdigit((*text)[1])) {
		++*text;
		bytes[0] = (char)read_digits(text, 16, 2);
	} else if (byte_in(c, "01234567")) {
		bytes[0] = (char)read_digits(text, 8, 3);
	} else if (c == 'c' && (*text)[1] && (*text)[1] != '\'') {
		c = (*text)[1];
		*text += c == '\\' && (*text)[2] == '\\' ? 3 : 2;
		bytes[0] = (char)(c == '?' ? 0x7f : c & 0x1f);
	} else if (byte_in(c, letters)) {
		++*text;
		bytes[0] = meanings[strchr(letters, c) - letters];
	} else {
		bytes[0] = '\\';
	}
	return 1;
}

static gboolean
read_c_quoted(const char **text, GString *word, GError **error)
{
	while (**text != '\'') {
		char bytes[6] = { **text };
		gsize size = 1;

		if (!**text)
			return fail_unclosed('\'', error);
		if (*(*text)++ == '\\')
			size = read_c_escape(text, bytes);
		if (!bytes[0])
			return shell_refuse("a NUL in a word", error);
		append_quoted(word, bytes, size);
	}
	++*text;
	return TRUE;
}

/* The home folder is the tree's root. */
static void
append_home(GString *word, const char *rest)
{
	if (rest[*rest == '"'] != '/')
		g_string_append_c(word, '/');
}

/* Reads what follows a dollar sign, which alone stands for itself. */
static gboolean
read_variable(const char **text, GString *word, GError **error)
{
	Span rest = span_of(*text);
	gboolean braced = span_take(&rest, "{");
	gsize length = 0;

	if (**text == '(')
		return shell_refuse("command substitution", error);
	while (is_name_byte(span_at(rest, length)))
		length++;
	if (!braced && length == 0 && !byte_in(**text, "@*#?-$![")) {
		append_quoted(word, "$", 1);
		return TRUE;
	}

	Span name = span_head(rest, MAX(length, 1));
	gboolean closed = !braced || span_at(rest, length) == '}';

	if (!closed || !(span_is(name, "HOME") || span_is(name, "PWD"))) {
		g_autofree char *what = g_strdup_printf(
			"the variable $%.*s", (int)name.size, name.data);

		return shell_refuse(what, error);
	}
	*text = span_end(name) + braced;
	if (span_is(name, "HOME"))
		append_home(word, *text);
	else
		g_string_append_c(word, '.');
	return TRUE;
}

static gboolean
read_double_quoted(const char **text, GString *word, GError **error)
{
	for (char c; (c = *(*text)++) != '"';) {
		if (!c)
			return fail_unclosed('"', error);
		if (c == '`')
			return shell_refuse("command substitution", error);
		if (c == '$') {
			if (!read_variable(text, word, error))
				return FALSE;
		} else if (c == '\\' && byte_in(**text, "$`\"\\\n")) {
			append_quoted(word, *text, **text != '\n');
			++*text;
		} else {
			append_quoted(word, &c, 1);
		}
	}
	return TRUE;
}

static gboolean
read_part(const char **text, GString *word, GError **error)
{
	char c = *(*text)++;

	switch (c) {
	case '\'':
		return read_single_quoted(text, word, error);
	case '"':
		return read_double_quoted(text, word, error);
	case '`':
		return shell_refuse("command substitution", error);
	case '$':
		if (**text == '"')
			return TRUE;
		if (**text != '\'')
			return read_variable(text, word, error);
		++*text;
		return read_c_quoted(text, word, error);
	case '\\':
		if (**text)
			c = *(*text)++;
		append_quoted(word, &c, c != '\n');
		return TRUE;
	default:
		g_string_append_c(word, c);
		return TRUE;
	}
}

char *
word_read(const char **text, GError **error)
{
	static const char enders[] = " \t\r\n|&;<>()";
	g_autoptr(GString) word = g_string_new(NULL);

	if (**text == '~' && ((*text)[1] == '/' || strchr(enders, (*text)[1])))
		append_home(word, ++*text);
	while (!strchr(enders, **text))
		if (!read_part(text, word, error))
			return NULL;
	return g_string_free(g_steal_pointer(&word), FALSE);
}
