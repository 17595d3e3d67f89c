/*
 * query/tools/search_threads.c - threads, ranked by their best message
 */
#include "common/error.h"
#include "common/mail/word_pairs.h"
#include "query/mail/search.h"
#include "query/tools/shared/extracts.h"

#define PASSAGE_CHARACTERS 320

static gboolean
put_matches(Search *search, const Ids *threads, json_t *objects, GError **error)
{
	static const char sql[] =
		"SELECT m.id AS _id, array_position($4, m.thread_id) - 1 AS _thread,"
		"  body_clean AS _own,"
		"  CASE WHEN m.id = ANY ($3) THEN " SQL_ALL_TEXT
		" END AS _all,"
		"  m.message_id, " SQL_AUTHOR
		" AS author, m.sent_at, m.archive_url"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n), LATERAL"
		"       (SELECT * FROM messages WHERE id = wanted.id LIMIT 1) m"
		" ORDER BY n";
	g_autoptr(Ids) picked = search_best_in_threads(search, threads, error);
	g_autoptr(Ids) in_full = ids_new();

	if (!picked)
		return FALSE;
	for (guint i = 0; i < picked->len; i++)
		if (search_needs_all_text(search, ids_data(picked)[i]))
			ids_add(in_full, ids_data(picked)[i]);
	for (guint i = 0; i < threads->len; i++)
		json_put_array(json_array_get(objects, i), "matches");

	g_autoptr(PGresult) rows = db_query(
		search->call->db, sql,
		DB_PARAMS(db_time(search->scope.until), ids_param(picked),
			  ids_param(in_full), ids_param(threads)),
		error);
	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *thread = json_array_get(
			objects, (gsize)db_get_int(rows, row, 1));
		json_t *match =
			json_push_object(json_object_get(thread, "matches"));
		g_autofree char *passage = search_passage(
			search, (guint32)db_get_int(rows, row, 0),
			db_get_text(rows, row, 2), db_get_text(rows, row, 3),
			PASSAGE_CHARACTERS);

		result_put_row(match, rows, row);
		json_put_text(match, "passage", passage);
	}
	return rows != NULL;
}

static json_t *
find_page(Search *search, const Mode *mode, GError **error)
{
	g_autoptr(Ids) best = search_best_threads(
		search, (guint)page_items_needed(search->call), error);
	if (!best)
		return NULL;

	g_autoptr(json_t) result = json_object();
	Page page = page_of(search->call, best->len);

	json_put_text(result, "mode", mode->name);
	page_put(search->call, result, page);
	g_array_remove_range(best, 0, MIN(best->len, page.offset));
	g_array_set_size(best, page.count);

	json_t *threads = json_put_array(result, "threads");
	if (!result_push_threads(threads, search->call->db, &search->scope,
				 best, error))
		return NULL;
	if (!extracts_put_features(threads, search->call->db,
				   search->scope.until, error) ||
	    !put_matches(search, best, threads, error))
		return NULL;
	return g_steal_pointer(&result);
}

static gboolean
wants_newest(const ToolCall *call)
{
	return g_str_equal(tool_arg_text(call, "order"), "newest");
}

/* Every message is somewhat near in meaning, so only words can go by time. */
static gboolean
settle_mode(Mode *mode, ToolCall *call, GError **error)
{
	if (!wants_newest(call))
		return mode_settle(mode, call, error);
	*mode = FULLTEXT_MODE;
	return !g_str_equal(tool_arg_text(call, "mode"), "semantic") ||
	       fail(error, ANNALS_ERROR_USAGE,
		    "the order newest cannot be combined with the mode semantic\n"
		    "hint: Give since to search recent mail by meaning.");
}

static json_t *
search_threads_run(ToolCall *call, GError **error)
{
	g_auto(Search) search = { .call = call };
	guint32 author = 0;
	Mode mode;

	if (!settle_mode(&mode, call, error) ||
	    !mail_scope_read(&search.scope, call, error) ||
	    !roster_read_author(call, &search.scope, "author", &author,
				error) ||
	    !search_rank(&search, tool_arg_text(call, "query"), &mode, author,
			 error))
		return NULL;
	if (wants_newest(call))
		ranking_order_by_time(search.ranking);
	return find_page(&search, &mode, error);
}

