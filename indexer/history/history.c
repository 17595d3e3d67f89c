/*
 * indexer/history/history.c - build, install, sync and regroup
 *
 * A build or a sync is one transaction, so a killed one leaves nothing behind.
 */
#include "indexer/history/history.h"

#include "common/config/config.h"
#include "common/error.h"
#include "indexer/db/writer.h"
#include "indexer/git/packs.h"
#include "indexer/git/repo.h"
#include "indexer/history/backpatch.h"
#include "indexer/history/bloat.h"
#include "indexer/history/generation.h"
#include "indexer/history/index.h"
#include "indexer/history/update.h"
#include "indexer/links/links.h"
#include "indexer/progress.h"

/* The repository, opened. */
typedef struct {
	Upstream upstream;
	Source *source;
	GitRefs *refs;
} Input;

typedef gboolean (*WriteFunc)(Db *db, const HistoryOptions *options,
			      GError **error);

static void
input_clear(Input *input)
{
	upstream_clear(&input->upstream);
	g_clear_pointer(&input->refs, git_refs_free);
	g_clear_pointer(&input->source, source_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

static void
forget_clone(Upstream *upstream)
{
	g_clear_pointer(&upstream->git_dir, g_free);
	g_clear_pointer(&upstream->url, g_free);
}

/* What the options leave out is as the live history had it. */
static gboolean
choose_upstream(Db *db, const HistoryOptions *options, Upstream *upstream,
		GError **error)
{
	if (!generation_get_upstream(db, STORE_LIVE, upstream, error))
		return FALSE;

	if (options->git_dir && strstr(options->git_dir, "://"))
		return fail(error, ANNALS_ERROR_USAGE,
			    "--git-dir takes a folder, not a URL\n"
			    "hint: To clone it, give --url and --fetch.");
	if (options->git_dir) {
		g_autofree char *dir =
			g_canonicalize_filename(options->git_dir, NULL);

		if (g_strcmp0(dir, upstream->git_dir) != 0) {
			forget_clone(upstream);
			upstream->git_dir = g_steal_pointer(&dir);
		}
	}
	if (options->url) {
		/* That would replace the branches of some other clone. */
		if (options->fetch && !options->git_dir &&
		    g_strcmp0(options->url, upstream->url) != 0)
			forget_clone(upstream);
		g_free(upstream->url);
		upstream->url = g_strdup(options->url);
	}

	if (!upstream->git_dir && upstream->url && options->fetch) {
		g_autofree char *folder = project_folder(project_in_use());

		upstream->git_dir =
			g_build_filename(folder, "history.git", NULL);
	}
	return upstream->git_dir ||
	       fail(error, ANNALS_ERROR_USAGE,
		    "no repository is named\n"
		    "hint: Give --git-dir, or --url with --fetch.");
}

/* A name that was only remembered must not stop the syncs of every hour. */
static gboolean
read_refs(Input *input, const HistoryOptions *options, GError **error)
{
	Upstream *upstream = &input->upstream;
	const char *named = options->main_branch ?
				    options->main_branch :
				    config_text("ANNALS_MAIN_BRANCH");

	if (named) {
		g_free(upstream->main_branch);
		upstream->main_branch = *named ? g_strdup(named) : NULL;
	}
	input->refs = git_refs_read(source_reader(input->source, 0),
				    upstream->main_branch, error);
	if (!input->refs || !input->refs->lacks_main)
		return input->refs != NULL;
	if (named)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"invalid %s \"%s\": \"%s\" has no such branch\n"
			"hint: Name one that \"git branch -a\" lists there, such as %s.",
			options->main_branch ? "--main-branch" :
					       "ANNALS_MAIN_BRANCH",
			named, upstream->git_dir,
			git_refs_at(input->refs, 0)->name);
	progress_warn(
		"there is no branch \"%s\", as was named before, so %s is taken for the main one\n"
		"hint: Name another with \"annals-index history sync --main-branch NAME\".",
		upstream->main_branch, git_refs_at(input->refs, 0)->name);
	return TRUE;
}

static gboolean
input_open(Input *input, Db *db, const HistoryOptions *options,
	   const char *const *paths, GError **error)
{
	const Upstream *upstream = &input->upstream;

	if (!choose_upstream(db, options, &input->upstream, error))
		return FALSE;
	if (options->fetch) {
		progress_start("fetching", 0);
		packs_merge(upstream->git_dir);
		if (!repo_fetch(upstream->git_dir, upstream->url, error))
			return FALSE;
		progress_finish();
	}

	input->source = source_open(upstream->git_dir, paths, error);
	return input->source && read_refs(input, options, error);
}

static gboolean
ref_has_path(const Input *input, guint ref, const char *path)
{
	const Reader *reader = source_reader(input->source, 0);
	g_autoptr(git_commit) head =
		reader_commit(reader, git_refs_target(input->refs, ref), NULL);
	GitFile found;

	return head &&
	       tree_lookup(reader, git_commit_tree_id(head), path, &found,
			   NULL) &&
	       found.mode != 0;
}

static const Profile *
detect_profile(const Input *input)
{
	const GPtrArray *profiles = profiles_all();

	for (guint i = 0; i < profiles->len; i++) {
		const Profile *profile = profiles->pdata[i];
		const char *const *signs =
			profile_list(profile, "code", "detect");
		gboolean fits = *signs != NULL;

		for (; fits && *signs; signs++)
			fits = ref_has_path(input, 0, *signs);
		if (fits)
			return profile;
	}
	return profile_get(PROFILE_GENERIC, NULL);
}

/* Drops "./" and a final slash. The root means the whole tree. */
static GStrv
tidy_paths(const char *const *paths)
{
	g_autoptr(GStrvBuilder) tidy = g_strv_builder_new();

	for (; paths && *paths; paths++) {
		g_autofree char *path = g_canonicalize_filename(*paths, "/");

		if (!path[1])
			return g_new0(char *, 1);
		g_strv_builder_add(tidy, path + 1);
	}
	return g_strv_builder_end(tidy);
}

static gboolean
check_paths(const Input *input, char *const *paths, GError **error)
{
	for (; *paths; paths++) {
		guint ref = 0;

		while (ref < input->refs->refs->len &&
		       !ref_has_path(input, ref, *paths))
			ref++;
		if (ref == input->refs->refs->len)
			return fail(
				error, ANNALS_ERROR_NOT_FOUND,
				"path \"%s\" is in no branch or tag\n"
				"hint: Give --path from the top of the tree.",
				*paths);
	}
	return TRUE;
}

/*
 * Brings a generation up to the input. Returns how many commits it added, or
 * -1.
 */
static gint64
apply(Store *store, StoreState state, Input *input, GError **error)
{
	Db *db = store->db;
	const Profile *profile = profile_get(store->profile, error);

	if (!profile)
		return -1;
	git_refs_apply_profile(input->refs, profile);

	gint64 added = history_update(store, input->source, input->refs, error);
	g_autoptr(Store) updated =
		added < 0 ? NULL : store_open(db, state, error);
	if (!updated)
		return -1;
	if (!generation_add_files(db, store->generation, profile, error) ||
	    !generation_set_upstream(db, store->generation, &input->upstream,
				     error))
		return -1;
	if (updated->sync != store->sync &&
	    !(generation_set_replacements(updated, input->source, error) &&
	      index_compact(updated, error) &&
	      backpatch_regroup(updated, store->last_commit + 1, error)))
		return -1;
	return added;
}

static void
say_added(const char *repo, gint64 added)
{
	progress_say("%s: %" G_GINT64_FORMAT " new commit%s.", repo, added,
		     added == 1 ? "" : "s");
}

/* Readers get the changed history and its links to the mail together. */
static gboolean
commit(Db *db, GError **error)
{
	return links_refresh(db, error) && db_script(db, "COMMIT", error);
}

static void
roll_back(Db *db)
{
	progress_finish();
	if (PQtransactionStatus(db_connection(db)) != PQTRANS_IDLE)
		db_script(db, "ROLLBACK", NULL);
}

/* Begins a transaction, and makes the staged generation in it. */
static Store *
stage(Db *db, const char *name, const char *const *paths,
      const Profile *profile, Input *input, GError **error)
{
	/* Autovacuum never analyzes a partitioned table as a whole. */
	static const char analyze[] =
		"ANALYZE history_generation, history_ref, history_commit,"
		" history_backpatch, history_path, history_change, history_tree,"
		" history_version, history_block (id), history_removal (block),"
		" history_posting (segment, page)";

	if (!db_script(db, "BEGIN", error) ||
	    !generation_create(db, name, paths, profile, error))
		return NULL;

	g_autoptr(Store) empty = store_open(db, STORE_STAGED, error);
	if (!empty || apply(empty, STORE_STAGED, input, error) < 0 ||
	    !bloat_set_baseline(db, empty->generation, error) ||
	    !db_script(db, analyze, error))
		return NULL;
	return store_open(db, STORE_STAGED, error);
}

static gboolean
make_live(const Store *store, GError **error)
{
	Db *db = store->db;

	return db_script(db, "BEGIN", error) &&
	       generation_install(db, store->generation, error) &&
	       commit(db, error);
}

/* Ends stage(). If we die half way, the next run drops what was built. */
static gboolean
commit_as_live(const Store *built, GError **error)
{
	return generation_unstage(built->db, error) &&
	       db_script(built->db, "COMMIT", error) && make_live(built, error);
}

static gboolean
install(Db *db, const HistoryOptions *options G_GNUC_UNUSED, GError **error)
{
	g_autoptr(Store) staged = store_open(db, STORE_STAGED, error);

	return staged && make_live(staged, error);
}

/*
 * Whether a branch or a tag leads to a commit of the live history. That the
 * clone holds one proves nothing: another repository may have been fetched into
 * it.
 */
static gboolean
shares_commits(Store *live, const Input *input, gboolean *shares,
	       GError **error)
{
	static const char sql[] =
		"SELECT decode(sha, 'hex') FROM history_commit WHERE generation = $1";
	g_autoptr(PGresult) rows = store_query(live, sql, NULL, error);
	g_autoptr(GHashTable) stored = g_hash_table_new(oid_hash, oid_equal);
	g_autoptr(git_revwalk) walk = NULL;
	git_oid id;

	if (!rows)
		return FALSE;
	for (int row = 0; row < PQntuples(rows); row++)
		g_hash_table_add(stored, PQgetvalue(rows, row, 0));
	if (git_revwalk_new(&walk, source_reader(input->source, 0)->repo) != 0)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not read \"%s\": %s",
			    input->upstream.git_dir, libgit2_reason());
	for (guint ref = 0; ref < input->refs->refs->len; ref++)
		git_revwalk_push(walk, git_refs_target(input->refs, ref));

	*shares = FALSE;
	while (!*shares && git_revwalk_next(&id, walk) == 0)
		*shares = g_hash_table_contains(stored, &id);
	return TRUE;
}

