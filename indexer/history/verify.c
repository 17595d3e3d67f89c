#include "indexer/history/verify.h"

#include "common/error.h"
#include "common/history/commit.h"
#include "common/history/file.h"
#include "common/history/tree.h"
#include "indexer/history/blob.h"
#include "indexer/history/generation.h"
#include "indexer/history/gitrefs.h"
#include "indexer/history/index.h"
#include "indexer/progress.h"

#define MAX_REPORTED 50

/* Versions of one lineage share their blocks, so they are read together. */
#define VERSIONS_PER_READ 32

/*
 * A version that should equal a file of git's, and where that was first seen.
 */
typedef struct {
	TreeEntry entry;
	GitFile file;
	const guint8 *commit; /* its SHA */
} Claim;

typedef struct {
	Store *store;
	const Graph *graph;
	const Reader *reader;
	GHashTable *claims; /* by VersionId */
	guint differences;

	/* While one commit's trees are compared. */
	const guint8 *commit;
	const Tree *tree;
	guint32 found;
} Check;

static void
report(Check *check, const guint8 *commit, const char *subject,
       const char *problem)
{
	char sha[SHA_HEX_SIZE];

	if (++check->differences <= MAX_REPORTED)
		progress_warn("%.12s: %s: %s", sha_to_hex(commit, sha), subject,
			      problem);
}

static void
claim_file(const char *path, const GitFile *absent G_GNUC_UNUSED,
	   const GitFile *file, gpointer data)
{
	Check *check = data;
	const TreeEntry *entry = tree_find(check->tree, path);

	if (!entry) {
		report(check, check->commit, path,
		       "git has it, but it is not stored");
		return;
	}
	check->found++;

	gpointer key = GUINT_TO_POINTER(entry->version);
	const Claim *earlier = g_hash_table_lookup(check->claims, key);
	Claim claim = { *entry, *file, check->commit };
	if (!earlier)
		g_hash_table_insert(check->claims, key,
				    g_memdup2(&claim, sizeof claim));
	else if (earlier->file.mode != file->mode ||
		 !oid_equal(&earlier->file.id, &file->id))
		report(check, check->commit, path,
		       "it is stored as another file's version");
}

static gboolean
check_tree(Check *check, CommitId id, GError **error)
{
	g_autoptr(Tree) tree = store_tree(check->store, id, error);
	const guint8 *sha = graph_node(check->graph, id)->sha;
	g_autoptr(Commit) stored =
		tree ? store_commit(check->store, id, error) : NULL;
	g_autoptr(git_commit) commit =
		stored ? reader_commit(check->reader, (const git_oid *)sha,
				       error) :
			 NULL;

	check->commit = sha;
	check->tree = tree;
	check->found = 0;
	if (!commit ||
	    !tree_diff(check->reader, NULL, git_commit_tree_id(commit),
		       claim_file, check, error))
		return FALSE;
	if (check->found != tree->count)
		report(check, sha, "the tree",
		       "files are stored that git lacks");
	return TRUE;
}

static const char *
file_problem(const File *file, const Blob *blob, guint32 mode)
{
	FileInfo want = blob_info(blob, mode);
	const FileInfo *got = &file->info;

	if (!oid_equal(got->blob, want.blob) || got->mode != want.mode)
		return "it is stored with another blob id or mode";
	if (want.content == CONTENT_UNREADABLE)
		return NULL;
	if (got->content == CONTENT_UNREADABLE)
		return "the clone lacked it when it was indexed";
	if (got->content != want.content || got->size != want.size ||
	    got->lines != want.lines ||
	    (want.lines > 0 &&
	     memcmp(file->text, blob->lines.text, want.size) != 0))
		return "its content differs from git's";
	return NULL;
}

static gboolean
check_files(Check *check, Claim *const *claims, guint count, GError **error)
{
	g_auto(BlobCache) blobs = { .reader = check->reader };
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(GError) failure = NULL;

	for (guint i = 0; i < count; i++)
		ids_add(ids, claims[i]->entry.version);

	g_autoptr(GPtrArray) files =
		store_files(check->store, ids_data(ids), count, &failure);
	if (g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_DAMAGED)) {
		failure->message[strcspn(failure->message, "\n")] = '\0';
		report(check, claims[0]->commit, claims[0]->entry.name,
		       failure->message);
		return TRUE;
	}
	if (!files) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}

	for (guint i = 0; i < count; i++) {
		g_autoptr(Blob) blob = blob_read(&blobs, &claims[i]->file);
		const char *problem = file_problem(files->pdata[i], blob,
						   claims[i]->file.mode);

		if (problem)
			report(check, claims[i]->commit, claims[i]->entry.name,
			       problem);
	}
	return TRUE;
}

static int
compare_claims(gconstpointer a, gconstpointer b)
{
	const TreeEntry *left = &(*(Claim *const *)a)->entry;
	const TreeEntry *right = &(*(Claim *const *)b)->entry;

	if (left->lineage != right->lineage)
		return left->lineage < right->lineage ? -1 : 1;
	return (left->version < right->version) -
	       (left->version > right->version);
}

