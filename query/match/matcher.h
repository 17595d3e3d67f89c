/*
 * query/match/matcher.h - which lines match a set of patterns
 *
 * Text is bytes, usually UTF-8, in lines that each end with a newline (the
 * last may lack it), and under 4 GiB. A match never spans lines. A Matcher does
 * not change once made, so any number of threads may use it.
 */
#pragma once

#include "common/postings/trigram.h"

typedef enum {
	SYNTAX_TEXT,
	SYNTAX_REGEX, /* ripgrep's, with lookaround and back-references */
	SYNTAX_IDENTIFIER,
	SYNTAX_GREP_FIXED, /* text, with grep's idea of words and case */
	SYNTAX_GREP_BASIC,
	SYNTAX_GREP_EXTENDED,
	SYNTAX_GREP_PERL,
} MatchSyntax;

typedef struct {
	MatchSyntax syntax;
	/* Each ends with NULL; "all" and "none" may be NULL. */
	const char *const *any;	 /* a line matches one; "" matches every line */
	const char *const *all;	 /* and every one of these */
	const char *const *none; /* and none of these */
	gboolean ignore_case, whole_word, whole_line;
	gint64 deadline; /* as g_get_monotonic_time(), or 0 for none */
} MatchSpec;

typedef struct Matcher Matcher;

/* ANNALS_ERROR_INVALID names a broken pattern and what is wrong with it. */
Matcher *matcher_new(const MatchSpec *spec, GError **error);
void matcher_free(Matcher *matcher);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_free)

/* Borrowed. Every matching line satisfies it. */
const TrigramQuery *matcher_trigrams(const Matcher *matcher);

typedef struct {
	guint32 index;	/* of the line in the text, from 0 */
	guint32 offset; /* of its first byte */
	guint32 length; /* without the newline */
} LineHit;

/*
 * Appends a LineHit to "hits" for each matching line, in order. These fail
 * only with ANNALS_ERROR_LIMIT: when a regular expression backtracks too much,
 * runs past the deadline, or meets a line of over 16 MiB.
 */
gboolean matcher_scan(const Matcher *matcher, const char *text, gsize size,
		      GArray *hits, GError **error);

/* Only counts them, which is faster where most lines match. */
gboolean matcher_count(const Matcher *matcher, const char *text, gsize size,
		       gsize *count, GError **error);

/* Sets *matches for one line, given without its newline. */
gboolean matcher_test(const Matcher *matcher, const char *line, gsize length,
		      gboolean *matches, GError **error);

typedef struct {
	guint32 start, end;
} MatchSpan;

/*
 * Appends a MatchSpan for each part of a line (given without its newline)
 * that a pattern of "any" matches: not empty, not overlapping, left to right.
 * In grep's POSIX syntaxes the longest match wins, elsewhere the first.
 */
gboolean matcher_spans(const Matcher *matcher, const char *line, gsize length,
		       GArray *spans, GError **error);
