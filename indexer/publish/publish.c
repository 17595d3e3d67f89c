#include "indexer/publish/publish.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/db/writer.h"
#include "indexer/links/links.h"
#include "indexer/progress.h"
#include "indexer/publish/plan.h"
#include "indexer/publish/remote.h"
#include "indexer/webhooks/pulls.h"

/* With the pause doubling from five minutes, they span about a day. */
#define MAX_ATTEMPTS 9

static const Channel *const channels[CHANNEL_KINDS] = {
	[CHANNEL_MAILDIR] = &maildir_channel,
	[CHANNEL_SENDMAIL] = &sendmail_channel,
	[CHANNEL_PATCHWORK] = &patchwork_channel,
	[CHANNEL_GITHUB_REVIEW] = &github_review_channel,
	[CHANNEL_GITHUB_CHECK] = &github_check_channel,
	[CHANNEL_GITHUB_STATUS] = &github_status_channel,
};

/* The columns of an unfinished publication. */
enum {
	ID,
	REVIEW_ID,
	LIST,
	CHANNEL,
	POST,
	MARKER,
	IS_SENDING,
	IS_DUE,
	ATTEMPTS
};

typedef struct {
	Db *db;
	GPtrArray *policies;
	GString *dry_run;
	guint failed;
} Run;

static gboolean
set_state(const Publication *item, const char *state, const char *problem,
	  GError **error)
{
	static const char sql[] =
		"UPDATE publications SET problem = $3, state = CASE"
		"  WHEN $2 = 'waiting' AND attempts >= $4 THEN 'failed' ELSE $2 END WHERE id = $1";
	g_autofree char *text = problem ? g_utf8_make_valid(problem, -1) : NULL;

	return db_exec(item->db, sql,
		       DB_PARAMS(db_int(item->id), db_text(state),
				 db_text(text), db_int(MAX_ATTEMPTS)),
		       error);
}

/*
 * The pause also lets a killed run's request arrive before the publication is
 * taken for lost. The commit must outlast a crash whatever the server's habit.
 */
static gboolean
begin_attempt(const Publication *item, const char *state, GError **error)
{
	static const char sql[] =
		"UPDATE publications SET state = $2, attempts = attempts + 1,"
		"       due_at = now() + interval '5 minutes' * 2 ^ least(attempts, $3)"
		" WHERE id = $1 RETURNING set_config('synchronous_commit', 'on', true)";
	g_autoptr(PGresult) row =
		db_query(item->db, sql,
			 DB_PARAMS(db_int(item->id), db_text(state),
				   db_int(MAX_ATTEMPTS)),
			 error);

	return row && (PQntuples(row) > 0 ||
		       fail(error, ANNALS_ERROR_NOT_FOUND,
			    "the mail of a review was forgotten meanwhile\n"
			    "hint: Run this again."));
}

static gboolean
record(Run *run, const Publication *item, Outcome outcome,
       const GError *failure, GError **error)
{
	static const char *const states[] = { [OUTCOME_SENT] = "sent",
					      [OUTCOME_NOT_SENT] = "waiting",
					      [OUTCOME_REFUSED] = "failed",
					      [OUTCOME_UNKNOWN] = "sending",
					      [OUTCOME_UNCERTAIN] =
						      "uncertain" };

	if (failure) {
		progress_warn("publication %" G_GINT64_FORMAT ", %s for %s: %s",
			      item->id, channel_names[item->kind], item->post,
			      failure->message);
		run->failed++;
	} else {
		progress_say("Published %s for %s.", channel_names[item->kind],
			     item->post);
	}
	return set_state(item, states[outcome],
			 failure ? failure->message : NULL, error);
}

static gboolean
send_one(Run *run, Publication *item, GError **error)
{
	const Channel *channel = channels[item->kind];
	const char *objection = publication_objection(item);
	g_autoptr(GError) failure = NULL;

	if (objection)
		return set_state(item, "skipped", objection, error);
	item->content = channel->compose(item, error);
	if (!item->content)
		return FALSE;
	if (channel->prepare && !channel->prepare(item, &failure))
		return begin_attempt(item, "waiting", error) &&
		       record(run, item, OUTCOME_NOT_SENT, failure, error);
	if (!begin_attempt(item, "sending", error))
		return FALSE;

	Outcome outcome = channel->send(item, &failure);

	return record(run, item, outcome, failure, error);
}

