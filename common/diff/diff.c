/*
 * common/diff/diff.c - libgit2's diff, on texts in memory
 *
 * git_diff_buffers() takes the SHA-1 of both sides, which costs several times
 * the diff itself. git_diff_blobs() does not, so each thread has a repository
 * whose only objects are the two texts being compared.
 */
#include "common/diff/diff.h"

#include "common/error.h"
#include "common/libgit2.h"

#include <git2/sys/odb_backend.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TAIL_BLOCK 1024
#define BINARY_TEST_BYTES 8000
#define SHORT_STRETCH_RATIO 3

typedef struct {
	const char *bytes;
	gsize size;
} Side;

typedef struct {
	git_odb_backend backend;
	git_repository *repo;
	Side sides[2];
} Differ;

static const git_oid side_ids[2] = { { { 1 } }, { { 2 } } };

static int
read_side(void **data, size_t *size, git_object_t *type,
	  git_odb_backend *backend, const git_oid *id)
{
	const Side *side =
		&((Differ *)backend)->sides[git_oid_equal(id, &side_ids[1])];

	*data = git_odb_backend_data_alloc(backend, side->size + 1);
	if (!*data)
		return -1;
	if (side->size > 0)
		memcpy(*data, side->bytes, side->size);
	*size = side->size;
	*type = GIT_OBJECT_BLOB;
	return 0;
}

static void
backend_free(git_odb_backend *backend)
{
	g_free(backend);
}

static void
differ_free(gpointer differ)
{
	git_repository_free(((Differ *)differ)->repo);
}

static Differ *
thread_differ(void)
{
	static GPrivate key = G_PRIVATE_INIT(differ_free);
	Differ *differ = g_private_get(&key);

	if (differ)
		return differ;

	libgit2_start();
	differ = g_new0(Differ, 1);
	git_odb_init_backend(&differ->backend, GIT_ODB_BACKEND_VERSION);
	differ->backend.read = read_side;
	differ->backend.free = backend_free;

	g_autoptr(git_odb) odb = NULL;
	if (git_odb_new(&odb) < 0 ||
	    git_odb_add_backend(odb, &differ->backend, 1) < 0 ||
	    git_repository_wrap_odb(&differ->repo, odb) < 0)
		g_error("could not set up libgit2: %s", libgit2_reason());
	g_private_set(&key, differ);
	return differ;
}

/* Whole blocks from the end, less the rest of the line that they begin in. */
static gsize
droppable_tail(const Lines *old, const Lines *new)
{
	gsize tail = 0;

	while (tail + TAIL_BLOCK <= MIN(old->size, new->size) &&
	       memcmp(old->text + old->size - tail - TAIL_BLOCK,
		      new->text + new->size - tail - TAIL_BLOCK,
		      TAIL_BLOCK) == 0)
		tail += TAIL_BLOCK;
	if (tail == 0)
		return 0;

	const char *end = old->text + old->size;
	const char *newline = memchr(end - tail, '\n', tail);
	return newline ? (gsize)(end - newline - 1) : 0;
}

static int
collect_hunk(const git_diff_delta *delta G_GNUC_UNUSED,
	     const git_diff_hunk *found, void *hunks)
{
	Hunk hunk = { (guint32)found->old_start - (found->old_lines > 0),
		      (guint32)found->old_lines,
		      (guint32)found->new_start - (found->new_lines > 0),
		      (guint32)found->new_lines };

	g_array_append_val((GArray *)hunks, hunk);
	return 0;
}

GArray *
diff_lines(const Lines *old, const Lines *new, DiffStyle style, GError **error)
{
	g_autoptr(GArray) hunks = g_array_new(FALSE, FALSE, sizeof(Hunk));

	if (old->count == 0 || new->count == 0) {
		Hunk all = { 0, old->count, 0, new->count };

		if (old->count != new->count)
			g_array_append_val(hunks, all);
		return g_steal_pointer(&hunks);
	}

	Differ *differ = thread_differ();
	gsize tail = style == DIFF_AS_SHOW ? 0 : droppable_tail(old, new);
	differ->sides[0] = (Side){ old->text, old->size - tail };
	differ->sides[1] = (Side){ new->text, new->size - tail };

	git_diff_options options;
	git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
	options.flags = GIT_DIFF_FORCE_TEXT;
	if (style != DIFF_AS_LINE_LOG)
		options.flags |= GIT_DIFF_INDENT_HEURISTIC;
	options.context_lines = 0;

	/* With empty paths, libgit2 looks for no attributes. */
	g_autoptr(git_blob) before = NULL;
	g_autoptr(git_blob) after = NULL;
	if (git_blob_lookup(&before, differ->repo, &side_ids[0]) < 0 ||
	    git_blob_lookup(&after, differ->repo, &side_ids[1]) < 0 ||
	    git_diff_blobs(before, "", after, "", &options, NULL, NULL,
			   collect_hunk, NULL, hunks) < 0)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "could not compare two files: %s",
				 libgit2_reason());
	return g_steal_pointer(&hunks);
}

static gboolean
has_short_stretch(const GArray *hunks)
{
	const Hunk *hunk = (const Hunk *)hunks->data;

	for (guint i = 1; i < hunks->len; i++)
		if (MAX(hunk[i - 1].old_count + hunk[i].old_count,
			hunk[i - 1].new_count + hunk[i].new_count) >=
		    SHORT_STRETCH_RATIO *
			    diff_stretch_before(hunks, i, 0).old_count)
			return TRUE;
	return FALSE;
}

static gpointer
line_key(const Lines *lines, guint32 index)
{
	return GSIZE_TO_POINTER(
		XXH3_64bits(lines_at(lines, index), lines_size(lines, index)));
}

static gboolean
adds_a_removed_line(const Lines *old, const Lines *new, const GArray *hunks)
{
	g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
	const Hunk *hunk = (const Hunk *)hunks->data;

	for (guint i = 0; i < hunks->len; i++)
		for (guint32 n = 0; n < hunk[i].old_count; n++)
			g_hash_table_add(removed,
					 line_key(old, hunk[i].old_start + n));
	for (guint i = 0; i < hunks->len; i++)
		for (guint32 n = 0; n < hunk[i].new_count; n++)
			if (g_hash_table_contains(
				    removed,
				    line_key(new, hunk[i].new_start + n)))
				return TRUE;
	return FALSE;
}

/*
 * The tail counts towards how common a line is, and git's diff declines to pair
 * a common line that stands among many changed ones. So the styles differ only
 * where this diff left such a line unpaired, or paired one that the other might
 * not.
 */
gboolean
diff_styles_may_differ(const Lines *old, const Lines *new, const GArray *hunks)
{
	return (has_short_stretch(hunks) ||
		adds_a_removed_line(old, new, hunks)) &&
	       droppable_tail(old, new) > 0;
}

Hunk
diff_stretch_before(const GArray *hunks, guint index, guint32 old_lines)
{
	const Hunk *hunk = (const Hunk *)hunks->data;
	Hunk stretch = { 0 };

	if (index > 0) {
		stretch.old_start =
			hunk[index - 1].old_start + hunk[index - 1].old_count;
		stretch.new_start =
			hunk[index - 1].new_start + hunk[index - 1].new_count;
	}
	stretch.old_count = stretch.new_count =
		(index < hunks->len ? hunk[index].old_start : old_lines) -
		stretch.old_start;
	return stretch;
}

gboolean
diff_is_binary(const char *bytes, gsize size)
{
	return size > 0 && memchr(bytes, '\0', MIN(size, BINARY_TEST_BYTES));
}
