/*
 * indexer/history/trees.c - gives each changed file its version and lineage
 *
 * This is the one step that must go through the commits in order. It reads no
 * file, so it is quick.
 */
#include "indexer/history/update.h"

#include "common/disjoint.h"
#include "common/history/checksum.h"
#include "common/history/segments.h"
#include "indexer/db/copy.h"

typedef struct {
	Update *update;
	GPtrArray *deltas; /* by commit; stored ones are loaded at first need */
	guint32 *depths;   /* by commit: its number on its first-parent chain */
} Trees;

static LineageId
family_of(const Update *update, LineageId lineage)
{
	return disjoint_find(ids_data(update->families), lineage);
}

static gboolean
load_chain(Trees *trees, CommitId commit, GError **error)
{
	if (!commit || trees->deltas->pdata[commit])
		return TRUE;

	g_autoptr(GPtrArray) chain =
		store_deltas(trees->update->store, commit, error);
	for (guint i = 0; chain && i < chain->len; i++) {
		Delta *delta = chain->pdata[i];

		if (!trees->deltas->pdata[commit])
			trees->deltas->pdata[commit] = cached_ref(delta);
		commit = delta->base;
	}
	return chain != NULL;
}

/*
 * Sets the version of a file that git says "commit" has; returns its lineage.
 */
static LineageId
find_version(const Trees *trees, CommitId commit, Side *side, GError **error)
{
	for (CommitId id = commit; id;) {
		const Delta *delta = trees->deltas->pdata[id];
		const DeltaEntry *entry = delta_find(delta, side->path->id);

		if (entry && entry->version) {
			side->version = entry->version;
			return entry->lineage;
		}
		id = entry ? 0 : delta->base;
	}
	store_damaged(error, "tree of commit", commit);
	return 0;
}

static gboolean
assign_version(Trees *trees, Change *change, GError **error)
{
	Update *update = trees->update;

	for (guint32 i = 0; i < change->origin_count; i++) {
		Origin *origin = &change->origins[i];
		LineageId lineage =
			find_version(trees,
				     graph_parent(update->graph, change->commit,
						  origin->parent),
				     &origin->side, error);

		if (!lineage)
			return FALSE;
		change->lineage =
			i == 0 ? lineage :
				 disjoint_join(ids_data(update->families),
					       change->lineage, lineage);
	}

	if (change->origin_count == 0) {
		/* A change of type stays in the lineage whose lines it ends. */
		if (!change->lineage) {
			change->lineage = update->families->len;
			ids_add(update->families, change->lineage);
		}
	} else if (change->origins->side.file.mode == change->new.file.mode &&
		   oid_equal(&change->origins->side.file.id,
			     &change->new.file.id)) {
		change->new.version = change->origins->side.version;
		return TRUE;
	}
	change->is_fresh = TRUE;
	change->new.version = ++update->last_version;
	return TRUE;
}

static gboolean
resolve_change(Trees *trees, Change *change, GError **error)
{
	CommitId parent = graph_parent(trees->update->graph, change->commit, 0);

	if (change->is_shown && change->old.file.mode) {
		change->lineage =
			find_version(trees, parent, &change->old, error);
		if (!change->lineage)
			return FALSE;
	}
	return !change->new.file.mode || assign_version(trees, change, error);
}

static int
compare_entries(const void *a, const void *b)
{
	PathId left = ((const DeltaEntry *)a)->path;
	PathId right = ((const DeltaEntry *)b)->path;

	return (left > right) - (left < right);
}

/*
 * "newer" applied after "older". Against the empty tree, deletions are dropped.
 */
static Delta *
delta_sum(const Delta *newer, const Delta *older)
{
	Delta *sum = delta_new(older->base, newer->count + older->count);
	const DeltaEntry *a = newer->entries, *a_end = a + newer->count;
	const DeltaEntry *b = older->entries, *b_end = b + older->count;

	while (a < a_end || b < b_end) {
		int order = a == a_end ? 1 :
			    b == b_end ? -1 :
					 compare_entries(a, b);
		const DeltaEntry *entry = order <= 0 ? a : b;

		if (entry->version || sum->base)
			sum->entries[sum->count++] = *entry;
		a += order <= 0;
		b += order >= 0;
	}
	return sum;
}

