/*
 * indexer/mail/fetch/fetch.h - the jobs of a mailing list
 */
#pragma once

#include "indexer/mail/fetch/archive.h"

/*
 * Runs a discovery, which queues the other jobs, or downloads and imports a
 * month, thread or epoch. Updates the job's validators, count of messages and
 * gap.
 */
gboolean fetch_job(Db *db, Downloader *downloader, const Source *source,
		   Job *job, GError **error);
