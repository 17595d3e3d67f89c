/*
 * indexer/mail/fetch/fetch.c - the jobs of a mailing list
 */
#include "indexer/mail/fetch/fetch.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/remove.h"
#include "common/text/dates.h"
#include "indexer/db/writer.h"
#include "indexer/git/repo.h"
#include "indexer/mail/fetch/cache.h"
#include "indexer/mail/fetch/mirror.h"
#include "indexer/mail/fetch/scrubbed.h"
#include "indexer/mail/input/entry.h"
#include "indexer/mail/store/import.h"
#include "indexer/progress.h"

static void
warn_of_absent_months(const Discovery *discovery)
{
	g_auto(GStrv) months =
		json_get_texts(discovery->source->config, "months");

	for (char **month = months; *month; month++) {
		gboolean is_found = FALSE;

		/* Another key is that of a longer or shorter period. */
		for (guint i = 0; i < discovery->jobs->len; i++) {
			const Job *job = discovery->jobs->pdata[i];
			Period period;

			is_found |= job->kind == JOB_MONTH &&
				    (g_str_equal(job->key, *month) ||
				     !period_parse_month(job->key, &period));
		}
		if (!is_found)
			progress_warn("%s: the archive has no month %s",
				      discovery->source->name, *month);
	}
}

static gboolean
discover(const Fetch *fetch, GError **error)
{
	g_autoptr(GPtrArray) jobs =
		g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
	g_auto(GStrv) seeds =
		json_get_texts(fetch->source->config, "seed_threads");
	Discovery discovery = { fetch->downloader, fetch->source, fetch->url,
				jobs };
	gboolean wants_periods = !*seeds ||
				 discovery_names_months(&discovery) ||
				 json_get_bool(fetch->source->config, "follow");

	if (wants_periods && !fetch->type->discover(&discovery, error))
		return FALSE;
	warn_of_absent_months(&discovery);
	for (char **seed = seeds; *seed; seed++)
		discovery_add(&discovery, JOB_THREAD, *seed,
			      fetch->type->thread_url(fetch->url, *seed));
	return jobs_queue_found(fetch->db, fetch->source->id, jobs, error);
}

static GHashTable *
load_forgotten(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db, "SELECT message_id FROM forgotten_messages", NULL, error);

	if (!rows)
		return NULL;

	GHashTable *ids =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (int row = 0; row < PQntuples(rows); row++)
		g_hash_table_add(ids, g_strdup(db_get_text(rows, row, 0)));
	return ids;
}

static gboolean
import(const Fetch *fetch, const char *path, GError **error)
{
	Job *job = fetch->job;
	g_autofree char *links =
		g_strconcat(fetch->url, fetch->type->message_path, NULL);
	Period period;
	MailSource from = {
		.list = fetch->source->name,
		.source_id = fetch->source->id,
		.archive_month =
			period_parse_month(job->key, &period) ? job->key : NULL,
		.archive_base = fetch->type->message_path ? links : NULL,
	};
	MailTally tally = { 0 };
	gboolean ok =
		mail_import(fetch->db, &from, (const char *[]){ path, NULL },
			    &tally, error);

	job->messages = tally.added + tally.cross_posted;
	if (tally.unreadable && !job->gap)
		job->gap = g_strdup_printf("%" G_GUINT64_FORMAT
					   " message(s) could not be read",
					   tally.unreadable);
	return ok;
}

static gboolean
may_be_empty(const Fetch *fetch)
{
	return fetch->job->kind == JOB_MONTH && fetch->type->makes_periods;
}

/* Puts what was fetched in its place in the cache, and imports it. */
static gboolean
store_locked(const Fetch *fetch, const char *fetched, const char *path,
	     GError **error)
{
	g_autoptr(GHashTable) forgotten = load_forgotten(fetch->db, error);

	if (!forgotten)
		return FALSE;
	if (fetch->job->kind != JOB_EPOCH)
		return cache_store(fetched, path, forgotten,
				   may_be_empty(fetch), error) &&
		       import(fetch, path, error) &&
		       (config_bool("ANNALS_KEEP_DOWNLOADS") ||
			remove_tree(path, error));
	return mirror_tidy(fetched, forgotten, error) &&
	       (g_str_equal(fetched, path) ||
		(remove_tree(path, error) &&
		 file_rename(fetched, path, error))) &&
	       import(fetch, path, error);
}

