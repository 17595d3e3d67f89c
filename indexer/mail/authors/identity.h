/*
 * indexer/mail/authors/identity.h - which senders are one person
 *
 * The rules are a function of the set of senders alone, so the order in which
 * mail arrives cannot matter. docs/mail.md states them.
 */
#pragma once

#include "common/disjoint.h"

typedef struct {
	const char *name;
	const char *address; /* in lower case; NULL if none */
} Identity;

/* Returns the groups of the identities' positions. */
Disjoint *identities_group(const Identity *identities, guint32 count);
