#include "indexer/history/source.h"

#include "common/error.h"
#include "common/parallel.h"
#include "indexer/git/repo.h"

/* Only a replacement can make a circle of tags. */
#define MAX_NESTED_TAGS 100

struct Source {
	Replacements *replacements;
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
	source->replacements =
		replacements_read(source->readers[0].repo, error);
	if (!source->replacements)
		return NULL;
	for (guint i = 0; i < count; i++)
		source->readers[i].replacements = source->replacements;
	return g_steal_pointer(&source);
}

void
source_close(Source *source)
{
	for (guint i = 0; i < source->count; i++) {
		git_odb_free(source->readers[i].odb);
		git_repository_free(source->readers[i].repo);
	}
	g_clear_pointer(&source->replacements, replacements_free);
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
	if (replacements_object(reader->replacements, id) != id)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"could not read the replacement of object %s of \"%s\": %s\n"
			"hint: Fetch it, or remove the replacement with \"git replace -d\".",
			git_oid_tostr_s(id), git_repository_path(reader->repo),
			libgit2_reason());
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

	if (git_odb_read(&object, reader->odb,
			 replacements_object(reader->replacements, id)) < 0)
		return unreadable(reader, id, error);
	return object;
}

git_commit *
reader_commit(const Reader *reader, const git_oid *id, GError **error)
{
	git_commit *commit = NULL;

	if (git_commit_lookup(&commit, reader->repo,
			      replacements_object(reader->replacements, id)) <
	    0)
		return unreadable(reader, id, error);
	return commit;
}

GArray *
reader_parents(const Reader *reader, const git_oid *id,
	       const git_commit *commit)
{
	const GArray *grafted = replacements_parents(reader->replacements, id);
	GArray *parents = g_array_new(FALSE, FALSE, sizeof(git_oid));

	if (grafted)
		return g_array_append_vals(parents, grafted->data,
					   grafted->len);
	for (guint i = 0; i < git_commit_parentcount(commit); i++)
		g_array_append_vals(parents, git_commit_parent_id(commit, i),
				    1);
	return parents;
}

int
reader_peel(const Reader *reader, git_oid *id, git_object_t *type)
{
	for (guint depth = 0; depth < MAX_NESTED_TAGS; depth++) {
		g_autoptr(git_object) object = NULL;
		int status = git_object_lookup(
			&object, reader->repo,
			replacements_object(reader->replacements, id),
			GIT_OBJECT_ANY);

		if (status < 0)
			return status;
		*type = git_object_type(object);
		if (*type != GIT_OBJECT_TAG)
			break;
		*id = *git_tag_target_id((const git_tag *)object);
	}
	return 0;
}
