/*
 * indexer/mail/fetch/download.h - polite downloads
 *
 * Requests keep to ANNALS_HTTP_RATE, and are retried as the settings say.
 * A 404 or 410 is ANNALS_ERROR_NOT_FOUND, and any other refusal that will last
 * is ANNALS_ERROR_INVALID.
 */
#pragma once

#include "common/http/transfer.h"

/* What one run knows of the servers' pace. It starts zeroed. */
typedef struct {
	gint64 next_request; /* as g_get_monotonic_time() */

	/* The seconds of a Retry-After that this run did not wait out, or 0. */
	gint64 retry_after;
} Downloader;

/* All but the URL may be 0 or NULL. */
typedef struct {
	const char *url;
	gboolean is_post;
	const char *user, *password; /* sent unasked, and only to that host */
	const char *content_type;    /* any other is an error */
	const char *etag, *last_modified;
	const char *nothing_found; /* a 404 that says so is no error */
	gboolean stays_on_host;	   /* a redirect to another is an error */
	gboolean refuses_html;	   /* as it may be a login page */
	gsize max_bytes; /* for download_page(); more is ANNALS_ERROR_LIMIT */
} Download;

/*
 * Writes the body to "path". The caller removes that, after a failure too. A
 * status other than 200 means that there is nothing new: ignore the file.
 */
gboolean download_file(Downloader *downloader, const Download *download,
		       const char *path, HttpResponse *response,
		       GError **error);

/* Returns the body, of 32 MiB at most unless the download has its own limit. */
GString *download_page(Downloader *downloader, const Download *download,
		       GError **error);
