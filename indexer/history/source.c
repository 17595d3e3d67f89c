#include "indexer/history/source.h"

#include "common/error.h"
#include "common/parallel.h"
#include "indexer/git/repo.h"

struct Source {
	guint count;
	Reader readers[];
};

static gboolean
reader_open(Reader *reader, const char *dir, GError **error)
{
	reader->repo = repo_open(dir, error);
	if (!reader->repo)
		return FALSE;
	if (git_repository_is_shallow(reader->repo))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"could not use repository \"%s\": it is a shallow clone, which lacks the early history\n"
			"hint: Run \"git fetch --unshallow\" in it.",
			dir);
	if (git_repository_odb(&reader->odb, reader->repo) < 0)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not read the objects of \"%s\": %s", dir,
			    libgit2_reason());
	return TRUE;
}

Source *
source_open(const char *dir, const char *const *paths, GError **error)
{
	guint count = parallel_workers();
	g_autoptr(Source) source =
		g_malloc0(sizeof *source + count * sizeof(Reader));

	source->count = count;
	for (guint i = 0; i < count; i++) {
		source->readers[i].paths = paths;
		if (!reader_open(&source->readers[i], dir, error))
			return NULL;
	}
	return g_steal_pointer(&source);
}

void
source_close(Source *source)
{
	for (guint i = 0; i < source->count; i++) {
		git_odb_free(source->readers[i].odb);
		git_repository_free(source->readers[i].repo);
	}
	g_free(source);
}

const Reader *
source_reader(const Source *source, guint worker)
{
	return &source->readers[worker];
}

static gpointer
unreadable(const Reader *reader, const git_oid *id, GError **error)
{
	return fail_null(
		error, ANNALS_ERROR_INVALID,
		"could not read object %s of \"%s\": %s\n"
		"hint: Check the clone with \"git fsck\". It may lack blobs, but no commit or tree.",
		git_oid_tostr_s(id), git_repository_path(reader->repo),
		libgit2_reason());
}

git_odb_object *
reader_object(const Reader *reader, const git_oid *id, GError **error)
{
	git_odb_object *object = NULL;

	if (git_odb_read(&object, reader->odb, id) < 0)
		return unreadable(reader, id, error);
	return object;
}

git_commit *
reader_commit(const Reader *reader, const git_oid *id, GError **error)
{
	git_commit *commit = NULL;

	if (git_commit_lookup(&commit, reader->repo, id) < 0)
		return unreadable(reader, id, error);
	return commit;
}
