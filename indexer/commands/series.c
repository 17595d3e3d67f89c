/*
 * indexer/commands/series.c - annals-index series, a maintainer's corrections
 */
#include <stdio.h>

#include "common/cli/command.h"
#include "common/error.h"
#include "common/mail/states.h"
#include "indexer/db/writer.h"
#include "indexer/links/corrections.h"
#include "indexer/links/links.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

/* clang-format off */
#define POST_PARAM \
	{ .name = "id", .type = PARAM_TEXT, .required = TRUE, .positional = TRUE, \
	  .help = "The Message-ID of a cover letter or a patch, or a series' number for its newest version." }

#define COMMIT_PARAM(sentence) \
	{ .name = "commit", .type = PARAM_TEXT, .placeholder = "REV", .help = sentence }
/* clang-format on */

typedef gboolean CorrectFunc(Db *db, const Correction *correction,
			     GError **error);

typedef struct {
	CorrectFunc *func;
	Correction correction;
} Change;

static gboolean
make_change(Db *db, gpointer data, GError **error)
{
	const Change *change = data;

	return change->func(db, &change->correction, error);
}

/* The first run finds the series of new mail, and the second applies it. */
static gboolean
correct(CorrectFunc *func, const json_t *args, const char *argument,
	GError **error)
{
	Change change = { func,
			  { json_get_text(args, "id"),
			    argument ? json_get_text(args, argument) : NULL } };
	g_autoptr(Db) db = writer_open_existing(error);

	if (!db || !links_run(db, FALSE, error) ||
	    !mail_transaction(db, make_change, &change, error) ||
	    !links_run(db, FALSE, error))
		return FALSE;
	progress_say("Corrected %s.", change.correction.post);
	return TRUE;
}

static gboolean
set_run(const json_t *args, GError **error)
{
	return correct(correction_set_state, args, "state", error);
}

const Command series_set_command = {
	.name = "series set",
	.summary = "Give a series a state, whatever its mail says.",
	.description =
		"It holds until a new version is posted, or a later commit lands or reverts the series.",
	.example = "annals-index series set 20240601.1234@example.org deferred",
	.params =
		(const ToolParam[]){
			POST_PARAM,
			{ .name = "state",
			  .type = PARAM_CHOICE,
			  .choices =
				  (const char *const[]){ SERIES_STATES, NULL },
			  .no_fallback = TRUE,
			  .required = TRUE,
			  .positional = TRUE,
			  .placeholder = "STATE",
			  .help = "Any state of \"annals list-series\", such as rejected or deferred." },
			{ 0 } },
	.run = set_run,
};

static gboolean
delegate_run(const json_t *args, GError **error)
{
	return correct(correction_delegate, args, "who", error);
}

const Command series_delegate_command = {
	.name = "series delegate",
	.summary = "Name the person who is to handle a series.",
	.description =
		"\"annals list-series --reviewer WHO\" then lists it, in all of its versions.",
	.example =
		"annals-index series delegate 20240601.1234@example.org 'Ann Reed'",
	.params =
		(const ToolParam[]){
			POST_PARAM,
			{ .name = "who",
			  .type = PARAM_TEXT,
			  .required = TRUE,
			  .positional = TRUE,
			  .help = "The whole name, the address or the id of someone who has written to the list." },
			{ 0 } },
	.run = delegate_run,
};

static gboolean
join_run(const json_t *args, GError **error)
{
	if (!json_get_text(args, "other") == !json_get_text(args, "commit"))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"give either a post of another series, or --commit");
	return json_get_text(args, "commit") ?
		       correct(correction_join_commit, args, "commit", error) :
		       correct(correction_join_series, args, "other", error);
}

const Command series_join_command = {
	.name = "series join",
	.summary = "Make two series one, or link a patch to its commit.",
	.example =
		"annals-index series join v2.5678@example.org v1.1234@example.org",
	.params =
		(const ToolParam[]){
			POST_PARAM,
			{ .name = "other",
			  .type = PARAM_TEXT,
			  .positional = TRUE,
			  .help = "The same of the other series. The dates decide the order of the versions." },
			COMMIT_PARAM(
				"The commit that the patch became, or that all parts of a cover letter did."),
			{ 0 } },
	.run = join_run,
};

static gboolean
part_run(const json_t *args, GError **error)
{
	return json_get_text(args, "commit") ?
		       correct(correction_part_commit, args, "commit", error) :
		       correct(correction_part_version, args, NULL, error);
}

const Command series_part_command = {
	.name = "series part",
	.summary =
		"Part a version from those before it, or a series from a commit.",
	.example = "annals-index series part v2.5678@example.org",
	.params =
		(const ToolParam[]){
			POST_PARAM,
			COMMIT_PARAM(
				"A commit that came from no version of the series."),
			{ 0 } },
	.run = part_run,
};

static gboolean
reset_run(const json_t *args, GError **error)
{
	return correct(correction_reset, args, NULL, error);
}

const Command series_reset_command = {
	.name = "series reset",
	.summary = "Take back all corrections of a series.",
	.params = (const ToolParam[]){ POST_PARAM, { 0 } },
	.run = reset_run,
};

static gboolean
list_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);
	g_autoptr(PGresult) rows = db ? corrections_list(db, error) : NULL;

	for (int row = 0; rows && row < PQntuples(rows); row++)
		printf("%s %s %s\n", db_get_text(rows, row, 0),
		       db_get_text(rows, row, 1), db_get_text(rows, row, 2));
	return rows != NULL;
}

const Command series_list_command = {
	.name = "series list",
	.summary = "List the corrections, the oldest first.",
	.run = list_run,
};
