/*
 * query/tools/author_perspective.c - the author_perspective tool
 */
#include "query/answer/size.h"
#include "query/extracts/finding.h"
#include "query/mail/search.h"
#include "query/tools/shared/extracts.h"

#define MESSAGES 5
#define PASSAGE_CHARACTERS 400
#define COMMENT_BYTES 600

#define MESSAGES_TRIED 200

static gboolean
push_position(json_t *result, Db *db, gint64 until, const Found *found,
	      gboolean has_paths, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT p.id AS position_id, stance, summary,"
		"  (SELECT json_build_object('slug', slug, 'name', " SQL_NAME ","
		"                            'status', " SQL_STATUS ")"
		"     FROM features f WHERE id = p.feature_id AND as_of < $1) AS feature,"
		"  " SQL_POSITION_DECISION ","
		"  (SELECT json_build_object('thread_id', p.thread_id, 'subject', subject,"
		"                            'last_at', rfc3339(last_at))"
		"     FROM thread_until(p.thread_id, $1)) AS thread,"
		"  " SQL_MADE("p")
		"  FROM positions p WHERE id = $2";
	/* clang-format on */
	json_t *position =
		json_push_object(json_object_get(result, "positions"));
	json_t *stances = json_object_get(result, "stances");

	if (!result_put_query(position, db, sql,
			      DB_PARAMS(db_time(until), db_int(found->id)),
			      error))
		return FALSE;

	const char *stance = json_get_text(position, "stance");

	json_put_int(stances, stance, json_get_int(stances, stance) + 1);
	if (has_paths)
		json_put(position, "matched",
			 json_pack("[s*,s*]", found->by_topic ? "topic" : NULL,
				   found->by_paths ? "paths" : NULL));
	return extracts_put_citations(position, db, until, "position",
				      found->id, error);
}

static gboolean
put_positions(json_t *result, ToolCall *call, const ExtractQuery *query,
	      GError **error)
{
	g_autoptr(GArray) found = extracts_find(call->db, query, error);

	json_put_object(result, "stances");
	json_put_array(result, "positions");
	for (guint i = 0;
	     found && i < MIN(found->len, tool_arg_int(call, "limit")); i++)
		if (!tool_check_time(call, error) ||
		    !push_position(result, call->db, query->until,
				   &g_array_index(found, Found, i),
				   *query->paths != NULL, error))
			return FALSE;
	if (found && found->len == 0)
		json_put_text(
			result, "note",
			"No position of theirs on this has been extracted. Go by their messages and review comments.");
	return found != NULL;
}

static gboolean
put_messages(json_t *result, Search *search, const Mode *mode, GError **error)
{
	static const char sql[] =
		"SELECT m.id AS _id, m.body_clean AS _own, m.message_id, m.sent_at, m.thread_id,"
		"       (SELECT subject FROM thread_until(m.thread_id, $1)) AS thread"
		"  FROM (SELECT * FROM messages WHERE id = ANY ($2) AND body_clean <> ''"
		"         ORDER BY array_position($2, id) LIMIT $3) m ORDER BY array_position($2, id)";
	g_autoptr(Ids) best =
		search_best_messages(search, MESSAGES_TRIED, error);
	json_t *messages = json_put_array(result, "messages");
	if (!best)
		return FALSE;

	/* Those that match only in what they quote come last. */
	for (guint i = 0, left = best->len; !mode->vector && left > 0; left--)
		if (ranking_standing(search->ranking, ids_data(best)[i])
			    ->own_word) {
			i++;
		} else {
			ids_add(best, ids_data(best)[i]);
			g_array_remove_index(best, i);
		}

	g_autoptr(PGresult) rows =
		db_query(search->call->db, sql,
			 DB_PARAMS(db_time(search->scope.until),
				   ids_param(best), db_int(MESSAGES)),
			 error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *message = json_push_object(messages);
		g_autofree char *passage = search_passage(
			search, (guint32)db_get_int(rows, row, 0),
			db_get_text(rows, row, 1), NULL, PASSAGE_CHARACTERS);

		result_put_row(message, rows, row);
		json_put_text(message, "passage", passage);
	}
	return rows != NULL;
}

/* Their comments on others' patches: on the topic, the paths, or best both. */
static gboolean
put_comments(json_t *result, ToolCall *call, const ExtractQuery *query,
	     GError **error)
{
	static const char sql[] =
		"SELECT message_id, date, thread_id, path, line_text, comment FROM"
		" (SELECT " SQL_POSTED
		", m.sent_at, c.ord, m.thread_id, c.path, c.line_text, c.comment,"
		"         coalesce(c.path = ANY ($4), false) AS on_paths, ts_rank(said, words) AS rank,"
		"         said @@ words AS on_topic"
		"    FROM (SELECT c.* FROM messages m JOIN review_comments c ON c.message_id = m.id"
		"           WHERE m.author_id = $2 AND m.sent_at < $1 AND m.author_id <> (SELECT post.author_id"
		"                 FROM patches p JOIN messages post ON post.id = p.message_id"
		"                WHERE p.id = c.patch_id) ORDER BY m.sent_at DESC LIMIT 3000) c"
		"    JOIN messages m ON m.id = c.message_id, extract_words(c.comment, c.line_text) said,"
		"         " SQL_ANY_WORD("$3") " words) c"
		" WHERE on_paths OR on_topic"
		" ORDER BY on_paths AND on_topic DESC, rank DESC, sent_at DESC, ord LIMIT $5";
	g_auto(GStrv) paths = NULL;
	json_t *comments = json_put_array(result, "review_comments"), *comment;
	gsize i;

	if (!patched_paths(call, &paths, error) ||
	    !result_push_rows(
		    comments, call->db, sql,
		    DB_PARAMS(db_time(query->until), db_int(query->author),
			      db_text(query->text), patched_paths_param(paths),
			      db_int(tool_arg_int(call, "limit"))),
		    error))
		return FALSE;
	json_array_foreach(comments, i, comment)
		answer_shorten(comment, "comment", COMMENT_BYTES);
	return TRUE;
}

