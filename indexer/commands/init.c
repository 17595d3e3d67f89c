/*
 * indexer/commands/init.c - annals-index init
 */
#include "common/cli/command.h"
#include "indexer/db/writer.h"
#include "indexer/mail/index/pairs.h"
#include "indexer/progress.h"

static gboolean
init_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_init(error);

	if (!db || !word_pairs_fill(db, error))
		return FALSE;
	progress_say("Database \"%s\" is ready.", PQdb(db_connection(db)));
	return TRUE;
}

const Command init_command = {
	.name = "init",
	.summary =
		"Create the database, its roles and its schema, or migrate them.",
	.description =
		"It is safe to repeat, and the other commands do it when it is needed. Only it, \"history build\", \"mail import\" and \"source add\" make a new project.",
	.run = init_run,
};
