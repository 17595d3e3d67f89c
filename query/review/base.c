/*
 * query/review/base.c - the commit that a series was written against
 *
 * The last commit that has a set of blobs is a branch's head, or the parent of
 * one that replaces one of them. So only those are looked at, and history is
 * never walked.
 */
#include "query/review/base.h"

#include "common/error.h"
#include "common/history/delta.h"
#include "common/history/paths.h"
#include "common/history/version.h"
#include "query/code/revision.h"

/* A blob can be on every branch, and come back by a revert. */
#define MAX_CANDIDATES 100

/* A file as the series expects to find it. */
typedef struct {
	PathId path; /* 0 if no commit has it */
	Span blob;
} Wanted;

typedef struct {
	const Stack *stack;
	Store *store;
	const Graph *graph;
	Bitset *in_branch; /* the commits of the branch when it was posted */
	GArray *wanted;
} Search;

/* Fails only for a reason other than the spelling. */
static gboolean
try_revision(Store *store, const char *spelling, Revision *revision,
	     GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (revision_resolve(store, spelling, revision, &failure))
		return TRUE;
	*revision = (Revision){ 0 };
	if (failure->code == ANNALS_ERROR_NOT_FOUND ||
	    failure->code == ANNALS_ERROR_INVALID)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

/* In a subject, "v2" is the patch's version, and "2" may be its number. */
static gboolean
may_name_branch(const char *word)
{
	const char *number = word + (g_ascii_tolower(*word) == 'v');

	return number[strspn(number, "0123456789")] && !strpbrk(word, "@~^:");
}

/* Sets *name to a branch in the brackets that begin a subject, if one is. */
static gboolean
find_named_branch(Store *store, const char *subject, const char **name,
		  GError **error)
{
	Span rest = span_of(subject);

	while (span_take(&rest, "[") && span_find(rest, "]")) {
		g_autofree char *tag =
			span_dup(span_between(rest.data, span_find(rest, "]")));
		g_auto(GStrv) words = g_strsplit_set(tag, " ,", -1);

		for (char **word = words; *word; word++) {
			Revision revision = { 0 };

			if (may_name_branch(*word) &&
			    !try_revision(store, *word, &revision, error))
				return FALSE;
			if (revision.base && !revision.base->is_tag) {
				*name = revision.base->name;
				return TRUE;
			}
		}
		rest = span_trim_start(span_from(rest, strlen(tag) + 1));
	}
	return TRUE;
}

gboolean
base_when_posted(const Stack *stack, Store *store, CommitId *commit,
		 GError **error)
{
	const char *branch = store->main_branch;
	g_autoptr(GError) failure = NULL;
	Revision revision;

	if (!find_named_branch(store, stack->subject, &branch, error))
		return FALSE;
	*commit = revision_of_branch_at(store, branch, stack->sent_at + 1,
					&revision, &failure) ?
			  revision.commit :
			  0;
	if (!failure || failure->code == ANNALS_ERROR_NOT_FOUND)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

gboolean
base_named(const Stack *stack, Store *store, CommitId *commit, GError **error)
{
	Revision revision = { 0 };

	if (stack->base_commit &&
	    !try_revision(store, stack->base_commit, &revision, error))
		return FALSE;
	*commit = revision.commit;
	return TRUE;
}

/* Only the first change to a file names a blob of the base. */
static void
list_wanted(Search *search, const Paths *paths)
{
	const GPtrArray *patches = search->stack->patches;
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < patches->len; i++) {
		const ParsedPatch *parsed =
			((const Patch *)patches->pdata[i])->parsed;

		if (stack_has_landed(search->stack, i, search->in_branch))
			continue;
		for (const PatchFile *file = parsed->files;
		     file < parsed->files + parsed->file_count; file++) {
			Wanted wanted = { paths_find(paths, file->old_path),
					  patch_file_blobs(file).old };

			if (g_hash_table_add(seen, (gpointer)file->old_path) &&
			    file->action != PATCH_CREATES &&
			    wanted.blob.size > 0 &&
			    (wanted.path || !*search->store->paths))
				g_array_append_val(search->wanted, wanted);
			g_hash_table_add(seen, (gpointer)file->path);
		}
	}
}

/* The Wanted files that a commit lacks. */
static GArray *
find_lacking(const Search *search, CommitId commit, GError **error)
{
	const Wanted *wanted = (const Wanted *)search->wanted->data;
	g_autoptr(GArray) lacking = g_array_new(FALSE, FALSE, sizeof(Wanted));
	g_autoptr(GPtrArray) present = g_ptr_array_new();
	g_autoptr(Ids) ids = ids_new();

	for (guint i = 0; i < search->wanted->len; i++) {
		DeltaEntry entry = { 0 };

		if (commit && wanted[i].path &&
		    !store_entry(search->store, commit, wanted[i].path, &entry,
				 error))
			return NULL;
		if (entry.version) {
			ids_add(ids, entry.version);
			g_ptr_array_add(present, (gpointer)&wanted[i]);
		} else {
			g_array_append_val(lacking, wanted[i]);
		}
	}

	g_autoptr(GPtrArray) versions =
		store_versions(search->store, ids_data(ids), ids->len, error);

	for (guint i = 0; versions && i < versions->len; i++) {
		const Wanted *file = present->pdata[i];

		if (!blob_starts_with(
			    ((const Version *)versions->pdata[i])->info.blob,
			    file->blob))
			g_array_append_vals(lacking, file, 1);
	}
	return versions ? g_steal_pointer(&lacking) : NULL;
}

static gboolean
is_later(const Search *search, CommitId commit)
{
	return graph_node(search->graph, commit)->time > search->stack->sent_at;
}

/* The branch's own come first, and the nearer to the post the better. */
static int
compare_candidates(gconstpointer one, gconstpointer other, gpointer data)
{
	const Search *search = data;
	CommitId a = *(const CommitId *)one, b = *(const CommitId *)other;

	if (is_later(search, a) != is_later(search, b))
		return is_later(search, a) ? 1 : -1;
	if (bitset_has(search->in_branch, a) !=
	    bitset_has(search->in_branch, b))
		return bitset_has(search->in_branch, a) ? -1 : 1;
	return is_later(search, a) ? graph_compare(search->graph, a, b) :
				     graph_compare(search->graph, b, a);
}

static gboolean
add_other_branches(const Search *search, Ids *candidates, GError **error)
{
	const Refs *refs = store_refs(search->store, error);

	for (guint i = 0; refs && i < MIN(refs->count, MAX_CANDIDATES); i++) {
		Revision then;

		if (!refs->refs[i].is_tag &&
		    revision_of_branch_at(search->store, refs->refs[i].name,
					  search->stack->sent_at + 1, &then,
					  NULL))
			ids_add(candidates, then.commit);
	}
	return refs != NULL;
}

/* The first and the last commits that have one of those blobs. */
static Ids *
list_candidates(const Search *search, const GArray *lacking, GError **error)
{
	static const char sql[] =
		"SELECT ch.commit, v.id = ch.version FROM unnest($2, $3) wanted(path, blob),"
		"  LATERAL (SELECT * FROM history_change WHERE generation = $1 AND path = wanted.path"
		"           UNION ALL SELECT * FROM history_change WHERE generation = $1"
		"              AND old_path = wanted.path AND old_path <> path OFFSET 0) ch,"
		"  LATERAL (SELECT id, blob FROM history_version"
		"            WHERE generation = $1 AND id IN (ch.version, ch.old_version) OFFSET 0) v"
		" WHERE starts_with(encode(v.blob, 'hex'), wanted.blob)";
	g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Ids) paths = ids_new();
	g_autoptr(Ids) candidates = ids_new();

	for (guint i = 0; i < lacking->len; i++) {
		Wanted file = g_array_index(lacking, Wanted, i);

		ids_add(paths, file.path);
		g_ptr_array_add(blobs, span_dup(file.blob));
	}

	g_autoptr(PGresult) rows =
		db_query(search->store->db, sql,
			 DB_PARAMS(db_int(search->store->generation),
				   ids_param(paths), texts_param(blobs)),
			 error);
	if (!rows || (PQntuples(rows) > 0 &&
		      !add_other_branches(search, candidates, error)))
		return NULL;
	for (int row = 0; row < PQntuples(rows); row++) {
		CommitId commit = (CommitId)db_get_int(rows, row, 0);

		if (!db_get_bool(rows, row, 1))
			commit = graph_parent(search->graph, commit, 0);
		if (commit)
			ids_add(candidates, commit);
	}
	ids_sort(candidates);
	g_array_sort_with_data(candidates, compare_candidates,
			       (gpointer)search);
	return g_steal_pointer(&candidates);
}

