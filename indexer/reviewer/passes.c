#include "indexer/reviewer/passes.h"

#include "common/error.h"
#include "common/json/write.h"
#include "common/resource.h"
#include "indexer/reviewer/conversation.h"

#define CHECKPOINT_INTERVAL (G_TIME_SPAN_SECOND / 2)

/* A pass under way. */
typedef struct {
	Pass *pass;
	Conversation conversation;
	char *system, *prompt, *key;
	GAsyncQueue *finished;
	GThread *thread;
	json_t *answer;
	GError *failure;
} Run;

static void
run_free(gpointer data)
{
	Run *run = data;

	if (run->thread)
		g_thread_join(run->thread);
	g_free(run->system);
	g_free(run->prompt);
	g_free(run->key);
	json_decref(run->answer);
	g_clear_error(&run->failure);
	g_free(run);
}

static gpointer
converse(gpointer data)
{
	Run *run = data;

	run->answer = conversation_run(&run->conversation, &run->failure);
	g_async_queue_push(run->finished, run);
	return NULL;
}

/*
 * Only our own text and the base's rules are instructions. The user's message
 * is all data. The key changes with either, so no stale answer is reused.
 */
static Run *
run_new(Pass *pass, const char *rules, const char *series)
{
	g_autofree char *path =
		g_strdup_printf("data/prompts/review-%s.md", pass->name);
	const Resource *own = resource_find(path);
	g_autoptr(GString) prompt = g_string_new(series);
	Run *run = g_new0(Run, 1);

	if (pass->input) {
		g_string_append(prompt, "\n=== Input\n");
		json_write(prompt, pass->input, JSON_REPAIRED);
	}
	run->pass = pass;
	run->system = g_strconcat(
		resource_find("data/prompts/review.md")->data, "\n", own->data,
		strstr(pass->shape, "findings:") ?
			resource_find("data/prompts/review-findings.md")->data :
			"",
		rules, NULL);
	run->prompt = g_strdup(prompt->str);
	g_string_append(prompt, run->system);
	run->key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, prompt->str,
						 -1);
	return run;
}

/* Shares out what is left of the budgets, with a fifth of the time to spare. */
static Conversation
plan_conversation(Task *task, gsize count, gsize later)
{
	Chat *chat = &task->chat;
	gint64 now = g_get_monotonic_time();

	return (Conversation){
		.chat = chat,
		.target = &task->target,
		.tokens = (chat->max_tokens - chat->tokens) /
			  (gint64)(count + later),
		.deadline = now + (chat->deadline - now) / 5 * (later ? 3 : 4),
	};
}

static gboolean
checkpoint(Task *task, const char *key, GError **error)
{
	return !task->checkpoint || task->checkpoint(task, key, error);
}

static gboolean
await_runs(Task *task, GAsyncQueue *finished, guint count, GError **error)
{
	while (count > 0) {
		Run *run = g_async_queue_timeout_pop(finished,
						     CHECKPOINT_INTERVAL);
		gboolean has_answer = run && run->answer;

		count -= run != NULL;
		if (has_answer)
			json_object_set(task->answers, run->key, run->answer);
		if (!checkpoint(task, has_answer ? run->key : NULL, error)) {
			task->chat.cancelled = TRUE;
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean
read_series(Task *task, GError **error)
{
	task->rules = g_string_new(NULL);
	task->series = g_string_new(NULL);
	g_string_printf(task->series, "The base is the revision %s.\n",
			task->target.base);
	return target_append_rules(task->rules, &task->target, error) &&
	       target_append_text(task->series, &task->target, error);
}

gboolean
passes_run(Task *task, Pass *passes, gsize count, gsize later, GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(run_free);
	Conversation plan = plan_conversation(task, count, later);
	guint started = 0;

	if (!task->series && !read_series(task, error))
		return FALSE;
	for (gsize i = 0; i < count; i++) {
		Run *run = run_new(&passes[i], task->rules->str,
				   task->series->str);

		g_ptr_array_add(runs, run);
		if (json_object_get(task->answers, run->key))
			continue;
		run->conversation = plan;
		run->conversation.system = run->system;
		run->conversation.prompt = run->prompt;
		run->conversation.shape = passes[i].shape;
		run->finished = finished;
		run->thread = g_thread_new("review", converse, run);
		started++;
	}
	task->passes += started;
	if (!await_runs(task, finished, started, error))
		return FALSE;
	for (gsize i = 0; i < count; i++) {
		const Run *run = runs->pdata[i];

		passes[i].answer = json_object_get(task->answers, run->key);
		if (run->failure) {
			task_add_problem(task, passes[i].name,
					 run->failure->message);
			task->outages +=
				run->failure->code == ANNALS_ERROR_SYSTEM;
		}
	}
	return TRUE;
}
