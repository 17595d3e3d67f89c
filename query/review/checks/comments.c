/*
 * query/review/checks/comments.c - comments on the last version that went
 * unheeded
 */
#include "query/links/patches.h"
#include "query/patch/parts.h"
#include "query/review/checks/checks.h"
#include "query/review/checks/heed.h"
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

/* The version before the series. */
typedef struct {
	const char *message_id;
	GPtrArray *patches;
	Prose prose;
	GStrv replies, objections; /* see find_open_replies() */
} Last;

static void
last_clear(Last *last)
{
	g_clear_pointer(&last->patches, g_ptr_array_unref);
	prose_clear(&last->prose);
	g_strfreev(last->replies);
	g_strfreev(last->objections);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Last, last_clear)

static gboolean
is_among(GStrv replies, const Comment *comment)
{
	return g_strv_contains((const char *const *)replies,
			       comment->message_id);
}

static PartVersion
part_version(const GPtrArray *patches, const Prose *prose, const Patch *patch)
{
	guint part = 0;

	g_ptr_array_find((GPtrArray *)patches, patch, &part);
	return (PartVersion){ patch, prose->logs->pdata[part], prose->cover };
}

static void
report(const Checker *checker, const Last *last, const Comment *comment,
       const Patch *old, const Patch *new)
{
	const HunkLine *line = comment_find_line(comment, new).line;
	g_autofree char *said = quote(comment->text);
	gboolean is_ignored =
		is_among(last->objections, comment) &&
		comment_seems_ignored(
			comment, part_version(last->patches, &last->prose, old),
			part_version(checker->review->patches, &checker->prose,
				     new));
	Finding *finding = findings_add(
		checker->findings, "unanswered_comment",
		is_ignored ? SEVERITY_WARNING : SEVERITY_NOTE,
		(FileLine){ comment->path, line && line->new_line ?
						   line->new_line :
						   comment->line },
		"%s commented on this line of the last version, got no answer, and it is unchanged: \"%s\"",
		comment->author, said);

	finding_cite_message(finding, comment->message_id);
}

static gboolean
compare_versions(const Checker *checker, const Last *last, GError **error)
{
	const GPtrArray *patches = checker->review->patches;
	const Patch *first = patches->pdata[0];
	g_autoptr(Ids) ids = patches_ids(last->patches);
	g_autoptr(Comments) comments =
		comments_load(checker->call->db, checker->until, ids, error);
	g_autofree const Patch **partners =
		comments ? pair_parts(checker->call, last->patches, patches,
				      error) :
			   NULL;
	g_autoptr(Rebase) rebase = rebase_new(
		checker->call, (RebaseSide){ .message_id = last->message_id },
		(RebaseSide){ .message_id = first->message_id }, TRUE);
	Rebaser rebaser = rebaser_of(rebase);

	for (guint p = 0; partners && p < patches->len; p++) {
		g_auto(Interdiff) diff = { 0 };

		for (Comment *comment = comments->of;
		     partners[p] && comment < comments->of + comments->count;
		     comment++) {
			if (comment->patch != partners[p]->id ||
			    !comment->path || !is_among(last->replies, comment))
				continue;
			if (!diff.files &&
			    !interdiff_init(&diff, checker->call, partners[p],
					    patches->pdata[p], comments,
					    &rebaser, error))
				return FALSE;
			if (comment->state == COMMENT_UNTOUCHED)
				report(checker, last, comment, partners[p],
				       patches->pdata[p]);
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

	g_auto(Last) last = { .message_id = db_get_text(row, 0, 0),
			      .replies = db_get_texts(row, 0, 1),
			      .objections = db_get_texts(row, 0, 2) };

	last.patches = patches_of_post(checker->call, &scope, last.message_id,
				       NULL, PATCHES_PATCHSET, error);
	return last.patches &&
	       prose_load(&last.prose, checker->call->db, last.patches,
			  error) &&
	       compare_versions(checker, &last, error);
}