static void
search_threads_fetch(ToolCall *call)
{
	if (!wants_newest(call))
		mode_fetch(call, "query");
}

static void
print_passage_line(Printer *out, const Terms *terms, const char *passage)
{
	WordScan scan = words_scan(passage, strlen(passage));

	for (const WordKeys *word; (word = words_next(&scan));)
		for (guint i = 0; i < terms->word_count; i++)
			if (word->key == terms->words[i].key) {
				print_bytes(out, STYLE_PLAIN, passage,
					    (gsize)(scan.start - passage));
				print_bytes(out, STYLE_MATCH, scan.start,
					    (gsize)(scan.next - scan.start));
				passage = scan.next;
				break;
			}
	print_format(out, STYLE_PLAIN, "%s\n", passage);
}

static void
print_passage(Printer *out, const Terms *terms, const char *passage)
{
	g_auto(GStrv) lines = g_strsplit(passage, "\n", -1);

	for (char **line = lines; *line; line++) {
		print_format(out, STYLE_PLAIN, "    ");
		print_passage_line(out, terms, *line);
	}
}

static void
search_threads_print(Printer *out, const json_t *args, const json_t *result)
{
	const json_t *threads = json_object_get(result, "threads"), *thread,
		     *match;
	Terms terms;
	gsize t, m;

	terms_parse(&terms, json_get_text(args, "query"), NULL);
	json_array_foreach(threads, t, thread) {
		if (t > 0)
			print_format(out, STYLE_PLAIN, "\n");
		print_thread_summary(out, thread);
		json_array_foreach(json_object_get(thread, "matches"), m,
				   match) {
			print_format(out, STYLE_PLAIN, "  ");
			print_day(out, match, "sent_at");
			print_format(out, STYLE_PATH, " %s ",
				     json_get_text(match, "author"));
			print_field(out, STYLE_FAINT, match, "message_id");
			print_format(out, STYLE_PLAIN, "\n");
			print_passage(out, &terms,
				      json_get_text(match, "passage"));
		}
	}
	if (json_array_size(threads) == 0)
		print_aside(out, "no thread matches");
	print_next_page(out, result);
}

static const ToolParam search_threads_params[] = {
	{ .name = "query",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "Words, of which any may match. A \"quoted phrase\" must. -word or -\"a phrase\" drops the threads that have it." },
	MODE_PARAM,
	{ .name = "order",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "best", "newest", NULL },
	  .help = "With newest, a message must have every word, and the latest such comes first." },
	AUTHOR_PARAM("author", "Only what this author, by name or id, wrote."),
	MAIL_LIST_PARAM,
	MAIL_SINCE_PARAM,
	MAIL_UNTIL_PARAM,
	PAGE_PARAMS("threads", 10, 30),
	{ 0 }
};

const Tool search_threads_tool = {
	.name = "search_threads",
	.summary = "Find the threads that discuss something.",
	.description =
		"Ranks threads by their best message and shows up to three passages of each. Words are stemmed, identifiers match whole and by their parts, and text attachments are searched too. A commit's subject finds the posts of that subject, newest first. Read a result with get_thread; for lines of patches, use search_patches.",
	.example =
		"annals search-threads 'vacuum \"free space map\" -autovacuum'",
	.params = search_threads_params,
	.core = "query author since until limit offset",
	.result =
		"mode:str " PAGE_FIELDS " threads:[{" THREAD_SUMMARY_FIELDS
		" " THREAD_FEATURES_FIELDS
		" matches:[{message_id:str author:str sent_at:str archive_url:str?"
		" passage:str}]}]",
	.fetch = search_threads_fetch,
	.paging = PAGED("threads"),
	.run = search_threads_run,
	.print = search_threads_print,
};
