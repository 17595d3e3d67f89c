#include "query/review/breaker.h"

#include "common/history/delta.h"
#include "common/history/graph.h"
#include "common/history/paths.h"
#include "common/history/segments.h"
#include "common/patch/equal.h"
#include "query/code/origins.h"

struct Breaker {
	ToolCall *call;
	Store *store;
	const Track *track;
	CommitId base;
	VersionId version; /* of the file in the base, or 0 */
	GHashTable *tried; /* the Outcomes of each version */

	/* By line_key(): 1 + the first step to add it, and the first commit. */
	GHashTable *first_steps, *first_commits;
};

/* Lines that a hunk takes for equal have the same key. */
static gpointer
line_key(Span text)
{
	return GSIZE_TO_POINTER(patch_line_hash(text));
}

static void
keep_least(GHashTable *table, Span line, guint number)
{
	gpointer key = line_key(line);
	guint known = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));

	if (!known || number < known)
		g_hash_table_insert(table, key, GUINT_TO_POINTER(number));
}

Breaker *
breaker_new(ToolCall *call, Store *store, const Track *track, CommitId base,
	    const Tree *tree)
{
	const TreeEntry *entry = track_find(track, tree);
	Breaker breaker = { .call = call,
			    .store = store,
			    .track = track,
			    .base = base,
			    .version = entry ? entry->version : 0,
			    .tried = g_hash_table_new_full(NULL, NULL, NULL,
							   g_free) };

	return g_memdup2(&breaker, sizeof(breaker));
}

void
breaker_free(Breaker *breaker)
{
	g_hash_table_unref(breaker->tried);
	g_clear_pointer(&breaker->first_steps, g_hash_table_unref);
	g_clear_pointer(&breaker->first_commits, g_hash_table_unref);
	g_free(breaker);
}

/* Records that "commit" broke the step, if that applies to "version". */
static gboolean
try_version(Breaker *breaker, guint step, VersionId version, CommitId commit,
	    Breakage *breakage, GError **error)
{
	gpointer key = GUINT_TO_POINTER(version);
	Outcome *outcomes = g_hash_table_lookup(breaker->tried, key);

	if (!outcomes) {
		outcomes = track_apply(breaker->call, breaker->track,
				       breaker->store, version, error);
		if (!outcomes)
			return FALSE;
		g_hash_table_insert(breaker->tried, key, outcomes);
	}
	if (outcomes[step].status == HUNK_APPLIES)
		*breakage = (Breakage){ commit, version, outcomes[step] };
	return TRUE;
}

/* The latest ancestor of the base that deleted or renamed the file, if any. */
static gboolean
find_removal(Breaker *breaker, CommitId *commit, VersionId *version,
	     GError **error)
{
	static const char sql[] =
		"SELECT commit, old_version FROM history_change WHERE generation = $1"
		"   AND (path = $2 AND version = 0 OR old_path = $2 AND old_path <> path)"
		" ORDER BY commit DESC";
	Store *store = breaker->store;
	const Paths *paths = store_paths(store, error);
	const Graph *graph = paths ? store_graph(store, error) : NULL;
	g_autoptr(PGresult) rows =
		graph ? db_query(store->db, sql,
				 DB_PARAMS(
					 db_int(store->generation),
					 db_int(paths_find(
						 paths, breaker->track->path))),
				 error) :
			NULL;
	if (!rows)
		return FALSE;

	g_autofree Bitset *ancestors = graph_ancestors(graph, breaker->base);

	for (int row = 0; row < PQntuples(rows) && !*version; row++)
		if (bitset_has(ancestors, (gsize)db_get_int(rows, row, 0))) {
			*commit = (CommitId)db_get_int(rows, row, 0);
			*version = (VersionId)db_get_int(rows, row, 1);
		}
	return TRUE;
}

/*
 * Goes one version back, or sets *id to 0. At a merge it takes the side where
 * the step fails too; the merge is at fault only if that side never took it.
 */
static gboolean
step_back(Breaker *breaker, guint step, CommitId earliest, VersionId *id,
	  Breakage *breakage, GError **error)
{
	g_autoptr(Version) version = store_version(breaker->store, *id, error);

	if (version && version->commit <= earliest) {
		*id = 0;
		return TRUE;
	}

	g_autoptr(GPtrArray) origins =
		version ? version_origins(breaker->store, version, error) :
			  NULL;
	if (!origins)
		return FALSE;

	*id = 0;
	for (guint i = 0; i < origins->len; i++) {
		VersionId origin = ((const Version *)origins->pdata[i])->id;

		if (!try_version(breaker, step, origin, version->commit,
				 breakage, error))
			return FALSE;
		if (!*id && breakage->version != origin)
			*id = origin;
	}
	return origins->len > 0 || breakage->commit ||
	       try_version(breaker, step, 0, version->commit, breakage, error);
}

