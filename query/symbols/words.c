#include "query/symbols/words.h"

#include <stdlib.h>

typedef struct {
	Span word;
	Keyword keyword;
} Entry;

/* clang-format off */
#define ENTRY(word, keyword) { { word, sizeof(word) - 1 }, KEYWORD_##keyword }

/* By length, and then as strcmp() has it. */
static const Entry keywords[] = {
	ENTRY("do", STATEMENT), ENTRY("if", STATEMENT),
	ENTRY("asm", ATTRIBUTE), ENTRY("for", STATEMENT), ENTRY("int", TYPE),
	ENTRY("auto", TYPE), ENTRY("bool", TYPE), ENTRY("case", STATEMENT),
	ENTRY("char", TYPE), ENTRY("else", STATEMENT), ENTRY("enum", TAG),
	ENTRY("goto", STATEMENT), ENTRY("long", TYPE), ENTRY("void", TYPE),
	ENTRY("_Bool", TYPE), ENTRY("__asm", ATTRIBUTE),
	ENTRY("break", STATEMENT), ENTRY("catch", STATEMENT),
	ENTRY("const", QUALIFIER), ENTRY("float", TYPE), ENTRY("short", TYPE),
	ENTRY("throw", STATEMENT), ENTRY("union", TAG),
	ENTRY("while", STATEMENT),
	ENTRY("double", TYPE), ENTRY("extern", QUALIFIER),
	ENTRY("inline", QUALIFIER), ENTRY("return", STATEMENT),
	ENTRY("signed", TYPE), ENTRY("sizeof", STATEMENT),
	ENTRY("static", QUALIFIER), ENTRY("struct", TAG),
	ENTRY("switch", STATEMENT), ENTRY("typeof", TYPEOF),
	ENTRY("_Atomic", TYPEOF), ENTRY("_Pragma", ATTRIBUTE),
	ENTRY("__asm__", ATTRIBUTE), ENTRY("__const", QUALIFIER),
	ENTRY("alignas", ATTRIBUTE), ENTRY("alignof", STATEMENT),
	ENTRY("default", STATEMENT), ENTRY("typedef", QUALIFIER),
	ENTRY("_Alignas", ATTRIBUTE), ENTRY("_Alignof", STATEMENT),
	ENTRY("_Complex", TYPE), ENTRY("_Generic", STATEMENT),
	ENTRY("__inline", QUALIFIER), ENTRY("__int128", TYPE),
	ENTRY("__thread", QUALIFIER), ENTRY("__typeof", TYPEOF),
	ENTRY("continue", STATEMENT), ENTRY("decltype", TYPEOF),
	ENTRY("noexcept", ATTRIBUTE), ENTRY("register", QUALIFIER),
	ENTRY("restrict", QUALIFIER), ENTRY("unsigned", TYPE),
	ENTRY("volatile", QUALIFIER),
	ENTRY("_Noreturn", QUALIFIER), ENTRY("constexpr", QUALIFIER),
	ENTRY("__declspec", ATTRIBUTE), ENTRY("__inline__", QUALIFIER),
	ENTRY("__restrict", QUALIFIER), ENTRY("__signed__", TYPE),
	ENTRY("__typeof__", TYPEOF),
	ENTRY("__alignof__", STATEMENT), ENTRY("__attribute", ATTRIBUTE),
	ENTRY("__restrict__", QUALIFIER), ENTRY("__volatile__", QUALIFIER),
	ENTRY("_Thread_local", QUALIFIER), ENTRY("__attribute__", ATTRIBUTE),
	ENTRY("__extension__", QUALIFIER),
	ENTRY("_Static_assert", STATEMENT),
};
/* clang-format on */

static int
compare_entry(const void *word, const void *entry)
{
	const Span *a = word, *b = &((const Entry *)entry)->word;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	if (*a->data != *b->data)
		return (guchar)*a->data - (guchar)*b->data;
	return memcmp(a->data, b->data, a->size);
}

Keyword
keyword_of(Span word)
{
	const Entry *entry = bsearch(&word, keywords, G_N_ELEMENTS(keywords),
				     sizeof *keywords, compare_entry);

	return entry ? entry->keyword : KEYWORD_NONE;
}

gboolean
span_is_one_of(Span span, const char *const *words)
{
	for (; span.size && *words; words++)
		if (**words == *span.data && span_is(span, *words))
			return TRUE;
	return FALSE;
}

gboolean
is_macro_like(Span word)
{
	for (gsize i = 0; i < word.size; i++)
		if (g_ascii_islower(word.data[i]))
			return FALSE;
	return TRUE;
}

gboolean
is_attribute_like(Span word)
{
	return is_macro_like(word) || span_starts(word, "__") ||
	       span_find(word, "_attribute_");
}
