#include "indexer/mail/fetch/mirror.h"

#include "common/error.h"
#include "common/file.h"
#include "common/remove.h"
#include "common/text/path.h"
#include "indexer/git/packs.h"
#include "indexer/git/repo.h"
#include "indexer/mail/input/entry.h"
#include "indexer/mail/input/input.h"

/* A file in the clone. It names the packs that hold no forgotten message. */
#define CHECKED_PACKS "checked-packs"

typedef struct {
	git_odb *odb;
	GHashTable *forgotten;
	GHashTable *blobs; /* their git_oids */
} Search;

static int
note_if_forgotten(const git_oid *id, void *data)
{
	Search *search = data;
	g_autoptr(git_odb_object) object = NULL;

	if (git_odb_read(&object, search->odb, id) < 0)
		return -1;
	if (git_odb_object_type(object) != GIT_OBJECT_BLOB)
		return 0;

	Span raw = entry_without_separator((Span){
		git_odb_object_data(object), git_odb_object_size(object) });
	g_autofree char *name = mail_message_id(raw.data, raw.size);

	if (g_hash_table_contains(search->forgotten, name))
		g_hash_table_add(search->blobs, g_memdup2(id, sizeof *id));
	return 0;
}

static gboolean
erase_from_pack(git_repository *repo, char *pack, GHashTable *blobs,
		GError **error)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(git_oid));
	g_autoptr(GPtrArray) packs = g_ptr_array_new();

	if (!pack_list_objects(pack, ids, error))
		return FALSE;

	guint count = ids->len;

	for (guint i = count; i-- > 0;)
		if (g_hash_table_contains(blobs,
					  &g_array_index(ids, git_oid, i)))
			g_array_remove_index_fast(ids, i);
	g_ptr_array_add(packs, pack);
	return ids->len == count || packs_replace(repo, packs, ids, error);
}

static gboolean
erase(git_repository *repo, GHashTable *blobs, GError **error)
{
	const char *path = git_repository_path(repo);
	g_autoptr(GPtrArray) packs = packs_list(repo);
	GHashTableIter each;
	gpointer id;

	g_hash_table_iter_init(&each, blobs);
	while (g_hash_table_iter_next(&each, &id, NULL)) {
		const char *hex = git_oid_tostr_s(id);
		g_autofree char *mark = g_build_filename(
			path, INBOX_FORGOTTEN_FOLDER, hex, NULL);
		g_autofree char *loose = g_strdup_printf("%sobjects/%.2s/%s",
							 path, hex, hex + 2);

		if (!file_save(mark, span_of(""), error) ||
		    !remove_tree(loose, error))
			return FALSE;
	}
	for (guint i = 0; i < packs->len; i++)
		if (!erase_from_pack(repo, packs->pdata[i], blobs, error))
			return FALSE;
	return TRUE;
}

/* Looks among the objects "ids", or with NULL among all. */
static gboolean
forget_among(git_repository *repo, const GArray *ids, GHashTable *forgotten,
	     GError **error)
{
	g_autoptr(git_odb) odb = NULL;
	g_autoptr(GHashTable) blobs =
		g_hash_table_new_full(oid_hash, oid_equal, g_free, NULL);
	int status = git_repository_odb(&odb, repo);
	Search search = { odb, forgotten, blobs };

	if (status == 0 && !ids)
		status = git_odb_foreach(odb, note_if_forgotten, &search);
	for (guint i = 0; status == 0 && ids && i < ids->len; i++)
		status = note_if_forgotten(&g_array_index(ids, git_oid, i),
					   &search);
	if (status != 0)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not search \"%s\" for forgotten mail: %s\n"
			    "hint: Delete that folder; it is then cloned anew.",
			    git_repository_path(repo), libgit2_reason());
	return !g_hash_table_size(blobs) || erase(repo, blobs, error);
}

/* A killed fetch leaves part of a pack, which may hold anything. */
static gboolean
remove_unfinished_packs(const char *path, GError **error)
{
	g_autofree char *start =
		g_build_filename(path, "objects", "pack", "pack_git2_", NULL);

	return file_remove_all(start, error);
}

gboolean
mirror_forget(const char *path, GHashTable *forgotten, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(path, error);

	return repo && remove_unfinished_packs(path, error) &&
	       forget_among(repo, NULL, forgotten, error);
}

static gboolean
forget_in_new_packs(git_repository *repo, const char *record,
		    GHashTable *forgotten, GError **error)
{
	g_autoptr(GPtrArray) packs = packs_list(repo);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(git_oid));
	g_autofree char *checked = NULL;

	g_file_get_contents(record, &checked, NULL, NULL);
	for (guint i = 0; i < packs->len; i++)
		if (!(checked &&
		      strstr(checked, path_base_name(packs->pdata[i]))) &&
		    !pack_list_objects(packs->pdata[i], ids, error))
			return FALSE;
	return forget_among(repo, ids, forgotten, error);
}

gboolean
mirror_tidy(const char *path, GHashTable *forgotten, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(path, error);
	g_autofree char *record = g_build_filename(path, CHECKED_PACKS, NULL);

	if (!repo || !remove_unfinished_packs(path, error) ||
	    (g_hash_table_size(forgotten) > 0 &&
	     !forget_in_new_packs(repo, record, forgotten, error)))
		return FALSE;
	packs_merge(path);

	g_autoptr(GPtrArray) packs = packs_list(repo);
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < packs->len; i++)
		g_string_append_printf(names, "%s\n",
				       path_base_name(packs->pdata[i]));
	return file_save(record, span_of_string(names), error);
}

gboolean
mirror_has_forgotten(const char *path)
{
	g_autofree char *marks =
		g_build_filename(path, INBOX_FORGOTTEN_FOLDER, NULL);

	return g_file_test(marks, G_FILE_TEST_EXISTS);
}
