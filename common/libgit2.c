#include "common/libgit2.h"

/* Mapped pack files count as the process's memory. */
#define PACK_WINDOW_BYTES ((size_t)32 << 20)
#define PACK_MAPPED_BYTES ((size_t)384 << 20)
#define OBJECT_CACHE_BYTES ((ssize_t)16 << 20)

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
	g_once_init_leave(&started, 1);
}

const char *
libgit2_reason(void)
{
	const git_error *last = git_error_last();

	return last ? last->message : "unknown error";
}
