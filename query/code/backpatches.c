#include "query/code/backpatches.h"

#include "common/history/refs.h"

static const char *
version_of(const Refs *refs, const Commit *commit)
{
	const Ref *ref = refs_named(refs, commit->branch);

	return ref && ref->version ? ref->version : "";
}

static int
compare_branches(gconstpointer a, gconstpointer b, gpointer data)
{
	const Refs *refs = data;
	const Commit *left = *(Commit *const *)a, *right = *(Commit *const *)b;
	int order = g_str_equal(right->branch, refs->refs[0].name) -
		    g_str_equal(left->branch, refs->refs[0].name);

	if (order == 0)
		order = strverscmp(version_of(refs, right),
				   version_of(refs, left));
	return order ? order : strcmp(left->branch, right->branch);
}

GPtrArray *
backpatch_group(Store *store, CommitId commit, GError **error)
{
	static const char sql[] =
		"SELECT commit FROM history_backpatch WHERE generation = $1 AND head = ("
		"  SELECT head FROM history_backpatch WHERE generation = $1 AND commit = $2)";
	const Refs *refs = store_refs(store, error);
	g_autoptr(Ids) ids = ids_new();

	if (!refs ||
	    !ids_query(ids, store->db, sql,
		       DB_PARAMS(db_int(store->generation), db_int(commit)),
		       error))
		return NULL;
	if (ids->len == 0)
		ids_add(ids, commit);

	GPtrArray *group = store_commits(store, ids_data(ids), ids->len, error);
	if (group)
		g_ptr_array_sort_with_data(group, compare_branches,
					   (gpointer)refs);
	return group;
}