/* Another run may be importing another list. That is no failure: wait. */
static gboolean
store(const Fetch *fetch, const char *fetched, const char *path, GError **error)
{
	GError *failure = NULL;

	while (!writer_lock(fetch->db, WRITER_MAIL, &failure)) {
		if (failure->code != ANNALS_ERROR_BUSY) {
			g_propagate_error(error, failure);
			return FALSE;
		}
		g_clear_error(&failure);
	}

	gboolean ok = store_locked(fetch, fetched, path, error);

	return writer_unlock(fetch->db, WRITER_MAIL, ok ? error : NULL) && ok;
}

static gboolean
download(const Fetch *fetch, const char *path, HttpResponse *response,
	 GError **error)
{
	const Job *job = fetch->job;
	Download request = {
		.url = job->url,
		.is_post =
			job->kind == JOB_MONTH && fetch->type->searches_by_post,
		.etag = job->etag,
		.last_modified = job->last_modified,
		.nothing_found = fetch->type->nothing_found,
	};
	g_autoptr(GError) failure = NULL;

	if (fetch->type->wants_login) {
		request.user = config_text("ANNALS_ARCHIVE_USER");
		request.password = config_text("ANNALS_ARCHIVE_PASSWORD");
		request.content_type = "application/mbox";
	}
	if (fetch->type->compresses_daily &&
	    g_str_has_suffix(job->url, ".gz") &&
	    job->settles_at > g_get_real_time() / G_USEC_PER_SEC) {
		g_autofree char *fresh =
			g_strndup(job->url, strlen(job->url) - strlen(".gz"));
		Download first = request;

		first.url = fresh;
		if (download_file(fetch->downloader, &first, path, response,
				  &failure))
			return TRUE;
		if (failure->code == ANNALS_ERROR_NOT_FOUND)
			g_clear_error(&failure);
	}
	if (!failure && download_file(fetch->downloader, &request, path,
				      response, &failure))
		return TRUE;

	/* Any period can be searched for, so it is the list that is absent. */
	if (failure->code == ANNALS_ERROR_NOT_FOUND && may_be_empty(fetch))
		return fail(error, ANNALS_ERROR_INVALID,
			    "%s\nhint: Check the source's URL.",
			    failure->message);
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

static gboolean
escape_entry(Span entry, GString *copy, gpointer data G_GNUC_UNUSED,
	     GError **error G_GNUC_UNUSED)
{
	Span message = entry_without_separator(entry);

	g_string_append_len(copy, entry.data, message.data - entry.data);
	entry_append_escaped(copy, message);
	return TRUE;
}

/*
 * What is peculiar to the archive is undone before the mbox is cached, so that
 * "mail import" reads the same mail from the cache.
 */
static gboolean
store_mbox(const Fetch *fetch, const char *download, const char *name,
	   GError **error)
{
	g_autofree char *path = cache_path(fetch->source->name, name);
	g_autofree char *mended = cache_path(fetch->source->name, ".mended");
	g_autoptr(GError) outage = NULL;
	gboolean ok;

	if (fetch->type->escapes_nothing)
		ok = cache_copy(download, mended, FALSE, escape_entry, NULL,
				error);
	else if (fetch->type->scrubs_attachments)
		ok = scrubbed_restore(fetch, download, mended, &outage, error);
	else
		return store(fetch, download, path, error);
	ok = ok && store(fetch, mended, path, error);
	remove_tree(mended, NULL);
	if (!ok || !outage)
		return ok;
	g_propagate_error(error, g_steal_pointer(&outage));
	return FALSE;
}

/* A Message-ID makes no file name. */
static char *
mbox_name(const Job *job)
{
	g_autofree char *hash =
		g_compute_checksum_for_string(G_CHECKSUM_SHA1, job->key, -1);

	return job->kind == JOB_THREAD ?
		       g_strdup_printf("thread-%.16s.mbox.zst", hash) :
		       g_strdup_printf("%s.mbox.zst", job->key);
}

static gboolean
fetch_mbox(const Fetch *fetch, GError **error)
{
	Job *job = fetch->job;
	g_autofree char *name = mbox_name(job);
	g_autofree char *prefix = g_strconcat(job->key, "+", NULL);
	g_autofree char *additions = cache_path(fetch->source->name, prefix);
	g_autofree char *partial = cache_path(fetch->source->name, ".download");
	g_auto(HttpResponse) response = { 0 };
	gboolean ok = download(fetch, partial, &response, error) &&
		      (response.status != 200 ||
		       store_mbox(fetch, partial, name, error)) &&
		      (job->kind != JOB_MONTH || !fetch->type->read_new_mail ||
		       file_remove_all(additions, error));

	remove_tree(partial, NULL);
	if (ok && response.status == 200) {
		g_clear_pointer(&job->etag, g_free);
		g_clear_pointer(&job->last_modified, g_free);

		/* To fill a gap takes the mbox again, changed or not. */
		if (!job->gap) {
			job->etag = g_steal_pointer(&response.etag);
			job->last_modified =
				g_steal_pointer(&response.last_modified);
		}
	}
	return ok;
}

/* They are cached beside their month, until that is downloaded again. */
static gboolean
store_additions(const Fetch *fetch, Span mbox, GError **error)
{
	g_autofree char *name =
		g_strdup_printf("%s+%" G_GINT64_FORMAT ".mbox.zst",
				fetch->job->key, g_get_real_time());
	g_autofree char *partial = cache_path(fetch->source->name, ".download");
	gboolean ok = file_save(partial, mbox, error) &&
		      store_mbox(fetch, partial, name, error);

	remove_tree(partial, NULL);
	return ok;
}

/* Where a month is costly to serve, only a day's first run asks for it. */
static gboolean
fetch_month(const Fetch *fetch, GError **error)
{
	gint64 now = g_get_real_time() / G_USEC_PER_SEC;

	if (!fetch->type->read_new_mail ||
	    fetch->job->done_at < now - now % SECONDS_PER_DAY)
		return fetch_mbox(fetch, error);

	g_autoptr(GError) failure = NULL;
	g_autoptr(GString) mbox = fetch->type->read_new_mail(fetch, &failure);

	if (mbox)
		return !mbox->len ||
		       store_additions(fetch, span_of_string(mbox), error);
	if (failure->code != ANNALS_ERROR_SYSTEM)
		return fetch_mbox(fetch, error);
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

/* A clone is made aside, so that a killed one is not taken for whole. */
static gboolean
fetch_epoch(const Fetch *fetch, GError **error)
{
	g_autofree char *path =
		cache_path(fetch->source->name, fetch->job->key);
	g_autofree char *partial = cache_path(fetch->source->name, ".download");
	g_autoptr(GError) failure = NULL;

	if (!remove_tree(partial, error))
		return FALSE;
	if (g_file_test(path, G_FILE_TEST_EXISTS)) {
		if (repo_fetch(path, fetch->job->url, &failure))
			return store(fetch, path, path, error);

		/* New mail may come as a delta against a forgotten message. */
		if (failure->code != ANNALS_ERROR_DAMAGED ||
		    !mirror_has_forgotten(path)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
	}
	g_mkdir_with_parents(partial, 0700);
	return repo_fetch(partial, fetch->job->url, error) &&
	       store(fetch, partial, path, error);
}

gboolean
fetch_job(Db *db, Downloader *downloader, const Source *source, Job *job,
	  GError **error)
{
	/* The config spells "@" as "%40", lest readers see a list's address. */
	g_autoptr(GString) url =
		g_string_new(json_get_text(source->config, "url"));
	const char *archive = json_get_text(source->config, "archive");

	g_string_replace(url, "%40", "@", 0);

	Fetch fetch = { db,	  downloader,
			source,	  archive_type(archive, url->str),
			url->str, job };

	if (!config_make_data_dir(error))
		return FALSE;
	if (job->kind == JOB_DISCOVER)
		return discover(&fetch, error);
	if (job->kind == JOB_MONTH)
		return fetch_month(&fetch, error);
	return job->kind == JOB_EPOCH ? fetch_epoch(&fetch, error) :
					fetch_mbox(&fetch, error);
}
