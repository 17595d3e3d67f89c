/*
 * Without merges, the store's removals are the answer. Among merges a line has
 * several futures, and one branch may keep what another removes. git picks one:
 * it offers the line to each child of a commit in turn, and the first that has
 * it takes it on. To name the same commits, this walks the same way.
 */
#include "query/code/reverse.h"

#include "common/error.h"
#include "common/history/delta.h"
#include "common/history/graph.h"
#include "query/code/changes.h"

typedef struct {
	guint32 index; /* in the slice */
	guint32 line;  /* in the file that holds it now */
} Traveller;

/* The lines that have reached one file of one commit. */
typedef struct {
	CommitId commit;
	DeltaEntry file;
	GArray *lines; /* of Traveller */
} Holder;

typedef struct {
	ToolCall *call;
	Store *store;
	const Graph *graph;
	CommitId from, head;
	Bitset *later; /* the commits after "from", up to the head */

	GHashTable *children; /* from a commit to its Ids, in git's order */
	GHashTable *changers; /* from a path to the Bitset of its commits */
	GQueue holders;

	/*
	 * For each line: the last commit to have it, and a child that has not.
	 */
	Ids *last_seen;
	CommitId *lost_in;
} Future;

static void
holder_free(gpointer holder)
{
	g_array_unref(((Holder *)holder)->lines);
	g_free(holder);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holder, holder_free)

static void
future_clear(Future *future)
{
	g_free(future->later);
	g_clear_pointer(&future->children, g_hash_table_unref);
	g_clear_pointer(&future->changers, g_hash_table_unref);
	g_queue_clear_full(&future->holders, holder_free);
	g_clear_pointer(&future->last_seen, g_array_unref);
	g_free(future->lost_in);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Future, future_clear)

/* Puts a commit behind those that are no older. */
static int
compare_dates(gconstpointer queued, gconstpointer new, gpointer graph)
{
	return graph_node(graph, GPOINTER_TO_UINT(queued))->time >=
			       graph_node(graph, GPOINTER_TO_UINT(new))->time ?
		       -1 :
		       1;
}

/* A commit's children come in the reverse of git log's order. */
static void
list_children(Future *future)
{
	g_auto(GQueue) queue = G_QUEUE_INIT;
	CommitId parent;

	future->children = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)g_array_unref);
	for (CommitId id = future->head; id;
	     id = GPOINTER_TO_UINT(g_queue_pop_head(&queue)))
		for (guint32 n = 0;
		     (parent = graph_parent(future->graph, id, n)); n++) {
			gpointer key = GUINT_TO_POINTER(parent);
			Ids *children =
				g_hash_table_lookup(future->children, key);

			if (!children) {
				children = ids_new();
				g_hash_table_insert(future->children, key,
						    children);
				if (bitset_has(future->later, parent))
					g_queue_insert_sorted(
						&queue, key, compare_dates,
						(gpointer)future->graph);
			}
			g_array_prepend_val(children, id);
		}
}

static gboolean
is_merge(const Future *future, CommitId commit)
{
	return graph_node(future->graph, commit)->parent_count > 1;
}

/* The commits, merges aside, that changed a path. It is lent. */
static const Bitset *
changers_of(Future *future, PathId path, GError **error)
{
	static const char sql[] =
		"SELECT commit FROM history_change WHERE generation = $1"
		"   AND (path = $2 OR old_path <> path AND old_path = $2)";
	CommitId last = graph_last(future->graph);
	Bitset *commits =
		g_hash_table_lookup(future->changers, GUINT_TO_POINTER(path));
	g_autoptr(Ids) ids = ids_new();

	if (commits)
		return commits;
	if (!ids_query(
		    ids, future->store->db, sql,
		    DB_PARAMS(db_int(future->store->generation), db_int(path)),
		    error))
		return NULL;
	commits = bitset_new(last);
	for (guint i = 0; i < ids->len; i++)
		bitset_add(commits, MIN(ids_data(ids)[i], last));
	g_hash_table_insert(future->changers, GUINT_TO_POINTER(path), commits);
	return commits;
}

/* A file of a child to which lines may go. */
typedef struct {
	CommitId child;
	DeltaEntry file;
	gboolean is_renamed;
} Heir;

