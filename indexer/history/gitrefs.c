#include "indexer/history/gitrefs.h"

#include "common/error.h"
#include "common/span.h"
#include "indexer/progress.h"

typedef enum {
	PLACE_BRANCH,
	PLACE_ORIGIN,
	PLACE_TAG,
	PLACE_OTHER,
} Place;

typedef struct {
	Place place;
	const char *name;
	git_oid target;
} Found;

static const char *const prefixes[] = {
	[PLACE_BRANCH] = "refs/heads/",
	[PLACE_ORIGIN] = "refs/remotes/origin/",
	[PLACE_TAG] = "refs/tags/",
};

static Place
place_of(const char *full_name, const char **name)
{
	for (Place place = 0; place < PLACE_OTHER; place++)
		if (g_str_has_prefix(full_name, prefixes[place])) {
			*name = full_name + strlen(prefixes[place]);
			return place;
		}
	return PLACE_OTHER;
}

static void
add_found(const Reader *reader, GArray *found, GStringChunk *strings,
	  const git_reference *ref)
{
	const char *name = NULL;
	Place place = place_of(git_reference_name(ref), &name);
	g_autoptr(git_reference) direct = NULL;
	git_object_t type = GIT_OBJECT_INVALID;
	git_oid target;

	if (place == PLACE_OTHER || g_str_equal(name, "HEAD"))
		return;
	if (!g_utf8_validate(name, -1, NULL)) {
		progress_warn("left out ref \"%s\": its name is not UTF-8",
			      name);
		return;
	}

	int status = git_reference_resolve(&direct, ref);
	if (status == 0) {
		target = *git_reference_target(direct);
		status = reader_peel(reader, &target, &type);
	}
	if (status != 0) {
		progress_warn("left out ref \"%s\": %s", name,
			      libgit2_reason());
		return;
	}

	/* A tag may be of a blob or a tree. */
	if (type == GIT_OBJECT_COMMIT)
		g_array_append_val(
			found,
			((Found){ place, g_string_chunk_insert(strings, name),
				  target }));
}

static gboolean
list_refs(const Reader *reader, GArray *found, GStringChunk *strings,
	  GError **error)
{
	g_autoptr(git_reference_iterator) iterator = NULL;
	int status = git_reference_iterator_new(&iterator, reader->repo);

	while (status == 0) {
		g_autoptr(git_reference) ref = NULL;

		status = git_reference_next(&ref, iterator);
		if (status == 0)
			add_found(reader, found, strings, ref);
	}
	return status == GIT_ITEROVER ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "could not list the refs of \"%s\": %s",
		    git_repository_path(reader->repo), libgit2_reason());
}

static const char *
branch_named(const GArray *found, const char *name)
{
	for (guint i = 0; name && i < found->len; i++) {
		const Found *ref = &g_array_index(found, Found, i);

		if (ref->place != PLACE_TAG && g_str_equal(ref->name, name))
			return ref->name;
	}
	return NULL;
}

static const char *
branch_behind(const Reader *reader, const GArray *found, const char *symbolic)
{
	g_autoptr(git_reference) ref = NULL;
	const char *name = NULL;

	if (git_reference_lookup(&ref, reader->repo, symbolic) == 0 &&
	    git_reference_symbolic_target(ref))
		place_of(git_reference_symbolic_target(ref), &name);
	return branch_named(found, name);
}

/* The operator may spell it as git would take it. */
static const char *
branch_spelt(const GArray *found, const char *name)
{
	const char *branch = branch_named(found, name);

	if (branch || !name)
		return branch;
	if (g_str_has_prefix(name, "origin/"))
		return branch_named(found, name + strlen("origin/"));
	return place_of(name, &name) < PLACE_TAG ? branch_named(found, name) :
						   NULL;
}

/* In a work tree, HEAD is only what its owner is working on today. */
static const char *
main_branch(const Reader *reader, const GArray *found)
{
	const char *head = branch_behind(reader, found, "HEAD");
	const char *choices[] = {
		git_repository_is_bare(reader->repo) ? head : NULL,
		branch_behind(reader, found, "refs/remotes/origin/HEAD"),
		g_strcmp0(head, "main") == 0 ? head : NULL,
		branch_named(found, "master"),
		branch_named(found, "main"),
		head,
	};

	for (gsize i = 0; i < G_N_ELEMENTS(choices); i++)
		if (choices[i])
			return choices[i];
	return "";
}

