#include "indexer/webhooks/pulls.h"

#include "common/error.h"
#include "common/file.h"
#include "common/project/registry.h"
#include "common/remove.h"
#include "indexer/git/packs.h"
#include "indexer/git/repo.h"
#include "indexer/links/links.h"
#include "indexer/mail/store/import.h"
#include "indexer/webhooks/posting.h"

enum {
	VERSION,
	MESSAGE_ID,
	HEAD,
	BASE,
	SENT_AT,
	IS_CLOSED
};

/* It has no row if the pull request is not stored. */
static PGresult *
newest_version(Db *db, gint64 pull, GError **error)
{
	return db_query(
		db,
		"SELECT version, message_id, head, base, sent_at, is_closed"
		"  FROM pull_versions WHERE pull = $1 ORDER BY version DESC LIMIT 1",
		DB_PARAMS(db_int(pull)), error);
}

char *
pull_newest_cover(Db *db, gint64 pull, GError **error)
{
	g_autoptr(PGresult) row = newest_version(db, pull, error);

	if (row && PQntuples(row) == 0)
		return fail_null(
			error, ANNALS_ERROR_BUSY,
			"the pull request is not stored\n"
			"hint: One from before the webhook is stored at its next push or edit.");
	return row ? g_strdup(db_get_text(row, 0, MESSAGE_ID)) : NULL;
}

static char *
project_path(const char *name)
{
	g_autofree char *folder = project_folder(project_in_use());

	return g_build_filename(folder, name, NULL);
}

/* The folder is ours alone, since one run at a time works on events. */
static gboolean
import(Db *db, char *const *messages, guint count, GError **error)
{
	g_autofree char *folder = project_path("pulls.mail");
	const char *paths[] = { folder, NULL };
	MailTally tally = { 0 };

	if (!remove_tree(folder, error))
		return FALSE;
	for (guint i = 0; i < count; i++) {
		g_autofree char *path =
			g_strdup_printf("%s/%03u.eml", folder, i);

		if (!file_save(path, span_of(messages[i]), error))
			return FALSE;
	}
	return mail_import(db, &(MailSource){ .list = PULLS_LIST }, paths,
			   &tally, error) &&
	       remove_tree(folder, error) && links_run(db, FALSE, error);
}

/*
 * GitHub keeps each pull request's head in the base repository, so no fork is
 * contacted. Strangers' commits stay out of the clone that the history is of.
 */
static git_repository *
fetch(const json_t *event, GError **error)
{
	const char *url = config_text("ANNALS_GITHUB_CLONE_URL");
	g_autofree char *dir = project_path("pulls.git");
	g_autofree char *head =
		g_strdup_printf("+refs/pull/%1$d/head:refs/pull/%1$d/head",
				(int)json_get_int(event, "pull"));
	g_autofree char *base =
		g_strdup_printf("+refs/heads/%s:refs/pull/%d/base",
				json_get_text(event, "base_ref"),
				(int)json_get_int(event, "pull"));

	if (!url)
		return fail_null(
			error, ANNALS_ERROR_SYSTEM,
			"ANNALS_GITHUB_CLONE_URL is not set\n"
			"hint: Set it to the address that the repository is cloned from.");
	if (g_file_test(dir, G_FILE_TEST_EXISTS))
		packs_merge(dir);
	return repo_fetch_refs(dir, url, (const char *[]){ head, base, NULL },
			       error) ?
		       repo_open(dir, error) :
		       NULL;
}

/*
 * The event's base may be older than what the author has since rebased on. The
 * branch's tip is of no use once the head has been merged into it.
 */
static gboolean
find_base(Posting *posting, git_repository *repo, GError **error)
{
	g_autofree char *branch = g_strdup_printf(
		"refs/pull/%d/base", (int)json_get_int(posting->event, "pull"));
	g_autoptr(git_commit) head = NULL;
	git_oid tip;

	if (git_commit_lookup(&head, repo, &posting->head) < 0)
		return fail(error, ANNALS_ERROR_BUSY,
			    "the repository does not have its head %s",
			    git_oid_tostr_s(&posting->head));
	if (git_reference_name_to_id(&tip, repo, branch) == 0 &&
	    git_merge_base(&posting->base, repo, &tip, &posting->head) == 0 &&
	    !git_oid_equal(&posting->base, &posting->head))
		return TRUE;
	git_oid_fromstr(&tip, json_get_text(posting->event, "base"));
	return git_merge_base(&posting->base, repo, &tip, &posting->head) ==
		       0 ||
	       fail(error, ANNALS_ERROR_NOT_FOUND,
		    "it has no commit in common with its base");
}

static gboolean
is_stored(const Posting *posting, const PGresult *last)
{
	return PQntuples(last) > 0 && !db_get_bool(last, 0, IS_CLOSED) &&
	       git_oid_streq(&posting->head, db_get_text(last, 0, HEAD)) == 0 &&
	       git_oid_streq(&posting->base, db_get_text(last, 0, BASE)) == 0;
}

/* The row comes last. After a crash before it, the same mail is made again. */
static gboolean
add_version(Db *db, Posting *posting, const PGresult *last, GError **error)
{
	const json_t *event = posting->event;
	g_autoptr(git_repository) repo = fetch(event, error);

	posting->version++;
	git_oid_fromstr(&posting->head, json_get_text(event, "head"));
	if (!repo || !find_base(posting, repo, error))
		return FALSE;
	if (is_stored(posting, last))
		return TRUE;

	g_autoptr(GPtrArray) messages = posting_messages(posting, repo, error);
	g_autofree char *cover = posting_cover_id(posting);

	return messages &&
	       import(db, (char **)messages->pdata, messages->len, error) &&
	       db_exec(db,
		       "INSERT INTO pull_versions VALUES ($1, $2, $3, $4, $5, $6)",
		       DB_PARAMS(db_int(json_get_int(event, "pull")),
				 db_int(posting->version), db_text(cover),
				 db_text(json_get_text(event, "head")),
				 db_text(git_oid_tostr_s(&posting->base)),
				 db_time(posting->date)),
		       error);
}

/* A merged one needs no word: its commits land it. */
static gboolean
close_version(Db *db, Posting *posting, const PGresult *last, GError **error)
{
	if (PQntuples(last) == 0)
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "it was closed before any version was stored");
	if (db_get_bool(last, 0, IS_CLOSED))
		return TRUE;
	git_oid_fromstr(&posting->head, db_get_text(last, 0, HEAD));

	g_autofree char *withdrawal = posting_withdrawal(posting);

	return (json_get_bool(posting->event, "merged") ||
		import(db, &withdrawal, 1, error)) &&
	       db_exec(db,
		       "UPDATE pull_versions SET is_closed = true WHERE message_id = $1",
		       DB_PARAMS(db_text(db_get_text(last, 0, MESSAGE_ID))),
		       error);
}

gboolean
pull_update(Db *db, const json_t *event, GError **error)
{
	g_autoptr(PGresult) last =
		newest_version(db, json_get_int(event, "pull"), error);
	Posting posting = { event, .date = json_get_int(event, "updated_at") };

	if (!last)
		return FALSE;
	libgit2_start();

	/* Dates put the versions in order, and two may come in one second. */
	if (PQntuples(last) > 0) {
		posting.version = (guint)db_get_int(last, 0, VERSION);
		posting.date =
			MAX(posting.date, db_get_time(last, 0, SENT_AT) + 1);
	}
	return json_has_text(event, "state", "open") ?
		       add_version(db, &posting, last, error) :
		       close_version(db, &posting, last, error);
}
