#include "query/match/unicode.h"

#include "query/match/pcre.h"

#define POSIX_ALNUM "\\p{Alphabetic}\\p{Nd}"
#define POSIX_BLANK                                                            \
	"\u1680\u1680\u2000\u2006\u2008\u200a\u205f\u205f\u3000\u3000"
#define POSIX_UNPRINTABLE "\\p{Cc}\\p{Cn}\\x{2028}\\x{2029}"
#define POSIX_INVISIBLE                                                        \
	POSIX_UNPRINTABLE                                                      \
	" \\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}"                     \
	"\\x{205f}\\x{3000}"

/*
 * Ranges are written as pairs of characters. What lies beyond ASCII is more
 * ranges, or an expression for the whole class, which starts with [ or (.
 */
static const struct {
	const char *name, *ascii, *unicode, *posix;
} classes[] = {
	{ "word", "09AZ__az",
	  "[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200c}\\x{200d}]",
	  "[" POSIX_ALNUM "_]" },
	{ "digit", "09", "[\\p{Nd}]", "" },
	{ "space", "\t\r  ",
	  "\xc2\x85\xc2\x85\u00a0\u00a0\u1680\u1680\u2000\u200a\u2028\u2029"
	  "\u202f\u202f\u205f\u205f\u3000\u3000",
	  POSIX_BLANK "\u2028\u2029" },
	{ "alnum", "09AZaz", "", "[" POSIX_ALNUM "]" },
	{ "alpha", "AZaz", "", "(?:(?![0-9])[" POSIX_ALNUM "])" },
	{ "ascii", "\x01\x7f", "", NULL },
	{ "blank", "\t\t  ", "", POSIX_BLANK },
	{ "cntrl", "\x01\x1f\x7f\x7f", "", "\xc2\x80\xc2\x9f\u2028\u2029" },
	{ "graph", "!~", "", "[^" POSIX_INVISIBLE "]" },
	{ "lower", "az", "", "[\\p{Lowercase}]" },
	{ "print", " ~", "", "[^" POSIX_UNPRINTABLE "]" },
	{ "punct", "!/:@[`{~", "", "[^" POSIX_INVISIBLE POSIX_ALNUM "]" },
	{ "upper", "AZ", "", "[\\p{Uppercase}\\p{Lt}]" },
	{ "xdigit", "09AFaf", "", "" },
};

static void
add_pairs(CharSet *set, const char *pairs)
{
	while (*pairs) {
		gunichar first = g_utf8_get_char(pairs);

		pairs = g_utf8_next_char(pairs);

		/* A C string cannot start a range at NUL. */
		charset_add_range(set, first == 1 ? 0 : first,
				  g_utf8_get_char(pairs));
		pairs = g_utf8_next_char(pairs);
	}
}

gboolean
unicode_class(CharSet *set, const char *name, Alphabet alphabet)
{
	for (gsize i = 0; i < G_N_ELEMENTS(classes); i++) {
		const char *wide =
			alphabet == ALPHABET_ASCII ? "" :
			alphabet == ALPHABET_POSIX ? classes[i].posix :
						     classes[i].unicode;

		if (!wide || !g_str_equal(classes[i].name, name))
			continue;
		add_pairs(set, classes[i].ascii);
		if (wide[0] == '[' || wide[0] == '(')
			set->expression = g_strdup(wide);
		else
			add_pairs(set, wide);
		return TRUE;
	}
	return FALSE;
}

static pcre2_code *
compile(const char *expression)
{
	int code;
	PCRE2_SIZE offset;

	return pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
			     PCRE2_UTF | PCRE2_DOTALL, &code, &offset, NULL);
}

