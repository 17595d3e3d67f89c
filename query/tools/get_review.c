/*
 * query/tools/get_review.c - the get_review tool
 */
#include "common/error.h"
#include "query/tools/review_patch/review_patch.h"
#include "query/tools/shared/states.h"

#define FINDINGS_PER_PAGE 200

/* clang-format off */
#define EVIDENCE_FIELD \
	"evidence:[{sha?:str subject?:str message_id?:str path?:str line?:int quote?:str}]"
/* clang-format on */

/* The version that a message is or is about, or a numbered series' newest. */
static PGresult *
find_version(ToolCall *call, const MailScope *scope, GError **error)
{
	static const char sql[] =
		"SELECT v.id AS _id, v.series_id, v.version, m.message_id, m.subject,"
		"       (SELECT n.message_id FROM series_postings later JOIN messages n ON n.id = later.message"
		"         WHERE series_id = v.series_id AND version > v.version AND first_sent_at < $1"
		"         ORDER BY version DESC LIMIT 1) AS \"superseded_by?\""
		"  FROM series_postings v JOIN messages m ON m.id = v.message"
		" WHERE v.first_sent_at < $1 AND v.id = ANY (ARRAY("
		"   SELECT id FROM series_postings WHERE series_id = $2 UNION ALL"
		"   SELECT min(version_id) FROM versions_in(coalesce("
		"     (SELECT post FROM post_replies WHERE message = $3), $3)::integer)))"
		" ORDER BY v.version DESC LIMIT 1";
	const char *name = tool_arg_text(call, "message_id");
	guint64 series = 0;
	guint32 message = 0;

	if (!g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &series, NULL) &&
	    !mail_find_message(call, scope, name, &message, NULL, error))
		return NULL;

	g_autoptr(PGresult) row =
		db_query(call->db, sql,
			 DB_PARAMS(db_time(scope->until),
				   db_int((gint64)series), db_int(message)),
			 error);

	if (row && PQntuples(row) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"there is no series for \"%.200s\"\n"
			"hint: Find one with list_series. New mail is in none until \"annals-index link\" has run.",
			name);
	return g_steal_pointer(&row);
}