static Delta *
make_delta(const Trees *trees, CommitId id)
{
	const NewCommit *commit = update_commit(trees->update, id);
	guint32 base_depth = trees->depths[id] & (trees->depths[id] - 1);
	Delta *delta = delta_new(graph_parent(trees->update->graph, id, 0),
				 commit->change_count);

	for (guint32 i = 0; i < commit->change_count; i++) {
		const Change *change = &commit->changes[i];

		delta->entries[delta->count++] =
			(DeltaEntry){ change->new.path->id, change->new.version,
				      change->lineage };
	}
	qsort(delta->entries, delta->count, sizeof(DeltaEntry),
	      compare_entries);

	while (trees->depths[delta->base] > base_depth) {
		Delta *sum =
			delta_sum(delta, trees->deltas->pdata[delta->base]);

		cached_unref(delta);
		delta = sum;
	}
	return delta;
}

static gboolean
resolve_commit(Trees *trees, CommitId id, GError **error)
{
	NewCommit *commit = update_commit(trees->update, id);
	CommitId parent;

	for (guint32 n = 0;
	     (parent = graph_parent(trees->update->graph, id, n)); n++)
		if (!load_chain(trees, parent, error))
			return FALSE;
	for (guint32 i = 0; i < commit->change_count; i++)
		if (!resolve_change(trees, &commit->changes[i], error))
			return FALSE;
	trees->deltas->pdata[id] = make_delta(trees, id);
	return TRUE;
}

/* Only now is it known which lineages the merges have joined. */
static gboolean
store_trees(Trees *trees, GError **error)
{
	Update *update = trees->update;
	g_autoptr(GByteArray) packed = g_byte_array_new();
	g_autoptr(Copy) copy = copy_new(
		"COPY history_tree (generation, commit, base, checksum, entries)"
		" FROM STDIN (FORMAT binary)");

	for (CommitId id = update->store->last_commit + 1;
	     id <= graph_last(update->graph); id++) {
		NewCommit *commit = update_commit(update, id);
		Delta *delta = trees->deltas->pdata[id];

		for (guint32 i = 0; i < commit->change_count; i++)
			commit->changes[i].lineage =
				family_of(update, commit->changes[i].lineage);
		for (guint32 i = 0; i < delta->count; i++)
			delta->entries[i].lineage =
				family_of(update, delta->entries[i].lineage);

		delta_pack(g_byte_array_set_size(packed, 0), delta);
		copy_add(copy, DB_PARAMS(copy_int4(update->store->generation),
					 copy_int4(id), copy_int4(delta->base),
					 db_int(ROW_CHECKSUM(packed->data,
							     packed->len, id,
							     delta->base)),
					 db_bytes(packed->data, packed->len)));
		if (!copy_flush_if_full(copy, update->store->db, error))
			return FALSE;
	}
	return copy_flush(copy, update->store->db, error);
}

/*
 * Packed columns cannot change, so joins of their lineages are recorded
 * instead. The versions' plain column is brought up to date, for the views of
 * SQL.
 */
static gboolean
store_joins(Update *update, const Segments *before, GError **error)
{
	g_autoptr(Copy) copy = copy_new(
		"COPY history_lineage_join (generation, lineage, joined_to, checksum)"
		" FROM STDIN (FORMAT binary)");

	for (LineageId id = 1; id <= update->store->last_lineage; id++) {
		LineageId family = family_of(update, id);

		if (segments_family(before, id) != id || family == id)
			continue;
		copy_add(copy,
			 DB_PARAMS(copy_int4(update->store->generation),
				   copy_int4(id), copy_int4(family),
				   db_int(ROW_CHECKSUM(NULL, 0, id, family))));
		update->lineage_joins++;
	}
	if (!copy_flush(copy, update->store->db, error))
		return FALSE;
	return update->lineage_joins == 0 ||
	       db_exec(update->store->db, "SELECT history_apply_joins($1)",
		       DB_PARAMS(db_int(update->store->generation)), error);
}

gboolean
update_trees(Update *update, GError **error)
{
	const Segments *before = store_segments(update->store, error);
	CommitId last = graph_last(update->graph);
	g_autoptr(GPtrArray) deltas = cached_array_new(last + 1);
	g_autofree guint32 *depths = g_new0(guint32, last + 1);
	Trees trees = { update, deltas, depths };

	if (!before)
		return FALSE;
	g_array_append_vals(update->families, before->family,
			    update->store->last_lineage + 1);
	for (CommitId id = 1; id <= last; id++)
		depths[id] = depths[graph_parent(update->graph, id, 0)] + 1;

	for (CommitId id = update->store->last_commit + 1; id <= last; id++)
		if (!resolve_commit(&trees, id, error))
			return FALSE;
	return store_trees(&trees, error) && store_joins(update, before, error);
}
