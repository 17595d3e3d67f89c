/*
 * indexer/mail/input/inbox.c - the messages of a public-inbox repository
 *
 * Each commit adds or withdraws one message. In v2 its tree holds just that,
 * as "m" or "d"; in v1 the tree holds them all, named by a hash of their IDs.
 *
 * A cursor is the last commit read, and then each earlier one whose message
 * could not be had.
 */
#include "indexer/git/repo.h"
#include "indexer/mail/input/entry.h"
#include "indexer/mail/input/reader.h"
#include "indexer/mail/parse/date.h"

#define COMMITS_PER_CHECKPOINT 2000
#define EMPTY_BLOB "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)

typedef struct {
	ItemReader reader;
	const char *name; /* the absolute path, in UTF-8 and interned */
	git_repository *repo;
	git_odb *odb;
	GArray *todo;	 /* git_oid, the next one last */
	guint new_count; /* of those; the others are retries */
	git_oid last;	 /* zero until a commit has been read */
	GArray *failed;	 /* git_oid */
	GQueue ready;	 /* MailItem */
} Inbox;

typedef struct {
	MailItemKind kind; /* a message or a deletion */
	git_oid blob;
} Change;

static char *
origin_of(const Inbox *inbox, const git_oid *commit)
{
	return g_strdup_printf("%s:%.12s", inbox->name,
			       git_oid_tostr_s(commit));
}

static gboolean
is_forgotten(const Inbox *inbox, const git_oid *blob)
{
	g_autofree char *mark = g_build_filename(
		git_repository_path(inbox->repo), INBOX_FORGOTTEN_FOLDER,
		git_oid_tostr_s(blob), NULL);

	return g_file_test(mark, G_FILE_TEST_EXISTS);
}

static gint64
blob_key(const git_oid *id)
{
	gint64 key;

	memcpy(&key, id->id, sizeof key);
	return GINT64_FROM_BE(key);
}

static gboolean
is_empty_blob(const git_oid *id)
{
	return git_oid_streq(id, EMPTY_BLOB) == 0;
}

static MailItem *
add_item(Inbox *inbox, MailItemKind kind, char *origin)
{
	MailItem *item = mail_item_new(kind, origin);

	item->repository = inbox->name;
	g_queue_push_tail(&inbox->ready, item);
	return item;
}

static gboolean
add_blob(Inbox *inbox, const git_commit *commit, const Change *change)
{
	g_autoptr(git_odb_object) blob = NULL;

	if (git_odb_read(&blob, inbox->odb, &change->blob) < 0)
		return is_forgotten(inbox, &change->blob);

	Span raw = entry_without_separator(
		(Span){ git_odb_object_data(blob), git_odb_object_size(blob) });

	if (!raw.size)
		return TRUE;

	MailItem *item = add_item(inbox, change->kind,
				  origin_of(inbox, git_commit_id(commit)));

	item->raw = g_bytes_new(raw.data, raw.size);
	item->blob = blob_key(&change->blob);

	/* A mirror's commits are dated when it was made. */
	item->arrived_at = mail_date_last_resort(raw, git_commit_time(commit));
	return TRUE;
}

static gboolean
take_oid(Span *text, git_oid *id)
{
	Span hex = span_take_word(text);

	return hex.size == GIT_OID_HEXSZ &&
	       git_oid_fromstrn(id, hex.data, hex.size) == 0;
}

/*
 * A purge leaves an empty file, in a commit that names the old blob. A clone
 * that still has that blob gives a deletion, which needs no earlier record.
 */
static void
add_purge(Inbox *inbox, const git_commit *commit)
{
	Span subject = span_of(git_commit_message(commit));
	Change change = { MAIL_ITEM_DELETION, { { 0 } } };

	if (!span_take(&subject, "purged "))
		return;
	while (take_oid(&subject, &change.blob))
		if (!add_blob(inbox, commit, &change))
			add_item(inbox, MAIL_ITEM_PURGE,
				 origin_of(inbox, git_commit_id(commit)))
				->blob = blob_key(&change.blob);
}

static void
append_change(GArray *changes, MailItemKind kind, const git_oid *blob)
{
	Change change = { kind, *blob };

	g_array_append_val(changes, change);
}

/* Two hex digits, a slash and 38 more. */
static gboolean
is_v1_path(const char *path)
{
	return strlen(path) >= GIT_OID_HEXSZ + 1 && path[2] == '/' &&
	       strspn(path, "0123456789abcdef/") == strlen(path);
}

