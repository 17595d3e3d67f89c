#include "query/links/comments.h"

#include "query/mail/columns.h"
#include "query/symbols/hunk.h"

Comments *
comments_load(Db *db, gint64 until, const Ids *patches, GError **error)
{
	static const char sql[] =
		"SELECT " SQL_POSTED
		", c.comment, c.patch_id, post.message_id, p.filename, c.path, c.sign,"
		"       c.line_text, c.quote, coalesce(c.new_line, c.old_line, 0),"
		"       c.patch_line, c.depth"
		"  FROM review_comments c JOIN messages m ON m.id = c.message_id"
		"  JOIN patches p ON p.id = c.patch_id"
		"  JOIN messages post ON post.id = p.message_id"
		" WHERE c.patch_id = ANY ($2) AND m.sent_at < $1"
		" ORDER BY array_position($2, c.patch_id), c.patch_line, m.sent_at,"
		"          m.message_id, c.ord";
	PGresult *rows = db_query(
		db, sql, DB_PARAMS(db_time(until), ids_param(patches)), error);
	if (!rows)
		return NULL;

	Comments *comments =
		g_malloc(sizeof *comments + PQntuples(rows) * sizeof(Comment));

	comments->rows = rows;
	comments->count = (guint)PQntuples(rows);
	for (int row = 0; row < PQntuples(rows); row++)
		comments->of[row] = (Comment){
			.message_id = db_get_text(rows, row, 0),
			.date = db_get_text(rows, row, 1),
			.author = db_get_text(rows, row, 2),
			.text = db_get_text(rows, row, 3),
			.patch = (guint32)db_get_int(rows, row, 4),
			.patch_message_id = db_get_text(rows, row, 5),
			.patch_filename = db_get_text(rows, row, 6),
			.path = db_get_text(rows, row, 7),
			.sign = db_get_text(rows, row, 8),
			.line_text = db_get_text(rows, row, 9),
			.quote = db_get_text(rows, row, 10),
			.line = (guint)db_get_int(rows, row, 11),
			.patch_line = (guint)db_get_int(rows, row, 12),
			.depth = (guint)db_get_int(rows, row, 13),
		};
	return comments;
}

void
comments_free(Comments *comments)
{
	for (guint i = 0; i < comments->count; i++)
		g_free(comments->of[i].function);
	PQclear(comments->rows);
	g_free(comments);
}

static char *
function_in_patch(const Comment *comment, const ParsedPatch *patch)
{
	for (guint h = 0; h < patch->hunk_count; h++) {
		const PatchHunk *hunk = &patch->hunks[h];

		if (hunk->line_count == 0 ||
		    hunk->lines[hunk->line_count - 1].number <
			    comment->patch_line)
			continue;
		for (guint i = 0; i < hunk->line_count; i++)
			if (hunk->lines[i].number == comment->patch_line)
				return hunk_function(comment->path, hunk, i);
		break;
	}
	return NULL;
}

void
comments_find_functions(Comments *comments, const GPtrArray *patches)
{
	for (guint p = 0; p < patches->len; p++) {
		const Patch *patch = patches->pdata[p];

		for (Comment *next = comments->of;
		     next < comments->of + comments->count; next++)
			if (next->patch == patch->id && next->path)
				next->function =
					function_in_patch(next, patch->parsed);
	}
}

gboolean
comment_is_on(const Comment *comment, const Patch *patch, const char *path)
{
	return comment->patch == patch->id &&
	       g_strcmp0(comment->path, path) == 0;
}

Stretch
comment_subject(const Comment *comment, const Alignment *alignment)
{
	guint quoted = 1;

	for (const char *at = comment->quote; *at; at++)
		quoted += *at == '\n';
	return alignment_subject(alignment, comment->patch_line, quoted);
}
