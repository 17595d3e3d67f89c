#include "query/code/presence.h"

#include "common/history/tree.h"

struct Presence {
	Store *store;
	const Refs *refs;
	const Graph *graph;
	const Segments *segments;
	GHashTable *reaching; /* from a commit to its set of refs */
};

Presence *
presence_new(Store *store, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;
	const Segments *segments = graph ? store_segments(store, error) : NULL;

	if (!segments)
		return NULL;

	Presence *presence = g_new(Presence, 1);
	*presence =
		(Presence){ store, refs, graph, segments,
			    g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return presence;
}

void
presence_free(Presence *presence)
{
	g_hash_table_unref(presence->reaching);
	g_free(presence);
}

const Bitset *
presence_of_commit(Presence *presence, CommitId commit)
{
	Bitset *set = g_hash_table_lookup(presence->reaching,
					  GUINT_TO_POINTER(commit));

	if (set)
		return set;

	g_autofree Bitset *descendants =
		graph_descendants(presence->graph, commit);
	set = bitset_new(presence->refs->count);
	for (guint i = 0; i < presence->refs->count; i++)
		if (bitset_has(descendants, presence->refs->refs[i].commit))
			bitset_add(set, i);
	g_hash_table_insert(presence->reaching, GUINT_TO_POINTER(commit), set);
	return set;
}

/* Adds to "set" those of "candidates" whose trees have the instance. */
static gboolean
look_in_trees(Presence *presence, Instance instance, const Bitset *candidates,
	      Bitset *set, GError **error)
{
	const Segments *segments = presence->segments;
	LineageId family = segments->family_of_block[instance_block(instance)];
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(Ids) owners = ids_new();

	bitset_foreach(ref, candidates, presence->refs->count) {
		g_autoptr(Tree) tree =
			store_tree(presence->store,
				   presence->refs->refs[ref].commit, error);

		if (!tree)
			return FALSE;
		tree_family_versions(tree, segments, family, ids);
		while (owners->len < ids->len)
			ids_add(owners, ref);
	}

	g_autoptr(GPtrArray) versions =
		store_versions(presence->store, ids_data(ids), ids->len, error);
	for (guint i = 0; versions && i < versions->len; i++)
		if (version_has(versions->pdata[i], instance))
			bitset_add(set, ids_data(owners)[i]);
	return versions != NULL;
}

static gboolean
is_removed_for(Presence *presence, guint ref, Instance instance,
	       const GArray *removals)
{
	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		if (removal_covers(removal, instance_index(instance)) &&
		    bitset_has(presence_of_commit(presence, removal->commit),
			       ref))
			return TRUE;
	}
	return FALSE;
}

/*
 * Without merges, ancestry alone says whether a line is there. A merge can drop
 * a line, or bring back one that a side removed, so then the files are asked:
 * of every branch, and of the releases that ancestry leaves.
 */
gboolean
presence_add_line(Presence *presence, Instance instance, CommitId added,
		  const GArray *removals, Bitset *refs, GError **error)
{
	g_autofree Bitset *unsure = bitset_new(presence->refs->count);

	bitset_foreach(i, presence_of_commit(presence, added),
		       presence->refs->count) {
		const Ref *ref = &presence->refs->refs[i];

		if (bitset_has(refs, i) || (ref->is_tag && !ref->version))
			continue;
		if (!ref->is_tag)
			bitset_add(unsure, i);
		else if (!is_removed_for(presence, i, instance, removals))
			bitset_add(presence->graph->has_merges ? unsure : refs,
				   i);
	}
	return look_in_trees(presence, instance, unsure, refs, error);
}

Releases
releases_among(const Refs *refs, const Bitset *set)
{
	Releases releases = { 0 };

	bitset_foreach(i, set, refs->count) {
		const Ref *ref = &refs->refs[i];

		if (!ref->is_tag || !ref->version)
			continue;
		if (!releases.first ||
		    strverscmp(ref->version, releases.first->version) < 0)
			releases.first = ref;
		if (!releases.last ||
		    strverscmp(ref->version, releases.last->version) > 0)
			releases.last = ref;
		releases.count++;
	}
	return releases;
}
