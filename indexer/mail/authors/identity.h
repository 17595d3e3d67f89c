/*
 * indexer/mail/authors/identity.h - which senders are one person
 *
 * The rules are a function of the set of senders alone, so the order in which
 * mail arrives cannot matter. docs/mail.md states them.
 */
#pragma once

#include "common/bitset.h"
#include "common/disjoint.h"

typedef struct {
	const char *name;
	const char *address; /* in lower case; NULL if none */
} Identity;

/*
 * Hashes of all that the rules compare. An identity has no bearing on another
 * unless a chain of shared keys leads to it. The senders' rows keep these.
 */
typedef struct {
	gint64 name;
	gint64 address; /* 0 if none */
} IdentityKeys;

IdentityKeys identity_keys(const Identity *identity);

/*
 * Returns the groups of the identities' positions. "mapped" has the positions
 * of those whose address a mailmap gave, and may be NULL.
 */
Disjoint *identities_group(const Identity *identities, guint32 count,
			   const Bitset *mapped);
