/*
 * query/tools/search_threads.c - threads, ranked by their best message
 */
#include "query/extracts/known.h"
#include "query/mail/print.h"
#include "query/mail/results.h"
#include "query/mail/roster.h"
#include "query/mail/search.h"

static json_t *
find_page(Search *search, const Mode *mode, GError **error)
{
	guint offset = (guint)tool_arg_int(search->call, "offset");
	guint end = offset + (guint)tool_arg_int(search->call, "limit");
	g_autoptr(Ids) best = search_best_threads(search, end + 1, error);
	if (!best)
		return NULL;

	g_autoptr(json_t) result = json_object();
	json_put_text(result, "mode", mode->name);
	result_put_page(result, offset, end - offset, best->len > end);
	g_array_set_size(best, MIN(best->len, end));
	g_array_remove_range(best, 0, MIN(best->len, offset));

	json_t *threads = json_put_array(result, "threads");
	if (!result_push_threads(threads, search->call->db, &search->scope,
				 best, error))
		return NULL;
	if (!extracts_put_features(threads, search->call->db,
				   search->scope.until, error) ||
	    !search_put_matches(search, best, threads, error))
		return NULL;
	return g_steal_pointer(&result);
}

static json_t *
search_threads_run(ToolCall *call, GError **error)
{
	g_auto(Search) search = { .call = call };
	guint32 author = 0;
	Mode mode;

	if (!mode_settle(&mode, call, error) ||
	    !mail_scope_read(&search.scope, call, UNTIL_EXCLUDED, error) ||
	    !roster_read_author(call, &search.scope, "author", &author,
				error) ||
	    !search_rank(&search, tool_arg_text(call, "query"), &mode, author,
			 error))
		return NULL;
	return find_page(&search, &mode, error);
}

static void
search_threads_fetch(ToolCall *call)
{
	mode_fetch(call, "query");
}

static void
print_passage(Printer *out, const Terms *terms, const char *passage)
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
			print_format(out, STYLE_PLAIN, "\n    ");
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
	{ .name = "author",
	  .type = PARAM_TEXT,
	  .takes_id = TRUE,
	  .max_bytes = MAX_AUTHOR_BYTES,
	  .placeholder = "WHO",
	  .help = "Only what this author, by name or id, wrote." },
	MAIL_LIST_PARAM,
	MAIL_SINCE_PARAM,
	MAIL_UNTIL_PARAM,
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 30,
	  .fallback = 10,
	  .letter = 'n',
	  .help = "Most threads to return." },
	OFFSET_PARAM("threads"),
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
	.result =
		"mode:str offset:int next_offset:int?"
		" threads:[{" THREAD_SUMMARY_FIELDS " " THREAD_FEATURES_FIELDS
		" matches:[{message_id:str author:str sent_at:str archive_url:str?"
		" passage:str}]}]",
	.fetch = search_threads_fetch,
	.run = search_threads_run,
	.print = search_threads_print,
};
