#include "query/code/pickaxe.h"

#include "query/code/changes.h"

/* A matching line that a commit added or removed. */
typedef struct {
	CommitId commit;
	PathId path;
	gint32 weight;	   /* its matches; negative if it was removed */
	guint32 order;	   /* within the file's diff */
	Instance instance; /* or 0, if it is in "text" */
	const GString *text;
} Event;

/*
 * A change whose diff, as git log makes it, the tags and removals may not give.
 */
typedef struct {
	CommitId commit;
	PathId old_path, path;
	VersionId old_version, version;
	LineageId old_lineage, lineage;
	Irregularity irregular;
} IrregularChange;

typedef struct {
	Cached cached;
	guint count;
	IrregularChange changes[];
} IrregularChanges;

struct Pickaxe {
	Scanner *scanner;
	const Matcher *matcher;
	PickaxeKind kind;
	const Ids *paths;
	const Bitset *commits;

	GMutex lock;
	GArray *events;
	Bitset *families; /* that have a matching line */
	GPtrArray *texts;
};

static gpointer
load_irregular_changes(Store *store, GError **error)
{
	static const char sql[] =
		"SELECT commit, old_path, path, old_version, version,"
		"       (SELECT lineage FROM history_version WHERE generation = $1 AND id = c.old_version),"
		"       (SELECT lineage FROM history_version WHERE generation = $1 AND id = c.version),"
		"       irregular FROM history_change c"
		" WHERE generation = $1 AND (irregular > 0 OR old_path <> path)";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);

	if (!rows)
		return NULL;

	IrregularChanges *all = cached_new(
		sizeof *all + PQntuples(rows) * sizeof(IrregularChange), NULL);
	all->count = PQntuples(rows);
	for (int i = 0; i < PQntuples(rows); i++)
		all->changes[i] = (IrregularChange){
			db_get_int(rows, i, 0),
			db_get_int(rows, i, 1),
			db_get_int(rows, i, 2),
			db_get_int(rows, i, 3),
			db_get_int(rows, i, 4),
			MIN(db_get_int(rows, i, 5), store->last_lineage),
			MIN(db_get_int(rows, i, 6), store->last_lineage),
			db_get_int(rows, i, 7)
		};
	return all;
}

static gboolean
takes_path(const Pickaxe *pickaxe, PathId path)
{
	return !pickaxe->paths || ids_contain(pickaxe->paths, path);
}

/* Returns -1 on failure. */
static gint32
weigh(const Pickaxe *pickaxe, Span line, GError **error)
{
	if (pickaxe->kind == PICKAXE_CHANGED_LINES)
		return 1;

	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(MatchSpan));
	return matcher_spans(pickaxe->matcher, line.data, line.size, parts,
			     error) ?
		       (gint32)parts->len :
		       -1;
}

static void
add_event(const Pickaxe *pickaxe, GArray *events, Event event)
{
	if (bitset_has(pickaxe->commits, event.commit) &&
	    takes_path(pickaxe, event.path))
		g_array_append_val(events, event);
}

static gboolean
collect(const Block *block, const GArray *hits, const GArray *removals,
	gpointer data, GError **error)
{
	Pickaxe *pickaxe = data;
	g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(Event));
	g_autofree gint32 *weights = g_new0(gint32, block->lines.count);

	for (guint i = 0; i < hits->len; i++) {
		guint32 index = g_array_index(hits, LineHit, i).index;
		Tag tag = block_tag(block, index);

		weights[index] =
			weigh(pickaxe, lines_span(&block->lines, index), error);
		if (weights[index] < 0)
			return FALSE;
		add_event(pickaxe, events,
			  (Event){ tag.commit, tag.path, weights[index],
				   tag.line, instance_at(block->id, index),
				   NULL });
	}
	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		for (guint32 index = removal->first;
		     index < block->lines.count &&
		     removal_covers(removal, index);
		     index++)
			if (weights[index] > 0)
				add_event(
					pickaxe, events,
					(Event){ removal->commit, removal->path,
						 -weights[index],
						 block_tag(block, index).line,
						 instance_at(block->id, index),
						 NULL });
	}

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pickaxe->lock);
	bitset_add(pickaxe->families,
		   pickaxe->scanner->segments->family_of_block[block->id]);
	/* Sorting takes as much again. */
	if (scanner_reserve(pickaxe->scanner, 2 * sizeof(Event) * events->len))
		g_array_append_vals(pickaxe->events, events->data, events->len);
	return TRUE;
}

