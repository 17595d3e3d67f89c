#include "query/grep/options.h"

#include "common/error.h"

#define DIGITS "0123456789"

typedef struct {
	char *const *next;
	const Option *table;
	OptionFunc func;
	gpointer data;
} Reading;

static gboolean
fail_unknown(const Reading *reading, const char *word, GError **error)
{
	g_autoptr(GString) letters = g_string_new(NULL);

	for (const Option *o = reading->table; o->key; o++)
		if (o->key < OPTION_NUMBER && !strchr(letters->str, o->key))
			g_string_append_c(letters, (char)o->key);
	return fail(
		error, ANNALS_ERROR_INVALID,
		"option \"%s\" is not supported\n"
		"hint: The options are -%s. Put -- or -e before a pattern that starts with a hyphen.",
		word, letters->str);
}

/* Passes an option on, with the next word as its value if it lacks one. */
static gboolean
deliver(Reading *reading, const Option *option, const char *word,
	const char *value, GError **error)
{
	if (option->value == VALUE_REQUIRED && !value) {
		if (!*reading->next)
			return fail(error, ANNALS_ERROR_INVALID,
				    "option \"%s\" needs a value", word);
		value = *reading->next++;
	}
	if (option->value == VALUE_NONE && value)
		return fail(error, ANNALS_ERROR_INVALID,
			    "option \"%s\" takes no value", word);
	return reading->func(reading->data, option->key, value, error);
}

static gboolean
read_long(Reading *reading, const char *word, GError **error)
{
	const char *name = word + 2, *equals = strchr(name, '=');
	gsize length = strcspn(name, "=");
	const Option *found = NULL, *rival = NULL;

	for (const Option *o = reading->table; o->key; o++) {
		if (!o->name || strncmp(o->name, name, length) != 0)
			continue;
		if (!o->name[length]) {
			found = o;
			rival = NULL;
			break;
		}
		if (found && found->key != o->key)
			rival = o;
		else
			found = o;
	}
	if (!found)
		return fail_unknown(reading, word, error);
	if (rival)
		return fail(error, ANNALS_ERROR_INVALID,
			    "option \"%s\" is ambiguous\n"
			    "hint: It could be --%s or --%s.",
			    word, found->name, rival->name);
	return deliver(reading, found, word, equals ? equals + 1 : NULL, error);
}

static gboolean
read_letters(Reading *reading, const char *word, GError **error)
{
	for (const char *at = word + 1; *at;) {
		gsize digits = strspn(at, DIGITS);
		int key = digits ? OPTION_NUMBER : (guchar)*at;
		const char shown[] = { '-', *at, '\0' };
		const Option *option = reading->table;

		while (option->key && option->key != key)
			option++;
		if (!option->key)
			return fail_unknown(reading, shown, error);
		if (option->value == VALUE_REQUIRED)
			return deliver(reading, option, shown,
				       at[1] ? at + 1 : NULL, error);

		g_autofree char *number = digits ? g_strndup(at, digits) : NULL;

		if (!reading->func(reading->data, key, number, error))
			return FALSE;
		at += MAX(digits, 1);
	}
	return TRUE;
}

gboolean
options_read(char *const *words, const Option *table, OptionFunc func,
	     gpointer data, GPtrArray *operands, GError **error)
{
	Reading reading = { words + 1, table, func, data };
	gboolean only_operands = FALSE, ok = TRUE;

	while (ok && *reading.next) {
		char *word = *reading.next++;

		if (only_operands || word[0] != '-' || !word[1])
			g_ptr_array_add(operands, word);
		else if (g_str_equal(word, "--"))
			only_operands = TRUE;
		else if (word[1] == '-')
			ok = read_long(&reading, word, error);
		else
			ok = read_letters(&reading, word, error);
	}
	if (!ok)
		g_prefix_error(error, "%s: ", words[0]);
	return ok;
}

gboolean
option_count(const char *text, const char *what, gint64 *count, GError **error)
{
	if (!*text || text[strspn(text, DIGITS)])
		return fail(error, ANNALS_ERROR_INVALID,
			    "invalid %s \"%s\": must be a number", what, text);

	guint64 number = g_ascii_strtoull(text, NULL, 10);

	*count = (gint64)MIN(number, G_MAXINT32);
	return TRUE;
}
