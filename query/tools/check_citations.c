/*
 * query/tools/check_citations.c - the check_citations tool
 */
#include "common/error.h"
#include "common/mail/quotes.h"
#include "query/code/revision.h"
#include "query/tools/shared/mail.h"

enum {
	TIME,
	AUTHOR,
	NAMES,
	AUTHOR_IDS,
	SUBJECT,
	OWN_WORDS,
	BODY,
	IS_REPLY
};

static const char message_sql[] =
	"SELECT m.sent_at, m.from_name,"
	"       ARRAY(SELECT name FROM author_names WHERE author_id = m.author_id) || m.from_name,"
	"       ARRAY(SELECT id::text FROM authors WHERE id = m.author_id OR merged_into = m.author_id),"
	"       m.subject, m.body_clean, m.body, m.is_reply FROM messages m WHERE id = $1";

/* The name that a commit records is as true as the mailmap's. */
static const char commit_sql[] =
	"SELECT committed_at, names[1], names,"
	"       ARRAY(SELECT author_id::text FROM unnest(names) own, author_names"
	"              WHERE left(name, 100) = left(own, 100) AND name = own),"
	"       subject, message"
	"  FROM history_commit, array_remove(ARRAY[proper_author, author_name], NULL) names"
	" WHERE generation = (SELECT live_generation()) AND id = $1 AND branch IS NOT NULL";

/* Whether the name has every given word, as "Ann Reed" has "Reed". */
static gboolean
name_fits(const char *given, const char *name)
{
	g_auto(GStrv) wanted = g_str_tokenize_and_fold(given, NULL, NULL);
	g_auto(GStrv) unaccented = NULL;
	g_auto(GStrv) words = g_str_tokenize_and_fold(name, NULL, &unaccented);

	for (char **word = wanted; *word; word++)
		if (!g_strv_contains((const char *const *)words, *word) &&
		    !g_strv_contains((const char *const *)unaccented, *word))
			return FALSE;
	return *wanted != NULL;
}

static gboolean
is_by(const PGresult *source, const json_t *author)
{
	g_autofree char *given =
		json_is_string(author) ?
			g_strdup(json_string_value(author)) :
			g_strdup_printf("%" JSON_INTEGER_FORMAT,
					json_integer_value(author));
	g_auto(GStrv) names = db_get_texts(source, 0, NAMES);
	g_auto(GStrv) ids = db_get_texts(source, 0, AUTHOR_IDS);
	gboolean fits = g_strv_contains((const char *const *)ids, given);

	for (char **name = names; *name && !fits; name++)
		fits = name_fits(given, *name);
	return fits;
}

static void
conclude(json_t *verdict, const char *code, const char *reason)
{
	json_put_bool(verdict, "ok", g_str_equal(code, "ok"));
	json_put_text(verdict, "verdict", code);
	json_put_text(verdict, "reason", reason);
}

static void
check_quote(json_t *verdict, const json_t *citation, const PGresult *source,
	    gint64 until)
{
	const char *quote = json_get_text(citation, "quote");
	const json_t *author = json_object_get(citation, "author");
	const char *own = db_get_text(source, 0, OWN_WORDS);
	gboolean is_message = PQnfields(source) > BODY;

	/* Of what is later, not even whether it has the quote is told. */
	if (db_get_time(source, 0, TIME) >= until) {
		conclude(verdict, "too_late",
			 "It was not written before \"until\".");
		return;
	}

	QuotePlace place =
		is_message ? quote_place(
				     &(QuoteSource){
					     db_get_text(source, 0, SUBJECT),
					     own, db_get_text(source, 0, BODY),
					     db_get_bool(source, 0, IS_REPLY) },
				     quote) :
		quote_is_in(own, quote) ? QUOTE_OWN :
					  QUOTE_ABSENT;

	json_put_text(verdict, "author", db_get_text(source, 0, AUTHOR));
	json_put_date(verdict, "date", db_get_time(source, 0, TIME));
	if (place == QUOTE_ABSENT)
		conclude(
			verdict, "absent",
			"The quote is not there. Copy it exactly, and leave nothing out of its middle.");
	else if (place == QUOTE_NOT_OWN)
		conclude(
			verdict, "not_own",
			"The quote is not the sender's own words: it is only in quoted text, a diff or a signature. Cite the message that first had it.");
	else if (author && !json_is_null(author) && !is_by(source, author))
		conclude(verdict, "other_author",
			 "The quote is there, but another author wrote it.");
	else
		conclude(verdict, "ok",
			 "The quote is there, in its author's own words.");
}

