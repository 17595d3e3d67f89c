#include "query/code/changes.h"

#include "common/error.h"
#include "common/history/graph.h"
#include "common/parallel.h"

#define FILES_PER_BATCH 64

typedef struct {
	FileChange *changes;
	FileDiff *diffs;
} Counting;

typedef struct {
	Store *store;
	GError *error;
} RenameReader;

static gboolean
load_side(Store *store, VersionId id, File **file, Lines *lines, GError **error)
{
	if (id && (*file = store_file(store, id, error)))
		file_lines(*file, lines);
	return !id || *file;
}

static gboolean
load_sides(FileDiff *diff, Store *store, VersionId old, VersionId new,
	   GError **error)
{
	/* Together, they read the blocks that they share once. */
	g_autoptr(GPtrArray) both =
		old && new ? store_files(store, (VersionId[]){ old, new }, 2,
					 error) :
			     NULL;

	return (both || !old || !new) &&
	       load_side(store, old, &diff->old_file, &diff->old, error) &&
	       load_side(store, new, &diff->new_file, &diff->new, error);
}

static gboolean
has_content(const FileDiff *diff, Content content)
{
	return (diff->old_file && diff->old_file->info.content == content) ||
	       (diff->new_file && diff->new_file->info.content == content);
}

static gboolean
find_hunks(FileDiff *diff, DiffStyle style, GError **error)
{
	diff->is_binary = has_content(diff, CONTENT_BINARY);
	diff->is_unreadable = has_content(diff, CONTENT_UNREADABLE);
	diff->hunks = diff->is_binary || diff->is_unreadable ||
				      diff->old_file == diff->new_file ?
			      g_array_new(FALSE, FALSE, sizeof(Hunk)) :
			      diff_lines(&diff->old, &diff->new, style, error);
	return diff->hunks != NULL;
}

gboolean
file_diff_load(FileDiff *diff, Store *store, VersionId old, VersionId new,
	       DiffStyle style, GError **error)
{
	return load_sides(diff, store, old, new, error) &&
	       find_hunks(diff, style, error);
}

void
file_diff_clear(FileDiff *diff)
{
	lines_clear(&diff->old);
	lines_clear(&diff->new);
	g_clear_pointer(&diff->old_file, cached_unref);
	g_clear_pointer(&diff->new_file, cached_unref);
	g_clear_pointer(&diff->hunks, g_array_unref);
}

static gboolean
count_change(gsize index, guint worker G_GNUC_UNUSED, gpointer data,
	     GError **error)
{
	FileChange *change = &((Counting *)data)->changes[index];
	FileDiff *diff = &((Counting *)data)->diffs[index];

	if (!find_hunks(diff, DIFF_AS_SHOW, error))
		return FALSE;
	change->is_binary = diff->is_binary;
	for (guint i = 0; i < diff->hunks->len; i++) {
		change->removed +=
			g_array_index(diff->hunks, Hunk, i).old_count;
		change->added += g_array_index(diff->hunks, Hunk, i).new_count;
	}
	return TRUE;
}

static gboolean
count_batch(Store *store, FileChange *changes, guint count, GError **error)
{
	FileDiff diffs[FILES_PER_BATCH] = { 0 };
	g_autoptr(Ids) ids = ids_new();

	for (guint i = 0; i < count; i++) {
		if (changes[i].old_version)
			ids_add(ids, changes[i].old_version);
		if (changes[i].version)
			ids_add(ids, changes[i].version);
	}

	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);
	gboolean counted = versions != NULL;
	for (guint i = 0; counted && i < count; i++)
		counted = load_sides(&diffs[i], store, changes[i].old_version,
				     changes[i].version, error);
	counted = counted && parallel_for(count, count_change,
					  &(Counting){ changes, diffs }, error);
	for (guint i = 0; i < count; i++)
		file_diff_clear(&diffs[i]);
	return counted;
}

