#include "query/links/comments.h"

#include "common/json/rows.h"
#include "query/mail/columns.h"
#include "query/mail/print.h"

json_t *
comments_load(Db *db, gint64 until, const Ids *patches, GError **error)
{
	static const char sql[] =
		"SELECT " SQL_POSTED
		", post.message_id AS on, p.filename, c.path,"
		"       coalesce(c.new_line, c.old_line, 0) AS line, c.sign,"
		"       c.line_text, c.patch_line, c.depth, c.quote, c.comment"
		"  FROM review_comments c JOIN messages m ON m.id = c.message_id"
		"  JOIN patches p ON p.id = c.patch_id"
		"  JOIN messages post ON post.id = p.message_id"
		" WHERE c.patch_id = ANY ($2) AND m.sent_at < $1"
		" ORDER BY array_position($2, c.patch_id), c.patch_line, m.sent_at,"
		"          m.message_id, c.ord";
	g_autoptr(json_t) comments = json_array();

	if (!result_push_rows(comments, db, sql,
			      DB_PARAMS(db_time(until), ids_param(patches)),
			      error))
		return NULL;
	return g_steal_pointer(&comments);
}

gboolean
comment_is_on(const json_t *comment, const Patch *patch, const char *path)
{
	return patch->id &&
	       g_strcmp0(json_get_text(comment, "path"), path) == 0 &&
	       g_str_equal(json_get_text(comment, "on"), patch->message_id) &&
	       g_str_equal(json_get_text(comment, "filename"), patch->filename);
}

Stretch
comment_subject(const json_t *comment, const Alignment *alignment)
{
	guint quoted = 1;

	for (const char *at = json_get_text(comment, "quote"); *at; at++)
		quoted += *at == '\n';
	return alignment_subject(
		alignment, (guint)json_get_int(comment, "patch_line"), quoted);
}

void
print_comment(Printer *out, const json_t *comment)
{
	const json_t *touched = json_object_get(comment, "touched");

	print_format(out, STYLE_PATH, "%s:%" G_GINT64_FORMAT,
		     json_get_text(comment, "path"),
		     json_get_int(comment, "line"));
	if (touched)
		print_format(out,
			     json_is_true(touched) ? STYLE_ADDED :
						     STYLE_REMOVED,
			     json_is_true(touched) ? " touched" : " untouched");
	print_format(out, STYLE_PLAIN, " %s, %s ",
		     json_get_text(comment, "author"),
		     json_get_text(comment, "date"));
	print_field(out, STYLE_ID, comment, "message_id");
	print_format(out, STYLE_FAINT, "\n  > %s%s",
		     json_get_text(comment, "sign"),
		     json_get_text(comment, "line_text"));
	print_format(out, STYLE_PLAIN, "\n");
	print_indented(out, STYLE_PLAIN, "  ",
		       json_get_text(comment, "comment"));
}
