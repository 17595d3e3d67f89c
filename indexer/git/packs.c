#include "indexer/git/packs.h"

#include <sys/stat.h>

#include "common/error.h"
#include "common/remove.h"
#include "indexer/git/repo.h"
#include "indexer/progress.h"

#define MAX_SMALL_PACKS 8

/* libgit2 searches for every delta anew, which is slow in a larger pack. */
#define SMALL_PACK_BYTES ((goffset)16 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_packbuilder, git_packbuilder_free)

typedef struct {
	char *path;
	goffset bytes;
} Pack;

static char *
in_pack_folder(git_repository *repo, const char *name)
{
	return g_build_filename(git_repository_commondir(repo), "objects",
				"pack", name, NULL);
}

/* The path of another of a pack's files. */
static char *
with_extension(const char *pack, const char *extension)
{
	return g_strdup_printf("%.*s%s", (int)(strlen(pack) - strlen("idx")),
			       pack, extension);
}

GPtrArray *
packs_list(git_repository *repo)
{
	GPtrArray *packs = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = in_pack_folder(repo, NULL);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir)))
		if (g_pattern_match_simple("pack-*.idx", name))
			g_ptr_array_add(packs, in_pack_folder(repo, name));
	return packs;
}

static int
append_id(const git_oid *id, void *ids)
{
	g_array_append_vals(ids, id, 1);
	return 0;
}

gboolean
pack_list_objects(const char *pack, GArray *ids, GError **error)
{
	g_autoptr(git_odb) odb = NULL;
	git_odb_backend *backend;

	if (git_odb_new(&odb) < 0 ||
	    git_odb_backend_one_pack(&backend, pack) < 0 ||
	    git_odb_add_backend(odb, backend, 1) < 0 ||
	    git_odb_foreach(odb, append_id, ids) < 0)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not read \"%s\": %s", pack,
			    libgit2_reason());
	return TRUE;
}

/* Deltas are looked for among objects of one name, which only trees know. */
static gboolean
insert_named(git_packbuilder *builder, git_repository *repo, const GArray *ids)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(oid_hash, oid_equal);
	g_autoptr(git_odb) odb = NULL;

	if (git_repository_odb(&odb, repo) < 0)
		return FALSE;
	for (guint i = 0; i < ids->len; i++)
		g_hash_table_add(wanted, &g_array_index(ids, git_oid, i));
	for (guint i = 0; i < ids->len; i++) {
		const git_oid *id = &g_array_index(ids, git_oid, i);
		g_autoptr(git_tree) tree = NULL;
		git_object_t type;
		size_t size;

		if (git_odb_read_header(&size, &type, odb, id) < 0)
			return FALSE;
		if (type != GIT_OBJECT_TREE ||
		    git_tree_lookup(&tree, repo, id) < 0)
			continue;
		for (gsize j = 0; j < git_tree_entrycount(tree); j++) {
			const git_tree_entry *entry =
				git_tree_entry_byindex(tree, j);

			if (g_hash_table_remove(wanted,
						git_tree_entry_id(entry)) &&
			    git_packbuilder_insert(
				    builder, git_tree_entry_id(entry),
				    git_tree_entry_name(entry)) < 0)
				return FALSE;
		}
	}
	return TRUE;
}

static gboolean
write_pack(git_packbuilder *builder, git_repository *repo, const GArray *ids)
{
	g_autofree char *folder = in_pack_folder(repo, NULL);
	gboolean ok = insert_named(builder, repo, ids);

	/* An object that is in already is passed over. */
	for (guint i = 0; ok && i < ids->len; i++)
		ok = git_packbuilder_insert(builder,
					    &g_array_index(ids, git_oid, i),
					    NULL) == 0;
	git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
	ok = ok && git_packbuilder_write(builder, folder, 0, NULL, NULL) == 0;
	git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 0);
	return ok;
}

gboolean
packs_replace(git_repository *repo, const GPtrArray *packs, const GArray *ids,
	      GError **error)
{
	g_autoptr(git_packbuilder) builder = NULL;

	if (git_packbuilder_new(&builder, repo) < 0 ||
	    !write_pack(builder, repo, ids))
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not repack \"%s\": %s",
			    git_repository_path(repo), libgit2_reason());
	for (guint i = 0; i < packs->len; i++) {
		const char *pack = packs->pdata[i];
		g_autofree char *data = with_extension(pack, "pack");

		/* A killed run may have written this very pack before. */
		if (!strstr(pack, git_packbuilder_name(builder)) &&
		    !(remove_tree(pack, error) && remove_tree(data, error)))
			return FALSE;
	}
	return TRUE;
}

static gboolean
is_marked_by_git(const char *pack)
{
	static const char *const marks[] = { "keep", "promisor", "bitmap",
					     "mtimes", "rev" };

	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
		g_autofree char *path = with_extension(pack, marks[i]);

		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return TRUE;
	}
	return FALSE;
}

static gboolean
has_multi_pack_index(git_repository *repo)
{
	g_autofree char *file = in_pack_folder(repo, "multi-pack-index");
	g_autofree char *chain = in_pack_folder(repo, "multi-pack-index.d");

	return g_file_test(file, G_FILE_TEST_EXISTS) ||
	       g_file_test(chain, G_FILE_TEST_EXISTS);
}

static int
compare_sizes(gconstpointer a, gconstpointer b)
{
	goffset one = ((const Pack *)a)->bytes;
	goffset other = ((const Pack *)b)->bytes;

	return (one > other) - (one < other);
}

/*
 * As "git repack --geometric=2", it stops at a pack that has twice the size of
 * all smaller ones together. So an object is rewritten only a few times in all.
 * The result borrows its paths.
 */
static GPtrArray *
choose_packs(const GPtrArray *all)
{
	g_autoptr(GArray) small = g_array_new(FALSE, FALSE, sizeof(Pack));
	GPtrArray *chosen = g_ptr_array_new();
	goffset total = 0;

	for (guint i = 0; i < all->len; i++) {
		g_autofree char *data = with_extension(all->pdata[i], "pack");
		struct stat status;

		if (stat(data, &status) == 0 &&
		    status.st_size < SMALL_PACK_BYTES &&
		    !is_marked_by_git(all->pdata[i]))
			g_array_append_vals(
				small,
				(&(Pack){ all->pdata[i], status.st_size }), 1);
	}
	g_array_sort(small, compare_sizes);
	for (guint i = 0; small->len > MAX_SMALL_PACKS && i < small->len; i++) {
		const Pack *pack = &g_array_index(small, Pack, i);

		if (i >= 2 && pack->bytes >= 2 * total)
			break;
		total += pack->bytes;
		g_ptr_array_add(chosen, pack->path);
	}
	return chosen;
}

void
packs_merge(const char *dir)
{
	g_autoptr(git_repository) repo = repo_open(dir, NULL);

	if (!repo || has_multi_pack_index(repo) ||
	    libgit2_flag(repo, "extensions.preciousObjects", FALSE))
		return;

	g_autoptr(GPtrArray) all = packs_list(repo);
	g_autoptr(GPtrArray) chosen = choose_packs(all);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(git_oid));
	g_autoptr(GError) error = NULL;
	gboolean ok = TRUE;

	for (guint i = 0; ok && i < chosen->len; i++)
		ok = pack_list_objects(chosen->pdata[i], ids, &error);
	if (!ok || (chosen->len && !packs_replace(repo, chosen, ids, &error)))
		progress_warn("%s\nhint: Run \"git gc\" in the repository.",
			      error->message);
}
