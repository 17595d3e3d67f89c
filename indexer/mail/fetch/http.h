/*
 * indexer/mail/fetch/http.h - polite downloads
 *
 * Requests keep to ANNALS_HTTP_RATE. One that is cut short, stalls or gets a
 * 429 or 5xx is made again, after the server's Retry-After if it gives one.
 * A 404 or 410 is ANNALS_ERROR_NOT_FOUND, and any other refusal that will last
 * is ANNALS_ERROR_INVALID.
 */
#pragma once

#include <glib.h>

typedef struct Http Http;

Http *http_new(void);
void http_free(Http *http);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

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
	gsize max_bytes; /* for http_read(); more is ANNALS_ERROR_LIMIT */
} HttpRequest;

typedef struct {
	gboolean is_unchanged; /* a 304, or nothing found: ignore the file */
	char *etag, *last_modified; /* or NULL; the caller frees them */
} HttpReply;

/* Writes the body to "path". The caller removes that, after a failure too. */
gboolean http_download(Http *http, const HttpRequest *request, const char *path,
		       HttpReply *reply, GError **error);

/* Returns the body, of 32 MiB at most unless the request has its own limit. */
GString *http_read(Http *http, const HttpRequest *request, GError **error);

/* Whether the server has asked for a longer pause than this run makes. */
gboolean http_is_held_back(const Http *http);

/* The seconds of a Retry-After that was too long to wait out, or 0; once. */
gint64 http_take_retry_after(Http *http);
