/*
 * query/tools/search_extracts.c - the search_extracts tool
 */
#include "query/extracts/finding.h"
#include "query/tools/shared/extracts.h"

/* PostgreSQL evaluates a tsquery by recursion, a level for each word. */
#define MAX_QUERY_BYTES (8 << 10)

/* clang-format off */
static const char feature_sql[] =
	"SELECT slug, w.name, w.description,"
	"  " SQL_STATUS " AS status, " SQL_RELEASE " AS release,"
	"  (SELECT count(*) FROM feature_threads"
	"    WHERE feature_id = f.id AND cited_at < $1) AS threads,"
	"  ARRAY(SELECT DISTINCT path FROM feature_files"
	"         WHERE feature_id = f.id AND shown_at < $1"
	"         ORDER BY 1 LIMIT 30) AS files,"
	"  " SQL_MADE("f")
	"  FROM features f, feature_wording(f.id, $1) w WHERE id = $2";

#define SQL_FEATURE_OF(row) \
	"(SELECT json_build_object('slug', slug, 'name', " SQL_NAME ")" \
	"   FROM features f WHERE id = " row ".feature_id AND as_of < $1) AS feature"

static const char decision_sql[] =
	"SELECT title, outcome, alternatives, rationale, decided_at, thread_id,"
	"  " SQL_FEATURE_OF("d") ", " SQL_MADE("d")
	"  FROM decisions d WHERE id = $2";

static const char position_sql[] =
	"SELECT " SQL_AUTHOR " AS author, p.author_id, stance, summary, p.thread_id,"
	"  " SQL_POSITION_DECISION ", " SQL_FEATURE_OF("p") ", " SQL_MADE("p")
	"  FROM positions p JOIN messages m ON m.id = p.message_id WHERE p.id = $2";
/* clang-format on */

static gboolean
push_found(json_t *results, Db *db, gint64 until, const Found *found,
	   GError **error)
{
	const char *sql = g_str_equal(found->kind, "feature")  ? feature_sql :
			  g_str_equal(found->kind, "decision") ? decision_sql :
								 position_sql;
	json_t *extract = json_push_object(results);

	json_put_text(extract, "kind", found->kind);
	json_put_int(extract, "id", found->id);
	return result_put_query(extract, db, sql,
				DB_PARAMS(db_time(until), db_int(found->id)),
				error) &&
	       extracts_put_citations(extract, db, until, found->kind,
				      found->id, error);
}

static json_t *
search_extracts_run(ToolCall *call, GError **error)
{
	g_auto(GStrv) paths = tool_arg_texts(call, "paths");
	Mode mode;
	MailScope scope;
	ExtractQuery query = { .text = tool_arg_text(call, "query"),
			       .mode = &mode,
			       .kind = tool_arg_text(call, "kind"),
			       .paths = paths,
			       .needs_paths = TRUE };

	if (!mail_scope_read(&scope, call, error) ||
	    !mode_settle(&mode, call, error) ||
	    !roster_read_author(call, &scope, "author", &query.author, error))
		return NULL;
	query.until = scope.until;
	if (query.author && query.kind &&
	    !g_str_equal(query.kind, "position")) {
		tool_note(
			call,
			"Only positions have an author, so author was ignored.");
		query.author = 0;
	}

	g_autoptr(GArray) found = extracts_find(call->db, &query, error);
	if (!found)
		return NULL;

	g_autoptr(json_t) result = json_pack("{s:s}", "mode", mode.name);
	Page page = page_of(call, found->len);

	page_put(call, result, page);

	json_t *results = json_put_array(result, "results");
	for (gint64 i = page.offset; i < page.offset + page.count; i++)
		if (!tool_check_time(call, error) ||
		    !push_found(results, call->db, scope.until,
				&g_array_index(found, Found, i), error))
			return NULL;
	if (found->len == 0)
		tool_note(
			call,
			"No extract matches. Not every thread may have been extracted; try search_threads.");
	return g_steal_pointer(&result);
}

static void
search_extracts_fetch(ToolCall *call)
{
	mode_fetch(call, "query");
}

static void
search_extracts_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		      const json_t *result)
{
	static const char *const shown[][4] = {
		{ "feature", "name", "status", "description" },
		{ "decision", "title", "decided_at", "outcome" },
		{ "position", "author", "stance", "summary" }
	};
	const json_t *extract;
	gsize i;

	json_array_foreach(json_object_get(result, "results"), i, extract) {
		gsize kind = 0;

		while (kind < 2 && !g_str_equal(shown[kind][0],
						json_get_text(extract, "kind")))
			kind++;
		print_format(out, STYLE_FAINT, "%s%s ", i ? "\n" : "",
			     shown[kind][0]);
		print_field(out, STYLE_HEADING, extract, shown[kind][1]);
		print_format(out, STYLE_PLAIN, " (%s)\n  %s\n",
			     json_get_text(extract, shown[kind][2]),
			     json_get_text(extract, shown[kind][3]));
		print_citations(out, extract);
	}
	print_next_page(out, result);
}

const Tool search_extracts_tool = {
	.name = "search_extracts",
	.summary =
		"Find what was proposed, what was decided, and who held which view.",
	.description =
		"Searches the features, decisions and positions that a model extracted from threads. Their summaries are the model's; only the quotes are checked against the mail.",
	.example = "annals search-extracts 'parallel vacuum' --kind decision",
	.params =
		(const ToolParam[]){
			{ .name = "query",
			  .type = PARAM_TEXT,
			  .max_bytes = MAX_QUERY_BYTES,
			  .required = TRUE,
			  .positional = TRUE,
			  .help = "Words, of which any may match." },
			MODE_PARAM,
			{ .name = "kind",
			  .type = PARAM_CHOICE,
			  .no_fallback = TRUE,
			  .choices =
				  (const char *const[]){ "feature", "decision",
							 "position", NULL },
			  .help = "Only this kind." },
			AUTHOR_PARAM(
				"author",
				"Only the positions of this author, by name or id."),
			MAIL_PATHS_PARAM("Only what concerns a feature in"),
			MAIL_UNTIL_PARAM,
			PAGE_PARAMS("extracts", 10, 30),
			{ 0 } },
	.result =
		"mode:str " PAGE_FIELDS
		"results:[{kind:(feature|decision|position) id:int slug?:str name?:str"
		" description?:str status?:str release?:str? threads?:int files?:[str] title?:str"
		" outcome?:str alternatives?:str? rationale?:str decided_at?:str thread_id?:int"
		" author?:str author_id?:int stance?:str summary?:str feature?:{slug:str name:str}?"
		" decision?:{id:int title:str}? " MADE_FIELDS
		" " CITATIONS_FIELDS "}]",
	.fetch = search_extracts_fetch,
	.paging = PAGED("results"),
	.run = search_extracts_run,
	.print = search_extracts_print,
};
