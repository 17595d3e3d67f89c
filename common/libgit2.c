#include "common/libgit2.h"

#include <string.h>
#include <sys/resource.h>

#define MAX_RECENT_COMMITS 300

/* Mapped pack files count as the process's memory. */
#define PACK_WINDOW_BYTES ((size_t)32 << 20)
#define PACK_MAPPED_BYTES ((size_t)384 << 20)
#define OBJECT_CACHE_BYTES ((ssize_t)16 << 20)

#define WANTED_OPEN_FILES 16384

/*
 * libgit2 keeps open every pack that it has read, unless it has a limit. It can
 * close only some of them, so the limit leaves it room.
 */
static void
limit_open_packs(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return;
	files.rlim_cur =
		MAX(files.rlim_cur, MIN(files.rlim_max, WANTED_OPEN_FILES));
	if (setrlimit(RLIMIT_NOFILE, &files) == 0)
		git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT,
				 (size_t)(files.rlim_cur / 2));
}

void
libgit2_start(void)
{
	static gsize started;
	const char *extensions[] = { "partialclone", "worktreeconfig" };

	if (!g_once_init_enter(&started))
		return;
	git_libgit2_init();

	/* zlib's checksum catches damage, at a fraction of SHA-1's cost. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);

	/* Another user's repository is safe to read: none of it is run. */
	git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions,
			 G_N_ELEMENTS(extensions));

	git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, PACK_WINDOW_BYTES);
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, PACK_MAPPED_BYTES);
	git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, OBJECT_CACHE_BYTES);
	limit_open_packs();
	g_once_init_leave(&started, 1);
}

const char *
libgit2_reason(void)
{
	const git_error *last = git_error_last();

	return last ? last->message : "unknown error";
}

guint
oid_hash(gconstpointer id)
{
	guint hash;

	memcpy(&hash, id, sizeof hash);
	return hash;
}

gboolean
oid_equal(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, GIT_OID_RAWSZ) == 0;
}

json_t *
libgit2_recent_commits(git_repository *repository)
{
	json_t *shas = json_array();
	g_autoptr(git_commit) commit = NULL;
	git_oid id;

	if (git_reference_name_to_id(&id, repository, "HEAD") != 0)
		return shas;
	while (json_array_size(shas) < MAX_RECENT_COMMITS &&
	       git_commit_lookup(&commit, repository, &id) == 0) {
		json_array_append_new(shas, json_string(git_oid_tostr_s(&id)));
		if (git_commit_parentcount(commit) == 0)
			break;
		id = *git_commit_parent_id(commit, 0);
		g_clear_pointer(&commit, git_commit_free);
	}
	return shas;
}
