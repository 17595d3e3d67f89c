#include "indexer/history/replacements.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/error.h"
#include "common/span.h"
#include "indexer/progress.h"

/* A replacement may be replaced in turn. git follows this many in a row. */
#define MAX_CHAIN 4

struct Replacements {
	/* Both are by a git_oid of their own. */
	GHashTable *objects; /* the git_oid at the end of the chain */
	GHashTable *grafts;  /* a GArray of git_oid */

	guint64 contents_digest; /* of the trees and blobs among them */
};

static gboolean
parse_id(Span hex, git_oid *id)
{
	return hex.size == GIT_OID_HEXSZ &&
	       git_oid_fromstrn(id, hex.data, hex.size) == 0;
}

static git_oid *
copy_id(const git_oid *id)
{
	return g_memdup2(id, sizeof *id);
}

static guint64
hash_entry(const git_oid *id, const void *value, gsize size, guint64 seed)
{
	return XXH3_64bits_withSeed(value, size,
				    XXH3_64bits_withSeed(id, sizeof *id, seed));
}

static gboolean
uses_replace_refs(git_repository *repo)
{
	return libgit2_flag(repo, "core.useReplaceRefs", TRUE) &&
	       !g_getenv("GIT_NO_REPLACE_OBJECTS");
}

/* The last part of the ref's name is the id of the object that it replaces. */
static void
add_ref(GHashTable *refs, const git_reference *ref)
{
	const char *name = git_reference_name(ref);
	g_autoptr(git_reference) direct = NULL;
	git_oid id;

	if (parse_id(span_of(strrchr(name, '/') + 1), &id) &&
	    git_reference_resolve(&direct, ref) == 0)
		g_hash_table_insert(refs, copy_id(&id),
				    copy_id(git_reference_target(direct)));
	else
		progress_warn("left out ref \"%s\": it replaces no object",
			      name);
}

static gboolean
list_refs(git_repository *repo, GHashTable *refs, GError **error)
{
	const char *base = g_getenv("GIT_REPLACE_REF_BASE");
	g_autofree char *glob =
		g_strconcat(base ? base : "refs/replace/", "*", NULL);
	g_autoptr(git_reference_iterator) iterator = NULL;
	int status = git_reference_iterator_glob_new(&iterator, repo, glob);

	while (status == 0) {
		g_autoptr(git_reference) ref = NULL;

		status = git_reference_next(&ref, iterator);
		if (status == 0)
			add_ref(refs, ref);
	}
	return status == GIT_ITEROVER ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "could not list the replace refs of \"%s\": %s",
		    git_repository_path(repo), libgit2_reason());
}

/* NULL if the chain is too long, or a circle. */
static const git_oid *
end_of_chain(GHashTable *refs, const git_oid *id)
{
	for (guint steps = 0; steps <= MAX_CHAIN; steps++) {
		const git_oid *next = g_hash_table_lookup(refs, id);

		if (!next)
			return id;
		id = next;
	}
	return NULL;
}

static gboolean
is_tree_or_blob(git_repository *repo, const git_oid *id)
{
	g_autoptr(git_odb) odb = NULL;
	git_object_t type;
	size_t size;

	return git_repository_odb(&odb, repo) == 0 &&
	       git_odb_read_header(&size, &type, odb, id) == 0 &&
	       (type == GIT_OBJECT_TREE || type == GIT_OBJECT_BLOB);
}

static gboolean
read_replace_refs(Replacements *replacements, git_repository *repo,
		  GError **error)
{
	g_autoptr(GHashTable) refs =
		g_hash_table_new_full(oid_hash, oid_equal, g_free, g_free);
	GHashTableIter each;

	if (!list_refs(repo, refs, error))
		return FALSE;
	g_hash_table_iter_init(&each, refs);
	for (gpointer id; g_hash_table_iter_next(&each, &id, NULL);) {
		const git_oid *end = end_of_chain(refs, id);

		if (!end)
			return fail(
				error, ANNALS_ERROR_INVALID,
				"could not use repository \"%s\": object %s is replaced more than %d times in a row\n"
				"hint: Remove a replacement with \"git replace -d\".",
				git_repository_path(repo), git_oid_tostr_s(id),
				MAX_CHAIN);
		g_hash_table_insert(replacements->objects, copy_id(id),
				    copy_id(end));
		if (is_tree_or_blob(repo, end))
			replacements->contents_digest +=
				hash_entry(id, end, sizeof *end, 'r');
	}
	return TRUE;
}

