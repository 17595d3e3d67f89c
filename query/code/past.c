#include "query/code/past.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Sorting takes as much again. */
#define BYTES_PER_SIGHTING (2 * (sizeof(Sighting) + sizeof(PastLine)))

typedef struct {
	Scanner *scanner;
	const Range *range;
	const Bitset *reachable;
	const Bitset *too_early; /* see removers_before() */
	const Ids *paths;	 /* or NULL for all */
	GMutex lock;
	Past *past;
} PastSearch;

/*
 * The commits before the range. If the range grows from a single commit, what
 * that one removes is never in it either. NULL if there are none.
 */
static Bitset *
removers_before(const Graph *graph, const Range *range)
{
	g_autofree Bitset *before = bitset_new(graph_last(graph));
	gboolean any = FALSE;
	CommitId entry = 0;
	guint entries = 0;

	bitset_foreach(id, range->reached, graph_last(graph) + 1) {
		if (!bitset_has(range->commits, id)) {
			bitset_add(before, id);
			any = TRUE;
		} else if (!bitset_has(range->commits,
				       graph_parent(graph, id, 0))) {
			entry = id;
			entries++;
		}
	}
	if (entries == 1)
		bitset_add(before, entry);
	return any ? g_steal_pointer(&before) : NULL;
}

static gboolean
is_in_range(const PastSearch *search, Tag tag, const GArray *removals)
{
	if (bitset_has(search->range->commits, tag.commit))
		return TRUE;
	if (!removals || !bitset_has(search->range->reached, tag.commit))
		return FALSE;
	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		if (removal_covers(removal, tag.first) &&
		    bitset_has(search->too_early, removal->commit))
			return FALSE;
	}
	return TRUE;
}

static gboolean
collect(const Block *block, const GArray *hits, const GArray *removals,
	gpointer data, GError **error G_GNUC_UNUSED)
{
	PastSearch *search = data;
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Sighting));

	for (guint i = 0; i < hits->len; i++) {
		const LineHit *hit = &g_array_index(hits, LineHit, i);
		Tag tag = block_tag(block, hit->index);
		Sighting sighting = {
			XXH3_64bits(block->lines.text + hit->offset,
				    hit->length),
			instance_at(block->id, hit->index),
			tag.commit,
			tag.path,
			tag.line,
			is_in_range(search, tag, removals) &&
				(!search->paths ||
				 ids_contain(search->paths, tag.path))
		};

		if (bitset_has(search->reachable, tag.commit))
			g_array_append_val(found, sighting);
	}

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
	if (scanner_reserve(search->scanner, found->len * BYTES_PER_SIGHTING))
		g_array_append_vals(search->past->sightings, found->data,
				    found->len);
	return TRUE;
}

static int
compare_age(const Graph *graph, const Sighting *a, const Sighting *b)
{
	if (a->commit != b->commit)
		return graph_compare(graph, a->commit, b->commit);
	return (a->line > b->line) - (a->line < b->line);
}

static int
compare_sightings(gconstpointer a, gconstpointer b, gpointer graph)
{
	const Sighting *left = a, *right = b;

	if (left->text_hash != right->text_hash)
		return left->text_hash < right->text_hash ? -1 : 1;
	if (left->path != right->path)
		return left->path < right->path ? -1 : 1;
	return compare_age(graph, left, right);
}

static int
compare_lines(gconstpointer a, gconstpointer b, gpointer graph)
{
	const PastLine *left = a, *right = b;

	return left->path != right->path ?
		       strcmp(left->path, right->path) :
		       compare_age(graph, left->first, right->first);
}

static void
group_sightings(Past *past, const Graph *graph, const Paths *paths)
{
	PastLine *last = NULL;

	g_array_sort_with_data(past->sightings, compare_sightings,
			       (gpointer)graph);
	for (guint i = 0; i < past->sightings->len; i++) {
		const Sighting *next =
			&g_array_index(past->sightings, Sighting, i);

		if (!next->in_range)
			continue;
		if (!last || last->first->text_hash != next->text_hash ||
		    last->first->path != next->path) {
			g_array_append_val(
				past->lines,
				((PastLine){ next,
					     paths_name(paths, next->path),
					     0 }));
			last = &g_array_index(past->lines, PastLine,
					      past->lines->len - 1);
		}
		last->times++;
	}

	g_array_sort_with_data(past->lines, compare_lines, (gpointer)graph);
	for (guint i = 0; i < past->lines->len; i++)
		past->files +=
			i == 0 ||
			g_array_index(past->lines, PastLine, i).path !=
				g_array_index(past->lines, PastLine, i - 1)
					.path;
}

Past *
past_search(Scanner *scanner, const Matcher *matcher, const Range *range,
	    const PathFilter *filter, GError **error)
{
	Store *store = scanner->store;
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;
	const Paths *paths = graph ? store_paths(store, error) : NULL;

	if (!paths)
		return NULL;

	g_autoptr(Ids) names = NULL;
	if (!filter_takes_all(filter)) {
		g_autoptr(Ids) chosen =
			filter_path_ids(scanner->call, filter, paths, error);

		if (!chosen ||
		    !(names = scanner_narrow(scanner, chosen, error)))
			return NULL;
	}

	g_autofree Bitset *reachable = refs_reachable(refs, graph, TRUE);
	g_autofree Bitset *too_early = removers_before(graph, range);
	g_autoptr(Past) past = g_new0(Past, 1);
	PastSearch search = { .scanner = scanner,
			      .range = range,
			      .reachable = reachable,
			      .too_early = too_early,
			      .paths = names,
			      .past = past };

	past->sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
	past->lines = g_array_new(FALSE, FALSE, sizeof(PastLine));
	if (bitset_next(range->commits, 0, graph_last(graph) + 1) >
	    graph_last(graph))
		return g_steal_pointer(&past);

	g_mutex_init(&search.lock);
	gboolean scanned = scan_blocks(scanner, matcher, too_early != NULL,
				       collect, &search, error);
	g_mutex_clear(&search.lock);
	if (!scanned)
		return NULL;
	group_sightings(past, graph, paths);
	return g_steal_pointer(&past);
}

void
past_free(Past *past)
{
	g_array_unref(past->sightings);
	g_array_unref(past->lines);
	g_free(past);
}

gboolean
past_load_texts(Store *store, const PastLine *lines, guint count,
		BlockSet *blocks, GError **error)
{
	GArray *ids = ids_new();

	for (guint i = 0; i < count; i++)
		ids_add(ids, instance_block(lines[i].first->instance));
	return block_set_load(blocks, store, ids, TRUE, error);
}

const Sighting *
past_same_text(const Past *past, const PastLine *line, guint *count)
{
	const Sighting *all = (const Sighting *)past->sightings->data;
	const Sighting *start = line->first, *end = start;

	while (start > all && start[-1].text_hash == end->text_hash)
		start--;
	while (end < all + past->sightings->len &&
	       end->text_hash == start->text_hash)
		end++;
	*count = (guint)(end - start);
	return start;
}
