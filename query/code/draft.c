#include "query/code/draft.h"

#include "common/error.h"
#include "query/answer/times.h"
#include "query/patch/merge.h"
#include "query/patch/original.h"

/* One change to one file, on its way to a new text. */
typedef struct {
	Draft *draft;
	const PatchFile *change;
	const DraftFile *source;
	GString *text;		 /* NULL until it has applied or merged */
	const PatchHunk *failed; /* while that is so */
} Attempt;

static void
draft_file_free(gpointer data)
{
	DraftFile *file = data;

	g_free(file->path);
	g_bytes_unref(file->text);
	g_free(file);
}

Draft *
draft_new(const ToolCall *call, Store *store, CommitId base, CommitId posted,
	  GError **error)
{
	g_autoptr(Tree) tree = store_tree(store, base, error);
	Tree *then = tree ? store_tree(store, posted, error) : NULL;

	if (!then)
		return NULL;

	Draft draft = { .call = call,
			.store = store,
			.base = base,
			.tree = g_steal_pointer(&tree),
			.posted = then,
			.patches = g_ptr_array_new(),
			.files = g_hash_table_new(g_str_hash, g_str_equal),
			.merged = g_ptr_array_new(),
			.states = g_ptr_array_new_with_free_func(
				draft_file_free) };

	return g_memdup2(&draft, sizeof draft);
}

void
draft_free(Draft *draft)
{
	g_hash_table_unref(draft->files);
	g_ptr_array_unref(draft->merged);
	g_ptr_array_unref(draft->patches);
	g_ptr_array_unref(draft->states);
	cached_unref(draft->tree);
	cached_unref(draft->posted);
	g_free(draft);
}

/* Copies the path, and takes over the text, which may be NULL for none. */
static const DraftFile *
add_state(Draft *draft, const char *path, DraftFile state)
{
	DraftFile *file = g_memdup2(&state, sizeof state);

	file->path = g_strdup(path);
	if (!file->text)
		file->text = g_bytes_new(NULL, 0);
	g_ptr_array_add(draft->states, file);
	g_hash_table_replace(draft->files, file->path, file);
	return file;
}

static const DraftFile *
load_stored(Draft *draft, const char *path, GError **error)
{
	const TreeEntry *entry = tree_find(draft->tree, path);

	if (!entry)
		return add_state(draft, path, (DraftFile){ 0 });

	File *file = store_file(draft->store, entry->version, error);
	if (!file)
		return NULL;
	return add_state(draft, path,
			 (DraftFile){ .mode = file->info.mode,
				      .content = file->info.content,
				      .text = g_bytes_new_with_free_func(
					      file->text, file_bytes(file).size,
					      cached_unref, file),
				      .entry = entry });
}

const DraftFile *
draft_file(Draft *draft, const char *path, guint steps, GError **error)
{
	const DraftFile *file = g_hash_table_lookup(draft->files, path);

	if (!file)
		return load_stored(draft, path, error);
	while (file->step > steps)
		file = file->replaced;
	return file;
}

static const DraftFile *
current(Draft *draft, const char *path, GError **error)
{
	return draft_file(draft, path, G_MAXUINT, error);
}

static gboolean
check_path(const char *path, GError **error)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	gboolean is_fit = *path != '\0';

	for (char **name = names; *name; name++)
		is_fit &= **name && !g_str_equal(*name, ".") &&
			  !g_str_equal(*name, "..") &&
			  g_ascii_strcasecmp(*name, ".git") != 0;
	return is_fit ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the patch's path \"%.300s\" leads out of the tree, or into .git\n"
		    "hint: Read the patch with get_patch; git would refuse it too.",
		    path);
}

/* Sets *found if the tree has, under one other name, the file of that path. */
static gboolean
follow_rename(const Draft *draft, const char *path, const TreeEntry **found,
	      GError **error)
{
	static const char sql[] =
		"SELECT lineage FROM history_version WHERE generation = $1 AND id ="
		" (SELECT max(version) FROM history_change WHERE generation = $1 AND path = $2)";
	Store *store = draft->store;
	const Tree *tree = draft->tree;
	const Segments *segments = store_segments(store, error);
	g_autoptr(PGresult) row =
		segments ? db_query(store->db, sql,
				    DB_PARAMS(db_int(store->generation),
					      db_int(paths_find(tree->paths,
								path))),
				    error) :
			   NULL;

	if (!row || PQntuples(row) == 0)
		return row != NULL;

	LineageId family =
		segments_family(segments, (LineageId)db_get_int(row, 0, 0));

	for (guint32 i = 0, count = 0; i < tree->count; i++)
		if (segments_family(segments, tree->entries[i].lineage) ==
		    family)
			*found = count++ ? NULL : &tree->entries[i];
	return TRUE;
}

