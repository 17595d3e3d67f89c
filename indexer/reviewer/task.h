/*
 * indexer/reviewer/task.h - doing one task, whether or not it is stored
 *
 * A finding is an object with kind, severity, path, line, text, evidence,
 * by_model, status and fingerprint, as the table review_findings has them.
 */
#pragma once

#include "common/model/chat.h"
#include "indexer/reviewer/requests.h"
#include "indexer/reviewer/target.h"

typedef struct Task Task;

/*
 * Is called twice a second while the model works, and when a pass has added to
 * "answers", with its key. Always on the caller's thread. A failure ends the
 * task.
 */
typedef gboolean TaskCheckpoint(Task *task, const char *key, GError **error);

struct Task {
	ReviewTask kind;
	const char *question;
	Target target;
	Chat chat; /* without an endpoint, only the checks run */

	/* These three may be NULL. */
	const json_t *earlier; /* the findings that stood before this task */
	json_t *answers;       /* of passes, by key; none is asked for twice */
	TaskCheckpoint *checkpoint;
	gpointer data;

	/* What every pass is given. They are read for the first. */
	GString *rules, *series;

	/* What came of it. */
	json_t *findings, *evidence, *text;
	char *base;	   /* what the checks applied it to, if nothing else */
	GString *problems; /* empty if it is complete */
	guint dropped;
	guint passes,
		outages; /* asked for; and lost to the endpoint's failure */
};

/*
 * Fails only if there is nothing to show: a pass that fails is a problem. The
 * target must have its server, and its post or diff.
 */
gboolean task_run(Task *task, GError **error);

/* After task_run(): "complete", "partial" or "failed". */
const char *task_state(const Task *task);

/* A new object of what came of it, with the fields of the table reviews. */
json_t *task_result(const Task *task);

void task_clear(Task *task);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Task, task_clear)

/* Notes why it is not complete. Only the first line of a message is kept. */
void task_add_problem(Task *task, const char *what, const char *message);
