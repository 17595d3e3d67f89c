/*
 * query/match/cre2.h - RE2 from C
 *
 * The system's cre2 where there is one; else the calls of it that we need,
 * which cre2.cc provides.
 */
#pragma once

#ifdef HAVE_CRE2
#include <cre2.h>
#else

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void cre2_options_t;
typedef void cre2_regexp_t;

typedef struct {
	const char *data;
	int length;
} cre2_string_t;

typedef enum {
	CRE2_UNANCHORED = 1,
	CRE2_ANCHOR_START,
	CRE2_ANCHOR_BOTH,
} cre2_anchor_t;

cre2_options_t *cre2_opt_new(void);
void cre2_opt_delete(cre2_options_t *options);
void cre2_opt_set_log_errors(cre2_options_t *options, int flag);
void cre2_opt_set_longest_match(cre2_options_t *options, int flag);
void cre2_opt_set_max_mem(cre2_options_t *options, int64_t bytes);

cre2_regexp_t *cre2_new(const char *pattern, int length,
			const cre2_options_t *options);
void cre2_delete(cre2_regexp_t *regexp);
int cre2_error_code(const cre2_regexp_t *regexp);

/* "count" is 0 or 1: we never ask for groups. */
int cre2_match(const cre2_regexp_t *regexp, const char *text, int length,
	       int start, int end, cre2_anchor_t anchor, cre2_string_t *match,
	       int count);

#ifdef __cplusplus
}
#endif
#endif