/* Whoever names another repository most likely wants it beside the first. */
static gboolean
confirm_replacement(Db *db, const Input *input, GError **error)
{
	g_autoptr(Store) live = store_open(db, STORE_LIVE, NULL);
	g_auto(Upstream) last = { 0 };
	gboolean shares;

	if (!live)
		return TRUE;
	if (!shares_commits(live, input, &shares, error))
		return FALSE;
	if (shares)
		return TRUE;
	progress_warn(
		"\"%s\" shares no commit with %s, so this build replaces the history of project \"%s\"\n"
		"hint: To keep both, give it a project of its own, with --project NAME.",
		input->upstream.git_dir, live->repo,
		project_name(project_in_use()));
	if (progress_confirm("Replace the history of %s?", live->repo))
		return TRUE;

	/*
	 * If it was fetched into the old clone, the next sync would follow it.
	 */
	if (!generation_get_upstream(db, STORE_LIVE, &last, error) ||
	    (last.url &&
	     g_strcmp0(last.git_dir, input->upstream.git_dir) == 0 &&
	     g_strcmp0(last.url, input->upstream.url) != 0 &&
	     !repo_fetch(last.git_dir, last.url, error)))
		return FALSE;
	return fail(error, ANNALS_ERROR_CANCELLED,
		    "the history is left as it was");
}

