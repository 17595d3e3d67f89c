#include "query/code/copies.h"

#include "common/history/delta.h"
#include "common/history/graph.h"
#include "common/patch/equal.h"
#include "common/text/path.h"
#include "query/code/scan.h"

/* Shorter lines, and comments with their licences, are in many files. */
#define TELLING_LINE_BYTES 12
#define MIN_TELLING_LINES 3

#define MADE_FROM_PERCENT 50
#define WHOLE_COPY_PERCENT 90

/* The index is asked for this many lines, and for so much of each. */
#define PROBES 3
#define PROBE_BYTES 48

/* More files than this with one line, or one name, say nothing. */
#define MAX_FILES_PER_PROBE 3
#define MAX_NAMESAKES 8

typedef struct {
	ToolCall *call;
	Store *store;
	const Graph *graph;
	const Version *version;
	GArray *lines;	    /* of Span: its telling ones */
	GArray *candidates; /* of Original */
} Search;

static GArray *
telling_lines(const File *file)
{
	static const char *const leaders[] = { "/*", "* ",	 "*\t", "//",
					       "# ", "#include", NULL };
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(Span));

	for (Span rest = file_bytes(file); rest.size > 0;) {
		Span line = span_trim(span_take_line(&rest));

		if (line.size >= TELLING_LINE_BYTES &&
		    !span_starts_any(line, leaders))
			g_array_append_val(lines, line);
	}
	return lines;
}

static void
add_candidate(Search *search, Original candidate)
{
	for (guint i = 0; i < search->candidates->len; i++)
		if (g_array_index(search->candidates, Original, i).version ==
		    candidate.version)
			return;
	g_array_append_val(search->candidates, candidate);
}

/* The longest line of one part of the file, or NULL if it is not UTF-8. */
static char *
choose_probe(const GArray *lines, guint part)
{
	Span longest = { "", 0 };
	const char *end;

	for (guint i = lines->len * part / PROBES;
	     i < lines->len * (part + 1) / PROBES; i++)
		if (g_array_index(lines, Span, i).size > longest.size)
			longest = g_array_index(lines, Span, i);
	longest = span_head(longest, PROBE_BYTES);
	g_utf8_validate_len(longest.data, longest.size, &end);
	return end - longest.data >= TELLING_LINE_BYTES ?
		       span_dup(span_between(longest.data, end)) :
		       NULL;
}

/* The parent's files that, by the index, have had one of the lines. */
static gboolean
add_holders(Search *search, CommitId parent, GError **error)
{
	g_autoptr(Tree) tree = store_tree(search->store, parent, error);

	for (guint part = 0; tree && part < PROBES; part++) {
		g_autofree char *probe = choose_probe(search->lines, part);
		g_autoptr(GPtrArray) entries =
			probe ? scan_candidates(search->call, search->store,
						tree, probe, error) :
				g_ptr_array_new();

		if (!entries)
			return FALSE;
		for (guint i = 0;
		     entries->len <= MAX_FILES_PER_PROBE && i < entries->len;
		     i++) {
			const TreeEntry *entry = entries->pdata[i];

			add_candidate(search,
				      (Original){ entry->version, entry->path,
						  parent, FALSE });
		}
	}
	return tree != NULL;
}

static Ids *
find_namesakes(const Paths *paths, PathId own)
{
	const char *name = path_base_name(paths_name(paths, own));
	Ids *ids = ids_new();

	for (PathId id = 1; id <= paths->count; id++)
		if (g_str_equal(path_base_name(paths->names[id]), name))
			ids_add(ids, id);
	if (ids->len > MAX_NAMESAKES)
		ids_add(g_array_set_size(ids, 0), own);
	return ids;
}

/*
 * The last earlier version of each file of that name, though it be deleted. A
 * root commit has no ancestors, so there any older commit counts.
 */
static gboolean
add_namesakes(Search *search, GError **error)
{
	static const char sql[] =
		"SELECT path, commit, version, old_version FROM history_change"
		" WHERE generation = $1 AND path = ANY ($2) ORDER BY path, commit DESC";
	const Graph *graph = search->graph;
	CommitId own = search->version->commit;
	const Paths *paths = store_paths(search->store, error);
	g_autoptr(Ids) ids =
		paths ? find_namesakes(paths, search->version->path) : NULL;
	g_autoptr(PGresult) rows =
		ids ? store_query(search->store, sql, ids, error) : NULL;
	g_autofree Bitset *ancestors = graph_parent(graph, own, 0) ?
					       graph_ancestors(graph, own) :
					       NULL;
	PathId done = 0;

	for (int i = 0; rows && i < PQntuples(rows); i++) {
		Original last = {
			db_get_int(rows, i, 2), db_get_int(rows, i, 0),
			MIN(db_get_int(rows, i, 1), graph_last(graph)), FALSE
		};

		if (last.path == done || last.commit == own ||
		    !(ancestors ? bitset_has(ancestors, last.commit) :
				  graph_node(graph, last.commit)->time <
					  graph_node(graph, own)->time))
			continue;
		done = last.path;
		if (!last.version)
			last.version = db_get_int(rows, i, 3);
		if (last.version)
			add_candidate(search, last);
	}
	return rows != NULL;
}

/* The share of the telling lines that a version has, or -1. */
static int
percent_in(const Search *search, VersionId id, GError **error)
{
	g_autoptr(File) file = store_file(search->store, id, error);
	g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
	guint64 shared = 0;

	if (!file)
		return -1;
	for (Span rest = file_bytes(file); rest.size > 0;)
		g_hash_table_add(hashes, GSIZE_TO_POINTER(patch_line_hash(
						 span_take_line(&rest))));
	for (guint i = 0; i < search->lines->len; i++)
		shared += g_hash_table_contains(
			hashes, GSIZE_TO_POINTER(patch_line_hash(g_array_index(
					search->lines, Span, i))));
	return (int)(100 * shared / MAX(search->lines->len, 1));
}

static gboolean
choose_original(const Search *search, Original *original, GError **error)
{
	int most = MADE_FROM_PERCENT - 1;

	for (guint i = 0; i < search->candidates->len; i++) {
		Original each = g_array_index(search->candidates, Original, i);
		int percent = percent_in(search, each.version, error);

		if (percent < 0)
			return FALSE;
		if (percent > most) {
			most = percent;
			*original = each;
		}
	}
	if (!original->version)
		return TRUE;

	DeltaEntry after;
	if (!store_entry(search->store, search->version->commit, original->path,
			 &after, error))
		return FALSE;

	int kept = after.version && original->path != search->version->path ?
			   percent_in(search, after.version, error) :
			   0;

	original->is_continued = most >= WHOLE_COPY_PERCENT || kept < most / 2;
	return kept >= 0;
}

gboolean
original_find(ToolCall *call, Store *store, const Version *version,
	      Original *original, GError **error)
{
	const Graph *graph = store_graph(store, error);
	g_autoptr(File) file =
		graph ? store_file(store, version->id, error) : NULL;

	*original = (Original){ 0 };
	if (!file)
		return FALSE;

	g_autoptr(GArray) lines = telling_lines(file);
	g_autoptr(GArray) candidates =
		g_array_new(FALSE, FALSE, sizeof(Original));
	Search search = { call, store, graph, version, lines, candidates };

	return lines->len < MIN_TELLING_LINES ||
	       (add_holders(&search, graph_parent(graph, version->commit, 0),
			    error) &&
		add_namesakes(&search, error) &&
		choose_original(&search, original, error));
}