static json_t *
author_perspective_run(ToolCall *call, GError **error)
{
	g_auto(GStrv) paths = tool_arg_texts(call, "paths");
	g_auto(Search) search = { .call = call };
	Mode mode;
	ExtractQuery query = { .text = tool_arg_text(call, "topic"),
			       .mode = &mode,
			       .kind = "position",
			       .paths = paths };

	if (!mail_scope_read(&search.scope, call, error) ||
	    !mode_settle(&mode, call, error) ||
	    !roster_read_author(call, &search.scope, "author", &query.author,
				error) ||
	    !search_rank(&search, query.text, &mode, query.author, error))
		return NULL;
	query.until = search.scope.until;

	g_autoptr(Roster) roster =
		roster_load(call->db, &search.scope, query.author, error);
	if (!roster)
		return NULL;

	g_autoptr(json_t) result = json_object();

	json_put_int(result, "author_id", query.author);
	json_put_text(result, "author",
		      g_array_index(roster->people, Person, 0).name);
	json_put_text(result, "topic", query.text);
	json_put_text(result, "mode", mode.name);
	if (*paths)
		json_put(result, "paths",
			 json_texts((const char *const *)paths));
	if (query.until < END_OF_TIME)
		json_put_time(result, "until", query.until);
	if (!put_positions(result, call, &query, error) ||
	    !put_messages(result, &search, &mode, error) ||
	    !put_comments(result, call, &query, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
author_perspective_fetch(ToolCall *call)
{
	mode_fetch(call, "topic");
}

static void
author_perspective_print(Printer *out, G_GNUC_UNUSED const json_t *args,
			 const json_t *result)
{
	const json_t *item;
	gsize i;

	print_format(out, STYLE_HEADING, "%s on %s\n",
		     json_get_text(result, "author"),
		     json_get_text(result, "topic"));
	json_array_foreach(json_object_get(result, "positions"), i, item) {
		print_format(out, STYLE_PLAIN, "\n%s: %s\n",
			     json_get_text(item, "stance"),
			     json_get_text(item, "summary"));
		print_citations(out, item);
	}
	json_array_foreach(json_object_get(result, "messages"), i, item) {
		print_format(out, STYLE_PLAIN, "\n%.10s %s ",
			     json_get_text(item, "sent_at"),
			     json_get_text(item, "thread"));
		print_field(out, STYLE_ID, item, "message_id");
		print_format(out, STYLE_PLAIN, "\n  %s\n",
			     json_get_text(item, "passage"));
	}
	json_array_foreach(json_object_get(result, "review_comments"), i,
			   item) {
		print_format(out, STYLE_PLAIN, "\n%s review of %s ",
			     json_get_text(item, "date"),
			     json_get_text(item, "path"));
		print_field(out, STYLE_ID, item, "message_id");
		print_format(out, STYLE_FAINT, "\n  > %s\n",
			     json_get_text(item, "line_text"));
		print_indented(out, STYLE_PLAIN, "  ",
			       json_get_text(item, "comment"));
	}
}

const Tool author_perspective_tool = {
	.name = "author_perspective",
	.summary = "Gather what one person has said about a topic.",
	.description =
		"Gives passages of their own messages, their review comments, and any positions that a model extracted, each with its Message-ID.",
	.example =
		"annals author-perspective 'Ann Reed' 'lock ordering' --paths src/store.c",
	.params =
		(const ToolParam[]){
			{ .name = "author",
			  .type = PARAM_TEXT,
			  .required = TRUE,
			  .positional = TRUE,
			  .takes_id = TRUE,
			  .max_bytes = MAX_AUTHOR_BYTES,
			  .placeholder = "WHO",
			  .help = "A name or an id." },
			{ .name = "topic",
			  .type = PARAM_TEXT,
			  .required = TRUE,
			  .positional = TRUE,
			  .help = "Words, of which any may match." },
			MODE_PARAM,
			MAIL_PATHS_PARAM("Add their positions and comments on"),
			MAIL_UNTIL_PARAM,
			{ .name = "limit",
			  .type = PARAM_INT,
			  .min = 1,
			  .max = 20,
			  .fallback = 8,
			  .letter = 'n',
			  .help = "Most positions, and most comments, to return." },
			{ 0 } },
	.result =
		"author_id:int author:str topic:str mode:str paths?:[str] until?:str"
		" stances:{*:int} note?:str positions:[{position_id:int stance:str summary:str"
		" feature:{slug:str name:str status:str}? decision:{id:int title:str}?"
		" thread:{thread_id:int subject:str last_at:str} matched?:[(topic|paths)] " MADE_FIELDS
		" " CITATIONS_FIELDS
		"}]"
		" messages:[{message_id:str sent_at:str thread_id:int thread:str passage:str}]"
		" review_comments:[{message_id:str date:str thread_id:int path:str line_text:str"
		" comment:str}]",
	.fetch = author_perspective_fetch,
	.run = author_perspective_run,
	.print = author_perspective_print,
};