/* The state that a change starts from. Its mode is 0 if there is no file. */
static const DraftFile *
find_source(Draft *draft, const PatchFile *change, GError **error)
{
	const DraftFile *named = current(draft, change->old_path, error);

	if (!named || named->mode || named->step > 0)
		return named;

	const TreeEntry *entry = patch_file_find(change, draft->tree);

	if (!entry && change->action == PATCH_MODIFIES &&
	    !follow_rename(draft, change->old_path, &entry, error))
		return NULL;
	if (entry)
		return current(draft, entry->name, error);
	return check_path(change->old_path, error) ? named : NULL;
}

/* Sets *merged, unless the change fails on the ancestor or conflicts. */
static gboolean
merge_change(const Attempt *attempt, const PatchFile *change, Span ancestor,
	     GString **merged, gboolean *fits, GError **error)
{
	g_autoptr(GString) theirs = NULL;
	const PatchHunk *failed;

	if (!patch_file_apply(attempt->draft->call, change, ancestor, &theirs,
			      &failed, error))
		return FALSE;
	*fits = theirs != NULL;

	/*
	 * To git's merge a copy is a new file, whatever became of its source.
	 */
	if (change->action == PATCH_COPIES)
		*merged = g_steal_pointer(&theirs);
	return !theirs ||
	       merge_texts(ancestor, draft_file_text(attempt->source),
			   span_of_string(theirs), MERGE_LINES, merged, error);
}

/* The first hunk that did not apply may be one that merges. */
static gboolean
find_conflicting_hunk(Attempt *attempt, Span ancestor, GError **error)
{
	const PatchFile *change = attempt->change;
	PatchFile alone = *change;

	alone.hunk_count = 1;
	for (alone.hunks = attempt->failed;
	     alone.hunks < change->hunks + change->hunk_count; alone.hunks++) {
		g_autoptr(GString) merged = NULL;
		gboolean fits;

		if (!merge_change(attempt, &alone, ancestor, &merged, &fits,
				  error))
			return FALSE;
		if (fits && !merged) {
			attempt->failed = alone.hunks;
			break;
		}
	}
	return TRUE;
}

/*
 * Makes an ancestor from a stored version and the series' "earlier" changes to
 * it, which come the newest first. Sets *fits if the change applies to that.
 */
static gboolean
merge_from(Attempt *attempt, const File *stored, const GPtrArray *earlier,
	   gboolean *fits, GError **error)
{
	Span ancestor = file_bytes(stored);
	g_autoptr(GString) replayed = NULL;

	for (guint i = earlier->len; i-- > 0;) {
		g_autoptr(GString) before = g_steal_pointer(&replayed);
		const PatchHunk *failed;

		if (!patch_file_apply(attempt->draft->call, earlier->pdata[i],
				      ancestor, &replayed, &failed, error))
			return FALSE;
		if (!replayed)
			return TRUE;
		ancestor = span_of_string(replayed);
	}
	if (!merge_change(attempt, attempt->change, ancestor, &attempt->text,
			  fits, error))
		return FALSE;
	return !*fits || attempt->text ||
	       find_conflicting_hunk(attempt, ancestor, error);
}

/*
 * No commit has the blob that a series' second change to a file names. So this
 * goes back through the changes, to one whose old version is stored.
 */
static gboolean
merge_three_ways(Attempt *attempt, GError **error)
{
	Draft *draft = attempt->draft;
	Origins origins = { draft->store, draft->posted, draft->tree,
			    END_OF_TIME };
	g_autoptr(GPtrArray) earlier = g_ptr_array_new();
	const PatchFile *change = attempt->change;
	gboolean fits = FALSE;

	for (const DraftFile *old = attempt->source; old; old = old->source) {
		g_auto(Original) original = { 0 };
		int guesses = old->change ? ORIGINAL_POSTED : ORIGINAL_LATEST;

		if (!original_load(&original, &origins, change, error))
			return FALSE;
		for (int i = 0; i < guesses && !fits; i++)
			if (original.files[i] &&
			    !merge_from(attempt, original.files[i], earlier,
					&fits, error))
				return FALSE;
		if (fits || !old->change)
			break;
		change = old->change;
		g_ptr_array_add(earlier, (gpointer)change);
	}
	return TRUE;
}

