#include "common/libgit2.h"

#include <string.h>
#include <sys/resource.h>

#include "common/error.h"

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

	/*
	 * These change nothing for a reader, or else libgit2_open() checks
	 * them.
	 */
	const char *extensions[] = {
		"compatobjectformat", "noop-v1",
		"objectformat",	      "partialclone",
		"preciousobjects",    "refstorage",
		"relativeworktrees",  "submodulepathconfig",
		"worktreeconfig"
	};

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

char *
libgit2_setting(git_repository *repository, const char *name)
{
	g_autoptr(git_config) config = NULL;
	const char *value = NULL;

	if (git_repository_config_snapshot(&config, repository) == 0)
		git_config_get_string(&value, config, name);
	return g_strdup(value);
}

gboolean
libgit2_flag(git_repository *repository, const char *name, gboolean fallback)
{
	g_autoptr(git_config) config = NULL;
	int value = fallback;

	if (git_repository_config_snapshot(&config, repository) == 0)
		git_config_get_bool(&value, config, name);
	return value;
}

static gboolean
check_formats(git_repository *repository, GError **error)
{
	g_autofree char *objects =
		libgit2_setting(repository, "extensions.objectFormat");
	g_autofree char *refs =
		libgit2_setting(repository, "extensions.refStorage");

	if (objects && !g_str_equal(objects, "sha1"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"its objects have %s ids (extensions.objectFormat is %s)\n"
			"hint: Annals reads only SHA-1. Convert a copy with git fast-export and fast-import.",
			g_str_equal(objects, "sha256") ? "SHA-256" : "unknown",
			objects);
	return !refs || g_str_equal(refs, "files") ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "its refs are not in files (extensions.refStorage is %s)\n"
		    "hint: Make a copy with \"git clone --mirror --ref-format=files\".",
		    refs);
}

git_repository *
libgit2_open(const char *dir, guint flags, GError **error)
{
	g_autoptr(git_repository) repository = NULL;

	libgit2_start();
	int status = git_repository_open_ext(&repository, dir, flags, NULL);
	if (status == 0)
		return check_formats(repository, error) ?
			       g_steal_pointer(&repository) :
			       NULL;
	if (strstr(libgit2_reason(), "extensions."))
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"%s\n"
			"hint: It may change what the files mean. Make a copy without it, with \"git clone --mirror\".",
			libgit2_reason());

	const char *why = status != GIT_ENOTFOUND ?
				  libgit2_reason() :
			  g_file_test(dir, G_FILE_TEST_EXISTS) ?
				  "it is not a git repository" :
				  "it does not exist";
	return fail_null(
		error, ANNALS_ERROR_INVALID,
		"%s\n"
		"hint: Name a bare repository, a .git folder or the top of a work tree.",
		why);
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
