/*
 * indexer/commands/review.c - annals-index review
 */
#include <stdio.h>

#include "common/cli/tools.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/mail/msgid.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"
#include "indexer/reviewer/reviewer.h"

/* clang-format off */
#define POST_PARAM(is_required) \
	{ .name = "id", .type = PARAM_TEXT, .required = (is_required), .positional = TRUE, \
	  .help = "The Message-ID of a cover letter or a patch." }

#define TASK_PARAMS \
	{ .name = "task", .type = PARAM_CHOICE, .choices = review_task_names, \
	  .help = "Find faults, say what the series does, check its open findings again, or answer --question." }, \
	{ .name = "question", .type = PARAM_TEXT, .placeholder = "TEXT", \
	  .help = "What to ask about the series. It implies the task ask." }
/* clang-format on */

static ReviewTask
task_of(const json_t *args)
{
	return json_get_text(args, "question") ?
		       TASK_ASK :
		       review_task_named(json_get_text(args, "task"));
}

static gboolean
review_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	return db && reviewer_run(db,
				  json_object_get(args, "days") ?
					  json_get_int(args, "days") :
					  config_int("ANNALS_REVIEW_DAYS"),
				  error);
}

const Command review_command = {
	.name = "review",
	.summary = "Review the new series, and do the tasks that wait.",
	.description =
		"It runs the checks of \"annals review-patch\", and a model's review if ANNALS_CHAT_URL is set. "
		"\"annals get-review\" shows the findings. \"sync\" runs it if ANNALS_REVIEW is true. Runs may overlap. "
		"See also \"review request\", \"review cancel\", \"review dismiss\" and \"review try\".",
	.example = "annals-index review --days 30",
	.params =
		(const ToolParam[]){
			{ .name = "days",
			  .type = PARAM_INT,
			  .max = 36500,
			  .no_fallback = TRUE,
			  .help = "Take the open series from so many days before the newest; 0 for none. Default: ANNALS_REVIEW_DAYS, else 7." },
			{ 0 } },
	.run = review_run,
};

static gboolean
request_run(const json_t *args, GError **error)
{
	g_autofree char *post =
		msgid_normalize(json_get_text(args, "id"), error);
	g_autoptr(Db) db = post ? writer_open_existing(error) : NULL;
	gint64 id;

	if (!db ||
	    !review_request(db, post, task_of(args),
			    json_get_text(args, "question"), &id, error) ||
	    !reviewer_run(db, 0, error))
		return FALSE;

	g_autoptr(json_t) review = review_read(db, id, error);

	if (json_has_text(review, "state", "cancelled"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the task was cancelled: %s\n"
			"hint: \"annals-index review try\" takes any version of any series.",
			json_get_text(review, "problem"));
	return review != NULL;
}

const Command review_request_command = {
	.name = "review request",
	.summary = "Queue a task on one series, and do the tasks that wait.",
	.example =
		"annals-index review request 20240601.1234@example.org --question 'Was this tried before?'",
	.params = (const ToolParam[]){ POST_PARAM(TRUE), TASK_PARAMS, { 0 } },
	.run = request_run,
};

static gboolean
cancel_run(const json_t *args, GError **error)
{
	g_autofree char *post =
		msgid_normalize(json_get_text(args, "id"), error);
	g_autoptr(Db) db = post ? writer_open_existing(error) : NULL;
	guint count;

	if (!db || !review_cancel(db, post, &count, error))
		return FALSE;
	progress_say("Cancelled %u task%s.", count, count == 1 ? "" : "s");
	return TRUE;
}

const Command review_cancel_command = {
	.name = "review cancel",
	.summary = "Cancel the unfinished tasks on a series.",
	.params = (const ToolParam[]){ POST_PARAM(TRUE), { 0 } },
	.run = cancel_run,
};

static gboolean
dismiss_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	return db && review_dismiss(db, json_get_int(args, "finding"),
				    !json_get_bool(args, "undo"), error);
}

const Command review_dismiss_command = {
	.name = "review dismiss",
	.summary = "Dismiss a finding, in later versions of its series too.",
	.example = "annals-index review dismiss 12",
	.params =
		(const ToolParam[]){
			{ .name = "finding",
			  .type = PARAM_INT,
			  .min = 1,
			  .required = TRUE,
			  .no_fallback = TRUE,
			  .positional = TRUE,
			  .help = "Its number, as \"annals get-review\" shows it." },
			{ .name = "undo",
			  .type = PARAM_BOOL,
			  .help = "Take the dismissal back." },
			{ 0 } },
	.run = dismiss_run,
};

/* Other bytes would be replaced on their way to the server, and not apply. */
static GString *
read_diff(const char *path, GError **error)
{
	g_autoptr(GString) diff = cli_read_input(path, error);

	if (diff && !g_utf8_validate_len(diff->str, diff->len, NULL))
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"--diff \"%s\" is not UTF-8\n"
			"hint: If the code itself is not, check it with \"annals review-patch\".",
			path);
	return g_steal_pointer(&diff);
}

static gboolean
try_run(const json_t *args, GError **error)
{
	const char *path = json_get_text(args, "diff");
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) diff = NULL;
	g_auto(Task) task = {
		.kind = task_of(args),
		.question = json_get_text(args, "question"),
		.target = { .post = json_get_text(args, "id"),
			    .version = json_get_text(args, "version") },
	};

	if (!path == !task.target.post)
		return fail(error, ANNALS_ERROR_USAGE,
			    "give either a Message-ID or --diff");
	if (!review_check_question(task.kind, task.question, error) ||
	    (path && !(diff = read_diff(path, error))))
		return FALSE;
	task.target.diff = diff ? diff->str : NULL;

	g_autoptr(json_t) result =
		reviewer_try(&task, json_get_text(args, "until"), error);

	if (!result)
		return FALSE;
	json_write(text, result, JSON_FILTERED);
	puts(text->str);
	return TRUE;
}

const Command review_try_command = {
	.name = "review try",
	.summary =
		"Review one series or diff, print that as JSON, and store nothing.",
	.description =
		"It takes any version of any series. It keeps to the budgets of a series, but does not count against the day's.",
	.example =
		"annals-index review try 20240601.1234@example.org --until 2024-06-02",
	.params =
		(const ToolParam[]){
			POST_PARAM(FALSE),
			{ .name = "diff",
			  .type = PARAM_TEXT,
			  .placeholder = "FILE",
			  .help = "Review this diff instead; - is standard input." },
			{ .name = "version",
			  .type = PARAM_TEXT,
			  .letter = 'r',
			  .placeholder = "REV",
			  .help = "What to apply it to." },
			{ .name = "until",
			  .type = PARAM_TEXT,
			  .placeholder = "DATE",
			  .help = "Show the reviewer nothing from then on, as \"annals serve --until\" does." },
			TASK_PARAMS,
			{ 0 } },
	.run = try_run,
};
