/*
 * indexer/extracts/driver.c - extraction by a chat model, without an agent
 *
 * A long thread is read in parts, and each answer revises the one before. Only
 * the last is submitted, so a thread is saved whole or not at all.
 */
#include "common/error.h"
#include "common/json/write.h"
#include "common/model/chat.h"
#include "common/resource.h"
#include "common/tool/call.h"
#include "indexer/db/writer.h"
#include "indexer/extracts/extracts.h"
#include "indexer/extracts/findings.h"
#include "indexer/extracts/own_tools.h"
#include "indexer/extracts/transcript.h"
#include "indexer/progress.h"

#define SESSION "annals-index extract"
#define MAX_REPAIRS 3
#define MIN_PART_BYTES 1500

/* After this many threads fail in a row, the fault is the model's. */
#define MAX_FAILURES_IN_A_ROW 10

typedef struct {
	const ExtractOptions *options;
	Chat chat;
	_Atomic gint64 taken, saved, skipped, failed, in_a_row;
	GMutex lock;
	GHashTable *given_up; /* ids of threads */
	GError *stop;	      /* why no more are taken */
} Driver;

typedef struct {
	Driver *driver;
	const char *token;
	const json_t *thread;
	GString *transcript;
	gsize read, part_bytes;
	char *findings; /* from the parts that were read */
} Job;

static gint64
thread_id(const Job *job)
{
	return json_get_int(job->thread, "thread_id");
}

/* Returns where in the transcript the part ends. */
static gsize
write_prompt(GString *prompt, const Job *job)
{
	g_string_printf(prompt, "Thread: %s\nKnown already: ",
			json_get_text(job->thread, "subject"));
	json_write(prompt, json_object_get(job->thread, "existing_extracts"),
		   JSON_REPAIRED);
	if (job->findings)
		g_string_append_printf(
			prompt,
			"\n\nYour answer for the thread's earlier messages:\n%s\n\n"
			"Give it again in full, revised and extended by these next messages.",
			job->findings);
	g_string_append_c(prompt, '\n');
	return transcript_append_part(prompt, job->transcript, job->read,
				      job->part_bytes);
}

/* A new array of what is wrong with an answer: empty once it is taken. */
static json_t *
take_answer(Job *job, const Answer *answer, gboolean is_last, GError **error)
{
	if (!answer->object)
		return json_pack("[s]", answer->problem);

	g_autoptr(json_t) result =
		is_last ? findings_submit(job->token, thread_id(job),
					  answer->object, error) :
			  /* It renews the lease. */
			  call_own_tool(&read_messages_tool,
					json_pack("{s:s,s:I,s:i}", "lease_token",
						  job->token, "thread_id",
						  (json_int_t)thread_id(job),
						  "offset", G_MAXINT32),
					NULL, error);
	if (!result)
		return NULL;

	if (json_object_get(result, "errors"))
		return json_incref(json_object_get(result, "errors"));
	if (json_get_bool(result, "skipped"))
		job->driver->skipped++;
	else if (is_last)
		job->driver->saved++;
	g_free(job->findings);
	job->findings = json_dumps(answer->object, JSON_COMPACT);
	return json_array();
}

static char *
list_problems(const json_t *problems)
{
	GString *text = g_string_new(NULL);
	const json_t *problem;
	gsize i;

	json_array_foreach(problems, i, problem)
		g_string_append_printf(text, "\n- %s",
				       json_string_value(problem));
	return g_string_free(text, FALSE);
}

/* "listed" is what was wrong with the answer so far, or NULL. */
static gboolean
ask(Job *job, const char *prompt, const char *listed, Answer *answer,
    GError **error)
{
	g_autoptr(json_t) request = json_object();

	chat_add_message(request, "system",
			 resource_find("data/prompts/extract.md")->data);
	chat_add_message(request, "user", prompt);
	if (listed) {
		g_autofree char *repair = g_strconcat(
			"That was refused. Answer again in full, with these mended:",
			listed, NULL);

		chat_add_message(request, "assistant", answer->text);
		chat_add_message(request, "user", repair);
	}
	return chat_ask(&job->driver->chat, request, answer, error);
}