/* Sets *best to the first commit that lacks fewer blobs than all the others. */
static gboolean
find_best(const Search *search, const GArray *lacking, CommitId *best,
	  guint *fewest, GError **error)
{
	g_autoptr(Ids) candidates = list_candidates(search, lacking, error);

	for (guint i = 0; candidates && *fewest > 0 &&
			  i < MIN(candidates->len, MAX_CANDIDATES);
	     i++) {
		CommitId commit = ids_data(candidates)[i];
		g_autoptr(GArray) its =
			tool_check_overtime(search->stack->call, error) ?
				find_lacking(search, commit, error) :
				NULL;

		if (!its)
			return FALSE;
		if (its->len < *fewest) {
			*best = commit;
			*fewest = its->len;
		}
	}
	return candidates != NULL;
}

static void
add_base(GArray *bases, CommitId commit, const char *by)
{
	if (commit)
		g_array_append_val(bases, ((Base){ commit, by }));
}

GArray *
bases_guess(const Stack *stack, Store *store, CommitId posted, GError **error)
{
	const Graph *graph = store_graph(store, error);
	const Paths *paths = graph ? store_paths(store, error) : NULL;

	if (!paths)
		return NULL;

	g_autofree Bitset *in_branch = posted ? graph_ancestors(graph, posted) :
						bitset_new(graph_last(graph));
	g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(Wanted));
	Search search = { stack, store, graph, in_branch, wanted };

	list_wanted(&search, paths);

	g_autoptr(GArray) lacking = find_lacking(&search, posted, error);
	guint fewest = lacking ? lacking->len : 0;
	CommitId best = 0;

	if (!lacking ||
	    (fewest > 0 && !find_best(&search, lacking, &best, &fewest, error)))
		return NULL;

	GArray *bases = g_array_new(FALSE, FALSE, sizeof(Base));
	gboolean is_sure = best && fewest == 0 && !is_later(&search, best);

	add_base(bases, is_sure ? best : 0, "blobs");
	add_base(bases, posted,
		 wanted->len > 0 && lacking->len == 0 ? "blobs" : "date");
	add_base(bases, is_sure ? 0 : best, "blobs");
	return bases;
}
