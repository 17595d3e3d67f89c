#include "query/match/charset.h"

#include "query/match/unicode.h"

#define NO_CHAR "[^\\x{0}-\\x{10ffff}]"

void
charset_clear(CharSet *set)
{
	g_clear_pointer(&set->ranges, g_array_unref);
	g_clear_pointer(&set->expression, g_free);
	set->ascii[0] = set->ascii[1] = 0;
}

static guint
range_count(const GArray *ranges)
{
	return ranges ? ranges->len : 0;
}

static CharRange
range_at(const GArray *ranges, guint i)
{
	return g_array_index(ranges, CharRange, i);
}

guint
charset_count_wide(const CharSet *set)
{
	guint count = 0;

	if (set->expression)
		return LAST_CHAR;
	for (guint i = 0; i < range_count(set->ranges); i++) {
		CharRange range = range_at(set->ranges, i);

		count += range.last - range.first + 1;
	}
	return count;
}

static void
add_wide_range(CharSet *set, CharRange added)
{
	if (!set->ranges)
		set->ranges = g_array_new(FALSE, FALSE, sizeof(CharRange));

	guint at = set->ranges->len;

	while (at > 0 && range_at(set->ranges, at - 1).first > added.last + 1)
		at--;
	while (at > 0 &&
	       range_at(set->ranges, at - 1).last + 1 >= added.first) {
		CharRange touched = range_at(set->ranges, --at);

		added.first = MIN(added.first, touched.first);
		added.last = MAX(added.last, touched.last);
		g_array_remove_index(set->ranges, at);
	}
	g_array_insert_val(set->ranges, at, added);
}

void
charset_add_range(CharSet *set, gunichar first, gunichar last)
{
	for (; first <= MIN(last, LAST_ASCII); first++)
		set->ascii[first / 64] |= (guint64)1 << first % 64;
	if (first <= last)
		add_wide_range(set, (CharRange){ first, last });
}

static void
add_cases(CharSet *set, gunichar c, CaseFold fold)
{
	gunichar cases[MAX_CASES];
	guint count = unicode_cases(c, fold, cases);

	for (guint i = 0; i < count; i++)
		charset_add_range(set, cases[i], cases[i]);
}

void
charset_fold(CharSet *set, CaseFold fold)
{
	const gunichar last_cased = 0x1e943;

	if (fold == FOLD_NONE)
		return;

	g_autoptr(GArray) ranges =
		set->ranges ? g_array_copy(set->ranges) : NULL;

	for (gunichar c = 'a'; c <= 'z'; c++)
		if (charset_has_ascii(set, c) || charset_has_ascii(set, c - 32))
			add_cases(set, c, fold);
	for (guint i = 0; i < range_count(ranges); i++) {
		CharRange range = range_at(ranges, i);

		for (gunichar c = range.first; c <= MIN(range.last, last_cased);
		     c++)
			add_cases(set, c, fold);
	}
}

static char *
expression_of(const CharSet *set)
{
	GString *out = g_string_new(NULL);

	charset_write_pcre(set, out);
	return g_string_free(out, FALSE);
}

static void
set_expression(CharSet *set, char *expression)
{
	g_clear_pointer(&set->ranges, g_array_unref);
	g_free(set->expression);
	set->expression = expression;
}

static gboolean
is_positive_bracket(const char *expression)
{
	return expression[0] == '[' && expression[1] != '^';
}

void
charset_unite(CharSet *set, const CharSet *other)
{
	if (set->expression || other->expression) {
		g_autofree char *a = expression_of(set);
		g_autofree char *b = expression_of(other);
		char *both;

		/* PCRE2 repeats a bracket without using its stack. */
		if (g_str_equal(a, NO_CHAR))
			both = g_strdup(b);
		else if (is_positive_bracket(a) && is_positive_bracket(b))
			both = g_strdup_printf("%.*s%s", (int)strlen(a) - 1, a,
					       b + 1);
		else
			both = g_strdup_printf("(?>%s|%s)", a, b);
		set_expression(set, both);
	} else {
		for (guint i = 0; i < range_count(other->ranges); i++)
			add_wide_range(set, range_at(other->ranges, i));
	}
	set->ascii[0] |= other->ascii[0];
	set->ascii[1] |= other->ascii[1];
}

