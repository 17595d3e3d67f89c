/*
 * query/grep/trees.c - from grep's operands to its files, in the tree's order
 */
#include "query/grep/batch.h"

typedef struct {
	GrepSearch *search;
	Batch *batch;
} Walk;

/* Names are printed after "shown", which may be empty. */
static gboolean
add_folder(Walk *walk, const Place *place, const char *shown, GError **error)
{
	guint32 count;
	const TreeEntry *entries = tree_below(place->tree, place->path, &count);
	gsize skip = *place->path ? strlen(place->path) + 1 : 0;
	Span kept = span_of(shown);

	while (span_last(kept) == '/')
		kept.size--;

	g_autofree char *prefix = g_strdup_printf("%.*s%s", (int)kept.size,
						  shown, *shown ? "/" : "");

	for (guint32 i = 0; i < count && !report_is_done(&walk->search->report);
	     i++) {
		const char *below = entries[i].name + skip;

		if (!request_skips_path(walk->search->request, below) &&
		    !batch_add(walk->batch,
			       (GrepTarget){
				       .name = g_strconcat(prefix, below, NULL),
				       .tree = place->tree,
				       .entry = &entries[i],
				       .several = TRUE },
			       error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
add_operand(Walk *walk, const char *operand, GError **error)
{
	const GrepRequest *request = walk->search->request;
	g_auto(Place) place = { 0 };

	if (!flow_check_time(walk->search->report.out->flow))
		return TRUE;
	if (!workspace_resolve(walk->search->workspace, operand, &place, error))
		return FALSE;

	GrepTarget target = { .tree = place.tree,
			      .entry = tree_find(place.tree, place.path),
			      .named = TRUE,
			      .several = request->operands->len > 1 };

	if (!*operand || !tree_has(place.tree, place.path)) {
		target.problem = NO_SUCH_FILE;
	} else if (target.entry && g_str_has_suffix(operand, "/")) {
		target.entry = NULL;
		target.problem = NOT_A_FOLDER;
	} else if (target.entry) {
		if (request_skips_file(request, operand))
			return TRUE;
	} else if (request->folders == FOLDERS_SKIP ||
		   request_skips_folder(request, operand)) {
		return TRUE;
	} else if (request->folders == FOLDERS_RECURSE) {
		return add_folder(walk, &place, operand, error);
	} else {
		target.problem = IS_A_FOLDER;
		target.is_folder = TRUE;
	}
	target.name = g_strdup(operand);
	return batch_add(walk->batch, target, error);
}

gboolean
grep_trees(GrepSearch *search, GError **error)
{
	const GPtrArray *operands = search->request->operands;
	g_autoptr(Batch) batch = batch_new(search, error);
	g_auto(Place) here = { 0 };
	Walk walk = { search, batch };

	if (!batch)
		return FALSE;
	if (operands->len == 0 &&
	    (!workspace_resolve(search->workspace, ".", &here, error) ||
	     !add_folder(&walk, &here, "", error)))
		return FALSE;
	for (guint i = 0; i < operands->len && !report_is_done(&search->report);
	     i++)
		if (!add_operand(&walk, operands->pdata[i], error))
			return FALSE;
	return batch_flush(batch, error);
}
