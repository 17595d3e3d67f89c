/*
 * query/code/symbol_history.c - a name's definitions through all of history
 *
 * A busy file has thousands of versions, and outlining each would take seconds.
 * But a version is a list of line instances, and the index finds those that
 * have the name. A change can matter only if it adds or removes one of them, or
 * alters the lines around one that is known to define the name. Only such
 * changes are outlined.
 */
#include "query/code/symbol_history.h"

#include "query/code/past.h"
#include "query/code/presence.h"

#define ALL_KINDS G_MAXUINT
#define MAX_EARLIER_NAMES 8

/* So many versions are outlined in search of other files that defined it. */
#define MAX_PROBES 300

/* In a larger commit, a move is looked for only in files that have the name. */
#define MAX_FILES_COMPARED 40

/* A line instance that has the name. */
typedef struct {
	const Sighting *sighting;

	/* If it defines the name: how far its signature reaches from it. */
	gboolean defines;
	guint32 lines_before, lines_after;
} NameLine;

/* The search for one name. */
typedef struct {
	SymbolHistory *history;
	ToolCall *call;
	Store *store;
	const Paths *paths;
	const char *name;
	const Bitset *commits; /* that count */

	Past *past;
	GHashTable *lines;    /* from an Instance to its NameLine */
	Bitset *blocks;	      /* that hold those */
	Ids *queue;	      /* the paths that have defined it */
	guint followed;	      /* how many of them are done */
	GHashTable *compared; /* from a commit to its DefinitionChanges */
} Trace;

static void
trace_clear(Trace *trace)
{
	g_clear_pointer(&trace->past, past_free);
	g_clear_pointer(&trace->lines, g_hash_table_unref);
	g_clear_pointer(&trace->queue, g_array_unref);
	g_clear_pointer(&trace->compared, g_hash_table_unref);
	g_free(trace->blocks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)

static gboolean
goes_on(const Trace *trace)
{
	gboolean is_late = tool_out_of_time(trace->call);

	trace->history->is_cut |= is_late;
	return !is_late;
}

static gboolean
find_name_lines(Trace *trace, GError **error)
{
	Store *store = trace->store;
	g_autoptr(Matcher) matcher = name_matcher(trace->name, error);
	g_autoptr(Scanner) scanner =
		matcher ? scanner_new(trace->call, store, matcher, error) :
			  NULL;
	g_autoptr(PathFilter) all = filter_for_folder("");
	g_auto(Range) range = { 0 };

	if (!scanner || !range_resolve(store, "all", &range, error) ||
	    !(trace->past = past_search(scanner, matcher, &range, all, error)))
		return FALSE;
	trace->history->is_cut |= scanner->cut_short;
	trace->lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
					     g_free);
	trace->blocks = bitset_new(store->last_block);
	for (guint i = 0; i < trace->past->sightings->len; i++) {
		Sighting *sighting =
			&g_array_index(trace->past->sightings, Sighting, i);
		NameLine *line = g_new0(NameLine, 1);

		line->sighting = sighting;
		g_hash_table_insert(trace->lines, &sighting->instance, line);
		bitset_add(trace->blocks, instance_block(sighting->instance));
	}
	return TRUE;
}

static NameLine *
name_line(const Trace *trace, Instance instance)
{
	BlockId block = instance_block(instance);

	return block <= trace->store->last_block &&
			       bitset_has(trace->blocks, block) ?
		       g_hash_table_lookup(trace->lines, &instance) :
		       NULL;
}

static void
enqueue(Trace *trace, const char *name)
{
	PathId path = paths_find(trace->paths, name);

	if (!ids_find(trace->queue, path, NULL))
		ids_add(trace->queue, path);
}

/* Equal for two versions that are sure to define the name in the same way. */
static gboolean
digest_version(const Trace *trace, VersionId id, guint64 *digest,
	       GError **error)
{
	*digest = 0;
	if (!id)
		return TRUE;

	g_autoptr(Version) version = store_version(trace->store, id, error);
	if (!version)
		return FALSE;

	g_autofree Instance *instances = version_instances(version);
	for (guint32 i = 0; i < version->info.lines; i++) {
		const NameLine *line = name_line(trace, instances[i]);

		if (!line)
			continue;
		for (guint32 at = i - MIN(i, line->lines_before);
		     at <= i + line->lines_after && at < version->info.lines;
		     at++)
			*digest = *digest * 0x9e3779b97f4a7c15 + instances[at];
	}
	return TRUE;
}