/*
 * A refusal of one thread is no sign of a weak model, however many come in a
 * row. But an endpoint that refuses a greeting too must stop the run.
 */
static gboolean
fail_refused(Job *job, const GError *refusal, GError **error)
{
	g_autoptr(json_t) request = json_object();
	g_auto(Answer) answer = { 0 };

	chat_add_message(request, "user", "Say hello.");
	if (refusal->code != ANNALS_ERROR_INVALID &&
	    refusal->code != ANNALS_ERROR_FORBIDDEN)
		return fail(error, refusal->code, "%s", refusal->message);
	if (chat_ask(&job->driver->chat, request, &answer, NULL))
		job->driver->in_a_row = 0;
	return fail(error, ANNALS_ERROR_INVALID, "%s", refusal->message);
}

/* A thread that is skipped would lose them. */
static gboolean
has_positions(const Job *job)
{
	return json_get_int(json_object_get(job->thread, "existing_extracts"),
			    "positions") > 0;
}

/* A filter would refuse it in every run, and so hold up the rest. */
static gboolean
skip_filtered(Job *job, const GError *refusal, GError **error)
{
	g_autoptr(json_t) skip =
		json_pack("{s:s}", "skip_reason",
			  "The model's content filter refused it.");
	g_autoptr(json_t) result =
		findings_submit(job->token, thread_id(job), skip, error);

	if (!result)
		return FALSE;
	progress_warn("thread %" G_GINT64_FORMAT " is skipped: %s",
		      thread_id(job), refusal->message);
	job->driver->skipped++;
	job->read = job->transcript->len;
	return TRUE;
}

/* Fails with ANNALS_ERROR_INVALID if the fault lies with this thread. */
static gboolean
read_part(Job *job, GError **error)
{
	g_autoptr(GString) prompt = g_string_new(NULL);
	g_autofree char *listed = NULL;
	g_auto(Answer) answer = { 0 };
	gsize end = write_prompt(prompt, job);

	for (guint repairs = 0; repairs <= MAX_REPAIRS; repairs++) {
		g_autoptr(GError) failure = NULL;

		if (!ask(job, prompt->str, listed, &answer, &failure)) {
			if (failure->code == ANNALS_ERROR_FORBIDDEN &&
			    !has_positions(job))
				return skip_filtered(job, failure, error);

			/* The window may be smaller than was said. */
			job->part_bytes = (end - job->read) / 2;
			return (failure->code == ANNALS_ERROR_INVALID &&
				job->part_bytes >= MIN_PART_BYTES) ||
			       fail_refused(job, failure, error);
		}

		g_autoptr(json_t) problems = take_answer(
			job, &answer, end == job->transcript->len, error);

		if (!problems || json_array_size(problems) == 0) {
			job->read = end;
			return problems != NULL;
		}
		g_free(listed);
		listed = list_problems(problems);
	}
	return fail(error, ANNALS_ERROR_INVALID,
		    "the model's answer was refused %d times, last for:%s",
		    MAX_REPAIRS + 1, listed);
}

static gboolean
extract_thread(Driver *driver, const char *token, const json_t *thread,
	       GError **error)
{
	g_autoptr(GString) transcript = transcript_read(token, thread, error);

	/* The rest of the window is for the instructions and two answers. */
	gsize part_bytes = (gsize)driver->options->window * BYTES_PER_TOKEN / 2;
	Job job = { .driver = driver,
		    .token = token,
		    .thread = thread,
		    .transcript = transcript,
		    .part_bytes = part_bytes };
	gboolean ok = transcript != NULL;

	while (ok && job.read < transcript->len)
		ok = read_part(&job, error);
	g_free(job.findings);
	return ok;
}

/* Its lease is kept until the run ends, so that it is not taken again. */
static void
give_up(Driver *driver, const json_t *thread, GError *failure)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&driver->lock);
	gint64 id = json_get_int(thread, "thread_id");

	if (thread && failure->code == ANNALS_ERROR_INVALID) {
		progress_warn("thread %" G_GINT64_FORMAT
			      " was not extracted: %s",
			      id, failure->message);
		g_hash_table_add(driver->given_up, GUINT_TO_POINTER(id));
		driver->failed++;
		if (++driver->in_a_row >= MAX_FAILURES_IN_A_ROW &&
		    !driver->stop)
			g_set_error(
				&driver->stop, ANNALS_ERROR,
				ANNALS_ERROR_SYSTEM,
				"%d threads failed in a row\nhint: Check ANNALS_CHAT_MODEL, or try a stronger model.",
				MAX_FAILURES_IN_A_ROW);
	} else if (!driver->stop) {
		driver->stop = g_error_copy(failure);
	}
}