static gboolean
apply_or_merge(Attempt *attempt, GError **error)
{
	const DraftFile *source = attempt->source;
	GPtrArray *merged = attempt->draft->merged;

	if (source->content == CONTENT_UNREADABLE)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"\"%s\" is unreadable in the base: the indexed clone lacked it\n"
			"hint: The operator can fetch it and build the history again.",
			source->path);
	if (source->content == CONTENT_BINARY)
		return TRUE;
	if (!patch_file_apply(attempt->draft->call, attempt->change,
			      draft_file_text(source), &attempt->text,
			      &attempt->failed, error))
		return FALSE;
	if (attempt->text || !source->mode)
		return TRUE;
	if (!merge_three_ways(attempt, error))
		return FALSE;
	if (attempt->text && attempt->change->action != PATCH_COPIES &&
	    !g_ptr_array_find_with_equal_func(merged, source->path, g_str_equal,
					      NULL))
		g_ptr_array_add(merged, source->path);
	return TRUE;
}

/* Its bytes are not stored, so only blob ids can show that it fits. */
static gboolean
check_binary(const Attempt *attempt, gboolean *fits, GError **error)
{
	const TreeEntry *entry = attempt->source->entry;
	BlobIds blobs = patch_file_blobs(attempt->change);
	g_autoptr(Version) version =
		entry ? store_version(attempt->draft->store, entry->version,
				      error) :
			NULL;

	*fits = !version || blobs.old.size == 0 ||
		blob_starts_with(version->info.blob, blobs.old) ||
		blob_starts_with(version->info.blob, blobs.new);
	return version || !entry;
}

/* Fills in what a change makes of its source, or else the conflict. */
static gboolean
make_content(Attempt *attempt, DraftFile *next, Conflict *conflict,
	     GError **error)
{
	const PatchFile *change = attempt->change;
	gboolean fits = TRUE;

	if (change->is_binary) {
		next->content = CONTENT_BINARY;
		if (!check_binary(attempt, &fits, error))
			return FALSE;
	} else if (change->hunk_count == 0) {
		next->content = attempt->source->content;
		next->text = g_bytes_ref(attempt->source->text);
	} else {
		if (!apply_or_merge(attempt, error))
			return FALSE;
		fits = attempt->text && (change->action != PATCH_DELETES ||
					 attempt->text->len == 0);
		if (attempt->text) {
			attempt->draft->bytes += attempt->text->len;
			next->text = g_string_free_to_bytes(attempt->text);
		}
	}
	if (!fits) {
		conflict->status = HUNK_CONFLICTS;
		conflict->hunk = attempt->failed;
	}
	return TRUE;
}

static gboolean
has_new_path(const PatchFile *change)
{
	return change->action != PATCH_MODIFIES &&
	       change->action != PATCH_DELETES;
}

/* Leaves the conflict's status as HUNK_APPLIES if there is none. */
static gboolean
apply_change(Draft *draft, const PatchFile *change, const DraftFile *source,
	     Conflict *conflict, GError **error)
{
	const char *path = has_new_path(change) ? change->path : source->path;
	const DraftFile *replaced = current(draft, path, error);
	g_autoptr(GBytes) empty = g_bytes_new(NULL, 0);
	DraftFile blank = { .text = empty };
	DraftFile next = { .mode = patch_file_new_mode(change),
			   .step = draft->patches->len,
			   .change = change,
			   .source = source,
			   .replaced = replaced };
	Attempt attempt = { draft, change, source ? source : &blank, NULL,
			    change->hunk_count ? change->hunks : NULL };

	if (!replaced)
		return FALSE;
	if (source && !source->mode) {
		/* As in a merge, both sides may have deleted it. */
		if (change->action != PATCH_DELETES ||
		    !paths_find(draft->tree->paths, path))
			*conflict = (Conflict){ .hunk = attempt.failed,
						.status = HUNK_NO_FILE };
		return TRUE;
	}
	if (!make_content(&attempt, &next, conflict, error))
		return FALSE;
	if (change->action == PATCH_DELETES)
		next.mode = 0;
	else if (source && !next.mode)
		next.mode = source->mode;

	const DraftFile *made = add_state(draft, path, next);

	if (conflict->status == HUNK_APPLIES && has_new_path(change) &&
	    replaced->mode && replaced != source &&
	    (made->content != replaced->content ||
	     !g_bytes_equal(made->text, replaced->text)))
		conflict->status = HUNK_NAME_TAKEN;
	return TRUE;
}

static gboolean
is_kept(const Store *store, const char *path)
{
	for (char **folder = store->paths; *folder; folder++)
		if (path_is_within(path, *folder))
			return TRUE;
	return !*store->paths;
}