static gboolean
touches_name(const Trace *trace, const FileChange *change, gboolean *touches,
	     GError **error)
{
	guint64 old, new;

	if (!digest_version(trace, change->old_version, &old, error) ||
	    !digest_version(trace, change->version, &new, error))
		return FALSE;
	*touches = old != new || (old && change->old_path != change->path);
	return TRUE;
}

static guint32
newlines_in(const char *start, const char *end)
{
	guint32 count = 0;

	for (; start < end; start++)
		count += *start == '\n';
	return count;
}

/*
 * Outlines a version, and marks the lines that define the name. Adds their
 * signatures to "signatures".
 */
static gboolean
read_version(Trace *trace, SourceId id, GString *signatures, GError **error)
{
	if (!id.version || !path_may_be_source(id.path))
		return TRUE;

	g_autoptr(Source) source = source_of_file(trace->store, id, error);
	g_autoptr(Version) version =
		source ? store_version(trace->store, id.version, error) : NULL;
	if (!version)
		return FALSE;

	const Outline *outline = &source->outline;
	g_autofree Instance *instances = version_instances(version);
	for (guint i = 0; outline->language != LANGUAGE_UNKNOWN &&
			  i < outline->definitions->len;
	     i++) {
		const Definition *next = outline_definition(outline, i);

		if (!definition_is_named(next, trace->name))
			continue;

		g_autofree char *signature =
			definition_signature(outline, next);
		guint32 before =
			newlines_in(next->text.data, next->written.data);
		NameLine *line =
			name_line(trace, instances[next->start + before]);

		g_string_append_printf(signatures, "%s\n", signature);
		if (!line)
			continue;

		/* One more each way shows a line that is added to it. */
		line->defines = TRUE;
		line->lines_before = before + 1;
		line->lines_after = 1 + newlines_in(next->written.data,
						    span_end(next->heading));
	}
	return TRUE;
}

/* The files of a commit between which a definition may have moved. */
static GArray *
files_to_compare(const Trace *trace, CommitId commit, GError **error)
{
	g_autoptr(GArray) all =
		changes_of_commit(trace->call, trace->store, commit, error);
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(FileChange));

	for (guint i = 0; all && i < all->len; i++) {
		FileChange change = g_array_index(all, FileChange, i);
		gboolean touches = FALSE;

		if (!touches_name(trace, &change, &touches, error))
			return NULL;

		/* As two files, so that what they define is seen to move. */
		if (touches && change.old_path != change.path) {
			FileChange deleted = { .old_path = change.old_path,
					       .path = change.old_path,
					       .old_version =
						       change.old_version };

			g_array_append_val(files, deleted);
			change.old_path = change.path;
			change.old_version = 0;
		}
		if (touches || all->len <= MAX_FILES_COMPARED)
			g_array_append_val(files, change);
	}
	return all ? g_steal_pointer(&files) : NULL;
}

/* Lends the DefinitionChanges of some files. */
static const GArray *
compare_files(Trace *trace, const GArray *files, GError **error)
{
	DefinitionDiff *diff = definition_diff_new(ALL_KINDS);

	g_ptr_array_add(trace->history->diffs, diff);
	return definition_diff_add_files(diff, trace->call, trace->store, files,
					 NULL, error) ?
		       definition_diff_finish(diff) :
		       NULL;
}

static const GArray *
compare_commit(Trace *trace, CommitId commit, GError **error)
{
	gpointer key = GUINT_TO_POINTER(commit);

	if (!g_hash_table_contains(trace->compared, key)) {
		g_autoptr(GArray) files =
			files_to_compare(trace, commit, error);

		g_hash_table_insert(
			trace->compared, key,
			files ? (gpointer)compare_files(trace, files, error) :
				NULL);
	}
	return g_hash_table_lookup(trace->compared, key);
}

static gboolean
side_is(const Trace *trace, const DefinitionSide *side, const char *path)
{
	return side && (!path || g_str_equal(side->path, path)) &&
	       name_means(trace->name, span_of(side->name),
			  span_of(side->scope), side->kind);
}

/*
 * "typedef struct name { ... } name;" changes twice, and a move is in two
 * files.
 */
