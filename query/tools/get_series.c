/*
 * query/tools/get_series.c - the get_series tool
 */
#include "query/tools/get_series/get_series.h"
#include "common/error.h"
#include "query/tools/shared/diff.h"

#define COMMENTS_PER_PAGE 200

/* Adds the series that a number names, or that a message is or is about. */
static gboolean
find_series(ToolCall *call, const MailScope *scope, const char *name,
	    Ids *series, GError **error)
{
	static const char sql[] =
		"SELECT series_id FROM versions_in(coalesce("
		"  (SELECT post FROM post_replies WHERE message = $1), $1)::integer)"
		" ORDER BY version_id";
	guint64 number;
	guint32 message;

	if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &number, NULL)) {
		ids_add(series, (guint32)number);
		return TRUE;
	}
	return mail_find_message(call, scope, name, &message, NULL, error) &&
	       ids_query(series, call->db, sql, DB_PARAMS(db_int(message)),
			 error);
}

static json_t *
read_state(ToolCall *call, const MailScope *scope, GError **error)
{
	const char *name = tool_arg_text(call, "message_id");
	g_autoptr(Ids) series = ids_new();
	g_autoptr(json_t) states = json_array();

	if (!find_series(call, scope, name, series, error) ||
	    !result_push_states(states, call->db, scope->until, series, error))
		return NULL;
	if (json_array_size(states) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"there is no series for \"%.200s\"\n"
			"hint: Find one with list_series. New mail is in none until \"annals-index link\" has run.",
			name);
	return json_incref(json_array_get(states, 0));
}

static gboolean
put_versions(json_t *result, Db *db, gint64 until, GError **error)
{
	/* clang-format off */
	static const char versions_sql[] =
		"SELECT version, label AS \"label?\", " SQL_POSTED ", parts"
		"  FROM series_postings v JOIN messages m ON m.id = v.message"
		" WHERE series_id = $2 AND version <= $3 ORDER BY version";

	/* Of the same tag from one person, the latest counts. */
	static const char parts_sql[] =
		"SELECT s.part, m.message_id, p.filename, m.subject, f.fate,"
		"       nullif(s.carried, false) AS \"carried?\", json_strip_nulls(" JSON_ROWS(
		"         SELECT DISTINCT ON (tag, name) tag, name, conditional,"
		"                (SELECT message_id FROM messages WHERE id = t.message),"
		"                (SELECT message_id FROM series_patches"
		"                  WHERE patch_id = t.carried_from) AS carried_from"
		"           FROM (SELECT * FROM patch_tags(s.patch_id) OFFSET 0) t"
		"          WHERE t.sent_at < $1 ORDER BY tag, name, t.sent_at DESC, t.message") ") AS tags"
		"  FROM series_postings v, version_parts(v.id) s"
		"  JOIN patch_fates($1) f USING (patch_id) JOIN patches p ON p.id = s.patch_id"
		"  JOIN messages m ON m.id = s.message"
		" WHERE v.series_id = $2 AND v.version = $3 ORDER BY s.part";
	/* clang-format on */
	const DbParam *params = DB_PARAMS(
		db_time(until), db_int(json_get_int(result, "series_id")),
		db_int(json_get_int(result, "version")));

	return result_push_rows(json_put_array(result, "versions"), db,
				versions_sql, params, error) &&
	       result_push_rows(json_put_array(result, "patches"), db,
				parts_sql, params, error);
}

static json_t *
get_series_run(ToolCall *call, GError **error)
{
	MailScope scope;
	guint32 reviewer;

	if (!mail_scope_read(&scope, call, error) ||
	    !roster_read_author(call, &scope, "reviewer", &reviewer, error))
		return NULL;

	g_autoptr(json_t) result = read_state(call, &scope, error);

	if (!result || !put_versions(result, call->db, scope.until, error) ||
	    !series_put_review(result, call, &scope, reviewer, error))
		return NULL;
	return g_steal_pointer(&result);
}

static const ToolParam get_series_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .takes_id = TRUE,
	  .help = "A cover letter, a patch or a reply of any version; or the series_id." },
	AUTHOR_PARAM(
		"reviewer",
		"Also show what has changed since the version that this author, by name or id, last replied to."),
	OFFSET_PARAM("lines of the diff"),
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool get_series_tool = {
	.name = "get_series",
	.summary = "Show how far the review of a series has come.",
	.description =
		"Gives its state, the tags of each part of the newest version, and the comments on all versions, the newest version's first. Each comment says whether it was answered, and one on an earlier version's line whether the newest touched that line.",
	.example =
		"annals get-series 20240601.1234@example.org --reviewer 'Bob Reed'",
	.params = get_series_params,
	.result = STATE_FIELDS
	" versions:[{version:int label?:str " POSTED_FIELDS
	" parts:int}]"
	" patches:[{part:int message_id:str filename:str subject:str fate:" FATE_TYPE
	" carried?:bool tags:[{tag:str name:str conditional:bool message_id:str"
	" carried_from?:str}]}] " REVIEW_FIELDS,
	.lists = (const ToolList[]){ { "commits", LIST_PAGE_SIZE },
				     { "versions", LIST_PAGE_SIZE },
				     { "patches", LIST_PAGE_SIZE },
				     { "comments", COMMENTS_PER_PAGE },
				     { "changes.parts.files", FILES_PER_PAGE },
				     { 0 } },
	.paging = PAGED("diff"),
	.run = get_series_run,
	.print = series_print,
};
