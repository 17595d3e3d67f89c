/*
 * query/match/charset.h - a set of characters
 *
 * The ASCII members are always at hand. The others are listed as ranges, or,
 * once a Unicode property is involved, described by a PCRE2 expression:
 * listing a property takes milliseconds, and most searches never meet a line
 * that needs it.
 */
#pragma once

#include <glib.h>

#define LAST_ASCII 0x7f
#define LAST_CHAR 0x10ffff

typedef struct {
	gunichar first, last;
} CharRange;

/* All zero is the empty set. */
typedef struct {
	guint64 ascii[2];
	GArray *ranges;	  /* beyond ASCII, sorted and apart; NULL for none */
	char *expression; /* matches one member; if set, "ranges" is NULL */
} CharSet;

typedef enum {
	FOLD_NONE,
	FOLD_ASCII,
	FOLD_UNICODE, /* simple case folding */
	FOLD_POSIX,   /* equal in upper case */
} CaseFold;

void charset_clear(CharSet *set);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CharSet, charset_clear)

static inline gboolean
charset_has_ascii(const CharSet *set, guint c)
{
	return (set->ascii[c / 64] >> c % 64 & 1) != 0;
}

/* How many members lie beyond ASCII; LAST_CHAR if they are not listed. */
guint charset_count_wide(const CharSet *set);

/* Only while the set has no expression. */
void charset_add_range(CharSet *set, gunichar first, gunichar last);
void charset_fold(CharSet *set, CaseFold fold);

void charset_unite(CharSet *set, const CharSet *other);
void charset_intersect(CharSet *set, const CharSet *other);
void charset_negate(CharSet *set);

/* Appends an atom for PCRE2. */
void charset_write_pcre(const CharSet *set, GString *out);

/*
 * Appends an atom for RE2, which never matches a newline. Unless "complete",
 * it is right only for ASCII text if the set has an expression. FALSE if the
 * set is too large to write.
 */
gboolean charset_write_re2(const CharSet *set, gboolean complete, GString *out);
