#include "query/grep/pipeline.h"

#include "common/error.h"
#include "query/grep/search.h"

typedef struct {
	Workspace *workspace;
	Flow flow;
	GPtrArray *words; /* each command's, which its stage borrows from */
	Stage *stages;	  /* those after the first grep, then the collector */
	Stage *last;	  /* of the former; NULL if there is none */
	Stage *errors, *nowhere;
	gboolean succeeded;
} Job;

static void
job_clear(Job *job)
{
	g_clear_pointer(&job->stages, stage_free);
	stage_free(job->errors);
	stage_free(job->nowhere);
	g_ptr_array_unref(job->words);
	g_clear_error(&job->flow.error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static Stage *
destination(const Job *job, Stream stream)
{
	return stream == STREAM_OUTPUT ? job->stages :
	       stream == STREAM_ERRORS ? job->errors :
					 job->nowhere;
}

static gboolean
check_program(const ShellCommand *command, GError **error)
{
	g_autofree char *program = shell_unescape(command->words->pdata[0]);
	const char *hint =
		g_str_equal(program, "egrep") ?
			"Use grep -E." :
		g_str_equal(program, "fgrep") ?
			"Use grep -F." :
		g_str_equal(program, "rg") ?
			"Use grep -rnE, or the search tool, which takes ripgrep's patterns." :
		g_str_equal(program, "git") ?
			"Use grep with /branch/NAME, /tag/NAME, /commit/SHA or /history as its operand." :
			"Start the line with grep.";

	return is_grep(program) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the program \"%.100s\" is not supported\nhint: %s",
		    program, hint);
}

static gboolean
check_fallback(const ShellCommand *command, GError **error)
{
	static const char *const known[] = { "true", ":", "echo", NULL };
	g_autofree char *program =
		command ? shell_unescape(command->words->pdata[0]) : NULL;

	return !command || g_strv_contains(known, program) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "\"%.100s\" is not supported after ||\n"
		    "hint: Only true, : and echo may follow it.",
		    program);
}

static char **
expand(Job *job, const ShellCommand *command, GError **error)
{
	GStrv words = workspace_expand(job->workspace, command, error);

	if (words)
		g_ptr_array_add(job->words, words);
	return words;
}

/* Sets job->succeeded. */
static gboolean
change_folder(Job *job, const ShellCommand *cd, GError **error)
{
	char **words = expand(job, cd, error);
	const char *problem = NULL;

	if (!words)
		return FALSE;
	if (words[1] && words[2])
		return fail(error, ANNALS_ERROR_INVALID,
			    "cd: takes one folder");
	if (words[1] &&
	    !workspace_enter(job->workspace, words[1], &problem, error))
		return FALSE;
	if (problem)
		stage_format(destination(job, cd->errors), "cd: %s: %s\n",
			     words[1], problem);
	job->succeeded = !problem;
	return TRUE;
}

/* Puts the stages before the collector, last first. */
static gboolean
add_stages(Job *job, const GPtrArray *pipeline, GError **error)
{
	for (guint i = pipeline->len - 1; i > 0; i--) {
		const ShellCommand *command = pipeline->pdata[i];

		if (command->output != STREAM_OUTPUT)
			return fail(
				error, ANNALS_ERROR_INVALID,
				"only the first grep's output can be dropped\n"
				"hint: End the pipeline with grep -q.");

		char **words = expand(job, command, error);
		Stage *stage =
			words ? stage_new(words, &job->flow, error) : NULL;

		if (!stage)
			return FALSE;
		stage->next = job->stages;
		job->stages = stage;
		if (!job->last)
			job->last = stage;
	}
	return TRUE;
}

static gboolean
names_history(const Workspace *workspace, const GPtrArray *operands)
{
	for (guint i = 0; i < MAX(operands->len, 1); i++) {
		g_autofree char *path = workspace_path(
			workspace, operands->len ? operands->pdata[i] : ".",
			NULL);

		if (path && path_in_history(path))
			return TRUE;
	}
	return FALSE;
}

static gboolean
run_grep(Job *job, const ShellCommand *command, GError **error)
{
	char **words = expand(job, command, error);
	g_autoptr(GrepRequest) request =
		words ? request_new(words, job->flow.call->deadline, error) :
			NULL;

	if (!request)
		return FALSE;

	GrepSearch search = { .workspace = job->workspace,
			      .request = request,
			      .errors = destination(job, command->errors) };

	report_init(&search.report, request, destination(job, command->output));

	gboolean done = names_history(job->workspace, request->operands) ?
				grep_history(&search, error) :
				grep_trees(&search, error);

	job->succeeded = search.report.any_selected &&
			 (!search.complained || request->show == SHOW_NOTHING);
	report_clear(&search.report);
	return done;
}

static gboolean
run_pipeline(Job *job, const GPtrArray *pipeline, GError **error)
{
	if (!add_stages(job, pipeline, error) ||
	    !run_grep(job, pipeline->pdata[0], error))
		return FALSE;
	stage_end(job->stages);
	if (job->last)
		job->succeeded = job->last->status == 0;
	return TRUE;
}

static gboolean
run_fallback(Job *job, const ShellCommand *command, GError **error)
{
	char **words = expand(job, command, error);

	if (!words || !g_str_equal(words[0], "echo"))
		return words != NULL;

	gboolean newline = g_strcmp0(words[1], "-n") != 0;
	g_autofree char *text = g_strjoinv(" ", words + (newline ? 1 : 2));

	stage_format(command->output == STREAM_NOWHERE ? job->nowhere :
		     job->last			       ? job->last->next :
							 job->stages,
		     "%s%s", text, newline ? "\n" : "");
	return TRUE;
}

gboolean
pipeline_run(Workspace *workspace, const ShellLine *line, Outcome *outcome,
	     GError **error)
{
	g_auto(Job) job = {
		.workspace = workspace,
		.flow.call = workspace->call,
		.words = g_ptr_array_new_with_free_func(
			(GDestroyNotify)g_strfreev),
		.succeeded = TRUE,
	};

	job.stages =
		stage_collector(outcome->output, outcome->limit, &job.flow);
	job.errors =
		stage_collector(outcome->errors, outcome->limit, &job.flow);
	job.nowhere = stage_collector(NULL, 0, &job.flow);
	if (!check_program(line->pipeline->pdata[0], error) ||
	    !check_fallback(line->fallback, error) ||
	    (line->cd && !change_folder(&job, line->cd, error)) ||
	    (job.succeeded && !run_pipeline(&job, line->pipeline, error)) ||
	    (!job.succeeded && line->fallback &&
	     !run_fallback(&job, line->fallback, error)))
		return FALSE;
	if (!job.flow.error)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&job.flow.error));
	return FALSE;
}