static gboolean
build(Db *db, const HistoryOptions *options, GError **error)
{
	g_auto(GStrv) paths = tidy_paths(options->paths);
	g_auto(Input) input = { 0 };

	if (!input_open(&input, db, options, (const char *const *)paths,
			error) ||
	    !check_paths(&input, paths, error) ||
	    !confirm_replacement(db, &input, error))
		return FALSE;

	/* It was most likely named for another repository. */
	if (input.refs->lacks_main)
		g_clear_pointer(&input.upstream.main_branch, g_free);

	const Profile *profile = options->profile ?
					 profile_get(options->profile, error) :
					 detect_profile(&input);
	g_autofree char *name = upstream_name(&input.upstream);
	g_autoptr(Store) built =
		profile ? stage(db, name, (const char *const *)paths, profile,
				&input, error) :
			  NULL;
	if (!built || !(options->stage ? db_script(db, "COMMIT", error) :
					 commit_as_live(built, error)))
		return FALSE;

	say_added(name, built->last_commit);
	if (options->stage)
		progress_say(
			"Staged: \"annals-index history install\" puts it in use.");
	return TRUE;
}

static gboolean
fail_lacking_files(GError **error)
{
	return fail(
		error, ANNALS_ERROR_NOT_FOUND,
		"the clone lacks files that are stored\n"
		"hint: Sync from a whole clone, or run \"annals-index history build\" to give them up.");
}

