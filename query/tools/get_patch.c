/*
 * query/tools/get_patch.c - the get_patch tool
 */
#include "common/error.h"
#include "common/text/dates.h"
#include "query/links/origins.h"
#include "query/links/patches.h"
#include "query/patch/raw.h"
#include "query/tools/shared/diff.h"
#include "query/tools/shared/series.h"

#define COMMENTS_PER_PAGE 200

typedef struct {
	GStrv paths; /* NULL for all */
	gboolean is_raw;
	RawWriter raw;
} Wanted;

static void
wanted_clear(Wanted *wanted)
{
	g_strfreev(wanted->paths);
	raw_writer_clear(&wanted->raw);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wanted, wanted_clear)

static gboolean
is_wanted(const Wanted *wanted, const char *path)
{
	return !wanted->paths ||
	       g_strv_contains((const char *const *)wanted->paths, path);
}

static gboolean
append_patch(GString *out, Patch *patch, Wanted *wanted, GError **error)
{
	if (wanted->is_raw)
		return raw_append(&wanted->raw, out, patch, wanted->paths,
				  error);
	patch_append(out, patch, wanted->paths);
	return TRUE;
}

static gboolean
put_text(json_t *result, ToolCall *call, const GPtrArray *patches,
	 Wanted *wanted, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!tool_arg_bool(call, "diff"))
		return text_put_page(result, "text", call, span_of(""), error);
	for (guint i = 0; i < patches->len; i++)
		if (!tool_check_time(call, error) ||
		    !append_patch(text, patches->pdata[i], wanted, error))
			return FALSE;
	if (text->len == 0)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"the patch changes none of those paths\n"
			"hint: Leave out paths to see which files it changes.");
	return text_put_page(result, "text", call, span_of_string(text), error);
}

static gboolean
put_reviews(json_t *result, ToolCall *call, const MailScope *scope,
	    const GPtrArray *patches, const Wanted *wanted, GError **error)
{
	/*
	 * A tag that is given anew replaces the same one that was carried over.
	 */
	static const char tags_sql[] =
		"SELECT tag, name, " SQL_POSTED
		", bool_and(via_cover) AS for_series,"
		"       bool_or(conditional) AS conditional,"
		"       CASE WHEN bool_and(carried_from IS NOT NULL) THEN min(("
		"         SELECT message_id FROM series_patches WHERE patch_id = carried_from))"
		"       END AS \"carried_from?\""
		"  FROM (SELECT t.*, rank() OVER (PARTITION BY patch_id, tag, name"
		"                 ORDER BY carried_from IS NOT NULL, CASE WHEN carried_from"
		"                          IS NOT NULL THEN sent_at END DESC)"
		"          FROM review_tags t JOIN messages m ON m.id = t.message_id"
		"         WHERE patch_id = ANY ($2) AND sent_at < $1) t"
		"  JOIN messages m ON m.id = t.message_id WHERE rank = 1"
		" GROUP BY m.id, m.message_id, m.sent_at, m.author_id, m.from_name, tag, name"
		" ORDER BY m.sent_at, m.id, tag, name";
	g_autoptr(Ids) ids = patches_ids(patches);
	g_autoptr(Comments) all =
		comments_load(call->db, scope->until, ids, error);
	json_t *comments = json_put_array(result, "comments");

	if (!all)
		return FALSE;
	comments_find_functions(all, patches);
	for (guint i = 0; i < all->count; i++)
		if (is_wanted(wanted, all->of[i].path))
			comment_push(comments, &all->of[i]);
	return result_push_rows(
		json_put_array(result, "tags"), call->db, tags_sql,
		DB_PARAMS(db_time(scope->until), ids_param(ids)), error);
}

static gboolean
put_heading(json_t *result, ToolCall *call, const MailScope *scope,
	    guint32 message, const Ids *ids, GError **error)
{
	static const char message_sql[] =
		"SELECT " SQL_POSTED
		", m.sent_at, m.thread_id, m.subject, m.archive_url"
		"  FROM messages m WHERE m.id = $2";
	static const char patches_sql[] =
		"SELECT m.message_id, filename, m.subject, paths AS files, added, removed"
		"  FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.id = ANY ($1) ORDER BY array_position($1, p.id)";

	return result_put_query(
		       result, call->db, message_sql,
		       DB_PARAMS(db_time(scope->until), db_int(message)),
		       error) &&
	       result_push_rows(json_put_array(result, "patches"), call->db,
				patches_sql, DB_PARAMS(ids_param(ids)), error);
}

