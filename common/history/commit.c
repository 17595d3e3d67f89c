#include "common/history/commit.h"

enum {
	ID,
	TIME,
	FILES,
	ADDED,
	REMOVED,
	IS_REFORMAT,
	IS_BACKPATCHED,
	SHA,
	BRANCH,
	AUTHOR,
	SUBJECT
};

/* Copies a cell to *room, and moves that on. */
static const char *
copy_cell(char **room, const PGresult *rows, int row, int column)
{
	char *copy = *room;

	*room = g_stpcpy(copy, PQgetvalue(rows, row, column)) + 1;
	return copy;
}

static Commit *
commit_from_row(const PGresult *rows, int row)
{
	gsize size = sizeof(Commit);

	for (int column = BRANCH; column <= SUBJECT; column++)
		size += PQgetlength(rows, row, column) + 1;

	Commit *commit = cached_new(size, NULL);
	char *room = (char *)(commit + 1);

	commit->id = db_get_int(rows, row, ID);
	commit->time = db_get_time(rows, row, TIME);
	commit->files = db_get_int(rows, row, FILES);
	commit->added = db_get_int(rows, row, ADDED);
	commit->removed = db_get_int(rows, row, REMOVED);
	commit->is_backpatched = db_get_bool(rows, row, IS_BACKPATCHED);
	commit->is_reformat = db_get_bool(rows, row, IS_REFORMAT);
	g_strlcpy(commit->sha, db_get_text(rows, row, SHA), sizeof commit->sha);
	commit->branch = copy_cell(&room, rows, row, BRANCH);
	commit->author = copy_cell(&room, rows, row, AUTHOR);
	commit->subject = copy_cell(&room, rows, row, SUBJECT);
	return commit;
}

static gboolean
load_commits(Store *store, const Ids *ids, GPtrArray *commits, GError **error)
{
	static const char sql[] =
		"SELECT id, committed_at, files, added, removed, is_reformat,"
		"       (SELECT true FROM history_backpatch"
		"         WHERE generation = $1 AND commit = c.id),"
		"       sha, branch, coalesce(proper_author, author_name), subject"
		"  FROM history_commit c WHERE generation = $1 AND id = ANY ($2)";
	g_autoptr(PGresult) rows = store_query(store, sql, ids, error);

	if (!rows)
		return FALSE;
	for (int i = 0; i < PQntuples(rows); i++)
		commits->pdata[ids_position(ids, db_get_int(rows, i, ID))] =
			commit_from_row(rows, i);
	return TRUE;
}

GPtrArray *
store_commits(Store *store, const CommitId *ids, guint count, GError **error)
{
	return store_load_many(store, CACHED_COMMIT, ids, count, load_commits,
			       TRUE, error);
}

Commit *
store_commit(Store *store, CommitId id, GError **error)
{
	g_autoptr(GPtrArray) commits = store_commits(store, &id, 1, error);

	return commits ? cached_ref(commits->pdata[0]) : NULL;
}
