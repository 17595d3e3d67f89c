/*
 * indexer/mail/fetch/public_inbox.c - public-inbox, as lore.kernel.org runs it
 *
 * The source's URL is the inbox's. All of it is mirrored with git, an epoch at
 * a time; chosen months are searched for.
 */
#include "common/error.h"
#include "common/mail/msgid.h"
#include "common/text/dates.h"
#include "indexer/mail/fetch/archive.h"
#include "indexer/mail/parse/message.h"
#include "indexer/mail/parse/unpack.h"

#define FIRST_YEAR 1990

static char *
period_url(const char *url, Period period)
{
	char start[DATE_SIZE], end[DATE_SIZE];
	GString *query = g_string_new(NULL);

	/* Some versions count the last day too, which is harmless. */
	g_string_printf(query, "?q=d:%s..%s&x=m",
			date_format_day(period.starts, start),
			date_format_day(period.ends, end));
	g_string_replace(query, "-", "", 0);
	return g_string_free(g_string_prepend(query, url), FALSE);
}

static gboolean
keep_manifest(const char *name G_GNUC_UNUSED, Span bytes, gpointer data)
{
	*(json_t **)data = json_loadb(bytes.data, bytes.size, 0, NULL);
	return FALSE;
}

/* Older servers have one manifest for the whole site. */
static json_t *
read_manifest(Discovery *discovery, GError **error)
{
	g_autofree char *own =
		g_strconcat(discovery->url, "manifest.js.gz", NULL);
	g_autofree char *shared =
		g_strconcat(discovery->url, "../manifest.js.gz", NULL);
	g_autoptr(GError) failure = NULL;
	g_autoptr(GString) page = download_page(
		discovery->downloader, &(Download){ .url = own }, &failure);
	gsize bytes_left = MAIL_MAX_BYTES;
	json_t *manifest = NULL;

	if (g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND))
		page = download_page(discovery->downloader,
				     &(Download){ .url = shared }, NULL);
	if (!page) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	unpack(span_of_string(page), &bytes_left, keep_manifest, &manifest,
	       NULL);
	if (!manifest)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"\"%s\" is not a whole manifest, and may be a login page",
			own);
	return manifest;
}

/* A key is "/INBOX" for a v1 inbox, and "/INBOX/git/0.git" for an epoch. */
static void
add_if_ours(Discovery *discovery, const char *inbox, const char *path,
	    const json_t *entry)
{
	g_autofree char *v1 = g_strconcat("/", inbox, NULL);
	g_autofree char *v2 = g_strconcat(v1, "/git/", NULL);
	const char *found = strstr(path, v2);
	Span epoch = span_of(found ? found + strlen(v2) : ""), rest = epoch;
	guint number;
	Job *job;

	if (g_str_has_suffix(path, v1))
		job = discovery_add(discovery, JOB_EPOCH, "v1.git",
				    g_strdup(discovery->url));
	else if (span_take_number(&rest, &number) && span_is(rest, ".git"))
		job = discovery_add(
			discovery, JOB_EPOCH, epoch.data,
			g_strconcat(discovery->url, "git/", epoch.data, NULL));
	else
		return;
	job->fingerprint = g_strdup(json_get_text(entry, "fingerprint"));
}

static gboolean
discover(Discovery *discovery, GError **error)
{
	if (discovery_names_months(discovery) ||
	    json_object_get(discovery->source->config, "seed_threads")) {
		discovery_offer_months(discovery, FIRST_YEAR, period_url);
		return TRUE;
	}

	g_autoptr(json_t) manifest = read_manifest(discovery, error);
	g_autofree char *inbox = g_path_get_basename(discovery->url);
	const char *path;
	json_t *entry;

	if (!manifest)
		return FALSE;
	json_object_foreach(manifest, path, entry)
		add_if_ours(discovery, inbox, path, entry);
	return discovery->jobs->len > 0 ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the manifest of \"%s\" has no inbox \"%s\"\n"
		    "hint: Give the URL of one inbox.",
		    discovery->url, inbox);
}

static char *
thread_url(const char *url, const char *message_id)
{
	g_autofree char *id = msgid_escape(message_id);

	return g_strconcat(url, id, "/t.mbox.gz", NULL);
}

const ArchiveType public_inbox = {
	.name = "public-inbox",
	.url_mark =
		"//(lore\\.kernel\\.org|public-inbox\\.org|inbox\\.[^/]+)/.",
	.discover = discover,
	.thread_url = thread_url,
	.message_path = "",
	.makes_periods = TRUE,
	.searches_by_post = TRUE,
	.nothing_found = "No results found",
};
