/*
 * indexer/history/changes.c - what each new commit changes, and from what
 *
 * Commits are independent here, so every core takes part. Two questions are
 * answered for each file, since git's own commands differ on them: which old
 * file git show pairs it with, and which files git blame passes its lines to.
 */
#include "indexer/history/update.h"

#include "common/history/checksum.h"
#include "common/history/paths.h"
#include "common/parallel.h"
#include "indexer/db/copy.h"
#include "indexer/progress.h"

/* Neighbouring commits share most of their trees, so a thread takes several. */
#define COMMITS_PER_TASK 128

typedef struct {
	Update *update;
	GMutex paths_lock;
} Search;

/* One commit against one of its parents. */
typedef struct {
	Search *search;
	const Reader *reader;
	CommitId commit;
	guint32 parent;
	git_oid parent_tree;
	GArray *changes; /* these two are made at first need */
	GArray *deleted; /* of RenameFile, whose data is the Change */
} Comparison;

static PathName *
path_add(GHashTable *paths, const char *text, PathId id)
{
	gsize size = strlen(text) + 1;
	PathName *path = g_malloc(sizeof *path + size);

	path->id = id;
	memcpy(path->text, text, size);
	g_hash_table_insert(paths, path->text, path);
	return path;
}

static const PathName *
path_intern(Search *search, const char *text)
{
	g_autoptr(GMutexLocker) locker =
		g_mutex_locker_new(&search->paths_lock);
	const PathName *path = g_hash_table_lookup(search->update->paths, text);

	return path ? path : path_add(search->update->paths, text, 0);
}

static void
collect_change(const char *text, const GitFile *old, const GitFile *new,
	       gpointer data)
{
	Comparison *with = data;
	const PathName *path = path_intern(with->search, text);
	Change change = { .commit = with->commit,
			  .old = { path, *old, 0 },
			  .new = { path, *new, 0 } };

	g_array_append_val(with->changes, change);
}

static RenameFile
rename_file(const Change *change, const Side *side)
{
	return (RenameFile){ .path = side->path->text,
			     .blob = side->file.id.id,
			     .mode = side->file.mode,
			     .data = change };
}

static GBytes *
read_blob(const RenameFile *file, gpointer data)
{
	const Comparison *with = data;
	git_odb_object *blob =
		reader_object(with->reader, (const git_oid *)file->blob, NULL);

	if (!blob)
		return NULL;
	return g_bytes_new_with_free_func(
		git_odb_object_data(blob), git_odb_object_size(blob),
		(GDestroyNotify)git_odb_object_free, blob);
}

static gboolean
compare_trees(Comparison *with, GError **error)
{
	const Update *update = with->search->update;
	gboolean is_root = !graph_parent(update->graph, with->commit, 0);

	if (with->changes)
		return TRUE;
	with->changes = g_array_new(FALSE, FALSE, sizeof(Change));
	with->deleted = rename_files_new();
	if (!tree_diff(with->reader, is_root ? NULL : &with->parent_tree,
		       &update_commit(update, with->commit)->tree,
		       collect_change, with, error))
		return FALSE;

	for (guint i = 0; i < with->changes->len; i++) {
		const Change *change = &g_array_index(with->changes, Change, i);
		RenameFile file = rename_file(change, &change->old);

		if (!change->new.file.mode)
			g_array_append_val(with->deleted, file);
	}
	return TRUE;
}

static Change *
deleted_change(const Comparison *with, guint index)
{
	return (Change *)g_array_index(with->deleted, RenameFile, index).data;
}

static void
comparison_clear(gpointer data)
{
	Comparison *with = data;

	g_clear_pointer(&with->changes, g_array_unref);
	g_clear_pointer(&with->deleted, g_array_unref);
}

static gboolean
find_parent_tree(Comparison *with, GError **error)
{
	const Update *update = with->search->update;
	CommitId id = graph_parent(update->graph, with->commit, with->parent);

	if (id > update->store->last_commit) {
		with->parent_tree = update_commit(update, id)->tree;
	} else if (id) {
		g_autoptr(git_commit) commit = reader_commit(
			with->reader,
			(const git_oid *)graph_node(update->graph, id)->sha,
			error);

		if (!commit)
			return FALSE;
		with->parent_tree = *git_commit_tree_id(commit);
	}
	return TRUE;
}