/*
 * The child's new file that git takes for this one. If the file was split, git
 * loses the lines that went to the other parts, which are added after it.
 */
static gboolean
add_renamed_heirs(Future *future, const Holder *holder, CommitId child,
		  GArray *heirs, GError **error)
{
	g_autoptr(Tree) before =
		store_tree(future->store, holder->commit, error);
	g_autoptr(Tree) after =
		before ? store_tree(future->store, child, error) : NULL;
	g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(FileChange));

	if (!after)
		return FALSE;
	for (guint32 i = 0; i < after->count; i++) {
		const TreeEntry *entry = &after->entries[i];

		if (!tree_find(before, entry->name))
			g_array_append_val(
				added,
				((FileChange){ entry->name, entry->name,
					       .old_version =
						       entry->version }));
	}

	const char *path = paths_name(before->paths, holder->file.path);
	FileChange own = { path, path, .version = holder->file.version };
	guint found, first = heirs->len;

	if (!changes_find_rename(future->store, added, &own, &found, error))
		return FALSE;
	for (guint i = 0; found != RENAME_NONE && i < added->len; i++) {
		const TreeEntry *entry = tree_find(
			after, g_array_index(added, FileChange, i).path);
		Heir heir = { child,
			      { entry->path, entry->version, entry->lineage },
			      TRUE };

		if (i == found)
			g_array_insert_val(heirs, first, heir);
		else if (entry->lineage == holder->file.lineage &&
			 !is_merge(future, child))
			g_array_append_val(heirs, heir);
	}
	return TRUE;
}

static gboolean
add_heirs(Future *future, const Holder *holder, CommitId child, GArray *heirs,
	  GError **error)
{
	const Bitset *changers = changers_of(future, holder->file.path, error);
	DeltaEntry file = holder->file;

	if (!changers ||
	    ((is_merge(future, child) || bitset_has(changers, child)) &&
	     !store_entry(future->store, child, file.path, &file, error)))
		return FALSE;
	if (!file.version)
		return add_renamed_heirs(future, holder, child, heirs, error);
	g_array_append_val(heirs, ((Heir){ child, file, FALSE }));
	return TRUE;
}

/* Finds the first with the very same content, or sets "twin" to NULL. */
static gboolean
find_twin(Future *future, const Holder *holder, const GArray *heirs,
	  const Heir **twin, GError **error)
{
	*twin = NULL;
	for (guint i = 0; i < heirs->len; i++) {
		const Heir *heir = &g_array_index(heirs, Heir, i);
		VersionId ids[] = { holder->file.version, heir->file.version };

		if (ids[0] != ids[1]) {
			g_autoptr(GPtrArray) both =
				store_versions(future->store, ids, 2, error);

			if (!both)
				return FALSE;
			if (memcmp(((Version *)both->pdata[0])->info.blob,
				   ((Version *)both->pdata[1])->info.blob,
				   BLOB_ID_SIZE) != 0)
				continue;
		}
		if (!*twin || ((*twin)->is_renamed && !heir->is_renamed))
			*twin = heir;
	}
	return TRUE;
}

/*
 * The lines that wait at a file, in a queue that has parents before children.
 */
static GArray *
lines_of_heir(Future *future, const Heir *heir)
{
	GList *next = future->holders.head;

	for (; next && ((Holder *)next->data)->commit <= heir->child;
	     next = next->next) {
		Holder *known = next->data;

		if (known->commit == heir->child &&
		    known->file.path == heir->file.path)
			return known->lines;
	}

	Holder *holder = g_new(Holder, 1);

	*holder = (Holder){ heir->child, heir->file,
			    g_array_new(FALSE, FALSE, sizeof(Traveller)) };
	g_queue_insert_before(&future->holders, next, holder);
	return holder->lines;
}