static gboolean
try_property(CharSet *set, const char *kind, const char *name)
{
	g_autofree char *expression =
		g_strdup_printf("[\\p{%s%s}]", kind, name);
	g_autoptr(pcre2_code) code = compile(expression);

	if (!code)
		return FALSE;

	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);

	for (guint8 c = 0; c <= LAST_ASCII; c++)
		if (pcre2_match(code, &c, 1, 0, 0, match, NULL) >= 0)
			charset_add_range(set, c, c);
	set->expression = g_steal_pointer(&expression);
	return TRUE;
}

/* PCRE2 knows the general categories by their short names only. */
static const char *
short_category(const char *name)
{
	static const char *const names[][2] = {
		{ "letter", "l" },
		{ "casedletter", "l&" },
		{ "uppercaseletter", "lu" },
		{ "lowercaseletter", "ll" },
		{ "titlecaseletter", "lt" },
		{ "modifierletter", "lm" },
		{ "otherletter", "lo" },
		{ "mark", "m" },
		{ "nonspacingmark", "mn" },
		{ "number", "n" },
		{ "decimalnumber", "nd" },
		{ "digit", "nd" },
		{ "punctuation", "p" },
		{ "punct", "p" },
		{ "dashpunctuation", "pd" },
		{ "symbol", "s" },
		{ "mathsymbol", "sm" },
		{ "currencysymbol", "sc" },
		{ "separator", "z" },
		{ "spaceseparator", "zs" },
		{ "other", "c" },
		{ "control", "cc" },
		{ "format", "cf" },
		{ "unassigned", "cn" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_str_equal(names[i][0], name))
			return names[i][1];
	return name;
}

gboolean
unicode_property(CharSet *set, const char *name, gboolean any_case)
{
	static const char *const one_case[] = { "lu",	     "ll",
						"lt",	     "upper",
						"lower",     "uppercase",
						"lowercase", NULL };
	g_autoptr(GString) loose = g_string_new(NULL);

	for (const char *c = name; *c; c++)
		if (g_ascii_isalnum(*c) || strchr("=:&", *c))
			g_string_append_c(loose, g_ascii_tolower(*c));
		else if (!strchr(" _-", *c))
			return FALSE;
	g_string_replace(loose, "generalcategory=", "", 1);
	g_string_replace(loose, "gc=", "", 1);
	name = short_category(loose->str);
	if (any_case && g_strv_contains(one_case, name))
		name = "l&";

	/* To PCRE2 a script's bare name includes the script's extensions. */
	return try_property(set, "sc:", name) || try_property(set, "", name);
}

/*
 * Appends the members among "first" to "last", which hold no surrogate. What
 * goes for "last" goes for all after it up to "alike".
 */
static void
list_members(const pcre2_code *runs, gunichar first, gunichar last,
	     gunichar alike, GArray *ranges)
{
	g_autofree char *text = g_malloc((gsize)(last - first + 1) * 4);
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);
	const PCRE2_SIZE *found = pcre2_get_ovector_pointer(match);
	gsize size = 0;

	for (gunichar c = first; c <= last; c++)
		size += g_unichar_to_utf8(c, text + size);
	for (gsize at = 0; pcre2_match(runs, (PCRE2_SPTR)text, size, at,
				       PCRE2_NO_UTF_CHECK, match, NULL) >= 0;
	     at = found[1]) {
		CharRange range = {
			g_utf8_get_char(text + found[0]),
			g_utf8_get_char(g_utf8_prev_char(text + found[1])),
		};

		if (range.last == last)
			range.last = alike;
		g_array_append_val(ranges, range);
	}
}

static GArray *
compute_members(const char *expression)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(CharRange));
	g_autofree char *pattern = g_strconcat(expression, "++", NULL);
	g_autoptr(pcre2_code) runs = compile(pattern);

	/* Only an expression too large for PCRE2 fails. */
	if (!runs) {
		g_array_unref(ranges);
		return NULL;
	}
	pcre2_jit_compile(runs, PCRE2_JIT_COMPLETE);

	/* Planes 4 to 13 are unassigned, and 15 and 16 are for private use. */
	list_members(runs, LAST_ASCII + 1, 0xd7ff, 0xd7ff, ranges);
	list_members(runs, 0xe000, 0x40000, 0xdffff, ranges);
	list_members(runs, 0xe0000, 0xe1000, 0xeffff, ranges);
	list_members(runs, 0xf0000, 0xf0000, LAST_CHAR, ranges);
	return ranges;
}