static gboolean
is_known(const SymbolHistory *history, const SymbolEvent *event)
{
	const DefinitionChange *change = &event->change;
	const DefinitionSide *side = change->new ? change->new : change->old;

	for (guint i = history->events->len; i-- > 0;) {
		const SymbolEvent *earlier =
			&g_array_index(history->events, SymbolEvent, i);
		const DefinitionSide *other =
			change->new ? earlier->change.new : earlier->change.old;

		if (earlier->commit == event->commit && other &&
		    other->line == side->line &&
		    g_str_equal(other->path, side->path))
			return TRUE;
	}
	return FALSE;
}

/*
 * Keeps those changes that are to the name in one file, and queues its moves.
 */
static void
add_events(Trace *trace, CommitId commit, const char *path,
	   const GArray *changes)
{
	for (guint i = 0; i < changes->len; i++) {
		SymbolEvent event = {
			commit, g_array_index(changes, DefinitionChange, i)
		};
		const DefinitionSide *old = event.change.old,
				     *new = event.change.new;

		if ((!side_is(trace, old, path) &&
		     !side_is(trace, new, path)) ||
		    (definition_status(&event.change) == DEFINITION_CHANGED &&
		     !signature_changed(&event.change)))
			continue;
		if (side_is(trace, old, NULL))
			enqueue(trace, old->path);
		if (side_is(trace, new, NULL))
			enqueue(trace, new->path);
		if (!is_known(trace->history, &event))
			g_array_append_val(trace->history->events, event);
	}
}

static guint32
lines_of(const GString *text)
{
	return newlines_in(text->str, text->str + text->len);
}

static gboolean
follow_change(Trace *trace, CommitId commit, const char *path,
	      FileChange change, GError **error)
{
	g_autoptr(GString) old = g_string_new(NULL);
	g_autoptr(GString) new = g_string_new(NULL);
	gboolean is_renamed = change.old_path != change.path, touches;

	if (!touches_name(trace, &change, &touches, error))
		return FALSE;
	if (!touches)
		return TRUE;
	if (!read_version(trace,
			  (SourceId){ change.old_version, change.old_path },
			  old, error) ||
	    !read_version(trace, (SourceId){ change.version, change.path }, new,
			  error))
		return FALSE;
	if (g_string_equal(old, new) && (!is_renamed || old->len == 0))
		return TRUE;

	/* Other files matter only if a definition came or went. */
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(FileChange));
	const GArray *changes =
		is_renamed || lines_of(old) != lines_of(new) ?
			compare_commit(trace, commit, error) :
			compare_files(trace, g_array_append_val(files, change),
				      error);
	if (changes)
		add_events(trace, commit, path, changes);
	return changes != NULL;
}

/* Parents come first, so a definition's line is known before it is changed. */
static gboolean
follow_path(Trace *trace, PathId path, GError **error)
{
	static const char sql[] =
		"SELECT commit, old_path, path, old_version, version FROM history_change"
		" WHERE generation = $1 AND (path = $2 OR old_path = $2 AND old_path <> path)"
		" ORDER BY commit";
	Store *store = trace->store;
	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(path)), error);
	g_autoptr(Ids) ids = ids_new();

	if (!rows)
		return FALSE;
	for (int row = 0; row < PQntuples(rows); row++)
		if (db_get_int(rows, row, 4))
			ids_add(ids, db_get_int(rows, row, 4));

	/* One statement brings them all into the cache. */
	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);
	for (int row = 0; versions && row < PQntuples(rows) && goes_on(trace);
	     row++) {
		CommitId commit = db_get_int(rows, row, 0);
		FileChange change = {
			.old_path = paths_name(trace->paths,
					       db_get_int(rows, row, 1)),
			.path = paths_name(trace->paths,
					   db_get_int(rows, row, 2)),
			.old_version = db_get_int(rows, row, 3),
			.version = db_get_int(rows, row, 4)
		};

		if (commit <= store->last_commit &&
		    bitset_has(trace->commits, commit) &&
		    !follow_change(trace, commit,
				   paths_name(trace->paths, path), change,
				   error))
			return FALSE;
	}
	return versions != NULL;
}

static gboolean
follow_queue(Trace *trace, GError **error)
{
	while (trace->followed < trace->queue->len && goes_on(trace))
		if (!follow_path(trace,
				 ids_data(trace->queue)[trace->followed++],
				 error))
			return FALSE;
	return TRUE;
}

