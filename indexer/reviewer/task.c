#include "indexer/reviewer/task.h"

#include "common/error.h"
#include "indexer/reviewer/findings.h"
#include "indexer/reviewer/passes.h"

#define MAX_DESCRIPTION_BYTES 1500
#define MAX_ANSWER_BYTES 6000

#define DESCRIBE_PASS                                                          \
	{                                                                      \
		.name = "describe", .shape = "{text:str}"                      \
	}

/* The passes of a review. Those before DESCRIBE find faults. */
enum {
	CORRECTNESS,
	SECURITY,
	TESTS,
	PRECEDENT,
	DESCRIBE,
	VERIFY
};

void
task_add_problem(Task *task, const char *what, const char *message)
{
	g_string_append_printf(task->problems, "%s%s: %.*s",
			       task->problems->len ? "\n" : "", what,
			       (int)strcspn(message, "\n"), message);
}

/* No endpoint is a problem only for a task that has nothing else to give. */
static gboolean
can_ask(Task *task, gboolean needs_model)
{
	if (!task->chat.endpoint && needs_model)
		task_add_problem(task, "model",
				 CHAT_SETTINGS "_URL is not set");
	if (task->chat.endpoint && !task->target.base)
		task_add_problem(task, "model", task->target.problem);
	return task->chat.endpoint && task->target.base;
}

static void
take_text(Task *task, const json_t *answer, gsize max_bytes)
{
	if (answer)
		task->text = evidence_text(answer, "text", max_bytes);
}

static gboolean
refute(Task *task, const json_t *candidates, GError **error)
{
	g_autoptr(json_t) input = findings_to_refute(task, candidates);
	Pass pass = { .name = "refute", .shape = REFUTE_SHAPE, .input = input };

	if (json_array_size(candidates) > 0 &&
	    !passes_run(task, &pass, 1, 0, error))
		return FALSE;
	findings_accept(task, candidates, pass.answer);
	return TRUE;
}

static gboolean
review(Task *task, GError **error)
{
	g_autoptr(json_t) open = findings_to_verify(task);
	g_autoptr(json_t) candidates = json_array();
	Pass passes[] = {
		[CORRECTNESS] = { .name = "correctness",
				  .shape = FINDINGS_SHAPE },
		[SECURITY] = { .name = "security", .shape = FINDINGS_SHAPE },
		[TESTS] = { .name = "tests", .shape = FINDINGS_SHAPE },
		[PRECEDENT] = { .name = "precedent", .shape = FINDINGS_SHAPE },
		[DESCRIBE] = DESCRIBE_PASS,
		[VERIFY] = { .name = "verify",
			     .shape = VERIFY_SHAPE,
			     .input = open },
	};
	gsize count = G_N_ELEMENTS(passes) - (json_array_size(open) == 0);

	if (!findings_check(task, error) ||
	    (can_ask(task, FALSE) &&
	     !passes_run(task, passes, count, 1, error)) ||
	    !findings_carry_over(task, passes[VERIFY].answer, error))
		return FALSE;
	take_text(task, passes[DESCRIBE].answer, MAX_DESCRIPTION_BYTES);
	for (gsize i = 0; i < DESCRIBE; i++)
		if (!findings_propose(task, candidates, passes[i].name,
				      passes[i].answer, error))
			return FALSE;
	return refute(task, candidates, error);
}

static gboolean
verify(Task *task, GError **error)
{
	g_autoptr(json_t) open = findings_to_verify(task);
	Pass pass = { .name = "verify", .shape = VERIFY_SHAPE, .input = open };

	return findings_check(task, error) &&
	       (json_array_size(open) == 0 || !can_ask(task, TRUE) ||
		passes_run(task, &pass, 1, 0, error)) &&
	       findings_carry_over(task, pass.answer, error);
}

static gboolean
describe(Task *task, GError **error)
{
	Pass pass = DESCRIBE_PASS;

	if (can_ask(task, TRUE) && !passes_run(task, &pass, 1, 0, error))
		return FALSE;
	take_text(task, pass.answer, MAX_DESCRIPTION_BYTES);
	return TRUE;
}

/* An answer with a false citation is withheld, as a finding would be. */
static gboolean
ask(Task *task, GError **error)
{
	g_autoptr(json_t) input = json_object();
	g_autoptr(GError) failure = NULL;
	Pass pass = { .name = "ask",
		      .shape = "{text:str " EVIDENCE_SHAPE "}",
		      .input = input };

	json_put_text(input, "question", task->question);
	if (can_ask(task, TRUE) && !passes_run(task, &pass, 1, 0, error))
		return FALSE;
	task->evidence = evidence_check(&task->target, pass.answer, &failure);
	if (failure)
		task_add_problem(task, "the answer is withheld",
				 failure->message);
	else
		take_text(task, pass.answer, MAX_ANSWER_BYTES);
	return evidence_check_failure(&task->target, failure, error);
}

gboolean
task_run(Task *task, GError **error)
{
	static gboolean (*const work[])(Task *, GError **) = {
		[TASK_REVIEW] = review,
		[TASK_DESCRIBE] = describe,
		[TASK_VERIFY] = verify,
		[TASK_ASK] = ask,
	};

	task->findings = json_array();
	task->problems = g_string_new(NULL);
	if (!task->answers)
		task->answers = json_object();
	return target_open(&task->target, error) &&
	       work[task->kind](task, error);
}

const char *
task_state(const Task *task)
{
	if (task->problems->len == 0)
		return "complete";
	return task->kind == TASK_REVIEW || task->kind == TASK_VERIFY ?
		       "partial" :
		       "failed";
}

json_t *
task_result(const Task *task)
{
	g_autofree char *problem = g_utf8_make_valid(task->problems->str, -1);
	json_t *result = json_pack(
		"{s:s,s:s,s:O?,s:O,s:o}", "task", review_task_names[task->kind],
		"state", task_state(task), "text", task->text, "findings",
		task->findings, "evidence",
		task->evidence ? json_incref(task->evidence) : json_array());

	json_put_text(result, "base",
		      task->target.base ? task->target.base : task->base);
	json_put_text(result, "model",
		      task->chat.endpoint ?
			      endpoint_model(task->chat.endpoint) :
			      NULL);
	json_put_text(result, "problem", *problem ? problem : NULL);
	json_put_int(result, "dropped", task->dropped);
	json_put_int(result, "tokens", task->chat.tokens);
	return result;
}

void
task_clear(Task *task)
{
	target_close(&task->target);
	json_decref(task->answers);
	json_decref(task->findings);
	json_decref(task->evidence);
	json_decref(task->text);
	g_free(task->base);
	if (task->rules)
		g_string_free(task->rules, TRUE);
	if (task->series)
		g_string_free(task->series, TRUE);
	if (task->problems)
		g_string_free(task->problems, TRUE);
}