static gboolean
count_changes(ToolCall *call, Store *store, GArray *changes, GError **error)
{
	for (guint at = 0; at < changes->len; at += FILES_PER_BATCH) {
		if (tool_out_of_time(call))
			return fail(
				error, ANNALS_ERROR_LIMIT,
				"ran out of time after comparing %u of %u files\n"
				"hint: Narrow the call with paths.",
				at, changes->len);
		if (!count_batch(store, &g_array_index(changes, FileChange, at),
				 MIN(FILES_PER_BATCH, changes->len - at),
				 error))
			return FALSE;
	}
	return TRUE;
}

static GBytes *
read_for_rename(const RenameFile *file, gpointer data)
{
	RenameReader *reader = data;
	const FileChange *change = file->data;
	File *text = reader->error ?
			     NULL :
			     store_file(reader->store,
					change->version | change->old_version,
					&reader->error);

	return text ? g_bytes_new_with_free_func(text->text,
						 file_bytes(text).size,
						 cached_unref, text) :
		      NULL;
}

/* Turns pairs of a deleted and an added file into one change. */
static gboolean
find_renames(Store *store, GArray *changes, GError **error)
{
	FileChange *all = (FileChange *)changes->data;
	g_autoptr(GArray) deleted = rename_files_new();
	g_autoptr(GArray) added = rename_files_new();
	g_autoptr(Ids) ids = ids_new();

	for (guint i = 0; i < changes->len; i++)
		if (!all[i].version || !all[i].old_version)
			ids_add(ids, all[i].version | all[i].old_version);

	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);
	for (guint i = 0, next = 0; versions && i < changes->len; i++) {
		if (all[i].version && all[i].old_version)
			continue;

		const FileInfo *info =
			&((const Version *)versions->pdata[next++])->info;
		RenameFile file = { .path = all[i].path,
				    .blob = info->blob,
				    .mode = info->mode,
				    .data = &all[i] };
		g_array_append_val(all[i].version ? added : deleted, file);
	}

	g_autofree guint *sources = g_new(guint, added->len + 1);
	RenameReader reader = { store, NULL };
	rename_detect(deleted, (RenameFile *)added->data, added->len, sources,
		      read_for_rename, &reader);
	for (guint i = 0; i < added->len; i++) {
		if (sources[i] == RENAME_NONE)
			continue;

		FileChange *new =
			(FileChange *)g_array_index(added, RenameFile, i).data;
		FileChange *old = (FileChange *)g_array_index(
					  deleted, RenameFile, sources[i])
					  .data;
		new->old_path = old->path;
		new->old_version = old->old_version;
		old->old_version = 0;
	}

	guint kept = 0;
	for (guint i = 0; i < changes->len; i++)
		if (all[i].version || all[i].old_version)
			all[kept++] = all[i];
	g_array_set_size(changes, kept);
	if (reader.error)
		g_propagate_error(error, reader.error);
	return versions && !reader.error;
}

gboolean
changes_find_rename(Store *store, const GArray *candidates,
		    const FileChange *file, guint *found, GError **error)
{
	g_autoptr(GArray) changes = g_array_copy((GArray *)candidates);

	if (!find_renames(store, g_array_append_vals(changes, file, 1), error))
		return FALSE;

	const char *old_path =
		g_array_index(changes, FileChange, changes->len - 1).old_path;

	*found = RENAME_NONE;
	for (guint i = 0; i < candidates->len; i++)
		if (g_array_index(candidates, FileChange, i).path == old_path)
			*found = i;
	return TRUE;
}

