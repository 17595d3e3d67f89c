/*
 * query/mail/list_threads.c - threads by what they are, without a query
 */
#include "query/mail/paths.h"
#include "query/mail/print.h"
#include "query/mail/results.h"
#include "query/mail/roster.h"

#define SHORTEST_SHA 7

typedef struct {
	const char *kind; /* NULL for any */
	char *value;	  /* NULL if no anchor is asked for */
	char *sha;	  /* NULL unless it may be one */
} Anchor;

static void
anchor_clear(Anchor *anchor)
{
	g_free(anchor->value);
	g_free(anchor->sha);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Anchor, anchor_clear)

/* Takes "BUG #1234", "cve-2024-1234" and "file:src/a.c", or a bare value. */
static Anchor
anchor_read(const char *text)
{
	static const char *const kinds[] = { "file",	"commitfest", "commit",
					     "release", "bug",	      "cve" };
	Anchor anchor = { 0 };

	if (!text)
		return anchor;
	for (gsize i = 0; i < G_N_ELEMENTS(kinds) && !anchor.kind; i++) {
		gsize length = strlen(kinds[i]);

		if (g_ascii_strncasecmp(text, kinds[i], length) == 0 &&
		    strspn(text + length, ": #") > 0) {
			anchor.kind = kinds[i];
			text += length;
		}
	}
	text += strspn(text, ": #");

	gsize length = strlen(text);
	anchor.value = g_ascii_strncasecmp(text, "cve-", 4) == 0 ?
			       g_ascii_strup(text, -1) :
			       g_strdup(text);
	if (length >= SHORTEST_SHA &&
	    strspn(text, "0123456789abcdefABCDEF") == length)
		anchor.sha = g_ascii_strdown(text, -1);
	return anchor;
}

/* clang-format off */
#define HAS_MESSAGE(condition) \
	"t.id IN (SELECT thread_id FROM messages m" \
	"          WHERE m.sent_at < $1 AND " condition ")"

static const char select_sql[] =
	"WITH chosen AS MATERIALIZED ("
	" SELECT id, last_at, root_message_id FROM threads_until($1) t"
	"  WHERE last_at >= $2 AND (NOT $3 OR participant_count = 1)"
	"    AND ($4 IS NULL OR list = $4 OR " HAS_MESSAGE("$4 = ANY (lists)") ")"
	"    AND ($12 IS NULL OR t.id IN"
	"         (SELECT thread_id FROM thread_fates($1) WHERE fate = $12))"
	"    AND ($5 = 0 OR " HAS_MESSAGE("author_id = $5") ")"
	"    AND ($6 IS NULL OR " HAS_MESSAGE(
	"         m.id IN (SELECT message_id FROM patches WHERE paths && $6)") ")"
	"    AND ($7 IS NULL OR " HAS_MESSAGE(
	"         m.id IN (SELECT message_id FROM message_anchors"
	"           WHERE kind = coalesce($8, kind) AND (value = $7"
	"              OR kind = 'commit' AND value >= left($9, 7)"
	"                 AND value < left($9, 7) || 'g'"
	"                 AND (starts_with(value, $9) OR starts_with($9, value))))") "))"
	" SELECT page.id, (SELECT count(*) FROM chosen)"
	"   FROM (SELECT) one LEFT JOIN"
	"        (SELECT * FROM chosen ORDER BY last_at DESC, root_message_id"
	"         OFFSET $10 LIMIT $11) page ON true"
	"  ORDER BY last_at DESC, root_message_id";
/* clang-format on */

static json_t *
list_threads_run(ToolCall *call, GError **error)
{
	g_auto(Anchor) anchor = anchor_read(tool_arg_text(call, "anchor"));
	g_auto(GStrv) paths = NULL;
	gint64 offset = tool_arg_int(call, "offset");
	guint32 participant = 0;
	MailScope scope;

	if (!mail_scope_read(&scope, call, UNTIL_EXCLUDED, error) ||
	    !roster_read_author(call, &scope, "participant", &participant,
				error) ||
	    !patched_paths(call, &paths, error))
		return NULL;

	g_autoptr(PGresult) rows = db_query(
		call->db, select_sql,
		DB_PARAMS(db_time(scope.until), db_time(scope.since),
			  db_bool(tool_arg_bool(call, "unanswered")),
			  db_text(scope.list), db_int(participant),
			  patched_paths_param(paths), db_text(anchor.value),
			  db_text(anchor.kind), db_text(anchor.sha),
			  db_int(offset), db_int(tool_arg_int(call, "limit")),
			  db_text(tool_arg_text(call, "fate"))),
		error);
	if (!rows)
		return NULL;

	g_autoptr(json_t) result = json_object();
	g_autoptr(Ids) threads = ids_new();
	gint64 total = db_get_int(rows, 0, 1);

	if (!PQgetisnull(rows, 0, 0))
		ids_add_column(threads, rows, 0);
	json_put_int(result, "total", total);
	result_put_page(result, offset, threads->len,
			offset + threads->len < total);
	if (!result_push_threads(json_put_array(result, "threads"), call->db,
				 &scope, threads, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
list_threads_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		   const json_t *result)
{
	const json_t *thread;
	gsize i;

	json_array_foreach(json_object_get(result, "threads"), i, thread)
		print_thread_summary(out, thread);
	if (json_get_int(result, "total") == 0)
		print_aside(out, "no thread matches");
	print_next_page(out, result);
}

static const ToolParam list_threads_params[] = {
	MAIL_LIST_PARAM,
	MAIL_SINCE_PARAM,
	MAIL_UNTIL_PARAM,
	{ .name = "participant",
	  .type = PARAM_TEXT,
	  .takes_id = TRUE,
	  .placeholder = "WHO",
	  .help = "Only threads in which this author, by name or id, wrote." },
	MAIL_PATHS_PARAM,
	{ .name = "anchor",
	  .type = PARAM_TEXT,
	  .help = "Only threads that mention this: a path, SHA, CVE id, \"bug 1234\", \"release 17\" or \"commitfest 4321\"." },
	{ .name = "unanswered",
	  .type = PARAM_BOOL,
	  .help = "Only threads with no reply yet from anyone but their starter." },
	{ .name = "fate",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "landed", "reverted", "superseded",
					    "not_landed", NULL },
	  .no_fallback = TRUE,
	  .help = "Only threads with patches that came to this." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 200,
	  .fallback = 30,
	  .letter = 'n',
	  .help = "Most threads to return." },
	OFFSET_PARAM("threads"),
	{ 0 }
};

const Tool list_threads_tool = {
	.name = "list_threads",
	.summary = "List threads, the most recently active first.",
	.description =
		"Needs no query: filters by list, dates, participant, patched paths, what is mentioned, whether anyone replied and what became of the patches. To search by words, use search_threads.",
	.example =
		"annals list-threads --paths src/backend/access --unanswered",
	.params = list_threads_params,
	.result =
		"total:int offset:int next_offset:int?"
		" threads:[{" THREAD_SUMMARY_FIELDS "}]",
	.run = list_threads_run,
	.print = list_threads_print,
};
