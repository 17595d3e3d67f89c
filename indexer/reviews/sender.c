#include "indexer/reviews/sender.h"

#define MAX_SIGN_OFF_BYTES 60
#define MAX_NICKNAME_BYTES 12

/* Code is seldom indented so far, and a name often. */
#define SIGNATURE_INDENT "\t\t\t\t"

static gboolean
is_letter(char byte)
{
	return g_ascii_isalpha(byte) || (guchar)byte >= 0x80;
}

/* A digit counts, since it tells "ann1" from "ann2". */
static gboolean
is_in_word(char byte)
{
	return is_letter(byte) || g_ascii_isdigit(byte);
}

/* Takes the next word off. It is empty at the end. */
static Span
take_word(Span *text)
{
	gsize size = 0;

	while (text->size && !is_in_word(text->data[0]))
		*text = span_from(*text, 1);
	while (is_in_word(span_at(*text, size)))
		size++;

	Span word = span_head(*text, size);

	*text = span_from(*text, size);
	return word;
}

static gboolean
name_has_word(Span name, Span word)
{
	g_autofree char *whole = g_utf8_casefold(name.data, (gssize)name.size);
	g_autofree char *wanted = g_utf8_casefold(word.data, (gssize)word.size);

	for (Span rest = span_of(whole); rest.size;)
		if (span_is(take_word(&rest), wanted))
			return TRUE;
	return FALSE;
}

static Span
before_parenthesis(Span name)
{
	const char *open = span_find(name, "(");

	return open ? span_between(name.data, open) : name;
}

static gboolean
name_is_within(Span name, Span other)
{
	guint words = 0;

	for (Span word; (word = take_word(&name)).size; words++)
		if (!name_has_word(other, word))
			return FALSE;
	return words > 0;
}

gboolean
names_agree(Span one, Span other)
{
	one = before_parenthesis(one);
	other = before_parenthesis(other);
	return name_is_within(one, other) && name_is_within(other, one);
}

/* Takes the first bytes off, up to one of "ends". */
static Span
take_until(Span *text, const char *ends)
{
	gsize size = 0;

	while (size < text->size && !byte_in(text->data[size], ends))
		size++;

	Span taken = span_head(*text, size);

	*text = span_from(*text, size);
	return taken;
}

/* As "user@domain" in lower case, or NULL. Pipermail spells the sign " at ". */
static char *
plain_address(Span text)
{
	Span user = take_until(&text, "+@ \n");

	take_until(&text, "@ \n");
	if (!span_take(&text, "@") && !span_take(&text, " at "))
		return NULL;

	Span domain = take_until(&text, ">)],; \t\n");

	while (span_ends(domain, "."))
		domain.size--;

	g_autofree char *address =
		g_strdup_printf("%.*s@%.*s", (int)user.size, user.data,
				(int)domain.size, domain.data);

	return g_ascii_strdown(address, -1);
}

/* Whether it is the other address with one more label before the domain. */
static gboolean
is_at_subdomain(const char *address, const char *other)
{
	gsize user = strcspn(address, "@") + 1;
	const char *dot = strchr(address + user, '.');

	return dot && strncmp(address, other, user) == 0 &&
	       g_str_equal(dot + 1, other + user);
}

gboolean
text_starts_with_address(Span text, const char *address)
{
	g_autofree char *one = plain_address(text);
	g_autofree char *other = plain_address(span_of(address));

	return one && other &&
	       (g_str_equal(one, other) || is_at_subdomain(one, other) ||
		is_at_subdomain(other, one));
}

/* The words of a line, by what they would be in a sign-off. */
typedef struct {
	guint farewells, names, others;
	Span other; /* the last of those */
} Words;

static Words
count_words(Span line, Span sender)
{
	static const char *const farewells[] = {
		"best",	   "br",   "cheers",	"ciao",	 "greetings",
		"regards", "rgds", "sincerely", "thank", "thanks",
		"thanx",   "thx",  "wishes",	"yours", NULL
	};
	static const char *const fillers[] = {
		"a",	"advance", "again", "all",  "and", "in",
		"kind", "lot",	   "many",  "much", "the", "very",
		"warm", "with",	   "you",   NULL
	};
	Words words = { 0 };

	for (Span word; (word = take_word(&line)).size;) {
		if (span_is_any_nocase(word, farewells)) {
			words.farewells++;
		} else if (name_has_word(sender, word)) {
			words.names++;
		} else if (!span_is_any_nocase(word, fillers)) {
			words.others++;
			words.other = word;
		}
	}
	return words;
}

/* Whether a last line's one unknown word is a nickname or initials. */
static gboolean
is_nickname(Span line, Words words, LinePlace place)
{
	Span text = span_trim(line), word = words.other;
	gboolean is_capital = g_ascii_isupper(word.data[0]);

	if (word.size > MAX_NICKNAME_BYTES || !g_ascii_isalpha(word.data[0]))
		return FALSE;

	/* Not "-EINVAL", nor a list's "- typo". */
	if (byte_in(text.data[0], "-~/"))
		return is_capital ? word.size <= 3 ||
					    !g_ascii_isupper(word.data[1]) :
				    word.data[-1] != ' ';
	if (span_end(word) != span_end(text))
		return FALSE;
	if (words.farewells + words.names > 0)
		return is_capital;
	return word.data == text.data &&
	       (place == LINE_LAST_APART ||
		(is_capital && span_starts(line, SIGNATURE_INDENT)));
}

gboolean
line_is_sign_off(Span line, LinePlace place, Span sender)
{
	Span text = span_trim(line);

	if (text.size > MAX_SIGN_OFF_BYTES)
		return FALSE;
	for (gsize i = 0; i < text.size; i++)
		if (!is_letter(text.data[i]) &&
		    !byte_in(text.data[i], " \t,.!'&-~/"))
			return FALSE;

	Words words = count_words(text, sender);

	/* A name and a comma greet someone of the same name. */
	if (words.others == 0)
		return words.farewells > 0 ||
		       (words.names > 0 && !span_ends(text, ","));
	return words.others == 1 && place != LINE_WITHIN &&
	       is_nickname(line, words, place);
}