static void
note_lines(GHashTable *first_commits, const Block *block, const Tag *tag)
{
	for (guint i = 0; i < tag->count; i++)
		keep_least(first_commits,
			   lines_span(&block->lines, tag->first + i),
			   tag->commit);
}

/*
 * Notes for each line that the file ever had, up to the base, the first commit
 * that added it. The blocks hold them all, at about the cost of one version.
 */
static gboolean
read_first_commits(Breaker *breaker, VersionId id, GError **error)
{
	Store *store = breaker->store;
	const Segments *segments = store_segments(store, error);
	const Graph *graph = segments ? store_graph(store, error) : NULL;
	g_autoptr(Version) version =
		graph ? store_version(store, id, error) : NULL;
	g_autoptr(Ids) ids = ids_new();
	DeltaEntry entry;

	if (!version ||
	    !store_entry(store, version->commit, version->path, &entry, error))
		return FALSE;
	for (BlockId block = 1; block <= store->last_block; block++)
		if (segments->family_of_block[block] ==
		    segments_family(segments, entry.lineage))
			ids_add(ids, block);

	g_autoptr(GPtrArray) blocks = store_blocks(store, ids, TRUE, error);
	if (!blocks)
		return FALSE;

	g_autofree Bitset *ancestors = graph_ancestors(graph, breaker->base);

	breaker->first_commits = g_hash_table_new(NULL, NULL);
	for (guint b = 0; b < blocks->len; b++) {
		const Block *block = blocks->pdata[b];

		for (const Tag *tag = block->tags;
		     tag < block->tags + block->tag_count; tag++)
			if (bitset_has(ancestors, tag->commit))
				note_lines(breaker->first_commits, block, tag);
	}
	return TRUE;
}

/* A later part of a series may change lines that an earlier one adds. */
static GHashTable *
find_first_steps(const Track *track)
{
	GHashTable *first_steps = g_hash_table_new(NULL, NULL);

	for (guint s = 0; s < track->steps->len; s++) {
		const PatchHunk *hunk =
			g_array_index(track->steps, Step, s).hunk;

		for (guint i = 0; hunk && i < hunk->line_count; i++)
			if (hunk->lines[i].sign == '+')
				keep_least(first_steps, hunk->lines[i].text,
					   s + 1);
	}
	return first_steps;
}

/*
 * No version older than this commit has all the lines that the step needs. For
 * a hunk that was written against a later branch, that is often no version.
 */
static CommitId
earliest_fit(const Breaker *breaker, guint step)
{
	const Step *steps = (const Step *)breaker->track->steps->data;
	const PatchHunk *hunk = steps[step].hunk;
	CommitId earliest = 0;

	for (guint i = 0; hunk && i < hunk->line_count; i++) {
		gpointer key = line_key(hunk->lines[i].text);
		CommitId first = GPOINTER_TO_UINT(
			g_hash_table_lookup(breaker->first_commits, key));
		guint added_by = GPOINTER_TO_UINT(
			g_hash_table_lookup(breaker->first_steps, key));

		if (hunk->lines[i].sign != '+' &&
		    (!added_by || added_by > step))
			earliest = MAX(earliest, first ? first : G_MAXUINT32);
	}
	return earliest;
}

gboolean
breaker_find(Breaker *breaker, guint step, guint max_versions, gint64 deadline,
	     Breakage *breakage, GError **error)
{
	VersionId version = breaker->version;
	CommitId removal = 0;

	*breakage = (Breakage){ .outcome.status = HUNK_CONFLICTS };
	if (!try_version(breaker, step, version, 0, breakage, error))
		return FALSE;
	if (breakage->outcome.status == HUNK_APPLIES)
		return TRUE;
	if (!version && (!find_removal(breaker, &removal, &version, error) ||
			 (version && !try_version(breaker, step, version,
						  removal, breakage, error))))
		return FALSE;
	if (breakage->commit || !version)
		return TRUE;
	if (!breaker->first_commits &&
	    !read_first_commits(breaker, version, error))
		return FALSE;
	if (!breaker->first_steps)
		breaker->first_steps = find_first_steps(breaker->track);

	CommitId earliest = earliest_fit(breaker, step);

	for (guint left = max_versions; version && left > 0; left--) {
		if (!step_back(breaker, step, earliest, &version, breakage,
			       error))
			return FALSE;
		if (version && g_get_monotonic_time() > deadline)
			return tool_fail_late(breaker->call, error);
	}
	return TRUE;
}