static char *
negated_expression(const char *expression)
{
	if (is_positive_bracket(expression))
		return g_strconcat("[^", expression + 1, NULL);
	if (expression[0] == '[')
		return g_strconcat("[", expression + 2, NULL);
	return g_strdup_printf("(?:(?!%s).)", expression);
}

void
charset_negate(CharSet *set)
{
	set->ascii[0] = ~set->ascii[0];
	set->ascii[1] = ~set->ascii[1];
	if (set->expression) {
		set_expression(set, negated_expression(set->expression));
		return;
	}

	g_autoptr(GArray) ranges = g_steal_pointer(&set->ranges);
	gunichar next = LAST_ASCII + 1;

	for (guint i = 0; i < range_count(ranges); i++) {
		charset_add_range(set, next, range_at(ranges, i).first - 1);
		next = range_at(ranges, i).last + 1;
	}
	charset_add_range(set, next, LAST_CHAR);
}

void
charset_intersect(CharSet *set, const CharSet *other)
{
	g_auto(CharSet) outside = { 0 };

	charset_unite(&outside, other);
	charset_negate(&outside);
	charset_negate(set);
	charset_unite(set, &outside);
	charset_negate(set);
}

static void
write_char(gunichar c, GString *out)
{
	if (c <= LAST_ASCII && g_ascii_isalnum(c))
		g_string_append_c(out, (char)c);
	else
		g_string_append_printf(out, "\\x{%x}", c);
}

static void
write_range(CharRange range, GString *out)
{
	/*
	 * PCRE2 refuses a surrogate as an end of a range, and within one RE2
	 * would match its three bytes, which are not UTF-8.
	 */
	if (range.first < 0xd800 && range.last > 0xdfff) {
		write_range((CharRange){ range.first, 0xd7ff }, out);
		range.first = 0xe000;
	}
	if (range.first >= 0xd800 && range.first <= 0xdfff)
		range.first = 0xe000;
	if (range.last >= 0xd800 && range.last <= 0xdfff)
		range.last = 0xd7ff;
	if (range.first > range.last)
		return;
	write_char(range.first, out);
	if (range.last > range.first) {
		g_string_append_c(out, '-');
		write_char(range.last, out);
	}
}

static void
write_bracket(const CharSet *set, const GArray *ranges, GString *out)
{
	gsize start = out->len;

	g_string_append_c(out, '[');
	for (gunichar c = 0; c <= LAST_ASCII; c++) {
		if (!charset_has_ascii(set, c))
			continue;

		gunichar first = c;

		while (c < LAST_ASCII && charset_has_ascii(set, c + 1))
			c++;
		write_range((CharRange){ first, c }, out);
	}
	for (guint i = 0; i < range_count(ranges); i++)
		write_range(range_at(ranges, i), out);
	if (out->len > start + 1)
		g_string_append_c(out, ']');
	else
		g_string_append(g_string_truncate(out, start), NO_CHAR);
}

void
charset_write_pcre(const CharSet *set, GString *out)
{
	if (set->expression)
		g_string_append(out, set->expression);
	else
		write_bracket(set, set->ranges, out);
}

gboolean
charset_write_re2(const CharSet *set, gboolean complete, GString *out)
{
	g_autoptr(GArray) listed = complete && set->expression ?
					   unicode_members(set->expression) :
					   NULL;
	CharSet in_line = { .ascii = { set->ascii[0] & ~((guint64)1 << '\n'),
				       set->ascii[1] } };

	write_bracket(&in_line, listed ? listed : set->ranges, out);
	return listed || !complete || !set->expression;
}