/* Such a clone stays so, and every sync would pay for a build to learn it. */
static gboolean
check_clone_has_files(const Store *live, const Input *input, GError **error)
{
	static const char sql[] =
		"SELECT blob FROM history_version v"
		" WHERE generation = $1 AND content <> $2 AND mode <> $3"
		"   AND EXISTS (SELECT FROM history_commit WHERE generation = $1"
		"                  AND id = v.commit AND branch IS NOT NULL)";
	const Reader *reader = source_reader(input->source, 0);
	g_autoptr(PGresult) rows = db_query(
		live->db, sql,
		DB_PARAMS(db_int(live->generation), db_int(CONTENT_UNREADABLE),
			  db_int(MODE_SUBMODULE)),
		error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		if (PQgetlength(rows, row, 0) == GIT_OID_RAWSZ &&
		    !git_odb_exists(
			    reader->odb,
			    replacements_object(
				    reader->replacements,
				    (const git_oid *)PQgetvalue(rows, row, 0))))
			return fail_lacking_files(error);
	return rows != NULL;
}

/* As stage(), with the live history's name, folders and profile. */
static Store *
stage_again(const Store *live, Input *input, GError **error)
{
	const Profile *profile = profile_get(live->profile, error);

	return profile ? stage(live->db, live->repo,
			       (const char *const *)live->paths, profile, input,
			       error) :
			 NULL;
}

static gboolean
rebuild(const Store *live, Input *input, GError **error)
{
	g_autoptr(Store) built = check_clone_has_files(live, input, error) ?
					 stage_again(live, input, error) :
					 NULL;

	if (!built)
		return FALSE;

	/* A blob can be there, but damaged. */
	if (built->unreadable_blobs > live->unreadable_blobs)
		return fail_lacking_files(error);
	return commit_as_live(built, error);
}

static gboolean
compact_if_bloated(Db *db, Input *input, GError **error)
{
	g_autoptr(Store) staged = store_open(db, STORE_STAGED, NULL);
	g_autoptr(GError) failure = NULL;
	gboolean is_bloated = FALSE;

	/* A build would discard the one that the operator has staged. */
	if (staged)
		return TRUE;

	g_autoptr(Store) live = store_open(db, STORE_LIVE, error);
	if (!live || !bloat_check(db, &is_bloated, error))
		return FALSE;
	if (!is_bloated)
		return TRUE;

	if (rebuild(live, input, &failure)) {
		progress_say("%s: built anew, to compact it.", live->repo);
	} else {
		/* The sync itself stands. */
		roll_back(db);
		progress_warn("could not compact the history: %s",
			      failure->message);
	}
	return TRUE;
}

/*
 * To a sync, another project's clone looks as if every branch had been
 * replaced. In the same clone, that is a rewrite, and is followed.
 */
static gboolean
check_same_project(Store *live, const Input *input, GError **error)
{
	g_auto(Upstream) last = { 0 };
	gboolean shares;

	if (!generation_get_upstream(live->db, STORE_LIVE, &last, error))
		return FALSE;
	if (g_strcmp0(last.git_dir, input->upstream.git_dir) == 0)
		return TRUE;
	if (!shares_commits(live, input, &shares, error))
		return FALSE;
	return shares ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "could not sync from \"%s\": it has none of the commits of %s\n"
		    "hint: To replace that history, run \"annals-index history build --git-dir DIR\". Another repository belongs in another project.",
		    input->upstream.git_dir, live->repo);
}