static json_t *
get_patch_run(ToolCall *call, GError **error)
{
	g_auto(Wanted) wanted = { .is_raw = tool_arg_bool(call, "raw") };
	g_autoptr(json_t) result = json_object();
	MailScope scope;
	guint32 message;
	gint64 sent_at;

	if (!mail_scope_read(&scope, call, error) ||
	    !mail_find_message(call, &scope, tool_arg_text(call, "message_id"),
			       &message, NULL, error))
		return NULL;

	g_autoptr(Ids) ids = patches_find(
		call, &scope, message, tool_arg_text(call, "filename"),
		tool_arg_bool(call, "series") ? PATCHES_PATCHSET : PATCHES_OWN,
		error);
	g_autoptr(GPtrArray) patches =
		ids ? patches_load(call->db, ids, error) : NULL;

	if (!patches || !patched_paths(call, &wanted.paths, error) ||
	    !put_heading(result, call, &scope, message, ids, error) ||
	    !series_put(result, call->db, scope.until, ids, error) ||
	    !fate_put(result, call->db, scope.until, ids, error) ||
	    !put_reviews(result, call, &scope, patches, &wanted, error))
		return NULL;
	if (!json_object_get(result, "series"))
		tool_note(
			call,
			"Its series, fate and reviews are unknown until \"annals-index link\" has run.");
	if (wanted.is_raw &&
	    date_parse(json_get_text(result, "sent_at"), &sent_at, NULL, NULL))
		wanted.raw.origins =
			origins_open(call->db, sent_at, scope.until);
	if (!put_text(result, call, patches, &wanted, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
print_heading(Printer *out, const json_t *result)
{
	const json_t *item;
	gsize i;

	print_format(out, STYLE_HEADING, "%s\n",
		     json_get_text(result, "subject"));
	print_format(out, STYLE_PLAIN,
		     "From:     %s, %s, in thread %" G_GINT64_FORMAT "\n",
		     json_get_text(result, "author"),
		     json_get_text(result, "date"),
		     json_get_int(result, "thread_id"));
	print_series(out, result);
	print_fate(out, result);
	json_array_foreach(json_object_get(result, "tags"), i, item)
		print_tag(out, item);
	json_array_foreach(json_object_get(result, "comments"), i, item) {
		print_format(out, STYLE_PLAIN, "\n");
		print_comment(out, item);
	}
	print_format(out, STYLE_PLAIN, "\n");
}

static void
get_patch_print(Printer *out, const json_t *args, const json_t *result)
{
	if (!json_get_bool(args, "raw") && json_get_int(result, "offset") == 0)
		print_heading(out, result);
	print_diff(out, json_object_get(result, "text"));
	print_next_page(out, result);
}

static const ToolParam get_patch_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "A message with a patch, or a cover letter for its whole series." },
	{ .name = "filename",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .help = "One of the message's patches. By default all, in order." },
	{ .name = "series",
	  .type = PARAM_BOOL,
	  .help = "Let any part stand for all that were posted with it." },
	MAIL_PATHS_PARAM("Only the changes to"),
	{ .name = "diff",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Include the patch itself. If false, text is empty." },
	{ .name = "raw",
	  .type = PARAM_BOOL,
	  .help = "Give the text as git apply takes it; the command prints nothing else." },
	OFFSET_PARAM("lines of the text"),
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool get_patch_tool = {
	.name = "get_patch",
	.summary =
		"Read a posted patch, with its series, its fate and its reviews.",
	.description =
		"Tells whether it landed and as which commits, lists the series' other versions and the tags that replies gave, such as Reviewed-by, and pins each review comment to the line that it quotes. The text comes in pages of 3,000 lines.",
	.example =
		"annals get-patch --raw 20240601.1234@example.org | git apply",
	.params = get_patch_params,
	.core = "message_id filename paths diff offset list_page",
	.result = POSTED_FIELDS
	" sent_at:str thread_id:int subject:str archive_url:str?"
	" patches:[{message_id:str filename:str subject:str files:[str] added:int removed:int}] " SERIES_FIELDS
		FATE_FIELDS "tags:[{tag:str name:str " POSTED_FIELDS
	" for_series:bool conditional:bool carried_from?:str}]"
	" comments:[{" COMMENT_FIELDS "}] text:str " OLD_PAGE_FIELDS "cut:bool",
	.lists = (const ToolList[]){ { "patches.files", FILES_PER_PAGE },
				     { "series.commits", LIST_PAGE_SIZE },
				     { "series.patches", LIST_PAGE_SIZE },
				     { "series.versions", LIST_PAGE_SIZE },
				     { "commits", LIST_PAGE_SIZE },
				     { "tags", LIST_PAGE_SIZE },
				     { "comments", COMMENTS_PER_PAGE },
				     { 0 } },
	.paging = PAGED("text"),
	.run = get_patch_run,
	.print = get_patch_print,
};