static gboolean
check_claims(Check *check, GError **error)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	GHashTableIter each;

	g_hash_table_iter_init(&each, check->claims);
	for (gpointer claim; g_hash_table_iter_next(&each, NULL, &claim);)
		g_ptr_array_add(sorted, claim);
	g_ptr_array_sort(sorted, compare_claims);

	Claim *const *claims = (Claim *const *)sorted->pdata;
	progress_start("comparing files", sorted->len);
	for (guint start = 0, end = 0; start < sorted->len; start = end) {
		while (end < sorted->len && end - start < VERSIONS_PER_READ &&
		       claims[end]->entry.lineage ==
			       claims[start]->entry.lineage)
			end++;
		if (!check_files(check, claims + start, end - start, error))
			return FALSE;
		progress_advance(end - start);
	}
	progress_finish();
	return TRUE;
}

static gboolean
git_has_head(const GitRefs *current, const char *name, const guint8 *sha)
{
	for (guint i = 0; i < current->refs->len; i++)
		if (!git_refs_at(current, i)->is_tag &&
		    g_str_equal(git_refs_at(current, i)->name, name))
			return oid_equal(git_refs_target(current, i), sha);
	return FALSE;
}

static gboolean
add_heads(Check *check, const Refs *stored, Ids *commits, GError **error)
{
	g_autoptr(GitRefs) current = git_refs_read(check->reader, NULL, error);

	for (guint i = 0;
	     current && i < stored->count && !stored->refs[i].is_tag; i++) {
		const Ref *ref = &stored->refs[i];
		const guint8 *sha = graph_node(check->graph, ref->commit)->sha;

		if (git_has_head(current, ref->name, sha))
			ids_add(commits, ref->commit);
		else
			report(check, sha, ref->name,
			       "the branch has moved or gone since the last sync");
	}
	for (guint i = 0; current && i < current->refs->len; i++) {
		const Ref *ref = git_refs_at(current, i);
		const Ref *known = refs_named(stored, ref->name);

		if (!ref->is_tag && (!known || known->is_tag))
			report(check, git_refs_target(current, i)->id,
			       ref->name,
			       "the branch is new since the last sync");
	}
	return current != NULL;
}

static void
add_sample(const Check *check, const Refs *stored, guint size, Ids *commits)
{
	g_autofree Bitset *reachable =
		refs_reachable(stored, check->graph, TRUE);
	g_autoptr(Ids) rest = ids_new();

	bitset_foreach(id, reachable, graph_last(check->graph) + 1)
		ids_add(rest, id);
	for (; size > 0 && rest->len > 0; size--) {
		guint drawn = g_random_int_range(0, (gint32)rest->len);

		ids_add(commits, ids_data(rest)[drawn]);
		g_array_remove_index_fast(rest, drawn);
	}
}

static gboolean
check_store(Store *store, const Source *source, const VerifyOptions *options,
	    GError **error)
{
	g_autoptr(GHashTable) claims =
		g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(Ids) commits = ids_new();
	const Refs *refs = store_refs(store, error);
	Check check = { .store = store,
			.graph = refs ? store_graph(store, error) : NULL,
			.reader = source_reader(source, 0),
			.claims = claims };

	if (!check.graph ||
	    (options->heads && !add_heads(&check, refs, commits, error)))
		return FALSE;
	add_sample(&check, refs, options->sample, commits);
	ids_sort(commits);

	for (guint i = 0; i < commits->len; i++)
		if (!check_tree(&check, ids_data(commits)[i], error))
			return FALSE;
	if (!check_claims(&check, error))
		return FALSE;

	if (check.differences > 0)
		return fail(
			error, ANNALS_ERROR_DAMAGED,
			"the stored history differs from git's in %u place%s\n"
			"hint: Run \"annals-index history sync\" if a branch has moved, else \"history build\".",
			check.differences, check.differences == 1 ? "" : "s");
	if (!index_verify(store, error))
		return FALSE;
	progress_say("No difference in %u commit%s, with %u versions of files.",
		     commits->len, commits->len == 1 ? "" : "s",
		     g_hash_table_size(claims));
	return TRUE;
}

static gboolean
check_replacements(Store *store, const Source *source, GError **error)
{
	gboolean differ;

	return generation_compare_replacements(store, source, &differ, error) &&
	       (!differ ||
		fail(error, ANNALS_ERROR_DAMAGED,
		     "the replace refs or grafts have changed since the last sync\n"
		     "hint: Run \"annals-index history sync\"."));
}

gboolean
history_verify(Db *db, const VerifyOptions *options, GError **error)
{
	g_auto(Upstream) upstream = { 0 };

	if (!db_script(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		       error))
		return FALSE;

	g_autoptr(Store) store = store_open(db, options->state, error);
	if (!store ||
	    !generation_get_upstream(db, options->state, &upstream, error))
		return FALSE;

	g_autoptr(Source) source = source_open(
		options->git_dir ? options->git_dir : upstream.git_dir,
		(const char *const *)store->paths, error);
	return source && check_replacements(store, source, error) &&
	       check_store(store, source, options, error) &&
	       db_script(db, "COMMIT", error);
}