static json_t *
get_review_run(ToolCall *call, GError **error)
{
	/* clang-format off */
	static const char review_sql[] =
		"WITH tasks AS MATERIALIZED (" SQL_TASKS_ON("$2::integer") ")"
		" SELECT coalesce(r.state, 'none') AS state, r.finished_at AS \"finished_at?\","
		"        r.problem AS \"problem?\", r.base AS \"base?\", r.model AS \"model?\","
		"        (SELECT text FROM tasks WHERE task IN ('review', 'describe') AND text IS NOT NULL"
		"          ORDER BY id DESC LIMIT 1) AS \"description?\","
		"        coalesce(r.dropped, 0) AS dropped,"
		"        (SELECT json_build_object('tokens', coalesce(sum(tokens), 0),"
		"                  'milliseconds', coalesce(sum(milliseconds), 0)) FROM tasks) AS cost,"
		"        " JSON_ROWS("SELECT * FROM findings_of(" SQL_LAST_FINDINGS ", $1)") " AS findings"
		"   FROM (SELECT) one LEFT JOIN (" SQL_MAIN_REVIEW ") r ON true";
	static const char tasks_sql[] =
		"SELECT id AS review_id, task, state, requested_at, finished_at AS \"finished_at?\","
		"       problem AS \"problem?\", question AS \"question?\","
		"       CASE task WHEN 'ask' THEN text END AS \"answer?\", evidence::json,"
		"       tokens, milliseconds"
		"  FROM (" SQL_TASKS_ON("$2::integer") ") tasks ORDER BY id DESC";
	/* clang-format on */
	MailScope scope;

	if (!mail_scope_read(&scope, call, error))
		return NULL;

	g_autoptr(PGresult) version = find_version(call, &scope, error);
	if (!version)
		return NULL;

	g_autoptr(json_t) result = json_object();
	const DbParam *params = DB_PARAMS(db_time(scope.until),
					  db_int(db_get_int(version, 0, 0)));

	result_put_row(result, version, 0);
	if (!result_put_query(result, call->db, review_sql, params, error) ||
	    !result_push_rows(json_put_array(result, "tasks"), call->db,
			      tasks_sql, params, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
print_quotes(Printer *out, const json_t *owner)
{
	const json_t *evidence;
	gsize i;

	json_array_foreach(json_object_get(owner, "evidence"), i, evidence)
		print_indented(out, STYLE_FAINT, "    > ",
			       json_get_text(evidence, "quote"));
}

static void
print_findings(Printer *out, const json_t *result)
{
	const char *section = NULL;
	const json_t *finding;
	gsize i;

	json_array_foreach(json_object_get(result, "findings"), i, finding) {
		const char *status = json_get_text(finding, "status");

		if (g_strcmp0(status, section) != 0)
			print_format(out, STYLE_HEADING, "\n%c%s\n",
				     g_ascii_toupper(*status), status + 1);
		section = status;
		print_format(out, STYLE_ID, "#%" G_GINT64_FORMAT " ",
			     json_get_int(finding, "finding_id"));
		review_print_finding(out, finding);
		print_quotes(out, finding);
	}
}

static void
print_question(Printer *out, const json_t *task)
{
	const char *answer = json_get_text(task, "answer");

	print_format(out, STYLE_HEADING, "\nQuestion (%s)\n",
		     json_get_text(task, "state"));
	print_indented(out, STYLE_PLAIN, "> ", json_get_text(task, "question"));
	print_indented(out, STYLE_PLAIN, "",
		       answer ? answer : json_get_text(task, "problem"));
	review_print_evidence(out, task);
	print_quotes(out, task);
}

static void
get_review_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		 const json_t *result)
{
	const json_t *cost = json_object_get(result, "cost"), *task;
	const char *model = json_get_text(result, "model");
	gsize i;

	print_format(out, STYLE_HEADING, "%s\n",
		     json_get_text(result, "subject"));
	if (json_get_text(result, "superseded_by"))
		print_format(out, STYLE_REMOVED,
			     "Outdated: the newest version is %s\n",
			     json_get_text(result, "superseded_by"));
	print_format(out, STYLE_PLAIN, "Review:   %s",
		     json_get_text(result, "state"));
	if (json_get_text(result, "base"))
		print_format(out, STYLE_PLAIN, ", base %.12s, %s%s",
			     json_get_text(result, "base"),
			     model ? "by " : "without a model",
			     model ? model : "");
	print_format(out, STYLE_PLAIN, "\n");
	print_indented(out, STYLE_REMOVED, "          ",
		       json_get_text(result, "problem"));
	print_format(out, STYLE_PLAIN,
		     "Cost:     %" G_GINT64_FORMAT " tokens, %.1f s\n",
		     json_get_int(cost, "tokens"),
		     (double)json_get_int(cost, "milliseconds") / 1000);
	if (json_get_text(result, "description"))
		print_format(out, STYLE_PLAIN, "\n%s\n",
			     json_get_text(result, "description"));
	print_findings(out, result);
	json_array_foreach(json_object_get(result, "tasks"), i, task)
		if (json_get_text(task, "question"))
			print_question(out, task);
}

static const ToolParam get_review_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .takes_id = TRUE,
	  .help = "A cover letter, a patch or a reply of the version; or the series_id, for its newest." },
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool get_review_tool = {
	.name = "get_review",
	.summary = "Show what the automatic reviewer found in a series.",
	.description =
		"A finding is open, preexisting if the code had the fault before, fixed since an earlier review, or dismissed by a maintainer. A partial review lacks some pass, so its silence proves nothing. tasks has all that the reviewer was asked about this version, with its answers. If the state is none, call review_patch.",
	.example = "annals get-review 20240601.1234@example.org",
	.params = get_review_params,
	.result =
		"series_id:int version:int message_id:str subject:str superseded_by?:str"
		" state:(none|" REVIEW_STATES
		") finished_at?:str problem?:str base?:str model?:str"
		" description?:str dropped:int cost:{tokens:int milliseconds:int}"
		" findings:[{finding_id:int kind:str severity:(error|warning|note) path:str?"
		" line:int? text:str " EVIDENCE_FIELD
		" by_model:bool status:(open|preexisting|fixed|dismissed)}]"
		" tasks:[{review_id:int task:(review|describe|verify|ask) state:(" REVIEW_STATES
		") requested_at:str finished_at?:str problem?:str question?:str answer?:str " EVIDENCE_FIELD
		" tokens:int milliseconds:int}]",
	.lists = (const ToolList[]){ { "findings", FINDINGS_PER_PAGE },
				     { "tasks", LIST_PAGE_SIZE },
				     { 0 } },
	.run = get_review_run,
	.print = get_review_print,
};