static gboolean
list_v1_changes(const Inbox *inbox, const git_commit *commit, git_tree *tree,
		GArray *changes)
{
	g_autoptr(git_commit) parent = NULL;
	g_autoptr(git_tree) before = NULL;
	g_autoptr(git_diff) diff = NULL;

	if (git_commit_parentcount(commit) &&
	    (git_commit_parent(&parent, commit, 0) < 0 ||
	     git_commit_tree(&before, parent) < 0))
		return FALSE;
	if (git_diff_tree_to_tree(&diff, inbox->repo, before, tree, NULL) < 0)
		return FALSE;
	for (gsize i = 0; i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);

		if (!is_v1_path(delta->new_file.path))
			continue;
		if (delta->status == GIT_DELTA_DELETED)
			append_change(changes, MAIL_ITEM_DELETION,
				      &delta->old_file.id);
		else
			append_change(changes, MAIL_ITEM_MESSAGE,
				      &delta->new_file.id);
	}
	return TRUE;
}

/* Appends what a commit does, without reading any blob. */
static gboolean
list_changes(const Inbox *inbox, const git_commit *commit, GArray *changes)
{
	g_autoptr(git_tree) tree = NULL;
	const git_tree_entry *entry;

	if (git_commit_tree(&tree, commit) < 0)
		return FALSE;
	if ((entry = git_tree_entry_byname(tree, "m")))
		append_change(changes, MAIL_ITEM_MESSAGE,
			      git_tree_entry_id(entry));
	else if ((entry = git_tree_entry_byname(tree, "d")))
		append_change(changes, MAIL_ITEM_DELETION,
			      git_tree_entry_id(entry));
	else
		return list_v1_changes(inbox, commit, tree, changes);
	return TRUE;
}

static gboolean
add_commit(Inbox *inbox, const git_oid *id)
{
	g_autoptr(git_commit) commit = NULL;
	g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
	gboolean ok = TRUE;

	if (git_commit_lookup(&commit, inbox->repo, id) < 0 ||
	    !list_changes(inbox, commit, changes))
		return FALSE;
	for (guint i = 0; i < changes->len; i++) {
		const Change *change = &g_array_index(changes, Change, i);

		if (is_empty_blob(&change->blob))
			add_purge(inbox, commit);
		else
			ok &= add_blob(inbox, commit, change);
	}
	return ok;
}

/*
 * The trees say what is left, so a blob that the clone lacks still counts. If a
 * tree is missing too, nothing can be said.
 */
static void
add_rewrite(Inbox *inbox)
{
	g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));

	for (guint i = 0; i < inbox->todo->len; i++) {
		g_autoptr(git_commit) commit = NULL;

		if (git_commit_lookup(&commit, inbox->repo,
				      &g_array_index(inbox->todo, git_oid, i)) <
			    0 ||
		    !list_changes(inbox, commit, changes))
			return;
	}

	MailItem *item =
		add_item(inbox, MAIL_ITEM_REWRITE, g_strdup(inbox->name));

	item->blobs = g_array_new(FALSE, FALSE, sizeof(gint64));
	for (guint i = 0; i < changes->len; i++) {
		const git_oid *id = &g_array_index(changes, Change, i).blob;
		gint64 key = blob_key(id);

		g_array_append_val(item->blobs, key);
		item->emptied += is_empty_blob(id);
	}
}

static void
add_checkpoint(Inbox *inbox)
{
	MailItem *item =
		mail_item_new(MAIL_ITEM_CHECKPOINT, g_strdup(inbox->name));
	GString *cursor = g_string_new(git_oid_tostr_s(&inbox->last));

	for (guint i = 0; i < inbox->failed->len; i++)
		g_string_append_printf(cursor, " %s",
				       git_oid_tostr_s(&g_array_index(
					       inbox->failed, git_oid, i)));
	item->cursor = g_string_free(cursor, FALSE);
	item->ends_repository = inbox->todo->len == 0;
	g_queue_push_tail(&inbox->ready, item);
}

static void
read_next_commit(Inbox *inbox)
{
	guint left = inbox->todo->len - 1;
	git_oid id = g_array_index(inbox->todo, git_oid, left);

	g_array_set_size(inbox->todo, left);
	if (!add_commit(inbox, &id)) {
		g_array_append_val(inbox->failed, id);
		g_queue_push_tail(
			&inbox->ready,
			mail_item_problem(
				MAIL_ITEM_UNREADABLE, origin_of(inbox, &id),
				"%s\nhint: Fetch the repository's missing objects; the next import tries again.",
				libgit2_reason()));
	}
	if (left < inbox->new_count)
		inbox->last = id;
	if (left <= inbox->new_count && left % COMMITS_PER_CHECKPOINT == 0)
		add_checkpoint(inbox);
}

static MailItem *
inbox_next(ItemReader *reader)
{
	Inbox *inbox = (Inbox *)reader;

	while (!inbox->ready.length && inbox->todo->len)
		read_next_commit(inbox);
	return g_queue_pop_head(&inbox->ready);
}