static gboolean
may_take_more(Driver *driver)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&driver->lock);
	gint64 most = driver->options->max_threads;

	return !driver->stop && (!most || driver->taken++ < most);
}

static gboolean
was_given_up(Driver *driver, const json_t *thread)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&driver->lock);

	return g_hash_table_contains(
		driver->given_up,
		GUINT_TO_POINTER(json_get_int(thread, "thread_id")));
}

static gpointer
work(gpointer data)
{
	Driver *driver = data;

	while (may_take_more(driver)) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(json_t) batch = call_own_tool(
			&next_extraction_batch_tool,
			json_pack("{s:i,s:s,s:s}", "lease_minutes", 180,
				  "session", SESSION, "model",
				  endpoint_model(driver->chat.endpoint)),
			NULL, &failure);
		const json_t *thread =
			json_array_get(json_object_get(batch, "threads"), 0);

		if (json_get_bool(batch, "done"))
			break;
		if (batch && was_given_up(driver, thread))
			continue;
		if (batch &&
		    extract_thread(driver, json_get_text(batch, "lease_token"),
				   thread, &failure))
			driver->in_a_row = 0;
		else
			give_up(driver, thread, failure);
		progress_advance(1);
	}
	return NULL;
}

/* Only one run is at work, so any lease of this session's is a dead run's. */
static gboolean
release_leases(Db *db, GError **error)
{
	return db_exec(db, "DELETE FROM leases WHERE session = $1",
		       DB_PARAMS(db_text(SESSION)), error);
}

static gboolean
report(Driver *driver, GError **error)
{
	g_autoptr(GError) stop = g_steal_pointer(&driver->stop);
	gboolean is_spent = stop && stop->code == ANNALS_ERROR_LIMIT &&
			    driver->chat.is_spent;

	progress_say("threads extracted: %" G_GINT64_FORMAT
		     "; skipped: %" G_GINT64_FORMAT
		     "; failed: %" G_GINT64_FORMAT "; tokens: %" G_GINT64_FORMAT
		     "%s%s",
		     (gint64)driver->saved, (gint64)driver->skipped,
		     (gint64)driver->failed, (gint64)driver->chat.tokens,
		     is_spent ? "; " : "", is_spent ? stop->message : "");
	if (stop && !is_spent) {
		g_propagate_error(error, g_steal_pointer(&stop));
		return FALSE;
	}
	return driver->failed == 0 ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "some threads were not extracted\nhint: Nothing of them was saved; the next run tries them again.");
}

gboolean
extract_run(Db *db, const ExtractOptions *options, GError **error)
{
	g_autoptr(Endpoint) endpoint =
		chat_endpoint_new(project_in_use(), error);

	if (!endpoint || !writer_lock(db, WRITER_EXTRACTS, error) ||
	    !release_leases(db, error))
		return FALSE;

	g_autoptr(GHashTable) given_up = g_hash_table_new(NULL, NULL);
	g_autofree GThread **workers = g_new(GThread *, options->concurrency);
	Driver driver = { .options = options,
			  .chat = { .endpoint = endpoint,
				    .max_tokens = options->max_tokens },
			  .given_up = given_up };

	projects_connect_with(writer_open);
	g_mutex_init(&driver.lock);
	progress_start("extracting threads", (guint64)options->max_threads);
	for (guint i = 0; i < options->concurrency; i++)
		workers[i] = g_thread_new("extract", work, &driver);
	for (guint i = 0; i < options->concurrency; i++)
		g_thread_join(workers[i]);
	progress_finish();
	g_mutex_clear(&driver.lock);

	gboolean ok = report(&driver, error);

	return release_leases(db, ok ? error : NULL) && ok;
}
