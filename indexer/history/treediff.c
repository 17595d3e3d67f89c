#include "indexer/history/treediff.h"

#include <sys/stat.h>

#include "common/error.h"
#include "common/history/paths.h"
#include "common/span.h"

/* Bounds the recursion. */
#define MAX_PATH_BYTES 4096

/* The entries of one tree. "name" is empty after the last. */
typedef struct {
	git_odb_object *object;
	Span rest;
	Span name;
	GitFile file;
} Listing;

typedef struct {
	const Reader *reader;
	GString *path;
	TreeDiffFunc func;
	gpointer data;
} Walk;

static void
listing_clear(Listing *listing)
{
	git_odb_object_free(listing->object);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Early git wrote modes such as 100664, which it now reads as 100644. */
static guint32
canonical_mode(guint32 mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE :
					GIT_FILEMODE_BLOB;
	return S_ISDIR(mode) || S_ISLNK(mode) ? mode & S_IFMT :
						GIT_FILEMODE_COMMIT;
}

/* An entry is an octal mode, a space, the name, a NUL and the object's id. */
static gboolean
listing_next(Listing *listing, GError **error)
{
	const char *next = listing->rest.data;
	guint32 mode = 0;

	listing->name.size = 0;
	if (listing->rest.size == 0)
		return TRUE;

	const char *end = span_end(listing->rest);
	for (; next < end && *next != ' '; next++)
		mode = mode << 3 | (*next & 7);

	const char *nul = memchr(next, '\0', end - next);
	if (!nul || nul - next < 2 || end - nul <= GIT_OID_RAWSZ)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"tree %s is malformed\n"
			"hint: Check the clone with \"git fsck\".",
			git_oid_tostr_s(git_odb_object_id(listing->object)));

	listing->name = span_between(next + 1, nul);
	listing->file.mode = canonical_mode(mode);
	memcpy(listing->file.id.id, nul + 1, GIT_OID_RAWSZ);
	listing->rest = span_between(nul + 1 + GIT_OID_RAWSZ, end);
	return TRUE;
}

static gboolean
listing_open(Listing *listing, const Reader *reader, const git_oid *tree,
	     GError **error)
{
	if (!tree)
		return TRUE;
	listing->object = reader_object(reader, tree, error);
	if (!listing->object)
		return FALSE;
	listing->rest = (Span){ git_odb_object_data(listing->object),
				git_odb_object_size(listing->object) };
	return listing_next(listing, error);
}

/* Folders sort as if their names ended with a slash. */
static guint8
sort_byte(const Listing *listing, gsize index)
{
	if (index < listing->name.size)
		return listing->name.data[index];
	return S_ISDIR(listing->file.mode) ? '/' : '\0';
}

static int
compare_entries(const Listing *a, const Listing *b)
{
	gsize shared = MIN(a->name.size, b->name.size);

	if (shared == 0)
		return a->name.size ? -1 : 1;

	int order = memcmp(a->name.data, b->name.data, shared);
	return order ? order : sort_byte(a, shared) - sort_byte(b, shared);
}

static gboolean
is_kept(const Walk *walk, gboolean is_folder)
{
	const char *const *kept = walk->reader->paths;

	if (!*kept)
		return TRUE;
	for (; *kept; kept++)
		if (path_is_within(walk->path->str, *kept) ||
		    (is_folder && path_is_within(*kept, walk->path->str)))
			return TRUE;
	return FALSE;
}

static gboolean diff_trees(Walk *walk, const git_oid *old, const git_oid *new,
			   GError **error);

/* Either may be NULL; if neither is, they have the same name and kind. */
static gboolean
diff_entries(Walk *walk, const Listing *old, const Listing *new, GError **error)
{
	static const GitFile absent = { 0 };
	const Listing *either = old ? old : new;
	gboolean is_folder = S_ISDIR(either->file.mode);

	g_string_append_len(walk->path, either->name.data,
			    (gssize)either->name.size);
	if (!is_kept(walk, is_folder))
		return TRUE;
	if (!is_folder) {
		walk->func(walk->path->str, old ? &old->file : &absent,
			   new ? &new->file : &absent, walk->data);
		return TRUE;
	}

	if (walk->path->len > MAX_PATH_BYTES)
		return fail(error, ANNALS_ERROR_LIMIT,
			    "folder \"%.60s...\" has a path of over %d bytes",
			    walk->path->str, MAX_PATH_BYTES);
	g_string_append_c(walk->path, '/');
	return diff_trees(walk, old ? &old->file.id : NULL,
			  new ? &new->file.id : NULL, error);
}

static gboolean
diff_trees(Walk *walk, const git_oid *old_id, const git_oid *new_id,
	   GError **error)
{
	gsize folder_length = walk->path->len;
	g_auto(Listing) old = { 0 };
	g_auto(Listing) new = { 0 };

	if (!listing_open(&old, walk->reader, old_id, error) ||
	    !listing_open(&new, walk->reader, new_id, error))
		return FALSE;

	while (old.name.size || new.name.size) {
		int order = compare_entries(&old, &new);

		if (order || old.file.mode != new.file.mode ||
		    !oid_equal(&old.file.id, &new.file.id)) {
			if (!diff_entries(walk, order <= 0 ? &old : NULL,
					  order >= 0 ? &new : NULL, error))
				return FALSE;
			g_string_truncate(walk->path, folder_length);
		}
		if ((order <= 0 && !listing_next(&old, error)) ||
		    (order >= 0 && !listing_next(&new, error)))
			return FALSE;
	}
	return TRUE;
}

gboolean
tree_diff(const Reader *reader, const git_oid *old, const git_oid *new,
	  TreeDiffFunc func, gpointer data, GError **error)
{
	g_autoptr(GString) path = g_string_new(NULL);
	Walk walk = { reader, path, func, data };

	return diff_trees(&walk, old, new, error);
}

gboolean
tree_lookup(const Reader *reader, const git_oid *tree, const char *path,
	    GitFile *found, GError **error)
{
	gsize length = strcspn(path, "/");
	g_auto(Listing) listing = { 0 };

	*found = (GitFile){ 0 };
	if (!listing_open(&listing, reader, tree, error))
		return FALSE;
	while (listing.name.size &&
	       (listing.name.size != length ||
		memcmp(listing.name.data, path, length) != 0))
		if (!listing_next(&listing, error))
			return FALSE;

	if (listing.name.size && !path[length])
		*found = listing.file;
	else if (listing.name.size && S_ISDIR(listing.file.mode))
		return tree_lookup(reader, &listing.file.id, path + length + 1,
				   found, error);
	return TRUE;
}