static gboolean
add_diff_side(Pickaxe *pickaxe, GArray *events, Event event, const Lines *lines,
	      guint32 start, guint32 count, GError **error)
{
	gint32 sign = event.weight;

	for (guint32 i = start; i < start + count; i++) {
		Span line = lines_span(lines, i);
		gboolean matches = FALSE;

		if (!matcher_test(pickaxe->matcher, line.data, line.size,
				  &matches, error))
			return FALSE;
		if (!matches)
			continue;

		gint32 weight = weigh(pickaxe, line, error);
		if (weight < 0)
			return FALSE;
		g_ptr_array_add(pickaxe->texts,
				g_string_new_len(line.data, (gssize)line.size));
		event.weight = sign * weight;
		event.order = i;
		event.text = pickaxe->texts->pdata[pickaxe->texts->len - 1];
		g_array_append_val(events, event);
	}
	return TRUE;
}

/*
 * To git log -- PATHS, a rename across their edge is an addition or a deletion.
 */
static gboolean
diff_again(Pickaxe *pickaxe, const IrregularChange *change, GArray *events,
	   GError **error)
{
	gboolean has_new = takes_path(pickaxe, change->path);
	Event event = { .commit = change->commit,
			.path = has_new ? change->path : change->old_path };
	g_auto(FileDiff) diff = { 0 };

	if (!file_diff_load(&diff, pickaxe->scanner->store,
			    takes_path(pickaxe, change->old_path) ?
				    change->old_version :
				    0,
			    has_new ? change->version : 0, DIFF_AS_SHOW, error))
		return FALSE;
	for (guint i = 0; i < diff.hunks->len; i++) {
		const Hunk *hunk = &g_array_index(diff.hunks, Hunk, i);

		event.weight = -1;
		if (!add_diff_side(pickaxe, events, event, &diff.old,
				   hunk->old_start, hunk->old_count, error))
			return FALSE;
		event.weight = 1;
		if (!add_diff_side(pickaxe, events, event, &diff.new,
				   hunk->new_start, hunk->new_count, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
needs_diff(const Pickaxe *pickaxe, const IrregularChange *change)
{
	const Segments *segments = pickaxe->scanner->segments;
	gboolean has_old = takes_path(pickaxe, change->old_path);
	gboolean has_new = takes_path(pickaxe, change->path);

	/* Other lines of the same pair of files leave its counts the same. */
	gboolean is_irregular = has_old != has_new ||
				change->irregular == IRREGULAR_PAIR ||
				(change->irregular == IRREGULAR_LINES &&
				 pickaxe->kind == PICKAXE_CHANGED_LINES);

	return is_irregular && (has_old || has_new) &&
	       bitset_has(pickaxe->commits, change->commit) &&
	       (bitset_has(pickaxe->families,
			   segments_family(segments, change->old_lineage)) ||
		bitset_has(pickaxe->families,
			   segments_family(segments, change->lineage)));
}

static gpointer
change_key(CommitId commit, PathId path)
{
	return GSIZE_TO_POINTER((guint64)commit << 32 | path);
}

static gboolean
mend_irregular_changes(Pickaxe *pickaxe, GError **error)
{
	const IrregularChanges *all =
		store_keep(pickaxe->scanner->store, CACHED_ODDITIES,
			   load_irregular_changes, error);
	g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) mended = g_array_new(FALSE, FALSE, sizeof(Event));

	for (guint i = 0; all && i < all->count; i++) {
		const IrregularChange *change = &all->changes[i];

		if (!needs_diff(pickaxe, change) ||
		    !scanner_goes_on(pickaxe->scanner))
			continue;
		if (!diff_again(pickaxe, change, mended, error))
			return FALSE;
		g_hash_table_add(replaced,
				 change_key(change->commit, change->path));
	}

	Event *events = (Event *)pickaxe->events->data;
	guint kept = 0;
	for (guint i = 0; i < pickaxe->events->len; i++)
		if (!g_hash_table_contains(
			    replaced,
			    change_key(events[i].commit, events[i].path)))
			events[kept++] = events[i];
	g_array_append_vals(g_array_set_size(pickaxe->events, kept),
			    mended->data, mended->len);
	return all != NULL;
}

/* By commit; then by file, removed lines before added ones. */
static int
compare_events(gconstpointer a, gconstpointer b, gpointer paths)
{
	const Event *left = a, *right = b;

	if (left->commit != right->commit)
		return left->commit < right->commit ? -1 : 1;
	if (left->path != right->path)
		return strcmp(paths_name(paths, left->path),
			      paths_name(paths, right->path));
	if ((left->weight < 0) != (right->weight < 0))
		return left->weight < 0 ? -1 : 1;
	return (left->order > right->order) - (left->order < right->order);
}

/* Keeps the events of the files that count, and in "commits" their commits. */
static void
keep_counted(Pickaxe *pickaxe, const Graph *graph, Bitset *commits)
{
	Event *events = (Event *)pickaxe->events->data;
	guint kept = 0;

	memset(commits, 0, bitset_words(graph_last(graph)) * sizeof *commits);
	for (guint start = 0, end = 0; start < pickaxe->events->len;
	     start = end) {
		Event first = events[start];
		gint64 balance = 0;

		while (end < pickaxe->events->len &&
		       events[end].commit == first.commit &&
		       events[end].path == first.path)
			balance += events[end++].weight;

		/* git log shows no diff for a merge, so it finds none. */
		if (graph_node(graph, first.commit)->parent_count > 1 ||
		    (pickaxe->kind == PICKAXE_OCCURRENCES && balance == 0))
			continue;
		bitset_add(commits, first.commit);
		while (start < end)
			events[kept++] = events[start++];
	}
	g_array_set_size(pickaxe->events, kept);
}

static void
text_free(gpointer text)
{
	g_string_free(text, TRUE);
}

Pickaxe *
pickaxe_run(Scanner *scanner, const Matcher *matcher, PickaxeKind kind,
	    const Ids *paths, Bitset *commits, GError **error)
{
	const Graph *graph = store_graph(scanner->store, error);
	const Paths *names = graph ? store_paths(scanner->store, error) : NULL;
	g_autoptr(Ids) followed =
		names && paths ? scanner_narrow(scanner, paths, error) : NULL;

	if (!names || (paths && !followed))
		return NULL;

	g_autoptr(Pickaxe) pickaxe = g_new(Pickaxe, 1);
	*pickaxe =
		(Pickaxe){ .scanner = scanner,
			   .matcher = matcher,
			   .kind = kind,
			   .paths = paths,
			   .commits = commits,
			   .events = g_array_new(FALSE, FALSE, sizeof(Event)),
			   .families = bitset_new(scanner->store->last_lineage),
			   .texts = g_ptr_array_new_with_free_func(text_free) };
	g_mutex_init(&pickaxe->lock);
	if (!scan_blocks(scanner, matcher, TRUE, collect, pickaxe, error) ||
	    !mend_irregular_changes(pickaxe, error))
		return NULL;

	g_array_sort_with_data(pickaxe->events, compare_events,
			       (gpointer)names);
	keep_counted(pickaxe, graph, commits);
	return g_steal_pointer(&pickaxe);
}

void
pickaxe_free(Pickaxe *pickaxe)
{
	g_mutex_clear(&pickaxe->lock);
	g_array_unref(pickaxe->events);
	g_free(pickaxe->families);
	g_ptr_array_unref(pickaxe->texts);
	g_free(pickaxe);
}

static guint
first_event_from(const Pickaxe *pickaxe, CommitId commit)
{
	guint low = 0, high = pickaxe->events->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(pickaxe->events, Event, middle).commit <
		    commit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

GPtrArray *
pickaxe_lines(const Pickaxe *pickaxe, CommitId commit, guint most, guint *total,
	      GError **error)
{
	Store *store = pickaxe->scanner->store;
	guint first = first_event_from(pickaxe, commit);

	*total = first_event_from(pickaxe, commit + 1) - first;

	guint shown = MIN(*total, most);
	const Event *events = &g_array_index(pickaxe->events, Event, first);
	g_auto(BlockSet) blocks = { 0 };
	Ids *ids = ids_new();

	for (guint i = 0; i < shown; i++)
		if (events[i].instance)
			ids_add(ids, instance_block(events[i].instance));
	if (!block_set_load(&blocks, store, ids, TRUE, error))
		return NULL;

	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	for (const Event *event = events; event < events + shown; event++) {
		Span text = event->instance ?
				    block_set_line(&blocks, event->instance) :
				    span_of_string(event->text);
		PickaxeLine *line = g_malloc(sizeof *line + text.size);

		line->path = paths_name(store_paths(store, NULL), event->path);
		line->is_removed = event->weight < 0;
		line->size = text.size;
		memcpy(line->text, text.data, text.size);
		g_ptr_array_add(lines, line);
	}
	return lines;
}