static gboolean
recover(Run *run, Publication *item, const PGresult *rows, int row,
	GError **error)
{
	g_autoptr(GError) failure = NULL;
	Outcome outcome = OUTCOME_UNCERTAIN;

	if (item->policy)
		outcome = channels[item->kind]->look_up(item, &failure);
	else
		g_set_error(
			&failure, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND,
			"a run was stopped as it sent this, and the policy no longer says where");
	if (outcome != OUTCOME_NOT_SENT)
		return record(run, item, outcome, failure, error);
	if (!db_get_bool(rows, row, IS_DUE))
		return TRUE;
	return db_get_int(rows, row, ATTEMPTS) < MAX_ATTEMPTS ?
		       send_one(run, item, error) :
		       set_state(item, "failed", "no attempt has arrived",
				 error);
}

static gboolean
show(Run *run, const Publication *item, const PGresult *rows, int row,
     GError **error)
{
	const char *objection = publication_objection(item);

	g_string_append_printf(run->dry_run,
			       "=== %s for %s: ", channel_names[item->kind],
			       item->post);
	if (objection) {
		g_string_append_printf(run->dry_run, "skipped: %s\n",
				       objection);
		return TRUE;
	}

	g_autofree char *content = channels[item->kind]->compose(item, error);

	if (!content)
		return FALSE;
	g_string_append_printf(run->dry_run, "%s\n%s\n",
			       db_get_bool(rows, row, IS_SENDING) ?
				       "to be looked up first" :
			       db_get_bool(rows, row, IS_DUE) ? "due" :
								"not yet due",
			       content);
	return TRUE;
}

static const Policy *
find_policy(const GPtrArray *policies, const char *list, ChannelKind kind)
{
	for (guint i = 0; i < policies->len; i++) {
		const Policy *policy = policies->pdata[i];

		if (g_str_equal(policy->list, list) && policy->channels[kind])
			return policy;
	}
	return NULL;
}

static gboolean
advance(Run *run, const PGresult *rows, int row, GError **error)
{
	g_auto(Publication) item = { .db = run->db,
				     .id = db_get_int(rows, row, ID),
				     .kind = db_get_int(rows, row, CHANNEL),
				     .post = db_get_text(rows, row, POST),
				     .marker = db_get_text(rows, row, MARKER) };

	item.policy = find_policy(run->policies, db_get_text(rows, row, LIST),
				  item.kind);
	if (!publication_load(&item, db_get_int(rows, row, REVIEW_ID), error))
		return FALSE;
	if (run->dry_run)
		return show(run, &item, rows, row, error);
	return db_get_bool(rows, row, IS_SENDING) ?
		       recover(run, &item, rows, row, error) :
		       send_one(run, &item, error);
}

static gboolean
advance_all(Run *run, GError **error)
{
	static const char sql[] =
		"SELECT id, review_id, list, array_position($1, channel) - 1, post, marker,"
		"       state = 'sending', due_at <= now(), attempts"
		"  FROM publications"
		" WHERE state = 'sending' OR state = 'waiting' AND (due_at <= now() OR $2)"
		" ORDER BY review_id, id";

	if (!publications_plan(run->db, run->policies, error))
		return FALSE;

	g_autoptr(PGresult) rows =
		db_query(run->db, sql,
			 DB_PARAMS(db_texts(channel_names, CHANNEL_KINDS),
				   db_bool(run->dry_run != NULL)),
			 error);

	for (int row = 0; row < PQntuples(rows); row++)
		if (!advance(run, rows, row, error))
			return FALSE;
	return rows != NULL;
}

