/*
 * query/tools/search/past.c - searching history: each line, with its life story
 */
#include "query/tools/search/search.h"

#include "query/code/past.h"
#include "query/code/presence.h"

/* Lines are given whole, up to a size that only generated files reach. */
#define MAX_TEXT_CHARS 65536

#define MIN_PAGE_LINES 10

typedef struct {
	Search *search;
	const Past *past;
	const Range *range;
	Presence *presence;
} Story;

/*
 * The instances of a line's text at its path, and in its file under any other
 * name: a branch has the line if it has any of them.
 */
static GPtrArray *
instances_of(const Story *story, const PastLine *line)
{
	const LineageId *family =
		story->search->scanner->segments->family_of_block;
	const Sighting *first = line->first;
	GPtrArray *instances = g_ptr_array_new();
	guint count = 0;
	const Sighting *same = past_same_text(story->past, line, &count);

	for (const Sighting *next = same; next < same + count; next++)
		if (next->path == first->path ||
		    family[instance_block(next->instance)] ==
			    family[instance_block(first->instance)])
			g_ptr_array_add(instances, (gpointer)next);
	return instances;
}

static void
add_removers(const Story *story, const Sighting *sighting,
	     const GArray *removals, GArray *ids)
{
	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		if (removal_covers(removal,
				   instance_index(sighting->instance)) &&
		    bitset_has(story->range->commits, removal->commit))
			ids_add(ids, removal->commit);
	}
}

static gboolean
follow_instances(const Story *story, const PastLine *line, GArray *removers,
		 Bitset *refs, GError **error)
{
	g_autoptr(GPtrArray) instances = instances_of(story, line);
	g_autoptr(Ids) blocks = ids_new();

	for (guint i = 0; i < instances->len; i++)
		ids_add(blocks,
			instance_block(((const Sighting *)instances->pdata[i])
					       ->instance));

	g_autoptr(GPtrArray) all =
		store_removals(story->search->store, blocks, error);
	for (guint i = 0; all && i < instances->len; i++) {
		const Sighting *sighting = instances->pdata[i];
		const GArray *removals =
			((const BlockRemovals *)all->pdata[i])->removals;

		if (sighting->in_range && sighting->path == line->first->path)
			add_removers(story, sighting, removals, removers);
		if (!presence_add_line(story->presence, sighting->instance,
				       sighting->commit, removals, refs, error))
			return FALSE;
	}
	return all != NULL;
}

static gboolean
put_story(const Story *story, const PastLine *line, json_t *item,
	  GError **error)
{
	Store *store = story->search->store;
	const Refs *refs = store_refs(store, NULL);
	g_autofree Bitset *having = bitset_new(refs->count);
	g_autoptr(Ids) ids = ids_new();

	if (!follow_instances(story, line, ids, having, error))
		return FALSE;
	ids_sort(ids);
	graph_sort_newest_first(store_graph(store, NULL), ids);
	ids_add(ids, line->first->commit);

	g_autoptr(GPtrArray) commits =
		store_commits(store, ids_data(ids), ids->len, error);
	if (!commits)
		return FALSE;

	guint left = commits->len - 1;
	json_put(item, "added", answer_commit(commits->pdata[left]));
	json_put_int(item, "line", line->first->line + 1);
	json_put_int(item, "added_times", line->times);
	while (left-- > 0)
		json_append_to(item, "removed",
			       answer_commit(commits->pdata[left]));
	answer_put_refs(item, refs, having);
	return TRUE;
}

static gboolean
list_page(const Story *story, GError **error)
{
	Search *search = story->search;
	const GArray *lines = story->past->lines;
	json_t *items = json_put_array(search->result, "history");
	g_auto(BlockSet) blocks = { 0 };

	search->page = page_of(search->call, lines->len);
	if (search->page.count == 0)
		return TRUE;

	const PastLine *page =
		&g_array_index(lines, PastLine, search->page.offset);
	guint count = search->page.count;
	if (!past_load_texts(search->store, page, count, &blocks, error))
		return FALSE;

	/*
	 * Out of time, the page just ends early: the next one goes on from
	 * there.
	 */
	for (guint i = 0; i < count && (i < MIN_PAGE_LINES ||
					!tool_out_of_time(search->call));
	     i++) {
		json_t *item = json_push_object(items);

		json_put_text(item, "path", page[i].path);
		json_put(item, "text",
			 answer_line(search->call,
				     block_set_line(&blocks,
						    page[i].first->instance),
				     MAX_TEXT_CHARS));
		if (!put_story(story, &page[i], item, error))
			return FALSE;
	}
	answer_trim_page(search->call, items, &search->page);
	return TRUE;
}

gboolean
search_past(Search *search, GError **error)
{
	const char *spelling = tool_arg_text(search->call, "history");
	g_auto(Range) range = { 0 };

	if (!range_resolve(search->store, spelling, &range, error))
		return FALSE;

	g_autoptr(Past) past = past_search(search->scanner, search->matcher,
					   &range, search->filter, error);
	g_autoptr(Presence) presence =
		past ? presence_new(search->store, error) : NULL;
	if (!presence)
		return FALSE;

	search->total_lines = past->lines->len;
	search->total_files = past->files;
	json_put_text(search->result, "range", spelling);
	return list_page(&(Story){ search, past, &range, presence }, error);
}