/* Follows the file in which a line was added, if that defined the name then. */
static gboolean
probe(Trace *trace, const Sighting *sighting, GError **error)
{
	static const char sql[] =
		"SELECT version FROM history_change"
		" WHERE generation = $1 AND commit = $2 AND path = $3";
	Store *store = trace->store;
	const char *path = paths_name(trace->paths, sighting->path);
	g_autoptr(GString) signatures = g_string_new(NULL);
	g_autoptr(Ids) versions = ids_new();

	if (!ids_query(versions, store->db, sql,
		       DB_PARAMS(db_int(store->generation),
				 db_int(sighting->commit),
				 db_int(sighting->path)),
		       error) ||
	    (versions->len > 0 &&
	     !read_version(trace, (SourceId){ ids_data(versions)[0], path },
			   signatures, error)))
		return FALSE;
	if (signatures->len > 0)
		enqueue(trace, path);
	return follow_queue(trace, error);
}

/*
 * Whether a line may be code that begins at the margin, as most definitions do.
 */
static gboolean
is_at_margin(Span line)
{
	return !byte_in(span_at(line, 0), " \t/");
}

/* Whether the definitions that are known so far are, and there are some. */
static gboolean
defines_at_margin(const Trace *trace)
{
	const GArray *events = trace->history->events;

	for (guint i = 0; i < events->len; i++) {
		DefinitionChange change =
			g_array_index(events, SymbolEvent, i).change;

		if (side_is(trace, change.new, NULL) &&
		    change.new->kind < DEFINES_ENUMERATOR &&
		    !*change.new->scope)
			return TRUE;
	}
	return FALSE;
}

/*
 * Looks for definitions that no move connects with the known ones. The indented
 * lines of a function's name are its calls, and far too many to try.
 */
static gboolean
follow_others(Trace *trace, GError **error)
{
	const GArray *array = trace->past->lines;
	const PastLine *lines = (const PastLine *)array->data;
	g_auto(BlockSet) blocks = { 0 };
	guint probes = 0;

	if (!past_load_texts(trace->store, lines, array->len, &blocks, error))
		return FALSE;
	for (gboolean at_margin = TRUE;; at_margin = FALSE) {
		for (guint i = 0; i < array->len && goes_on(trace); i++) {
			const Sighting *first = lines[i].first;
			Span text = block_set_line(&blocks, first->instance);

			if (is_at_margin(text) != at_margin ||
			    !path_may_be_source(lines[i].path) ||
			    ids_find(trace->queue, first->path, NULL))
				continue;
			if (++probes > MAX_PROBES) {
				trace->history->is_cut = TRUE;
				return TRUE;
			}
			if (!probe(trace, first, error))
				return FALSE;
		}
		if (!at_margin || defines_at_margin(trace))
			return TRUE;
	}
}

/* A ref defines the name if it has any of the lines that did. */
static gboolean
find_refs(const Trace *trace, GError **error)
{
	g_autoptr(Presence) presence = presence_new(trace->store, error);
	const GArray *sightings = trace->past->sightings;

	for (guint i = 0; presence && i < sightings->len; i++) {
		const Sighting *sighting =
			&g_array_index(sightings, Sighting, i);

		if (!name_line(trace, sighting->instance)->defines ||
		    !goes_on(trace))
			continue;

		g_autoptr(Ids) block = ids_new();
		ids_add(block, instance_block(sighting->instance));

		g_autoptr(GPtrArray) all =
			store_removals(trace->store, block, error);
		if (!all ||
		    !presence_add_line(
			    presence, sighting->instance, sighting->commit,
			    ((const BlockRemovals *)all->pdata[0])->removals,
			    trace->history->refs, error))
			return FALSE;
	}
	return presence != NULL;
}

/* "like" gives all but the name and the commits. */
static gboolean
trace_init(Trace *trace, const Trace *like, const char *name,
	   const Bitset *commits, GError **error)
{
	*trace = (Trace){ .history = like->history,
			  .call = like->call,
			  .store = like->store,
			  .paths = like->paths,
			  .name = name,
			  .commits = commits,
			  .queue = ids_new(),
			  .compared = g_hash_table_new(NULL, NULL) };
	return find_name_lines(trace, error);
}

static gboolean
has_event_in(const GArray *events, const Bitset *commits)
{
	for (guint i = 0; i < events->len; i++)
		if (bitset_has(commits,
			       g_array_index(events, SymbolEvent, i).commit))
			return TRUE;
	return FALSE;
}

