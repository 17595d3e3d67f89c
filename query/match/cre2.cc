#ifndef HAVE_CRE2

#include "query/match/cre2.h"

#include <re2/re2.h>

cre2_options_t *
cre2_opt_new(void)
{
	return new RE2::Options();
}

void
cre2_opt_delete(cre2_options_t *options)
{
	delete static_cast<RE2::Options *>(options);
}

void
cre2_opt_set_log_errors(cre2_options_t *options, int flag)
{
	static_cast<RE2::Options *>(options)->set_log_errors(flag != 0);
}

void
cre2_opt_set_longest_match(cre2_options_t *options, int flag)
{
	static_cast<RE2::Options *>(options)->set_longest_match(flag != 0);
}

void
cre2_opt_set_max_mem(cre2_options_t *options, int64_t bytes)
{
	static_cast<RE2::Options *>(options)->set_max_mem(bytes);
}

cre2_regexp_t *
cre2_new(const char *pattern, int length, const cre2_options_t *options)
{
	return new RE2(re2::StringPiece(pattern, length),
		       *static_cast<const RE2::Options *>(options));
}

void
cre2_delete(cre2_regexp_t *regexp)
{
	delete static_cast<RE2 *>(regexp);
}

int
cre2_error_code(const cre2_regexp_t *regexp)
{
	return static_cast<const RE2 *>(regexp)->error_code();
}

int
cre2_match(const cre2_regexp_t *regexp, const char *text, int length, int start,
	   int end, cre2_anchor_t anchor, cre2_string_t *match, int count)
{
	static const RE2::Anchor anchors[] = { RE2::UNANCHORED,
					       RE2::ANCHOR_START,
					       RE2::ANCHOR_BOTH };
	re2::StringPiece found;

	if (!static_cast<const RE2 *>(regexp)->Match(
		    re2::StringPiece(text, length), start, end,
		    anchors[anchor - CRE2_UNANCHORED], &found, count))
		return 0;
	if (count > 0)
		*match = { found.data(), static_cast<int>(found.size()) };
	return 1;
}

#endif
