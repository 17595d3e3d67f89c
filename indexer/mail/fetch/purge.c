/*
 * indexer/mail/fetch/purge.c - a public-inbox mirror without some messages
 */
#include "indexer/mail/fetch/purge.h"

#include "common/error.h"
#include "common/remove.h"
#include "indexer/git/repo.h"
#include "indexer/mail/fetch/file.h"
#include "indexer/mail/input/entry.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_packbuilder, git_packbuilder_free)

typedef struct {
	git_odb *odb;
	git_packbuilder *pack;
	GHashTable *forgotten;
	guint left_out;
} Purge;

static gboolean
is_forgotten(git_odb_object *blob, GHashTable *forgotten)
{
	Span raw = entry_without_separator(
		(Span){ git_odb_object_data(blob), git_odb_object_size(blob) });
	g_autofree char *id = mail_message_id(raw.data, raw.size);

	return g_hash_table_contains(forgotten, id);
}

static int
keep_unless_forgotten(const git_oid *id, void *data)
{
	Purge *purge = data;
	g_autoptr(git_odb_object) object = NULL;

	if (git_odb_read(&object, purge->odb, id) < 0)
		return -1;
	if (git_odb_object_type(object) != GIT_OBJECT_BLOB ||
	    !is_forgotten(object, purge->forgotten))
		return git_packbuilder_insert(purge->pack, id, NULL);
	purge->left_out++;
	return 0;
}

gboolean
purge_mirror(const char *path, GHashTable *forgotten, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(path, error);
	g_autoptr(git_odb) odb = NULL;
	g_autoptr(git_packbuilder) pack = NULL;
	g_autofree char *packs =
		g_build_filename(path, "objects", "pack", NULL);
	g_autofree char *purged = g_build_filename(path, "purged", NULL);
	Purge purge = { .forgotten = forgotten };

	if (!repo)
		return FALSE;

	gboolean ok = git_repository_odb(&odb, repo) == 0 &&
		      git_packbuilder_new(&pack, repo) == 0;

	purge.odb = odb;
	purge.pack = pack;
	ok = ok && git_odb_foreach(odb, keep_unless_forgotten, &purge) == 0;
	if (ok && !purge.left_out)
		return TRUE;
	g_mkdir_with_parents(purged, 0700);
	if (!ok || git_packbuilder_write(pack, purged, 0, NULL, NULL) < 0)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not purge \"%s\" of forgotten mail: %s",
			    path, libgit2_reason());
	return remove_tree(packs, error) && file_rename(purged, packs, error);
}