/* Other branches mostly repeat these, as back-patches. */
static gboolean
keep_own_branches(const Trace *trace, const Revision *revision, GError **error)
{
	Store *store = trace->store;
	const Graph *graph = store_graph(store, NULL);
	const Ref *main =
		refs_named(store_refs(store, NULL), store->main_branch);
	const Ref *branch = revision_branch(store, revision, error);
	GArray *events = trace->history->events;

	if (!branch)
		return FALSE;

	g_autofree Bitset *own = graph_ancestors(graph, branch->commit);
	bitset_add(own, main ? main->commit : branch->commit);
	graph_add_ancestors(graph, own);
	for (guint i = has_event_in(events, own) ? events->len : 0; i-- > 0;)
		if (!bitset_has(own,
				g_array_index(events, SymbolEvent, i).commit))
			g_array_remove_index(events, i);
	return TRUE;
}

/*
 * The events of an earlier name are appended, and may name an earlier one yet.
 */
static gboolean
follow_renames(const Trace *first, GError **error)
{
	const Graph *graph = store_graph(first->store, NULL);
	const GArray *events = first->history->events;
	guint own = events->len, names = 0;

	for (guint i = 0; i < events->len && goes_on(first); i++) {
		SymbolEvent event = g_array_index(events, SymbolEvent, i);
		g_auto(Trace) trace = { 0 };

		if (definition_status(&event.change) != DEFINITION_RENAMED ||
		    (i < own && !side_is(first, event.change.new, NULL)))
			continue;
		if (++names > MAX_EARLIER_NAMES) {
			first->history->is_cut = TRUE;
			break;
		}

		const DefinitionSide *old = event.change.old;
		g_autofree char *name = g_strconcat(
			old->scope, *old->scope ? "." : "", old->name, NULL);
		g_autofree Bitset *before = graph_ancestors(
			graph, graph_parent(graph, event.commit, 0));

		if (!trace_init(&trace, first, name, before, error))
			return FALSE;
		enqueue(&trace, old->path);
		if (!follow_queue(&trace, error))
			return FALSE;
	}
	return TRUE;
}

static int
compare_newest_first(gconstpointer a, gconstpointer b, gpointer graph)
{
	return graph_compare(graph, ((const SymbolEvent *)b)->commit,
			     ((const SymbolEvent *)a)->commit);
}

static gboolean
trace_all(const Trace *like, const Revision *revision, const Symbols *known,
	  gboolean only_known, GError **error)
{
	g_autofree Bitset *reachable =
		refs_reachable(store_refs(like->store, NULL),
			       store_graph(like->store, NULL), TRUE);
	g_auto(Trace) trace = { 0 };

	if (!trace_init(&trace, like, like->name, reachable, error))
		return FALSE;
	for (guint i = 0; i < known->list->len; i++)
		enqueue(&trace, symbols_at(known, i)->entry->name);
	return follow_queue(&trace, error) &&
	       (only_known || follow_others(&trace, error)) &&
	       find_refs(&trace, error) &&
	       keep_own_branches(&trace, revision, error) &&
	       follow_renames(&trace, error);
}

gboolean
symbol_history_find(SymbolHistory *history, ToolCall *call, Store *store,
		    const Revision *revision, const char *name,
		    const Symbols *known, gboolean only_known, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;
	const Paths *paths = graph ? store_paths(store, error) : NULL;

	if (!paths)
		return FALSE;
	*history = (SymbolHistory){
		.events = g_array_new(FALSE, FALSE, sizeof(SymbolEvent)),
		.refs = bitset_new(refs->count),
		.diffs = g_ptr_array_new_with_free_func(
			(GDestroyNotify)definition_diff_free)
	};
	if (!trace_all(&(Trace){ .history = history,
				 .call = call,
				 .store = store,
				 .paths = paths,
				 .name = name },
		       revision, known, only_known, error))
		return FALSE;
	g_array_sort_with_data(history->events, compare_newest_first,
			       (gpointer)graph);
	return TRUE;
}

void
symbol_history_clear(SymbolHistory *history)
{
	g_clear_pointer(&history->events, g_array_unref);
	g_clear_pointer(&history->diffs, g_ptr_array_unref);
	g_clear_pointer(&history->refs, g_free);
}
