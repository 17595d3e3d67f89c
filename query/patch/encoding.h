/*
 * query/patch/encoding.h - a posted patch in the encoding of its files
 */
#pragma once

#include "common/history/tree.h"
#include "query/patch/patch.h"

/*
 * Changes a patch's text from UTF-8 to the bytes that it was sent with. But a
 * mailer may have converted those. So if the files of "tree", which may be
 * NULL, have its lines only in UTF-8 or only in Latin-1, it takes that.
 */
gboolean patch_restore_encoding(Patch *patch, Store *store, const Tree *tree,
				GError **error);