static int
compare_found(gconstpointer a, gconstpointer b, gpointer main)
{
	const Found *left = a, *right = b;
	int order = (left->place == PLACE_TAG) - (right->place == PLACE_TAG);

	if (order == 0 && left->place != PLACE_TAG)
		order = g_str_equal(right->name, main) -
			g_str_equal(left->name, main);
	if (order == 0)
		order = strverscmp(left->name, right->name);
	return order ? order : (int)left->place - (int)right->place;
}

GitRefs *
git_refs_read(const Reader *reader, const char *main, GError **error)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Found));
	g_autoptr(GitRefs) refs = g_new0(GitRefs, 1);

	refs->refs = g_array_new(FALSE, FALSE, sizeof(Ref));
	refs->targets = g_array_new(FALSE, FALSE, sizeof(git_oid));
	refs->strings = g_string_chunk_new(4096);
	if (!list_refs(reader, found, refs->strings, error))
		return NULL;

	const char *named = branch_spelt(found, main);

	refs->lacks_main = main && !named;
	g_array_sort_with_data(
		found, compare_found,
		(gpointer)(named ? named : main_branch(reader, found)));

	for (guint i = 0; i < found->len; i++) {
		const Found *ref = &g_array_index(found, Found, i);

		if (ref->place == PLACE_ORIGIN && i > 0 &&
		    g_str_equal(ref[-1].name, ref->name))
			continue;
		g_array_append_val(refs->refs,
				   ((Ref){ .is_tag = ref->place == PLACE_TAG,
					   .name = ref->name }));
		g_array_append_val(refs->targets, ref->target);
	}

	if (refs->refs->len == 0 || git_refs_at(refs, 0)->is_tag)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"could not use repository \"%s\": it is empty, with no commit on any branch\n"
			"hint: Commit or fetch something first.",
			git_repository_path(reader->repo));
	return g_steal_pointer(&refs);
}

void
git_refs_free(GitRefs *refs)
{
	g_array_unref(refs->refs);
	g_array_unref(refs->targets);
	g_string_chunk_free(refs->strings);
	g_free(refs);
}

static const char *
version_in(GitRefs *refs, const GRegex *pattern, const char *name)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!pattern || !g_regex_match(pattern, name, 0, &match))
		return NULL;

	g_autofree char *version = g_match_info_fetch(match, 1);
	return g_string_chunk_insert(refs->strings,
				     g_strcanon(version, "0123456789", '.'));
}

static guint
major_of(const Ref *ref)
{
	Span version = span_of(ref->version);
	guint major = 0;

	span_take_number(&version, &major);
	return major;
}

/* The newest release branch, of one major version if "like" is given. */
static Ref *
newest_branch(const GitRefs *refs, const Ref *like)
{
	Ref *newest = NULL;

	for (guint i = 0; i < refs->refs->len; i++) {
		Ref *ref = git_refs_at(refs, i);

		if (!ref->is_tag && ref->version &&
		    (!like || major_of(ref) == major_of(like)) &&
		    (!newest || strverscmp(ref->version, newest->version) > 0))
			newest = ref;
	}
	return newest;
}

static const char *
number_text(GitRefs *refs, guint number)
{
	g_autofree char *text = g_strdup_printf("%u", number);

	return g_string_chunk_insert(refs->strings, text);
}

/* "9" is the newest 9.x branch, and "2.39" the tag of 2.39.0. */
static const char *
alias_of(GitRefs *refs, const Ref *ref)
{
	if (!ref->version)
		return NULL;
	if (!ref->is_tag)
		return ref == newest_branch(refs, ref) ?
			       number_text(refs, major_of(ref)) :
			       NULL;
	if (!g_str_has_suffix(ref->version, ".0"))
		return NULL;
	return g_string_chunk_insert_len(refs->strings, ref->version,
					 (gssize)strlen(ref->version) - 2);
}

void
git_refs_apply_profile(GitRefs *refs, const Profile *profile)
{
	const GRegex *tag = profile_regex(profile, "code", "release_tag");
	const GRegex *branch = profile_regex(profile, "code", "release_branch");
	Ref *main = git_refs_at(refs, 0);

	for (Ref *ref = main; ref < main + refs->refs->len; ref++)
		ref->version =
			version_in(refs, ref->is_tag ? tag : branch, ref->name);
	for (Ref *ref = main; ref < main + refs->refs->len; ref++)
		ref->alias = alias_of(refs, ref);

	const Ref *newest = newest_branch(refs, NULL);
	refs->default_branch = main->name;
	if (newest && profile_flag(profile, "code", "default_to_release")) {
		refs->default_branch = newest->name;
		if (!main->version)
			main->alias = number_text(refs, major_of(newest) + 1);
	}
}
