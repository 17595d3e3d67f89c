#include "common/history/fence.h"

#include "common/error.h"
#include "common/json/fields.h"
#include "common/project/reader.h"

/* A commit was made after its ancestors, whatever its own date says. */
static Bitset *
later_commits(const Graph *graph)
{
	Bitset *later = bitset_new(graph_last(graph));

	for (CommitId id = 1; id <= graph_last(graph); id++) {
		gboolean is_later =
			graph_node(graph, id)->time >= reader_fence();
		CommitId parent;

		for (guint32 n = 0; (parent = graph_parent(graph, id, n)); n++)
			is_later |= bitset_has(later, parent);
		if (is_later)
			bitset_add(later, id);
	}
	return later;
}

/*
 * Git does not record when a branch was made. One that has grown since, and had
 * no commit of its own by then, is taken to be later.
 */
static void
wind_back(Refs *refs, const Graph *graph)
{
	g_autofree Bitset *later = later_commits(graph);
	g_autofree Bitset *reached = bitset_new(graph_last(graph));
	guint kept = 0;

	for (guint i = 0; i < refs->count && (i == 0 || kept > 0); i++) {
		Ref ref = refs->refs[i];

		while (!ref.is_tag && bitset_has(later, ref.commit))
			ref.commit = graph_parent(graph, ref.commit, 0);
		if (!ref.commit || bitset_has(later, ref.commit) ||
		    (ref.commit != refs->refs[i].commit &&
		     bitset_has(reached, ref.commit)))
			continue;
		if (!ref.is_tag) {
			bitset_add(reached, ref.commit);
			graph_add_ancestors(graph, reached);
		}
		refs->refs[kept++] = ref;
	}
	refs->count = kept;
}

static const char *
owner_name(const Ref *refs, guint32 owner)
{
	return owner == OWNER_NONE ? "" : refs[owner].name;
}

void
fence_cut_refs(Refs *refs, const Graph *graph)
{
	g_autofree Ref *today =
		g_memdup2(refs->refs, refs->count * sizeof(Ref));
	g_autofree guint32 *owners_today =
		refs_owners(today, refs->count, graph);

	wind_back(refs, graph);

	g_autofree guint32 *owners =
		refs_owners(refs->refs, refs->count, graph);
	g_autoptr(json_t) exceptions = json_object();

	for (CommitId id = 1; id <= graph_last(graph); id++) {
		const char *branch = owner_name(refs->refs, owners[id]);
		char key[16];

		if (graph_node(graph, id)->time >= reader_fence() ||
		    g_str_equal(branch, owner_name(today, owners_today[id])))
			continue;
		g_snprintf(key, sizeof key, "%u", id);
		json_put_text(exceptions, key, branch);
	}
	refs->branches_then = json_dumps(exceptions, JSON_COMPACT);
	refs->cached.size += strlen(refs->branches_then);

	/* It is the number of the release to come. */
	if (!refs->refs[0].version)
		refs->refs[0].alias = NULL;
}

gboolean
fence_open_store(Store *store, GError **error)
{
	const Refs *refs = store_refs(store, error);

	if (!refs)
		return FALSE;
	if (refs->count == 0)
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "there is no history before the server's --until\n"
			    "hint: Start it with a later date.");
	if (refs_named(refs, store->default_branch))
		return TRUE;

	/* It is a later release branch. They are in version order. */
	store->default_branch = store->main_branch;
	for (const Ref *ref = refs->refs; ref < refs->refs + refs->count; ref++)
		if (!ref->is_tag && ref->version)
			store->default_branch = ref->name;
	return TRUE;
}

gboolean
fence_begin(Db *db, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Store) store = store_open(db, STORE_LIVE, &failure);
	const char *exceptions = "null";

	/* A project may have mail alone. */
	if (store) {
		exceptions = store_refs(store, NULL)->branches_then;
	} else if (failure->code != ANNALS_ERROR_NOT_FOUND) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}

	/* SET takes no parameter, and the reader may not call set_config(). */
	char *literal = PQescapeLiteral(db_connection(db), exceptions,
					strlen(exceptions));
	g_autofree char *sql = g_strdup_printf(
		"SET LOCAL annals.branches_then = %s;"
		"SET LOCAL plan_cache_mode = DEFAULT",
		literal);

	PQfreemem(literal);
	return db_script(db, sql, error);
}
