/*
 * indexer/mail/fetch/archive.h - the kinds of archive that lists are kept in
 *
 * Each knows where its mail is. Downloading it is fetch.c's work.
 */
#pragma once

#include "indexer/mail/fetch/download.h"
#include "indexer/sources/jobs.h"
#include "indexer/sources/sources.h"

/* One look at what an archive has. */
typedef struct {
	Downloader *downloader;
	const Source *source;
	const char *url; /* the source's, with a slash at its end */
	GPtrArray *jobs; /* what is wanted of it */
} Discovery;

typedef struct ArchiveType ArchiveType;

/* One job at work. */
typedef struct {
	Db *db;
	Downloader *downloader;
	const Source *source;
	const ArchiveType *type;
	const char *url; /* the source's, with a slash at its end */
	Job *job;
} Fetch;

struct ArchiveType {
	const char *name;

	/* A regular expression for the URLs that are surely of this kind. */
	const char *url_mark;

	/* Offers each period, or adds each epoch, to the discovery. */
	gboolean (*discover)(Discovery *discovery, GError **error);

	/* Where the thread of a message is. NULL if it serves no threads. */
	char *(*thread_url)(const char *url, const char *message_id);

	/*
	 * For an archive that builds a month anew for each request, or NULL.
	 * Returns an mbox of the job's newest mail that is not stored yet.
	 * Unless it fails with ANNALS_ERROR_SYSTEM, the whole month may still
	 * be had.
	 */
	GString *(*read_new_mail)(const Fetch *fetch, GError **error);

	/* What stands between the URL and a Message-ID in a link, or NULL. */
	const char *message_path;

	gboolean wants_login; /* and then serves only application/mbox */

	/* Periods are searched for, not listed, so they may have no mail. */
	gboolean makes_periods;

	gboolean searches_by_post;
	const char *nothing_found; /* the 404 of a search, not of a wrong URL */
	gboolean compresses_daily; /* so the .gz of a growing period lags */
	gboolean escapes_nothing;  /* so ">From " is what the sender wrote */
	gboolean scrubs_attachments;
};

extern const ArchiveType pgarchives, pipermail, hyperkitty, public_inbox;

/* By name or, if that is NULL, by the look of the URL. NULL if unknown. */
const ArchiveType *archive_type(const char *name, const char *url);

/* Adds a Job, which takes over "url". */
Job *discovery_add(Discovery *discovery, JobKind kind, const char *key,
		   char *url);

/* From "starts" up to "ends", in Unix seconds. */
typedef struct {
	gint64 starts, ends;
} Period;

/* Months past 12 run on into the next years. */
Period period_of_months(int year, int month, int count);

/* "2024-06"; FALSE for any other text. */
gboolean period_parse_month(const char *text, Period *period);

/* Adds a job for the period if the source wants it, and takes over "url". */
void discovery_offer(Discovery *discovery, const char *key, Period period,
		     char *url);

/* Whether the source names months, rather than wanting all or only threads. */
gboolean discovery_names_months(const Discovery *discovery);

/* Offers each month from that year's January to this one. */
void discovery_offer_months(Discovery *discovery, int first_year,
			    char *(*url_of)(const char *url, Period period));

/* The links on a page, as they are written. Free with g_strfreev(). */
GStrv read_links(Downloader *downloader, const char *url, GError **error);
