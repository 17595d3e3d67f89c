/*
 * indexer/mail/fetch/cache.c - what was downloaded, kept under the data folder
 */
#include "indexer/mail/fetch/cache.h"

#include <unistd.h>
#include <zstd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/project/registry.h"
#include "common/remove.h"
#include "common/text/utf8.h"
#include "indexer/mail/fetch/mirror.h"
#include "indexer/mail/input/entry.h"
#include "indexer/mail/input/input.h"
#include "indexer/mail/input/separator.h"
#include "indexer/mail/store/arrival.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

typedef struct {
	ZSTD_CCtx *compressor;
	const char *path;
	int fd;
} Output;

char *
cache_path(const char *list, const char *name)
{
	g_autofree char *folder = project_folder(project_in_use());

	return g_build_filename(folder, "downloads", list, name, NULL);
}

static gboolean
compress(const Output *output, Span bytes, ZSTD_EndDirective mode,
	 GError **error)
{
	ZSTD_inBuffer in = { bytes.data, bytes.size, 0 };
	size_t left;

	do {
		char buffer[65536];
		ZSTD_outBuffer out = { buffer, sizeof buffer, 0 };

		left = ZSTD_compressStream2(output->compressor, &out, &in,
					    mode);
		if (ZSTD_isError(left))
			return fail(error, ANNALS_ERROR_SYSTEM,
				    "could not compress \"%s\": %s",
				    output->path, ZSTD_getErrorName(left));
		if (!file_write(output->fd, output->path,
				(Span){ buffer, out.pos }, error))
			return FALSE;
	} while (in.pos < in.size || (mode == ZSTD_e_end && left));
	return TRUE;
}

static gboolean
check_whole(const Window *window, GError **error)
{
	return !window_problem(window) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the download is damaged or was cut short: %s",
		    window_problem(window));
}

static gboolean
check_start(Window *window, gboolean may_be_empty, GError **error)
{
	Span all = window_peek(window, 1024), head = all;

	span_take(&head, UTF8_BOM);
	head = span_trim_start(head);
	window_skip(window, head.data - all.data);
	if (!check_whole(window, error))
		return FALSE;
	if (span_starts(head, "From ") || (!head.size && may_be_empty))
		return TRUE;
	return fail(error, ANNALS_ERROR_INVALID, "the download is %s",
		    !head.size ?
			    "empty" :
		    span_starts(head, "<") ?
			    "not an mbox but HTML, and may be a login page" :
			    "not an mbox");
}

static gboolean
copy_entries(Window *window, const Output *output, EntryFilter *filter,
	     gpointer data, GError **error)
{
	g_autoptr(GString) copy = g_string_new(NULL);
	gsize size;

	while ((size = separator_find(window, FALSE, ENTRY_MAX_BYTES))) {
		Span entry = span_head(window_peek(window, size), size);

		g_string_truncate(copy, 0);
		if (!filter(entry, copy, data, error) ||
		    !compress(output, span_of_string(copy), ZSTD_e_continue,
			      error))
			return FALSE;
		window_skip(window, size);
	}
	return check_whole(window, error) &&
	       compress(output, span_of(""), ZSTD_e_end, error);
}

gboolean
cache_copy(const char *download, const char *path, gboolean may_be_empty,
	   EntryFilter *filter, gpointer data, GError **error)
{
	g_autoptr(Window) window = window_open(download);
	g_autoptr(ZSTD_CCtx) compressor = ZSTD_createCCtx();
	Output output = { compressor, path, -1 };

	if (!check_start(window, may_be_empty, error))
		return FALSE;
	output.fd = file_create(path, error);
	if (output.fd < 0)
		return FALSE;
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);

	gboolean ok = copy_entries(window, &output, filter, data, error);

	close(output.fd);
	return ok;
}

static gboolean
keep_unless_forgotten(Span entry, GString *copy, gpointer forgotten,
		      GError **error G_GNUC_UNUSED)
{
	if (g_hash_table_size(forgotten) > 0) {
		g_autoptr(GBytes) raw = entry_raw(entry);
		g_autofree char *id = raw_message_id(raw);

		if (g_hash_table_contains(forgotten, id))
			return TRUE;
	}
	g_string_append_len(copy, entry.data, (gssize)entry.size);
	return TRUE;
}

gboolean
cache_store(const char *download, const char *path, GHashTable *forgotten,
	    gboolean may_be_empty, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *draft = g_build_filename(folder, ".draft", NULL);

	if (cache_copy(download, draft, may_be_empty, keep_unless_forgotten,
		       forgotten, error) &&
	    file_rename(draft, path, error))
		return TRUE;
	remove_tree(draft, NULL);
	return FALSE;
}

static gboolean
holds(const char *path, const char *message_id)
{
	g_autoptr(MailInput) input = mail_input_open(
		(const char *[]){ path, NULL }, NULL, FALSE, NULL);

	for (;;) {
		g_autoptr(MailItem) item =
			input ? mail_input_next(input) : NULL;
		g_autofree char *id = NULL;

		if (!item)
			return FALSE;
		if (item->raw)
			id = raw_message_id(item->raw);
		if (!g_strcmp0(id, message_id))
			return TRUE;
	}
}

static gboolean
forget_in(const char *path, const char *message_id, GError **error)
{
	g_autoptr(GHashTable) forgotten =
		g_hash_table_new(g_str_hash, g_str_equal);

	g_hash_table_add(forgotten, (char *)message_id);
	if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		if (g_str_has_suffix(path, ".git") &&
		    mirror_forget(path, forgotten, NULL))
			return TRUE;
	} else if (!holds(path, message_id) ||
		   (g_str_has_suffix(path, ".zst") &&
		    cache_store(path, path, forgotten, TRUE, NULL))) {
		return TRUE;
	}

	/* It is damaged, or is what a killed run left. */
	return remove_tree(path, error);
}

gboolean
cache_forget(const char *message_id, GError **error)
{
	g_autofree char *top = cache_path(NULL, NULL);
	g_autoptr(GPtrArray) lists = file_list(top);

	for (guint i = 0; i < lists->len; i++) {
		g_autoptr(GPtrArray) paths = file_list(lists->pdata[i]);

		for (guint j = 0; j < paths->len; j++)
			if (!forget_in(paths->pdata[j], message_id, error))
				return FALSE;
	}
	return TRUE;
}
