/*
 * query/mail/patch_index.h - reading the trigram index of patches
 */
#pragma once

#include "common/postings/trigram.h"
#include "query/mail/facts.h"

/*
 * Those of the messages "among" whose patches may satisfy the query. If the
 * call runs out of time first, there are none, and *incomplete is set.
 */
Bitset *patch_index_select(ToolCall *call, const MailScope *scope,
			   const Facts *facts, const TrigramQuery *query,
			   const Bitset *among, gboolean *incomplete,
			   GError **error);