GArray *
unicode_members(const char *expression)
{
	const guint max_remembered = 64;
	static GMutex lock;
	static GHashTable *remembered;

	g_mutex_lock(&lock);
	if (!remembered)
		remembered =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)g_array_unref);

	GArray *ranges = g_hash_table_lookup(remembered, expression);

	if (!ranges) {
		if (g_hash_table_size(remembered) == max_remembered)
			g_hash_table_remove_all(remembered);
		ranges = compute_members(expression);
		if (ranges)
			g_hash_table_insert(remembered, g_strdup(expression),
					    ranges);
	}
	if (ranges)
		g_array_ref(ranges);
	g_mutex_unlock(&lock);
	return ranges;
}

#define DOTTED_CAPITAL_I 0x130
#define DOTLESS_SMALL_I 0x131

/* Letters that no other letter's upper or lower case leads to. */
static const struct {
	gunichar letter, usual; /* "usual" is the common lower case */
	CaseFold only;		/* FOLD_NONE: under either folding */
} odd_cases[] = {
	{ 0x00b5, 0x03bc, FOLD_NONE },	  { DOTLESS_SMALL_I, 'i', FOLD_POSIX },
	{ 0x017f, 's', FOLD_NONE },	  { 0x01c5, 0x01c6, FOLD_NONE },
	{ 0x01c8, 0x01c9, FOLD_NONE },	  { 0x01cb, 0x01cc, FOLD_NONE },
	{ 0x01f2, 0x01f3, FOLD_NONE },	  { 0x0345, 0x03b9, FOLD_NONE },
	{ 0x03c2, 0x03c3, FOLD_NONE },	  { 0x03d0, 0x03b2, FOLD_NONE },
	{ 0x03d1, 0x03b8, FOLD_NONE },	  { 0x03d5, 0x03c6, FOLD_NONE },
	{ 0x03d6, 0x03c0, FOLD_NONE },	  { 0x03f0, 0x03ba, FOLD_NONE },
	{ 0x03f1, 0x03c1, FOLD_NONE },	  { 0x03f4, 0x03b8, FOLD_UNICODE },
	{ 0x03f5, 0x03b5, FOLD_NONE },	  { 0x1e9b, 0x1e61, FOLD_NONE },
	{ 0x1e9e, 0x00df, FOLD_UNICODE }, { 0x1fbe, 0x03b9, FOLD_NONE },
	{ 0x2126, 0x03c9, FOLD_UNICODE }, { 0x212a, 'k', FOLD_UNICODE },
	{ 0x212b, 0x00e5, FOLD_UNICODE },
};

guint
unicode_cases(gunichar c, CaseFold fold, gunichar cases[MAX_CASES])
{
	gunichar lower = g_unichar_tolower(c);
	guint count = 0;

	if (c == DOTTED_CAPITAL_I || (fold == FOLD_ASCII && c > LAST_ASCII))
		return 0;
	for (gsize i = 0; i < G_N_ELEMENTS(odd_cases); i++) {
		if (odd_cases[i].letter != c)
			continue;
		if (odd_cases[i].only && odd_cases[i].only != fold)
			return 0;
		lower = odd_cases[i].usual;
	}
	cases[count++] = lower;
	cases[count++] = g_unichar_toupper(lower);
	for (gsize i = 0; i < G_N_ELEMENTS(odd_cases); i++)
		if (fold != FOLD_ASCII && odd_cases[i].usual == lower &&
		    (!odd_cases[i].only || odd_cases[i].only == fold))
			cases[count++] = odd_cases[i].letter;
	return count;
}