static gboolean
find_commit(ToolCall *call, const char *sha, guint32 *id, GError **error)
{
	if (!g_regex_match_simple("^[0-9a-f]{7,}\\z", sha, G_REGEX_CASELESS, 0))
		return fail(error, ANNALS_ERROR_INVALID,
			    "sha must be 7 or more hexadecimal digits");

	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	Revision revision;

	if (!store || !revision_resolve(store, sha, &revision, error))
		return FALSE;
	*id = revision.commit;
	return TRUE;
}

static gboolean
check(json_t *verdict, ToolCall *call, const json_t *citation, gint64 until,
      GError **error)
{
	const MailScope always = { .until = END_OF_TIME };
	const char *message = json_get_text(citation, "message_id");
	const char *sha = json_get_text(citation, "sha");
	g_autoptr(GError) failure = NULL;
	guint32 id;

	if (!message == !sha) {
		conclude(verdict, "unknown", "Give either message_id or sha.");
		return TRUE;
	}
	json_put_text(verdict, message ? "message_id" : "sha",
		      message ? message : sha);
	if (message ? !mail_find_message(call, &always, message, &id, NULL,
					 &failure) :
		      !find_commit(call, sha, &id, &failure)) {
		if (failure->code != ANNALS_ERROR_NOT_FOUND &&
		    failure->code != ANNALS_ERROR_INVALID &&
		    failure->code != ANNALS_ERROR_USAGE) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		failure->message[strcspn(failure->message, "\n")] = '\0';
		conclude(verdict, "unknown", failure->message);
		return TRUE;
	}

	g_autoptr(PGresult) source =
		db_query(call->db, message ? message_sql : commit_sql,
			 DB_PARAMS(db_int(id)), error);

	if (PQntuples(source) > 0)
		check_quote(verdict, citation, source, until);
	else
		conclude(verdict, "unknown",
			 "No branch or tag has that commit.");
	return source != NULL;
}

static json_t *
check_citations_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result =
		json_pack("{s:b,s:[]}", "ok", TRUE, "citations");
	const json_t *citation;
	TimeRange range;
	gsize i;

	if (!time_range_read(call, &range, error))
		return NULL;
	json_array_foreach(tool_arg_json(call, "citations"), i, citation) {
		json_t *verdict =
			json_push_object(json_object_get(result, "citations"));

		if (!tool_check_time(call, error) ||
		    !check(verdict, call, citation, range.until, error))
			return NULL;
		if (!json_get_bool(verdict, "ok"))
			json_put_bool(result, "ok", FALSE);
	}
	return g_steal_pointer(&result);
}

static void
check_citations_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		      const json_t *result)
{
	const json_t *verdict;
	gsize i;

	json_array_foreach(json_object_get(result, "citations"), i, verdict) {
		gboolean ok = json_get_bool(verdict, "ok");

		print_format(out, ok ? STYLE_ADDED : STYLE_REMOVED, "%-7s",
			     ok ? "ok" : "not ok");
		print_field(out, STYLE_ID, verdict, "message_id");
		print_field(out, STYLE_ID, verdict, "sha");
		print_format(out, STYLE_PLAIN, ": %s\n",
			     json_get_text(verdict, "reason"));
	}
}

const Tool check_citations_tool = {
	.name = "check_citations",
	.summary =
		"Check quotes against the messages and commits that they cite.",
	.description =
		"Call it before you show a quote, and drop or mend those that are not ok. A quote must be a run of its author's own words, not of text that they quoted; spacing, case and the style of quotation marks may differ.",
	.example =
		"annals check-citations '[{\"sha\": \"2c03216d83\", \"quote\": \"Revamp the WAL record format\"}]'",
	.params =
		(const ToolParam[]){
			{ .name = "citations",
			  .type = PARAM_JSON,
			  .required = TRUE,
			  .positional = TRUE,
			  .min = 1,
			  .max = 500,
			  .shape =
				  "[{message_id?:str sha?:str quote:str author?:any}]",
			  .help = "Each has a message_id or a sha. author is a name or an id." },
			MAIL_UNTIL_PARAM,
			{ 0 } },
	.result =
		"ok:bool citations:[{message_id?:str sha?:str ok:bool reason:str"
		" verdict:(ok|absent|not_own|other_author|too_late|unknown) author?:str date?:str}]",
	.run = check_citations_run,
	.print = check_citations_print,
};
