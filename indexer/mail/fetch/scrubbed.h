/*
 * indexer/mail/fetch/scrubbed.h - the attachments that pipermail takes out
 *
 * It leaves a stub with a URL in the text. Each file is put back at the end of
 * its message, uuencoded. So it is cached, reparsed and forgotten with the
 * message, and a copy with more files completes one that is stored with fewer.
 */
#pragma once

#include "indexer/mail/fetch/archive.h"

/*
 * Copies the mbox "download" to "path" with the files put back. One that cannot
 * be had is reported, and noted as the job's gap. If the server seems to be
 * down, the rest is copied as it is and *outage says why.
 */
gboolean scrubbed_restore(const Fetch *fetch, const char *download,
			  const char *path, GError **outage, GError **error);