/* The parent's file at the same path, unless it is of another type. */
static gboolean
origin_in_place(Comparison *with, const Change *change, Origin *origin,
		GError **error)
{
	GitFile *file = &origin->side.file;

	*origin = (Origin){ change->old, with->parent };
	if (with->parent > 0 &&
	    !tree_lookup(with->reader, &with->parent_tree,
			 change->new.path->text, file, error))
		return FALSE;
	if ((file->mode ^ change->new.file.mode) & S_IFMT)
		file->mode = 0;
	return TRUE;
}

static gboolean
origin_by_rename(Comparison *with, const Change *change, Origin *origin,
		 GError **error)
{
	g_autoptr(GArray) added = rename_files_new();
	RenameFile file = rename_file(change, &change->new);
	guint source = RENAME_NONE;

	if (!compare_trees(with, error))
		return FALSE;
	g_array_append_val(added, file);
	rename_detect(with->deleted, (RenameFile *)added->data, 1, &source,
		      read_blob, with);
	if (source != RENAME_NONE)
		origin->side = deleted_change(with, source)->old;
	return TRUE;
}

/* Keeps the origins that exist, but no blob twice. */
static void
keep_origins(Change *change, Origin *origins, guint count)
{
	change->origins = g_new(Origin, count);
	for (guint i = 0; i < count; i++) {
		const GitFile *file = &origins[i].side.file;
		gboolean keep = file->mode != 0;

		for (guint j = 0; keep && j < change->origin_count; j++)
			keep = !oid_equal(&change->origins[j].side.file.id,
					  &file->id);
		if (keep)
			change->origins[change->origin_count++] = origins[i];
	}
}

/*
 * As git blame does: look in place in every parent, then for renames in those
 * that had nothing, and let the first equal file take all the lines.
 */
static gboolean
find_origins(Comparison *parents, guint count, Change *change, GError **error)
{
	g_autofree Origin *origins = g_new(Origin, count);

	for (guint step = 0; step < 2 * count; step++) {
		Comparison *with = &parents[step % count];
		Origin *origin = &origins[step % count];
		const GitFile *file = &origin->side.file;
		gboolean was_there = with->parent == 0 && change->old.file.mode;

		if (step < count ?
			    !origin_in_place(with, change, origin, error) :
			    !file->mode && !was_there &&
				    !origin_by_rename(with, change, origin,
						      error))
			return FALSE;
		if (file->mode && oid_equal(&file->id, &change->new.file.id)) {
			keep_origins(change, origin, 1);
			return TRUE;
		}
	}
	keep_origins(change, origins, count);
	return TRUE;
}

/* Pairs the files of a commit that is no merge, as git show does. */
static void
show_changes(Comparison *with)
{
	g_autoptr(GArray) added = rename_files_new();

	for (guint i = 0; i < with->changes->len; i++) {
		Change *change = &g_array_index(with->changes, Change, i);
		RenameFile file = rename_file(change, &change->new);

		change->is_shown = TRUE;
		if (!change->old.file.mode && with->deleted->len > 0)
			g_array_append_val(added, file);
	}
	if (added->len == 0)
		return;

	g_autofree guint *sources = g_new(guint, added->len);
	rename_detect(with->deleted, (RenameFile *)added->data, added->len,
		      sources, read_blob, with);
	for (guint i = 0; i < added->len; i++) {
		if (sources[i] == RENAME_NONE)
			continue;

		Change *source = deleted_change(with, sources[i]);
		((Change *)g_array_index(added, RenameFile, i).data)->old =
			source->old;
		source->is_shown = FALSE;
	}
}