/* git diffs from the child to the parent, which can pair other lines. */
static gboolean
pass_shared_lines(Future *future, Holder *holder, const Heir *heir,
		  GError **error)
{
	g_auto(FileDiff) diff = { 0 };

	if (!file_diff_load(&diff, future->store, heir->file.version,
			    holder->file.version, DIFF_AS_BLAME, error))
		return FALSE;
	if (diff.is_binary || diff.is_unreadable)
		return TRUE;

	g_autofree guint32 *places = g_new0(guint32, diff.new.count + 1);
	for (guint i = 0; i <= diff.hunks->len; i++) {
		Hunk same = diff_stretch_before(diff.hunks, i, diff.old.count);

		for (guint32 n = 0; n < same.new_count; n++)
			places[same.new_start + n] = same.old_start + n + 1;
	}

	Traveller *lines = (Traveller *)holder->lines->data;
	guint kept = 0;
	for (guint i = 0; i < holder->lines->len; i++)
		if (places[lines[i].line])
			g_array_append_val(
				lines_of_heir(future, heir),
				((Traveller){ lines[i].index,
					      places[lines[i].line] - 1 }));
		else
			lines[kept++] = lines[i];
	g_array_set_size(holder->lines, kept);
	return TRUE;
}

/* No child has these lines. One that is no merge removed them itself. */
static void
settle(Future *future, const Holder *holder, const Ids *children)
{
	CommitId lost_in = 0;

	for (guint i = 0; children && i < children->len; i++)
		if (!lost_in || (is_merge(future, lost_in) &&
				 !is_merge(future, ids_data(children)[i])))
			lost_in = ids_data(children)[i];
	for (guint i = 0; i < holder->lines->len; i++) {
		guint32 index =
			g_array_index(holder->lines, Traveller, i).index;

		ids_data(future->last_seen)[index] = holder->commit;
		future->lost_in[index] = lost_in;
	}
}

static gboolean
pass_on(Future *future, Holder *holder, GError **error)
{
	const Ids *children = g_hash_table_lookup(
		future->children, GUINT_TO_POINTER(holder->commit));
	g_autoptr(GArray) heirs = g_array_new(FALSE, FALSE, sizeof(Heir));
	const Heir *twin;

	for (guint i = 0; children && i < children->len; i++)
		if (!add_heirs(future, holder, ids_data(children)[i], heirs,
			       error))
			return FALSE;
	if (!find_twin(future, holder, heirs, &twin, error))
		return FALSE;
	if (twin) {
		g_array_append_vals(lines_of_heir(future, twin),
				    holder->lines->data, holder->lines->len);
		return TRUE;
	}
	for (guint i = 0; i < heirs->len && holder->lines->len > 0; i++)
		if (!pass_shared_lines(future, holder,
				       &g_array_index(heirs, Heir, i), error))
			return FALSE;
	settle(future, holder, children);
	return TRUE;
}

static gboolean
walk(Future *future, const Target *target, guint32 count, GError **error)
{
	const TreeEntry *entry = target->entry;
	Heir first = { future->from,
		       { entry->path, entry->version, entry->lineage },
		       FALSE };

	list_children(future);
	future->changers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (guint32 i = 0; i < count; i++)
		g_array_append_val(lines_of_heir(future, &first),
				   ((Traveller){ i, target->start + i }));
	while (!g_queue_is_empty(&future->holders)) {
		g_autoptr(Holder) holder = g_queue_pop_head(&future->holders);

		if (tool_out_of_time(future->call))
			return fail(
				error, ANNALS_ERROR_LIMIT,
				"ran out of time following the lines through merges\n"
				"hint: Ask for fewer lines, or start from a later version.");
		if (!pass_on(future, holder, error))
			return FALSE;
	}
	return TRUE;
}

/* The first of "commits" that removed a line, or 0. */
static CommitId
earliest_remover(const Future *future, const Bitset *commits, Instance instance,
		 const BlockRemovals *of_block)
{
	const GArray *removals = of_block->removals;
	CommitId earliest = 0;

	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		if (removal_covers(removal, instance_index(instance)) &&
		    bitset_has(commits, removal->commit) &&
		    (!earliest || graph_compare(future->graph, removal->commit,
						earliest) < 0))
			earliest = removal->commit;
	}
	return earliest;
}