static gboolean
check_remotes(const Policy *policy, GError **error)
{
	gboolean uses_github = FALSE;

	for (int kind = CHANNEL_GITHUB_REVIEW; kind < CHANNEL_KINDS; kind++)
		uses_github |= policy->channels[kind] != NULL;
	if (uses_github && !config_text("ANNALS_GITHUB_REPOSITORY"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the policy needs ANNALS_GITHUB_REPOSITORY, which is not set");
	return (!uses_github || remote_check(&github_remote, error)) &&
	       (!policy->channels[CHANNEL_PATCHWORK] ||
		remote_check(&patchwork_remote, error));
}

/* With a misspelt name, nothing would be published, and nobody told. */
static gboolean
check_list(Db *db, const Policy *policy, GError **error)
{
	g_autoptr(PGresult) row = db_query(
		db,
		"SELECT bool_or(list = $1) OR $1 = '" PULLS_LIST
		"',"
		"       coalesce(string_agg(list, ', ' ORDER BY list), 'none') FROM list_totals",
		DB_PARAMS(db_text(policy->list)), error);

	return row && (db_get_bool(row, 0, 0) ||
		       fail(error, ANNALS_ERROR_INVALID,
			    "the policy's [%s] is no list of this project\n"
			    "hint: Its lists are: %s.",
			    policy->list, db_get_text(row, 0, 1)));
}

/* A new version puts the old one out of date only once it is linked. */
static gboolean
link_new_mail(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT FROM link_threads UNION ALL SELECT FROM link_commits"
		" UNION ALL SELECT FROM stale_series LIMIT 1",
		NULL, error);

	return rows && (PQntuples(rows) == 0 || links_run(db, FALSE, error));
}

static gboolean
run_locked(Run *run, GError **error)
{
	for (guint i = 0; i < run->policies->len; i++) {
		const Policy *policy = run->policies->pdata[i];

		if (!check_list(run->db, policy, error) ||
		    (!run->dry_run && !check_remotes(policy, error)))
			return FALSE;
	}
	if (run->dry_run)
		return db_script(run->db, "BEGIN", error) &&
		       advance_all(run, error) &&
		       db_script(run->db, "ROLLBACK", error);
	return link_new_mail(run->db, error) && advance_all(run, error);
}

gboolean
publish_run(Db *db, GString *dry_run, GError **error)
{
	const char *path = config_text("ANNALS_PUBLISH_POLICY");

	if (!path)
		return TRUE;

	g_autoptr(GPtrArray) policies = policies_load(path, error);
	Run run = { .db = db, .policies = policies, .dry_run = dry_run };

	if (!policies || !writer_wait_for_lock(db, WRITER_PUBLICATIONS, error))
		return FALSE;

	gboolean ok = run_locked(&run, error);

	if (!writer_unlock(db, WRITER_PUBLICATIONS, ok ? error : NULL) || !ok)
		return FALSE;
	return run.failed == 0 ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "%u publication%s did not go through\n"
		    "hint: \"annals-index status\" shows which will be tried again, and which you must settle.",
		    run.failed, run.failed == 1 ? "" : "s");
}

gboolean
publish_settle(Db *db, gint64 id, const char *state, GError **error)
{
	static const char sql[] =
		"UPDATE publications SET state = $2, attempts = 0, due_at = now(),"
		"       problem = CASE $2 WHEN 'skipped' THEN 'the operator dropped it' END"
		" WHERE id = $1 AND state NOT IN ('sent', 'skipped') RETURNING id";

	if (!writer_lock(db, WRITER_PUBLICATIONS, error))
		return FALSE;

	g_autoptr(PGresult) row =
		db_query(db, sql, DB_PARAMS(db_int(id), db_text(state)), error);

	return row && writer_unlock(db, WRITER_PUBLICATIONS, error) &&
	       (PQntuples(row) > 0 ||
		fail(error, ANNALS_ERROR_NOT_FOUND,
		     "there is no unsettled publication %" G_GINT64_FORMAT "\n"
		     "hint: \"annals-index status\" lists them.",
		     id));
}

json_t *
publishing_status(Db *db, GError **error)
{
	static const char counts_sql[] =
		"SELECT count(*) FILTER (WHERE state IN ('waiting', 'sending')) AS waiting,"
		"       count(*) FILTER (WHERE state = 'sent') AS sent,"
		"       count(*) FILTER (WHERE state = 'skipped') AS skipped,"
		"       count(*) FILTER (WHERE state = 'failed') AS failed,"
		"       count(*) FILTER (WHERE state = 'uncertain') AS uncertain"
		"  FROM publications HAVING count(*) > 0";
	static const char unsettled_sql[] =
		"SELECT id, channel, post AS message_id, state, problem AS \"problem?\","
		"       CASE WHEN state IN ('waiting', 'sending') THEN due_at END AS \"due_at?\""
		"  FROM publications WHERE state NOT IN ('sent', 'skipped')"
		" ORDER BY state IN ('waiting', 'sending'), id LIMIT 20";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, counts_sql, NULL, error))
		return NULL;
	if (json_object_size(status) == 0)
		return json_null();
	return result_push_rows(json_put_array(status, "unsettled"), db,
				unsettled_sql, NULL, error) ?
		       g_steal_pointer(&status) :
		       NULL;
}

gboolean
publishing_check(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT FROM publications WHERE state IN ('failed', 'uncertain') LIMIT 1",
		NULL, error);

	return rows &&
	       (PQntuples(rows) == 0 ||
		fail(error, ANNALS_ERROR_SYSTEM,
		     "a publication has failed or is uncertain\n"
		     "hint: See \"annals-index status\", and then \"annals-index publish settle\"."));
}
