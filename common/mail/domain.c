/*
 * common/mail/domain.c - whether a dotted name is a host's
 */
#include "common/mail/domain.h"

#include <libpsl.h>

/*
 * Top-level domains that end a file's or a member's name more often than a
 * host's.
 */
static const char *const file_suffixes[] = {
	"ac",	"am",	 "build",  "call", "cc",   "data", "free", "in",
	"java", "link",	 "map",	   "md",   "mk",   "ml",   "next", "open",
	"page", "pm",	 "ps",	   "py",   "read", "rs",   "run",  "sh",
	"so",	"style", "target", "tf",   "zip",  NULL
};

static gboolean
is_listed(const char *suffix)
{
	/* By default, libpsl takes any single label for a top-level domain. */
	return psl_is_public_suffix2(psl_builtin(), suffix,
				     PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE);
}

DomainKind
domain_kind(Span name)
{
	g_autofree char *lower = g_ascii_strdown(name.data, (gssize)name.size);
	const char *last = strrchr(lower, '.');

	if (!last || strchr(lower, '_'))
		return DOMAIN_NONE;

	/* The list has "co.za", but not "za". */
	const char *before = memrchr(lower, '.', last - lower);

	if (before && is_listed(before + 1))
		return DOMAIN_REAL;
	if (!is_listed(last + 1))
		return DOMAIN_NONE;
	return g_strv_contains(file_suffixes, last + 1) ? DOMAIN_OR_FILE :
							  DOMAIN_REAL;
}
