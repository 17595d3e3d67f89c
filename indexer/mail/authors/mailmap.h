/*
 * indexer/mail/authors/mailmap.h - git's .mailmap, for senders and for commits
 *
 * libgit2's reader minds the case of names and addresses, which git does not.
 */
#pragma once

#include "indexer/mail/authors/identity.h"

typedef struct Mailmap Mailmap;

/* As in git, a line that is no entry is skipped and a later entry wins. */
Mailmap *mailmap_parse(const char *text);
void mailmap_free(Mailmap *mailmap);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mailmap, mailmap_free)

guint mailmap_size(const Mailmap *mailmap);

/* The proper name and address, borrowed; NULL for one that is not given. */
Identity mailmap_lookup(const Mailmap *mailmap, const Identity *sender);
