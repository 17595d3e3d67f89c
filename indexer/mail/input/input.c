/*
 * indexer/mail/input/input.c - the walk over paths and folders
 */
#include "indexer/mail/input/input.h"

#include <errno.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/error.h"
#include "indexer/mail/input/reader.h"

struct MailInput {
	GQueue paths; /* still to be read */
	GHashTable *cursors;
	gboolean is_unescaped;
	GHashTable *folders_seen; /* symbolic links can make a loop */
	ItemReader *reader;
};

MailItem *
mail_item_new(MailItemKind kind, char *origin)
{
	MailItem *item = g_new0(MailItem, 1);

	item->kind = kind;
	item->origin = origin;
	return item;
}

MailItem *
mail_item_problem(MailItemKind kind, char *origin, const char *format, ...)
{
	MailItem *item = mail_item_new(kind, origin);
	g_autofree char *why = NULL;
	g_autofree char *problem = NULL;
	va_list arguments;

	va_start(arguments, format);
	why = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	problem = g_strdup_printf("could not read \"%s\": %s", origin, why);
	item->problem = g_utf8_make_valid(problem, -1);
	return item;
}

void
mail_item_free(MailItem *item)
{
	if (!item)
		return;
	g_free(item->origin);
	g_clear_pointer(&item->raw, g_bytes_unref);
	g_clear_pointer(&item->blobs, g_array_unref);
	g_free(item->problem);
	g_free(item->cursor);
	g_free(item);
}

MailInput *
mail_input_open(const char *const *paths, GHashTable *cursors,
		gboolean is_unescaped, GError **error)
{
	g_autoptr(MailInput) input = g_new0(MailInput, 1);
	struct stat status;

	input->cursors = cursors;
	input->is_unescaped = is_unescaped;
	input->folders_seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (; *paths; paths++) {
		if (stat(*paths, &status) < 0)
			return fail_null(
				error, ANNALS_ERROR_NOT_FOUND,
				"could not read \"%s\": %s\n"
				"hint: Name an mbox or .eml file, a maildir, a public-inbox repository or a folder of these.",
				*paths, g_strerror(errno));
		g_queue_push_tail(&input->paths, g_strdup(*paths));
	}
	return g_steal_pointer(&input);
}

void
mail_input_close(MailInput *input)
{
	if (!input)
		return;
	if (input->reader)
		input->reader->close(input->reader);
	g_queue_clear_full(&input->paths, g_free);
	g_hash_table_unref(input->folders_seen);
	g_free(input);
}

static gboolean
has(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean
is_repository(const char *folder)
{
	/* A work tree may just be a folder of mboxes that is kept in git. */
	return (has(folder, "HEAD") && has(folder, "objects")) ||
	       (has(folder, ".git") && (has(folder, "m") || has(folder, "d")));
}

static gboolean
is_in_maildir(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return g_str_has_suffix(folder, "/cur") ||
	       g_str_has_suffix(folder, "/new");
}

/* Mail programs keep their indexes and unfinished files beside the mail. */
static gboolean
is_wanted(const char *folder, gboolean is_maildir, const char *name)
{
	if (!is_maildir)
		return name[0] != '.';

	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_str_equal(name, "cur") || g_str_equal(name, "new") ||
	       has(path, "cur") || has(path, "new");
}

/* As strcmp(), but epoch "2.git" comes before "10.git". */
static int
compare_names(gconstpointer a, gconstpointer b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Puts a folder's entries first in the queue. Returns a problem or NULL. */
static MailItem *
enter_folder(MailInput *input, const char *folder)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	const char *name;

	if (!dir)
		return mail_item_problem(MAIL_ITEM_BAD_FILE,
					 g_utf8_make_valid(folder, -1), "%s",
					 g_strerror(errno));

	gboolean is_maildir = has(folder, "cur") || has(folder, "new");
	gboolean is_inbox =
		has(folder, "git/0.git") || has(folder, "inbox.lock");

	while ((name = g_dir_read_name(dir)))
		if (is_inbox ? g_str_equal(name, "git") :
			       is_wanted(folder, is_maildir, name))
			g_ptr_array_add(entries,
					g_build_filename(folder, name, NULL));
	g_ptr_array_sort(entries, compare_names);
	for (guint i = entries->len; i-- > 0;)
		g_queue_push_head(&input->paths, entries->pdata[i]);
	return NULL;
}

static MailItem *
open_path(MailInput *input, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		input->reader = mbox_open(path, is_in_maildir(path),
					  input->is_unescaped);
	else if (is_repository(path))
		input->reader = inbox_open(path, input->cursors);
	else if (g_hash_table_add(input->folders_seen,
				  g_strdup_printf("%ju %ju",
						  (uintmax_t)status.st_dev,
						  (uintmax_t)status.st_ino)))
		return enter_folder(input, path);
	return NULL;
}

MailItem *
mail_input_next(MailInput *input)
{
	MailItem *item = NULL;

	while (!item && (input->reader || input->paths.length)) {
		if (!input->reader) {
			g_autofree char *path = g_queue_pop_head(&input->paths);

			item = open_path(input, path);
		} else if (!(item = input->reader->next(input->reader))) {
			input->reader->close(input->reader);
			input->reader = NULL;
		}
	}
	return item;
}