static gboolean
find_changes(Search *search, const Reader *reader, CommitId id, GError **error)
{
	const Update *update = search->update;
	guint count = MAX(1, graph_node(update->graph, id)->parent_count);
	g_autoptr(GArray) comparisons =
		g_array_new(FALSE, TRUE, sizeof(Comparison));

	g_array_set_clear_func(comparisons, comparison_clear);
	Comparison *parents =
		(Comparison *)g_array_set_size(comparisons, count)->data;
	for (guint i = 0; i < count; i++) {
		parents[i] = (Comparison){ .search = search,
					   .reader = reader,
					   .commit = id,
					   .parent = i };
		if (!find_parent_tree(&parents[i], error))
			return FALSE;
	}
	if (!compare_trees(parents, error))
		return FALSE;

	Change *changes = (Change *)parents->changes->data;
	gboolean found = TRUE;
	for (guint i = 0; found && i < parents->changes->len; i++)
		if (changes[i].new.file.mode)
			found = find_origins(parents, count, &changes[i],
					     error);
	if (found && count == 1)
		show_changes(parents);

	NewCommit *commit = update_commit(update, id);
	commit->change_count = parents->changes->len;
	commit->changes =
		g_memdup2(changes, commit->change_count * sizeof *changes);
	return found;
}

/* Newest first: a pack stores old trees as changes to newer ones. */
static gboolean
find_some_changes(gsize task, guint worker, gpointer data, GError **error)
{
	Search *search = data;
	const Update *update = search->update;
	CommitId id = graph_last(update->graph) - task * COMMITS_PER_TASK;

	for (guint n = 0;
	     n < COMMITS_PER_TASK && id > update->store->last_commit;
	     n++, id--) {
		if (!find_changes(search, source_reader(update->source, worker),
				  id, error))
			return FALSE;
		progress_advance(1);
	}
	return TRUE;
}

static int
compare_paths(gconstpointer a, gconstpointer b)
{
	return strcmp((*(PathName *const *)a)->text,
		      (*(PathName *const *)b)->text);
}

static gboolean
store_names(const Store *store, const Paths *stored, const GPtrArray *fresh,
	    GError **error)
{
	static const char sql[] =
		"INSERT INTO history_names (generation, paths, checksum, names)"
		" VALUES ($1, $2, $3, $4) ON CONFLICT (generation)"
		" DO UPDATE SET paths = $2, checksum = $3, names = $4";
	g_autoptr(GString) names = g_string_new(NULL);
	guint32 count = stored->count + fresh->len;

	if (fresh->len == 0 && store->last_commit > 0)
		return TRUE;
	for (PathId id = 1; id <= stored->count; id++)
		g_string_append_c(g_string_append(names, stored->names[id]),
				  '\0');
	for (guint i = 0; i < fresh->len; i++) {
		const PathName *path = fresh->pdata[i];

		g_string_append_c(g_string_append(names, path->text), '\0');
	}
	return db_exec(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(count),
			  db_int(ROW_CHECKSUM(names->str, names->len, count)),
			  db_bytes(names->str, names->len)),
		error);
}

/* In order of name, which spares readers a sort. */
static gboolean
store_new_paths(Update *update, const Paths *stored, GError **error)
{
	g_autoptr(Copy) copy = copy_new(
		"COPY history_path (generation, id, name) FROM STDIN (FORMAT binary)");
	g_autoptr(GPtrArray) fresh = g_ptr_array_new();
	GHashTableIter each;

	g_hash_table_iter_init(&each, update->paths);
	for (gpointer path; g_hash_table_iter_next(&each, NULL, &path);)
		if (!((PathName *)path)->id)
			g_ptr_array_add(fresh, path);
	g_ptr_array_sort(fresh, compare_paths);

	for (guint i = 0; i < fresh->len; i++) {
		PathName *path = fresh->pdata[i];

		path->id = stored->count + i + 1;
		copy_add(copy,
			 DB_PARAMS(copy_int4(update->store->generation),
				   copy_int4(path->id),
				   db_bytes(path->text, strlen(path->text))));
	}
	return copy_flush(copy, update->store->db, error) &&
	       store_names(update->store, stored, fresh, error);
}

gboolean
update_find_changes(Update *update, GError **error)
{
	const Paths *stored = store_paths(update->store, error);
	gsize tasks = (update->commits->len + COMMITS_PER_TASK - 1) /
		      COMMITS_PER_TASK;
	Search search = { .update = update };

	if (!stored)
		return FALSE;
	for (PathId id = 1; id <= stored->count; id++)
		path_add(update->paths, stored->names[id], id);

	progress_start("comparing trees", update->commits->len);
	g_mutex_init(&search.paths_lock);
	gboolean found = parallel_for(tasks, find_some_changes, &search, error);
	g_mutex_clear(&search.paths_lock);
	progress_finish();
	return found && store_new_paths(update, stored, error);
}