static gboolean
is_moved(const PatchFile *change)
{
	return change->action == PATCH_RENAMES ||
	       change->action == PATCH_COPIES;
}

/*
 * Within one diff, renames and copies start from the files as they were before
 * it, and may take each other's names. This takes those sources first.
 */
static gboolean
take_moved(Draft *draft, const PatchFile *changes, guint count,
	   const DraftFile **sources, GError **error)
{
	for (guint i = 0; i < count; i++)
		if (is_moved(&changes[i]) &&
		    !(sources[i] = find_source(draft, &changes[i], error)))
			return FALSE;
	for (guint i = 0; i < count; i++)
		if (changes[i].action == PATCH_RENAMES && sources[i]->mode)
			add_state(draft, sources[i]->path,
				  (DraftFile){ .step = draft->patches->len,
					       .replaced = sources[i] });
	return TRUE;
}

/* A rename that the base has already is a change to the file's new name. */
static const DraftFile *
source_for(Draft *draft, const PatchFile *change, const DraftFile *moved,
	   GError **error)
{
	if (!moved)
		return find_source(draft, change, error);
	if (moved->mode || change->action != PATCH_RENAMES)
		return moved;
	return current(draft, change->path, error);
}

static gboolean
apply_diff(Draft *draft, const PatchFile *changes, guint count,
	   Conflict *conflict, GError **error)
{
	g_autofree const DraftFile **moved = g_new0(const DraftFile *, count);

	if (!take_moved(draft, changes, count, moved, error))
		return FALSE;
	for (guint i = 0; i < count; i++) {
		const PatchFile *change = &changes[i];
		const DraftFile *source = NULL;

		if (!tool_check_overtime(draft->call, error) ||
		    (has_new_path(change) &&
		     !check_path(change->path, error)) ||
		    (change->action != PATCH_CREATES &&
		     !(source = source_for(draft, change, moved[i], error))))
			return FALSE;
		if (!is_kept(draft->store, change->path) &&
		    (!source || !source->mode || has_new_path(change)))
			continue;
		if (!apply_change(draft, change, source, conflict, error))
			return FALSE;
		if (conflict->status != HUNK_APPLIES) {
			conflict->file = change;
			break;
		}
		if (draft->bytes > MAX_DRAFT_BYTES)
			return fail(
				error, ANNALS_ERROR_LIMIT,
				"the patched files come to more than the limit of %d MiB\n"
				"hint: Name an earlier part of the series.",
				MAX_DRAFT_BYTES >> 20);
	}
	return TRUE;
}

/* One statement for all the files is much quicker than one for each. */
static GPtrArray *
read_ahead(const Draft *draft, const ParsedPatch *parsed, GError **error)
{
	g_autoptr(Ids) ids = ids_new();

	for (guint i = 0; i < parsed->file_count; i++) {
		const char *path = parsed->files[i].old_path;
		const TreeEntry *entry = tree_find(draft->tree, path);

		if (entry && !g_hash_table_contains(draft->files, path))
			ids_add(ids, entry->version);
	}
	return store_files(draft->store, ids_data(ids), ids->len, error);
}

gboolean
draft_apply(Draft *draft, const Patch *patch, Conflict *conflict,
	    GError **error)
{
	const PatchFile *files = patch->parsed->files;
	guint count = patch->parsed->file_count;
	g_autoptr(GPtrArray) stored = read_ahead(draft, patch->parsed, error);

	if (!stored)
		return FALSE;
	*conflict = (Conflict){ .status = HUNK_APPLIES };
	g_ptr_array_add(draft->patches, (gpointer)patch);

	/* A text may hold several commits' diffs, with other lines between. */
	for (guint start = 0, end = 1; start < count && !conflict->file;
	     start = end++) {
		while (end < count &&
		       files[end].text.data == span_end(files[end - 1].text))
			end++;
		if (!apply_diff(draft, files + start, end - start, conflict,
				error))
			return FALSE;
	}
	conflict->patch = patch;
	return TRUE;
}

gboolean
draft_try(Draft *draft, const GPtrArray *patches, gboolean *applies,
	  GError **error)
{
	g_autoptr(GError) failure = NULL;
	Conflict conflict = { 0 };

	for (guint i = 0; i < patches->len && !conflict.file && !failure; i++)
		draft_apply(draft, patches->pdata[i], &conflict, &failure);
	*applies = !conflict.file && !failure;
	if (!failure ||
	    g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_INVALID))
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}
