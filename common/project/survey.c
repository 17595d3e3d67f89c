/*
 * common/project/survey.c - a thread for each project, and a deadline for all
 */
#include "common/project/survey.h"

#define KIND_WAIT (2 * G_TIME_SPAN_SECOND)

/* Shared with the threads, which may outlive the caller's wait. */
typedef struct {
	SurveyQuestion *question;
	json_t *data;

	GMutex lock;
	GCond answered;
	json_t *answers;
	guint pending;
} Survey;

typedef struct {
	Survey *survey;
	const Project *project;
} Task;

static void
survey_clear(gpointer data)
{
	Survey *survey = data;

	json_decref(survey->data);
	json_decref(survey->answers);
	g_cond_clear(&survey->answered);
	g_mutex_clear(&survey->lock);
}

static gpointer
ask(gpointer data)
{
	g_autofree Task *task = data;
	Survey *survey = task->survey;
	DbPool *pool = project_pool(task->project, POOL_TOOLS);
	Db *db = db_pool_take(pool, NULL);
	json_t *answer =
		db ? survey->question(task->project, db, survey->data) : NULL;

	if (answer)
		db_pool_return(pool, db);
	else if (db)
		db_pool_discard(pool, db);

	g_mutex_lock(&survey->lock);
	if (answer)
		json_put(survey->answers, project_name(task->project), answer);
	survey->pending--;
	g_cond_signal(&survey->answered);
	g_mutex_unlock(&survey->lock);
	g_atomic_rc_box_release_full(survey, survey_clear);
	return NULL;
}

json_t *
projects_survey(const GPtrArray *projects, SurveyQuestion *question,
		json_t *data, GTimeSpan max_wait)
{
	gint64 deadline = g_get_monotonic_time() + max_wait;
	Survey *survey = g_atomic_rc_box_new(Survey);

	*survey = (Survey){ .question = question,
			    .data = json_incref(data),
			    .answers = json_object(),
			    .pending = projects->len };
	g_mutex_init(&survey->lock);
	g_cond_init(&survey->answered);
	for (guint i = 0; i < projects->len; i++) {
		Task task = { g_atomic_rc_box_acquire(survey),
			      projects->pdata[i] };

		g_thread_unref(g_thread_new("survey", ask,
					    g_memdup2(&task, sizeof task)));
	}

	g_mutex_lock(&survey->lock);
	while (survey->pending > 0 &&
	       g_cond_wait_until(&survey->answered, &survey->lock, deadline))
		continue;
	json_t *answers = json_deep_copy(survey->answers);
	g_mutex_unlock(&survey->lock);
	g_atomic_rc_box_release_full(survey, survey_clear);
	return answers;
}

/* Connecting is what shows the kind. */
static json_t *
is_reachable(G_GNUC_UNUSED const Project *project, G_GNUC_UNUSED Db *db,
	     G_GNUC_UNUSED const json_t *data)
{
	return json_true();
}

json_t *
projects_describe(const GPtrArray *projects, json_t *notes)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	json_t *list = json_array();

	for (guint i = 0; i < projects->len; i++)
		if (!project_kind_is_known(projects->pdata[i]))
			g_ptr_array_add(unknown, projects->pdata[i]);

	g_autoptr(json_t) reached =
		projects_survey(unknown, is_reachable, NULL, KIND_WAIT);
	for (guint i = 0; i < projects->len; i++) {
		const Project *project = projects->pdata[i];
		const char *name = project_name(project);

		json_array_append_new(
			list, json_pack("{s:s,s:s}", "name", name, "kind",
					project_kind_name(project)));
		if (!project_kind_is_known(project) &&
		    !json_object_get(reached, name))
			json_array_append_new(
				notes,
				json_sprintf(
					"The database of %s did not answer, so its kind is a guess.",
					name));
	}
	return list;
}
