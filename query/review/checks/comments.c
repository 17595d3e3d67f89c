/*
 * query/review/checks/comments.c - comments on the last version that went
 * unheeded
 */
#include "common/patch/equal.h"
#include "query/links/patches.h"
#include "query/patch/parts.h"
#include "query/review/checks/checks.h"
#include "query/review/rebase.h"

#define MAX_QUOTED_CHARS 200

/*
 * The version before the series, its replies that have no answer, and those of
 * them that begin a discussion and give no tag.
 */
static PGresult *
find_open_replies(const Checker *checker, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT message_id FROM messages WHERE id = last.message),"
		"       array_agg(m.message_id), array_agg(m.message_id) FILTER ("
		"         WHERE m.parent_message_id = (SELECT message_id FROM messages WHERE id = r.post)"
		"           AND NOT EXISTS (SELECT FROM review_tags WHERE message_id = m.id))"
		"  FROM (SELECT v.* FROM series_members s JOIN series_postings v ON v.id = s.version_id"
		"         WHERE s.patch_id = ANY ($2) ORDER BY v.version DESC LIMIT 1) own"
		"  JOIN series_postings last"
		"       ON last.series_id = own.series_id AND last.version = own.version - 1,"
		"       version_replies(last.id) r JOIN messages m ON m.id = r.message"
		" WHERE r.kind = 'comment' AND NOT r.carried"
		"   AND r.sent_at < least($1, own.first_sent_at) AND r.answered_at < $1 IS NOT TRUE"
		" GROUP BY last.message";

	return db_query(checker->call->db, sql,
			DB_PARAMS(db_time(checker->until),
				  ids_param(checker->review->stored)),
			error);
}

/*
 * The new number of the line that reads as the comment's does, and is nearest
 * to it. 0 if there is none, or if the patch removes it.
 */
static guint
find_line(const Comment *comment, const ParsedPatch *patch)
{
	guint best = 0;
	gint64 least = G_MAXINT64;

	for (const PatchFile *file = patch->files;
	     file < patch->files + patch->file_count; file++)
		for (guint h = 0; g_str_equal(file->path, comment->path) &&
				  h < file->hunk_count;
		     h++)
			for (guint i = 0; i < file->hunks[h].line_count; i++) {
				const HunkLine *line = &file->hunks[h].lines[i];
				gint64 away =
					ABS((gint64)(line->new_line ?
							     line->new_line :
							     line->old_line) -
					    comment->line);

				if (away < least &&
				    patch_lines_alike(
					    line->text,
					    span_of(comment->line_text))) {
					best = line->new_line;
					least = away;
				}
			}
	return best;
}

/* Its start, on one line. The caller frees it. */
static char *
quote(const char *text)
{
	GString *out = g_string_new(NULL);
	Span rest = span_of(text), word;

	while ((word = span_take_word(&rest)).size > 0) {
		if (out->len + word.size > MAX_QUOTED_CHARS) {
			g_string_append(out, " […]");
			break;
		}
		g_string_append_printf(out, "%s%.*s", out->len ? " " : "",
				       (int)word.size, word.data);
	}
	return g_string_free(out, FALSE);
}

/* Whether it asks or objects, and about more than the looks of the code. */
static gboolean
wants_answer(const char *text)
{
	return g_regex_match_simple(
		       "\\?|\\b(should|must|needs?|wrong|bug|leaks?|breaks?|please)\\b",
		       text, G_REGEX_CASELESS, 0) &&
	       !g_regex_match_simple(
		       "\\b(nit(pick)?s?|typos?|white ?space|indent\\w*|(blank|empty|new) ?lines?|spaces?|tabs?|minor|ditto|same here)\\b",
		       text, G_REGEX_CASELESS, 0);
}

/*
 * Authors mostly heed a comment in silence, and often in another place. So only
 * a patch that came back as it was draws a warning.
 */
static void
report(const Checker *checker, const Comment *comment, const Patch *patch,
       const Interdiff *diff, gboolean is_objection)
{
	guint line = find_line(comment, patch->parsed);
	g_autofree char *said = quote(comment->text);
	Finding *finding = findings_add(
		checker->findings, "unanswered_comment",
		is_objection && wants_answer(comment->text) &&
				diff->text->len == 0 ?
			SEVERITY_WARNING :
			SEVERITY_NOTE,
		(FileLine){ comment->path, line ? line : comment->line },
		"%s commented on this line of the last version, got no answer, and it is unchanged: \"%s\"",
		comment->author, said);

	finding_cite_message(finding, comment->message_id);
}

static gboolean
compare_versions(const Checker *checker, const char *last_id,
		 const GPtrArray *last, const char *const *replies,
		 const char *const *objections, GError **error)
{
	const GPtrArray *patches = checker->review->patches;
	const Patch *first = patches->pdata[0];
	g_autoptr(Ids) ids = patches_ids(last);
	g_autoptr(Comments) comments =
		comments_load(checker->call->db, checker->until, ids, error);
	g_autofree const Patch **partners =
		comments ? pair_parts(checker->call, last, patches, error) :
			   NULL;
	g_autoptr(Rebase) rebase = rebase_new(
		checker->call, (RebaseSide){ .message_id = last_id },
		(RebaseSide){ .message_id = first->message_id }, TRUE);
	Rebaser rebaser = rebaser_of(rebase);

	for (guint p = 0; partners && p < patches->len; p++) {
		g_auto(Interdiff) diff = { 0 };

		for (Comment *comment = comments->of;
		     partners[p] && comment < comments->of + comments->count;
		     comment++) {
			if (comment->patch != partners[p]->id ||
			    !comment->path ||
			    !g_strv_contains(replies, comment->message_id))
				continue;
			if (!diff.files &&
			    !interdiff_init(&diff, checker->call, partners[p],
					    patches->pdata[p], comments,
					    &rebaser, error))
				return FALSE;
			if (comment->state == COMMENT_UNTOUCHED)
				report(checker, comment, patches->pdata[p],
				       &diff,
				       g_strv_contains(objections,
						       comment->message_id));
		}
	}
	return partners != NULL;
}

gboolean
check_comments(const Checker *checker, GError **error)
{
	const MailScope scope = { .until = END_OF_TIME };

	if (checker->review->stored->len == 0)
		return TRUE;

	g_autoptr(PGresult) row = find_open_replies(checker, error);
	if (PQntuples(row) == 0)
		return row != NULL;

	const char *last_id = db_get_text(row, 0, 0);
	g_auto(GStrv) replies = db_get_texts(row, 0, 1);
	g_auto(GStrv) objections = db_get_texts(row, 0, 2);
	g_autoptr(GPtrArray) last = patches_of_post(
		checker->call, &scope, last_id, NULL, PATCHES_PATCHSET, error);

	return last && compare_versions(checker, last_id, last,
					(const char *const *)replies,
					(const char *const *)objections, error);
}
