#include "common/history/paths.h"

#include "common/history/checksum.h"
#include "common/project/reader.h"

static void
paths_clear(gpointer data)
{
	Paths *paths = data;

	g_free(paths->names);
	g_free(paths->sorted);
	g_free(paths->storage);
}

static int
compare_names(gconstpointer a, gconstpointer b, gpointer names)
{
	return strcmp(((const char **)names)[*(const PathId *)a],
		      ((const char **)names)[*(const PathId *)b]);
}

/* A build numbers its paths in order, so only those of syncs need sorting. */
static void
paths_sort(Paths *paths)
{
	const char **names = paths->names;
	guint32 ordered = MIN(paths->count, 1);

	while (ordered < paths->count &&
	       strcmp(names[ordered], names[ordered + 1]) < 0)
		ordered++;

	guint32 rest_count = paths->count - ordered;
	g_autofree PathId *rest = g_new(PathId, rest_count + 1);
	for (guint32 i = 0; i < rest_count; i++)
		rest[i] = ordered + 1 + i;
	g_qsort_with_data(rest, (int)rest_count, sizeof *rest, compare_names,
			  names);

	paths->sorted = g_new(PathId, paths->count + 1);
	for (guint32 i = 0, next = 1, taken = 0; i < paths->count; i++) {
		gboolean from_rest =
			next > ordered ||
			(taken < rest_count &&
			 strcmp(names[rest[taken]], names[next]) < 0);

		paths->sorted[i] = from_rest ? rest[taken++] : next++;
	}
}

/* Ids must stay, so a later path gets a name that no file can have. */
static gboolean
hide_later_paths(Store *store, Paths *paths, GError **error)
{
	static const char sql[] =
		"SELECT id FROM history_path WHERE generation = $1"
		" EXCEPT SELECT path FROM history_change WHERE generation = $1"
		" EXCEPT SELECT path FROM history_version WHERE generation = $1"
		"    AND commit IN (SELECT id FROM history_commit"
		"                    WHERE generation = $1 AND cardinality(parents) > 1)";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);

	for (int i = 0; rows && i < PQntuples(rows); i++)
		if (db_get_int(rows, i, 0) <= paths->count)
			paths->names[db_get_int(rows, i, 0)] = "/";
	return rows != NULL;
}

static gpointer
load_paths(Store *store, GError **error)
{
	static const char sql[] =
		"SELECT paths, names, checksum FROM history_names WHERE generation = $1";
	g_autoptr(PGresult) row = store_query(store, sql, NULL, error);

	if (!row)
		return NULL;

	/* There is no row before the first commit is stored. */
	gboolean is_stored = PQntuples(row) > 0;
	gsize size = is_stored ? PQgetlength(row, 0, 1) : 0;
	guint32 count =
		is_stored ? MIN((guint32)db_get_int(row, 0, 0), size) : 0;
	Paths *paths = cached_new(sizeof *paths, paths_clear);

	paths->storage =
		g_memdup2(is_stored ? PQgetvalue(row, 0, 1) : "", size + 1);
	paths->names = g_new(const char *, count + 1);
	paths->names[0] = "";
	paths->sorted = NULL;

	gsize used = 0;
	for (paths->count = 0; paths->count < count && used < size;
	     used += strlen(paths->storage + used) + 1)
		paths->names[++paths->count] = paths->storage + used;

	/* After a gap, every file would go by another's name. */
	if (paths->count != count || used != size ||
	    (is_stored ? ROW_CHECKSUM(paths->storage, size, count) !=
				 db_get_int(row, 0, 2) :
			 store->last_commit > 0)) {
		store_damaged(error, "a path before", count + 1);
		cached_unref(paths);
		return NULL;
	}
	if (reader_is_fenced() && !hide_later_paths(store, paths, error)) {
		cached_unref(paths);
		return NULL;
	}
	paths_sort(paths);
	paths->cached.size +=
		size + paths->count * (sizeof(char *) + sizeof(PathId));
	return paths;
}

const Paths *
store_paths(Store *store, GError **error)
{
	return store_keep(store, CACHED_PATHS, load_paths, error);
}

guint32
paths_position(const Paths *paths, const char *name)
{
	guint32 low = 0, high = paths->count;

	while (low < high) {
		guint32 middle = low + (high - low) / 2;

		if (strcmp(paths->names[paths->sorted[middle]], name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

PathId
paths_find(const Paths *paths, const char *name)
{
	guint32 at = paths_position(paths, name);

	if (at < paths->count &&
	    g_str_equal(paths->names[paths->sorted[at]], name))
		return paths->sorted[at];
	return 0;
}

gboolean
path_is_within(const char *path, const char *folder)
{
	gsize length = strlen(folder);

	return length == 0 || (strncmp(path, folder, length) == 0 &&
			       (path[length] == '/' || path[length] == '\0'));
}