/* Two branches can come to the same content by different versions. */
static gboolean
drop_unchanged(Store *store, GArray *changes, GError **error)
{
	FileChange *all = (FileChange *)changes->data;
	g_autoptr(Ids) ids = ids_new();
	guint kept = 0;

	for (guint i = 0; i < changes->len; i++)
		if (all[i].version && all[i].old_version) {
			ids_add(ids, all[i].old_version);
			ids_add(ids, all[i].version);
		}

	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);
	for (guint i = 0, next = 0; versions && i < changes->len; i++) {
		if (all[i].version && all[i].old_version) {
			const FileInfo *old =
				&((const Version *)versions->pdata[next++])
					 ->info;
			const FileInfo *new =
				&((const Version *)versions->pdata[next++])
					 ->info;

			if (old->mode == new->mode &&
			    memcmp(old->blob, new->blob, sizeof old->blob) == 0)
				continue;
		}
		all[kept++] = all[i];
	}
	g_array_set_size(changes, kept);
	return versions != NULL;
}

GArray *
changes_between(ToolCall *call, Store *store, const Revision *from,
		const Revision *to, const PathFilter *filter, GError **error)
{
	const Paths *paths = store_paths(store, error);
	g_autoptr(Tree) before =
		paths ? revision_tree(store, from, error) : NULL;
	g_autoptr(Tree) after = before ? revision_tree(store, to, error) : NULL;
	g_autoptr(GArray) changes =
		g_array_new(FALSE, FALSE, sizeof(FileChange));

	if (!after)
		return NULL;
	for (guint32 i = 0, j = 0; i < before->count || j < after->count;) {
		const TreeEntry *old = &before->entries[i],
				*new = &after->entries[j];
		int order = i == before->count ? 1 :
			    j == after->count  ? -1 :
						 strcmp(old->name, new->name);
		const TreeEntry *either = order <= 0 ? old : new;
		const char *path = either->path ?
					   paths_name(paths, either->path) :
					   either->name;
		FileChange change = { .old_path = path,
				      .path = path,
				      .old_version =
					      order <= 0 ? old->version : 0,
				      .version =
					      order >= 0 ? new->version : 0 };

		if (change.old_version != change.version && filter &&
		    !tool_check_time(call, error))
			return NULL;
		if (change.old_version != change.version &&
		    (!filter || filter_matches(filter, path)))
			g_array_append_val(changes, change);
		i += order <= 0;
		j += order >= 0;
	}

	if (!drop_unchanged(store, changes, error) ||
	    !find_renames(store, changes, error) ||
	    !count_changes(call, store, changes, error))
		return NULL;
	return g_steal_pointer(&changes);
}

static int
compare_paths(gconstpointer a, gconstpointer b)
{
	return strcmp(((const FileChange *)a)->path,
		      ((const FileChange *)b)->path);
}

GArray *
changes_of_commit(ToolCall *call, Store *store, CommitId commit, GError **error)
{
	static const char sql[] =
		"SELECT old_path, path, old_version, version, added, removed, is_binary"
		"  FROM history_change WHERE generation = $1 AND commit = $2";
	const Paths *paths = store_paths(store, error);
	g_autoptr(PGresult) rows =
		paths ? db_query(store->db, sql,
				 DB_PARAMS(db_int(store->generation),
					   db_int(commit)),
				 error) :
			NULL;

	if (!rows)
		return NULL;

	/* Those of merges are not stored. */
	if (PQntuples(rows) == 0) {
		const Graph *graph = store_graph(store, error);

		if (!graph)
			return NULL;

		Revision from = { .commit = graph_parent(graph, commit, 0) };
		Revision to = { .commit = commit };

		return changes_between(call, store, &from, &to, NULL, error);
	}

	GArray *changes = g_array_new(FALSE, FALSE, sizeof(FileChange));
	for (int i = 0; i < PQntuples(rows); i++)
		g_array_append_val(
			changes,
			((FileChange){
				paths_name(paths, db_get_int(rows, i, 0)),
				paths_name(paths, db_get_int(rows, i, 1)),
				db_get_int(rows, i, 2), db_get_int(rows, i, 3),
				db_get_int(rows, i, 4), db_get_int(rows, i, 5),
				db_get_bool(rows, i, 6) }));
	g_array_sort(changes, compare_paths);
	return changes;
}