/* A line has a commit's id and then those of its parents, if it has any. */
static gboolean
add_graft(GHashTable *grafts, Span line)
{
	g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(git_oid));
	git_oid commit, parent;

	if (!parse_id(span_take_word(&line), &commit) ||
	    g_hash_table_contains(grafts, &commit))
		return FALSE;
	for (Span word; (word = span_take_word(&line)).size > 0;) {
		if (!parse_id(word, &parent))
			return FALSE;
		g_array_append_val(parents, parent);
	}
	g_hash_table_insert(grafts, copy_id(&commit),
			    g_steal_pointer(&parents));
	return TRUE;
}

static gboolean
read_grafts(GHashTable *grafts, git_repository *repo, GError **error)
{
	const char *named = g_getenv("GIT_GRAFT_FILE");
	g_autofree char *path =
		named ? g_strdup(named) :
			g_build_filename(git_repository_commondir(repo), "info",
					 "grafts", NULL);
	g_autoptr(GError) failure = NULL;
	g_autofree char *text = NULL;
	gsize size = 0;
	guint number = 0;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return TRUE;
	if (!g_file_get_contents(path, &text, &size, &failure))
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not read the grafts: %s", failure->message);

	for (Span rest = { text, size }; rest.size > 0;) {
		Span line = span_trim(span_take_line(&rest));

		number++;
		if (line.size > 0 && !span_starts(line, "#") &&
		    !add_graft(grafts, line))
			progress_warn(
				"left out line %u of \"%s\", as git does: a graft is whole SHAs, and a commit has only one",
				number, path);
	}
	return TRUE;
}

Replacements *
replacements_read(git_repository *repo, GError **error)
{
	g_autoptr(Replacements) replacements = g_new0(Replacements, 1);

	replacements->objects =
		g_hash_table_new_full(oid_hash, oid_equal, g_free, g_free);
	replacements->grafts = g_hash_table_new_full(
		oid_hash, oid_equal, g_free, (GDestroyNotify)g_array_unref);
	if ((uses_replace_refs(repo) &&
	     !read_replace_refs(replacements, repo, error)) ||
	    !read_grafts(replacements->grafts, repo, error))
		return NULL;
	return g_steal_pointer(&replacements);
}

void
replacements_free(Replacements *replacements)
{
	g_hash_table_unref(replacements->objects);
	g_hash_table_unref(replacements->grafts);
	g_free(replacements);
}

gboolean
replacements_are_none(const Replacements *replacements)
{
	return g_hash_table_size(replacements->objects) == 0 &&
	       g_hash_table_size(replacements->grafts) == 0;
}

const git_oid *
replacements_object(const Replacements *replacements, const git_oid *id)
{
	const git_oid *other = g_hash_table_lookup(replacements->objects, id);

	return other ? other : id;
}

const GArray *
replacements_parents(const Replacements *replacements, const git_oid *commit)
{
	return g_hash_table_lookup(replacements->grafts, commit);
}

/*
 * git filter-repo leaves a replace ref for each commit that it dropped, and
 * those shape nothing. Whether a tree or a blob is in the history would take a
 * build to learn, so all of them count. Hashes are summed, for any order.
 */
guint64
replacements_digest(const Replacements *replacements, const Graph *graph)
{
	guint64 digest = replacements->contents_digest;

	for (CommitId commit = 1; commit <= graph_last(graph); commit++) {
		const git_oid *id =
			(const git_oid *)graph_node(graph, commit)->sha;
		const git_oid *other = replacements_object(replacements, id);
		const GArray *parents = replacements_parents(replacements, id);

		if (other != id)
			digest += hash_entry(id, other, sizeof *other, 'r');
		if (parents)
			digest += hash_entry(id, parents->data,
					     parents->len * sizeof *id, 'g');
	}
	return digest;
}
