#include "indexer/reviewer/reviewer.h"

#include "common/error.h"
#include "common/mail/reviews.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"
#include "indexer/reviewer/queue.h"

typedef struct {
	Db *db;
	Endpoint *endpoint; /* or NULL */
	McpClient *server;  /* once there is a task */
	Claim claim;
	guint failed;
	gboolean must_stop; /* the next task would fail as the last one did */
} Worker;

static gboolean
open_endpoint(Endpoint **endpoint, GError **error)
{
	return !endpoint_is_configured(project_in_use(), CHAT_SETTINGS) ||
	       (*endpoint = chat_endpoint_new(project_in_use(), error));
}

/* To a Chat, 0 tokens would be no limit. */
static void
set_budgets(Chat *chat, gint64 tokens, gint64 milliseconds)
{
	chat->max_tokens = MAX(tokens, 1);
	chat->deadline = g_get_monotonic_time() +
			 MAX(milliseconds, 0) * G_TIME_SPAN_MILLISECOND;
}

static gboolean
save_progress(Task *task, const char *key, GError **error)
{
	Worker *worker = task->data;

	return queue_save_progress(
		worker->db, &worker->claim, task->chat.tokens, key,
		key ? json_object_get(task->answers, key) : NULL, error);
}

static void
report(Worker *worker, const Task *task)
{
	const json_t *finding;
	guint open = 0;
	gsize i;

	json_array_foreach(task->findings, i, finding)
		open += json_has_text(finding, "status", "open") &&
			!json_get_bool(finding, "is_dismissed");
	progress_say("%s %s: %s; open findings: %u; tokens: %" G_GINT64_FORMAT,
		     review_task_names[task->kind], task->target.post,
		     task_state(task), open, (gint64)task->chat.tokens);
	if (task->problems->len > 0)
		progress_warn("%s: %s", task->target.post, task->problems->str);
	worker->must_stop = task->outages > 0 && task->outages == task->passes;
	worker->failed +=
		worker->must_stop || g_str_equal(task_state(task), "failed");
}

static gboolean
do_task(Worker *worker, GError **error)
{
	const Claim *claim = &worker->claim;
	g_autoptr(json_t) earlier =
		queue_read_earlier(worker->db, claim, error);
	g_auto(Task) task = {
		.kind = claim->kind,
		.question = claim->question,
		.target = { .server = worker->server, .post = claim->post },
		.chat = { .endpoint = worker->endpoint },
		.earlier = earlier,
		.checkpoint = save_progress,
		.data = worker,
	};

	if (!earlier ||
	    !(task.answers = queue_read_answers(worker->db, claim, error)))
		return FALSE;
	set_budgets(&task.chat, claim->tokens_left, claim->milliseconds_left);

	/* What a failed task has spent is booked too. */
	gboolean ok = task_run(&task, error);

	if (!save_progress(&task, NULL, ok ? error : NULL) || !ok)
		return FALSE;

	g_autoptr(json_t) result = task_result(&task);

	if (!queue_finish(worker->db, claim, result, error))
		return FALSE;
	report(worker, &task);
	return TRUE;
}

/* Only the database's failure fails it. */
static gboolean
work_on(Worker *worker, GError **error)
{
	const Claim *claim = &worker->claim;
	g_autoptr(GError) failure = NULL;

	if (!worker->server)
		worker->server = target_start_server(NULL, &failure);
	if (worker->server && do_task(worker, &failure))
		return queue_release(worker->db, claim, NULL, error);
	if (failure->code == ANNALS_ERROR_CANCELLED) {
		progress_say("%s %s: cancelled", review_task_names[claim->kind],
			     claim->post);
	} else {
		progress_warn("%s: %s", claim->post, failure->message);
		worker->must_stop = failure->code == ANNALS_ERROR_SYSTEM;
		worker->failed++;
	}
	return queue_release(worker->db, claim, failure->message, error);
}

static gboolean
work_off(Worker *worker, GError **error)
{
	g_autoptr(Ids) tried = ids_new();

	while (!worker->must_stop) {
		gboolean is_spent;

		claim_clear(&worker->claim);
		if (!queue_claim(worker->db, tried, worker->endpoint != NULL,
				 &worker->claim, &is_spent, error))
			return FALSE;
		if (is_spent)
			progress_say(
				"Today's budget has no room for another series, so the other reviews wait.");
		if (!worker->claim.id)
			break;
		ids_add(tried, (guint32)worker->claim.id);
		if (!work_on(worker, error))
			return FALSE;
	}
	return TRUE;
}

gboolean
reviewer_run(Db *db, gint64 days, GError **error)
{
	Worker worker = { .db = db };
	gboolean ok = open_endpoint(&worker.endpoint, error) &&
		      (!days || queue_new_series(db, days, error)) &&
		      work_off(&worker, error);

	claim_clear(&worker.claim);
	g_clear_pointer(&worker.server, mcp_client_free);
	g_clear_pointer(&worker.endpoint, endpoint_free);
	return ok &&
	       (worker.failed == 0 ||
		fail(error, ANNALS_ERROR_SYSTEM,
		     "%u of the reviewer's tasks failed\n"
		     "hint: \"annals get-review\" shows why. The next run takes up those that still wait.",
		     worker.failed));
}

json_t *
reviewer_try(Task *task, const char *until, GError **error)
{
	g_autoptr(Endpoint) endpoint = NULL;
	gint64 started = g_get_monotonic_time();
	json_t *finding;
	gsize i;

	if (!open_endpoint(&endpoint, error))
		return NULL;

	g_autoptr(McpClient) server = target_start_server(until, error);

	task->target.server = server;
	task->chat.endpoint = endpoint;
	set_budgets(&task->chat, config_int("ANNALS_REVIEW_SERIES_TOKENS"),
		    1000 * config_int("ANNALS_REVIEW_SERIES_SECONDS"));
	if (!server || !task_run(task, error))
		return NULL;

	json_t *result = task_result(task);

	json_array_foreach(task->findings, i, finding)
		json_object_del(finding, "fingerprint");
	json_put_int(result, "milliseconds",
		     (g_get_monotonic_time() - started) /
			     G_TIME_SPAN_MILLISECOND);
	return result;
}

json_t *
reviewer_status(Db *db, GError **error)
{
	g_autoptr(json_t) status =
		json_pack("{s:b}", "enabled", config_bool("ANNALS_REVIEW"));

	return result_put_query(status, db, SQL_REVIEWER_STATUS, NULL, error) ?
		       g_steal_pointer(&status) :
		       NULL;
}