/* Whether a tree is one of mail, rather than of some project's code. */
static gboolean
holds_mail(const git_tree *tree)
{
	static const char *const v2_names[] = { "m", "d", "_", "ssoma.lock",
						NULL };

	for (gsize i = 0; i < git_tree_entrycount(tree); i++) {
		const char *name =
			git_tree_entry_name(git_tree_entry_byindex(tree, i));

		if (!g_strv_contains(v2_names, name) &&
		    (strlen(name) != 2 ||
		     strspn(name, "0123456789abcdef") != 2))
			return FALSE;
	}
	return TRUE;
}

/* As when the clone is fetched from a mirror that lags. */
static gboolean
is_rewound(const Inbox *inbox)
{
	g_autoptr(git_commit) last = NULL;

	/* The walk would leak if that commit is gone. */
	return git_commit_lookup(&last, inbox->repo, &inbox->last) == 0 &&
	       git_graph_descendant_of(
		       inbox->repo, &inbox->last,
		       &g_array_index(inbox->todo, git_oid, 0)) == 1;
}

/*
 * Lists the commits after the cursor's. If a purge has rewritten history, that
 * commit is never met, and all are read. Returns why it could not, or NULL.
 */
static const char *
list_commits(Inbox *inbox, Span cursor)
{
	g_autoptr(git_object) tree = NULL;
	gboolean has_met = FALSE;
	git_oid id;

	/* A mirror's HEAD need not name public-inbox's branch. */
	if (git_reference_name_to_id(&id, inbox->repo, "HEAD") < 0 &&
	    git_reference_name_to_id(&id, inbox->repo, "refs/heads/master") < 0)
		return NULL;

	g_autofree char *spec =
		g_strconcat(git_oid_tostr_s(&id), "^{tree}", NULL);

	if (git_revparse_single(&tree, inbox->repo, spec) < 0)
		return libgit2_reason();
	if (!holds_mail((git_tree *)tree))
		return "it is a git repository, but not public-inbox's\n"
		       "hint: Index a project's code with \"annals-index history build\".";

	gboolean has_cursor = take_oid(&cursor, &inbox->last);

	while (!(has_met = git_oid_equal(&id, &inbox->last))) {
		g_autoptr(git_commit) commit = NULL;

		/* A shallow clone's history just ends. */
		if (git_commit_lookup(&commit, inbox->repo, &id) < 0) {
			if (git_repository_is_shallow(inbox->repo))
				break;
			return libgit2_reason();
		}
		g_array_append_val(inbox->todo, id);
		if (!git_commit_parentcount(commit))
			break;
		id = *git_commit_parent_id(commit, 0);
	}
	inbox->new_count = inbox->todo->len;
	if (has_cursor && !has_met && !git_repository_is_shallow(inbox->repo) &&
	    !is_rewound(inbox))
		add_rewrite(inbox);

	/* In their old order, lest a message follow its own deletion. */
	while (has_met && take_oid(&cursor, &id))
		g_array_insert_val(inbox->todo, inbox->new_count, id);
	return NULL;
}

static void
inbox_close(ItemReader *reader)
{
	Inbox *inbox = (Inbox *)reader;

	g_queue_clear_full(&inbox->ready, (GDestroyNotify)mail_item_free);
	g_array_unref(inbox->todo);
	g_array_unref(inbox->failed);
	git_odb_free(inbox->odb);
	git_repository_free(inbox->repo);
	g_free(inbox);
}

ItemReader *
inbox_open(const char *path, GHashTable *cursors)
{
	Inbox *inbox = g_new0(Inbox, 1);
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *name = g_utf8_make_valid(absolute, -1);
	const char *why;

	inbox->reader = (ItemReader){ inbox_next, inbox_close };
	inbox->name = g_intern_string(name);
	inbox->todo = g_array_new(FALSE, FALSE, sizeof(git_oid));
	inbox->failed = g_array_new(FALSE, FALSE, sizeof(git_oid));
	inbox->repo = repo_open(path, NULL);

	const char *cursor =
		cursors ? g_hash_table_lookup(cursors, inbox->name) : NULL;

	if (!inbox->repo || git_repository_odb(&inbox->odb, inbox->repo) < 0)
		why = libgit2_reason();
	else
		why = list_commits(inbox, span_of(cursor ? cursor : ""));
	if (why) {
		g_array_set_size(inbox->todo, 0);
		g_queue_push_tail(&inbox->ready,
				  mail_item_problem(MAIL_ITEM_BAD_FILE,
						    g_strdup(inbox->name), "%s",
						    why));
	}
	return &inbox->reader;
}