/* Stored rows never change, so other parents or contents take a build. */
static gboolean
follow_replacements(const Store *live, Input *input, GError **error)
{
	g_autoptr(Store) staged = store_open(live->db, STORE_STAGED, NULL);

	if (staged)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the replace refs or grafts of \"%s\" have changed, and to follow them would discard the staged history\n"
			"hint: Run \"annals-index history install\" or \"history build\" first.",
			input->upstream.git_dir);

	g_autoptr(Store) built = stage_again(live, input, error);

	if (!built || !commit_as_live(built, error))
		return FALSE;
	progress_say(
		"%s: built anew, because its replace refs or grafts have changed.",
		live->repo);
	return TRUE;
}

/* Linking the mail to the history again would cost as much as there is mail. */
static gboolean
commit_sync(const Store *before, GError **error)
{
	g_autoptr(Store) after = store_open(before->db, STORE_LIVE, error);

	return after && (after->sync == before->sync ?
				 db_script(before->db, "COMMIT", error) :
				 commit(before->db, error));
}

static gboolean
sync_live(Db *db, const HistoryOptions *options, GError **error)
{
	g_autoptr(Store) live = store_open(db, STORE_LIVE, error);
	g_auto(Input) input = { 0 };
	gboolean is_replaced;

	if (!live ||
	    !input_open(&input, db, options, (const char *const *)live->paths,
			error) ||
	    !check_same_project(live, &input, error) ||
	    !generation_compare_replacements(live, input.source, &is_replaced,
					     error))
		return FALSE;
	if (is_replaced)
		return follow_replacements(live, &input, error);
	if (!db_script(db, "BEGIN", error))
		return FALSE;

	gint64 added = apply(live, STORE_LIVE, &input, error);
	if (added < 0 || !commit_sync(live, error))
		return FALSE;
	say_added(live->repo, added);
	return (added == 0 || bloat_vacuum(db, error)) &&
	       compact_if_bloated(db, &input, error);
}

static gboolean
regroup(Db *db, const HistoryOptions *options G_GNUC_UNUSED, GError **error)
{
	g_autoptr(Store) live = store_open(db, STORE_LIVE, error);

	return live && db_script(db, "BEGIN", error) &&
	       backpatch_regroup(live, 1, error) && commit(db, error);
}

static gboolean
as_writer(WriteFunc write, Db *db, const HistoryOptions *options,
	  GError **error)
{
	if (!writer_lock(db, WRITER_HISTORY, error))
		return FALSE;
	if (write(db, options, error) && generation_drop_retired(db, error))
		return writer_unlock(db, WRITER_HISTORY, error);

	/* The caller may have other work for this connection. */
	roll_back(db);
	writer_unlock(db, WRITER_HISTORY, NULL);
	return FALSE;
}

gboolean
history_build(Db *db, const HistoryOptions *options, GError **error)
{
	return as_writer(build, db, options, error);
}

gboolean
history_install(Db *db, GError **error)
{
	return as_writer(install, db, NULL, error);
}

gboolean
history_sync(Db *db, const HistoryOptions *options, GError **error)
{
	return as_writer(sync_live, db, options, error);
}

gboolean
history_regroup(Db *db, GError **error)
{
	return as_writer(regroup, db, NULL, error);
}
