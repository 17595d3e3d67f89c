/*
 * tests/unit/text.c - UTF-8, dates, and JSON text
 */
#include "common/error.h"
#include "common/json/latin1.h"
#include "common/json/write.h"
#include "common/text/dates.h"
#include "common/text/utf8.h"

#define BAD UTF8_REPLACEMENT

typedef struct {
	const char *name, *bytes, *repaired, *filtered;
} TextCase;

static const TextCase text_cases[] = {
	{ "/utf8/plain", "a\tb\né\U0001f600", "a\tb\né\U0001f600",
	  "a\tb\né\U0001f600" },
	{ "/utf8/latin1", "caf\xe9!", "caf" BAD "!", "caf" BAD "!" },
	{ "/utf8/cut-short", "\xe2\x82", BAD BAD, BAD BAD },
	{ "/utf8/overlong", "\xc0\x80", BAD BAD, BAD BAD },
	{ "/utf8/surrogate", "\xed\xa0\x80", BAD BAD BAD, BAD BAD BAD },
	{ "/utf8/c0", "a\r\n\033[m\x7f", "a\r\n\033[m\x7f", "a\n[m" },
	{ "/utf8/c1", "\xc2\x9b\xc2\xa0", "\xc2\x9b\xc2\xa0", "\xc2\xa0" },
	{ "/utf8/bidi-not-joiner", "\u200f\u061c\u200d", "\u200f\u061c\u200d",
	  "\u200d" },
};

static void
check_text(gconstpointer data)
{
	const TextCase *c = data;
	g_autoptr(GString) repaired = g_string_new(NULL);
	g_autoptr(GString) filtered = g_string_new(NULL);
	gboolean changed =
		utf8_append_filtered(filtered, c->bytes, strlen(c->bytes));

	utf8_append_repaired(repaired, c->bytes, strlen(c->bytes));
	g_assert_cmpstr(repaired->str, ==, c->repaired);
	g_assert_cmpstr(filtered->str, ==, c->filtered);
	g_assert_cmpint(changed, ==, !g_str_equal(c->bytes, c->filtered));
}

static void
check_prefixes(void)
{
	static const char text[] = "aé€\xff";
	static const gsize by_bytes[] = { 0, 1, 1, 3, 3, 3, 6, 7, 7 };
	static const gsize by_chars[] = { 0, 1, 3, 6, 7, 7, 7, 7, 7 };

	for (gsize n = 0; n < G_N_ELEMENTS(by_bytes); n++) {
		g_assert_cmpuint(utf8_prefix_bytes(text, 7, n), ==,
				 by_bytes[n]);
		g_assert_cmpuint(utf8_prefix_chars(text, 7, n), ==,
				 by_chars[n]);
	}
}

typedef struct {
	const char *text;
	const char *want; /* NULL: must be refused */
} DateCase;

static const DateCase date_cases[] = {
	{ "2024-02-29", "2024-02-29T00:00:00Z" },
	{ " 2024/6/1 ", "2024-06-01T00:00:00Z" },
	{ "2024-06-01t12:30:45.999z", "2024-06-01T12:30:45Z" },
	{ "2024-06-01T00:30:00+02:00", "2024-05-31T22:30:00Z" },
	{ "2024-06-01 12:30:00 -0530", "2024-06-01T18:00:00Z" },
	{ "1969-12-31 23:59", "1969-12-31T23:59:00Z" },
	{ "2023-02-29", NULL },
	{ "2024-13-01", NULL },
	{ "2024-06-01T24:00:00Z", NULL },
	{ "2024-06-01T12:00:00Z!", NULL },
	{ "yesterday", NULL },
	{ "", NULL },
};

static void
check_dates(void)
{
	for (gsize i = 0; i < G_N_ELEMENTS(date_cases); i++) {
		const DateCase *c = &date_cases[i];
		g_autoptr(GError) error = NULL;
		char buffer[DATE_SIZE];
		gboolean whole_day;
		gint64 seconds;

		if (date_parse(c->text, &seconds, &whole_day, &error)) {
			g_assert_cmpstr(date_format_time(seconds, buffer), ==,
					c->want);
			g_assert_cmpint(whole_day, ==, !strchr(c->text, ':'));
		} else {
			g_assert_cmpstr(c->want, ==, NULL);
			g_assert_error(error, ANNALS_ERROR,
				       ANNALS_ERROR_INVALID);
		}
	}
}

/* jansson reads back what was written. */
static json_t *
round_trip(const json_t *value, JsonStrings strings, gboolean *changed)
{
	g_autoptr(GString) text = g_string_new(NULL);

	*changed = json_write(text, value, strings);
	g_assert_null(strchr(text->str, '\n'));
	return json_loadb(text->str, text->len,
			  JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static void
check_json_values(void)
{
	g_autoptr(json_t) value =
		json_pack("{s:[I,I,i,f,f,b,b,n],s:{},s:[]}", "a\"",
			  (json_int_t)G_MININT64, (json_int_t)G_MAXINT64, 0,
			  0.1, 1.0 / 3, 1, 0, "b", "c");
	gboolean changed;
	g_autoptr(json_t) read = round_trip(value, JSON_FILTERED, &changed);

	g_assert_true(json_equal(value, read));
	g_assert_false(changed);
}

static GString *
random_text(GRand *random)
{
	static const char *const pieces[] = {
		"plain text ", "x", "\"",     "\\",	    "\n",   "\r",
		"\x7f",	       "é", "\u200e", "\U0001f600", "\xff", "\xe2\x82"
	};
	GString *text = g_string_new(NULL);
	int kinds = g_rand_int_range(random, 1, G_N_ELEMENTS(pieces) + 1);

	for (int n = g_rand_int_range(random, 0,
				      1 << g_rand_int_range(random, 1, 13));
	     n > 0; n--)
		g_string_append(text,
				pieces[g_rand_int_range(random, 0, kinds)]);
	if (g_rand_int_range(random, 0, 8) == 0)
		g_string_append_c(text, '\0');
	return text;
}

/* The writer takes sixteen bytes at a time; the filter, its oracle, one. */
static void
check_json_strings(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 2000; i++) {
		g_autoptr(GString) text = random_text(random);
		g_autoptr(GString) want = g_string_new(NULL);
		g_autoptr(json_t) value =
			json_stringn_nocheck(text->str, text->len);
		gboolean changed;
		g_autoptr(json_t) filtered =
			round_trip(value, JSON_FILTERED, &changed);

		g_assert_cmpint(
			changed, ==,
			utf8_append_filtered(want, text->str, text->len));
		g_assert_cmpstr(json_string_value(filtered), ==, want->str);

		g_autoptr(json_t) latin1 =
			round_trip(value, JSON_LATIN1, &changed);
		g_autoptr(json_t) restored = json_from_latin1(latin1);
		g_assert_true(json_equal(restored, value));
	}
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(text_cases); i++)
		g_test_add_data_func(text_cases[i].name, &text_cases[i],
				     check_text);
	g_test_add_func("/utf8/prefixes", check_prefixes);
	g_test_add_func("/dates/spellings", check_dates);
	g_test_add_func("/json/values", check_json_values);
	g_test_add_func("/json/strings", check_json_strings);
	return g_test_run();
}