/* The commits that "tip" has and "base" has not, for the caller to free. */
static Bitset *
commits_between(const Graph *graph, CommitId base, CommitId tip)
{
	Bitset *commits = graph_ancestors(graph, tip);
	g_autofree Bitset *earlier = graph_ancestors(graph, base);

	for (gsize i = 0; i < bitset_words(graph_last(graph)); i++)
		commits[i] &= ~earlier[i];
	return commits;
}

/* A merge that lacks a line has mostly just brought in its removal. */
static void
name_removers_among_merges(const Future *future, Slice *slice,
			   const GPtrArray *removals)
{
	const CommitId *last_seen = ids_data(future->last_seen);
	g_autofree Bitset *merged = NULL;
	CommitId merged_into = 0;

	for (guint32 i = 0; i < slice->count; i++) {
		TaggedLine *line = &slice->lines[i];
		CommitId lost_in = future->lost_in[i];

		line->tag.commit = lost_in;
		if (!lost_in || !is_merge(future, lost_in))
			continue;
		if (merged_into != last_seen[i]) {
			merged_into = last_seen[i];
			g_free(merged);
			merged = commits_between(future->graph, merged_into,
						 lost_in);
		}

		CommitId remover = earliest_remover(
			future, merged, line->instance,
			removals->pdata[ids_position(
				slice->blocks.ids,
				instance_block(line->instance))]);
		if (remover)
			line->tag.commit = remover;
	}
}

/*
 * Where there are no merges. Returns how many lines are gone with no removal on
 * record, as after an unreadable version, or -1.
 */
static gint64
name_removers_in_line(Future *future, const Target *target, Slice *slice,
		      const GPtrArray *removals, GError **error)
{
	const Segments *segments = store_segments(future->store, error);
	g_autoptr(Tree) tree =
		segments ? store_tree(future->store, future->head, error) :
			   NULL;
	g_autoptr(Ids) ids = ids_new();

	if (!tree)
		return -1;
	tree_family_versions(tree, segments,
			     segments_family(segments, target->entry->lineage),
			     ids);

	g_autoptr(GPtrArray) at_head =
		store_versions(future->store, ids_data(ids), ids->len, error);
	gint64 unexplained = 0;

	for (guint32 i = 0; at_head && i < slice->count; i++) {
		TaggedLine *line = &slice->lines[i];
		CommitId remover = earliest_remover(
			future, future->later, line->instance,
			removals->pdata[ids_position(
				slice->blocks.ids,
				instance_block(line->instance))]);
		gboolean is_kept = FALSE;

		/* One part of a split file may keep what another removes. */
		for (guint n = 0; !is_kept && n < at_head->len; n++)
			is_kept =
				version_has(at_head->pdata[n], line->instance);
		if (is_kept)
			remover = 0;
		unexplained += !is_kept && !remover;
		line->tag.commit = remover;
		ids_data(future->last_seen)[i] =
			remover ? graph_parent(future->graph, remover, 0) :
				  future->head;
	}
	return at_head ? unexplained : -1;
}

static gboolean
has_merges(const Future *future)
{
	bitset_foreach(id, future->later, graph_last(future->graph) + 1)
		if (is_merge(future, id))
			return TRUE;
	return FALSE;
}

Ids *
reverse_blame(ToolCall *call, Store *store, const Target *target, Slice *slice,
	      CommitId head, GError **error)
{
	const Graph *graph = store_graph(store, error);
	g_autoptr(GPtrArray) removals =
		graph ? store_removals(store, slice->blocks.ids, error) : NULL;

	if (!removals)
		return NULL;

	CommitId from = target->place.revision.commit;
	g_auto(Future) future = {
		.call = call,
		.store = store,
		.graph = graph,
		.from = from,
		.head = head,
		.later = commits_between(graph, from, head),
		.last_seen = g_array_set_size(ids_new(), slice->count),
		.lost_in = g_new0(CommitId, slice->count + 1),
	};

	gint64 unexplained =
		has_merges(&future) ?
			slice->count :
			name_removers_in_line(&future, target, slice, removals,
					      error);

	if (unexplained < 0 ||
	    (unexplained > 0 && !walk(&future, target, slice->count, error)))
		return NULL;
	if (unexplained > 0)
		name_removers_among_merges(&future, slice, removals);
	return g_steal_pointer(&future.last_seen);
}
