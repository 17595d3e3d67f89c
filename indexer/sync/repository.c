/*
 * indexer/sync/repository.c - the repository, as a source
 */
#include "indexer/sync/repository.h"

#include "common/error.h"
#include "indexer/history/history.h"

gboolean
repository_sync(Db *db, const Source *source, GError **error)
{
	HistoryOptions options = {
		.git_dir = json_get_text(source->config, "git_dir"),
		.url = json_get_text(source->config, "url"),
		.fetch = json_get_bool(source->config, "fetch"),
		.main_branch = json_get_text(source->config, "main_branch"),
	};
	g_autoptr(GError) failure = NULL;

	if (history_sync(db, &options, &failure))
		return TRUE;
	if (failure->code == ANNALS_ERROR_NOT_FOUND)
		return history_build(db, &options, error);
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

gboolean
repository_sync_unlisted(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT repo FROM code_history WHERE" SQL_NO_REPOSITORY_SOURCE,
		NULL, error);
	g_autoptr(GError) failure = NULL;

	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;
	if (history_sync(db, &(HistoryOptions){ 0 }, &failure) ||
	    failure->code == ANNALS_ERROR_NOT_FOUND ||
	    failure->code == ANNALS_ERROR_BUSY)
		return TRUE;
	g_propagate_prefixed_error(error, g_steal_pointer(&failure),
				   "%s: ", db_get_text(rows, 0, 0));
	return FALSE;
}
