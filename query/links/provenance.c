/*
 * Say that a commit added "x = READ;", and that its patch was posted twice:
 *
 *	v1		v2		the commit
 *	+x = WRITE;	+x = READ;	+x = READ;
 *
 * Each version's diff is aligned with the commit's, line against line. The line
 * is in v2, so that is where it first appeared. In v1 it aligns with a line
 *that it replaced. A reviewer's comment on that older line is often the very
 *reason for the new one, so it counts as a comment on the line too.
 */
#include "query/links/provenance.h"

#include "common/bitset.h"
#include "common/history/paths.h"
#include "common/patch/equal.h"
#include "common/text/path.h"
#include "query/mail/columns.h"

/* Where more lines were rewritten together, none stands for a given new one. */
#define MAX_REPLACED 8

typedef struct {
	Provenance *found;
	const Patch *committed; /* the commit's diff of the one file */
	const char *path;
	const Ids *lines; /* their numbers there, sorted */
} Tracing;

/* Finds a line that has only moved, which an alignment takes for another. */
static gboolean
find_added_line(const GPtrArray *side, Span text, Stretch *where)
{
	for (guint i = 0; i < side->len; i++) {
		const HunkLine *line = side->pdata[i];

		if (line && line->sign == '+' &&
		    patch_lines_alike(line->text, text)) {
			*where = (Stretch){ i, i + 1 };
			return TRUE;
		}
	}
	return FALSE;
}

/*
 * Adds to "earlier" the lines of a post that the commit's lines are, or that
 * they replaced. Returns whether the post had any of the lines themselves. A
 * brace or an "else" is in every version, so those count only if the lines have
 * nothing more distinctive.
 */
static gboolean
trace_lines(const Tracing *tracing, const Alignment *alignment, Bitset *earlier)
{
	guint distinctive = 0, distinctive_found = 0, found = 0;

	for (guint i = 0; i < alignment->new->len; i++) {
		const HunkLine *line = alignment->new->pdata[i];
		gboolean is_same;

		if (!line || line->sign != '+' ||
		    !ids_contain(tracing->lines, line->new_line))
			continue;

		Stretch was = alignment_trace(alignment, i, &is_same);

		if (line_is_distinctive(line->text)) {
			is_same = is_same || find_added_line(alignment->old,
							     line->text, &was);
			distinctive++;
			distinctive_found += is_same;
		}
		found += is_same;
		if (was.end - was.start <= MAX_REPLACED)
			for (guint old = was.start; old < was.end; old++)
				bitset_add(earlier, old);
	}
	return (distinctive > 0 ? distinctive_found : found) > 0;
}

/* The versions come in order, so the first to have the lines is noted. */
static gboolean
trace_version(const Tracing *tracing, const Patch *patch,
	      const PostedVersion *version, GError **error)
{
	const char *path = patch_name_for(patch->parsed, tracing->path);
	g_auto(Alignment) alignment = { 0 };

	if (!path)
		return TRUE;
	if (!alignment_init(
		    &alignment, patch->parsed, path, tracing->committed->parsed,
		    patch_name_for(tracing->committed->parsed, tracing->path),
		    ALIGN_LOOSELY, error))
		return FALSE;

	g_autofree Bitset *earlier = bitset_new(alignment.old->len);
	Provenance *found = tracing->found;

	if (trace_lines(tracing, &alignment, earlier) && !found->first)
		found->first = version;
	for (guint i = 0; i < found->all_comments->count; i++) {
		const Comment *comment = &found->all_comments->of[i];

		if (!comment_is_on(comment, patch, path))
			continue;

		Stretch about = comment_subject(comment, &alignment);

		if (bitset_next(earlier, about.start, about.end) < about.end)
			g_array_append_val(
				found->comments,
				((VersionComment){ comment, version }));
	}
	return TRUE;
}

/*
 * Lines that the commit wrote in other files than that of "first" are left out.
 */
static gboolean
trace_file(Provenance *found, ToolCall *call, Store *store,
	   const Commit *commit, Tag first, const Slice *slice, GError **error)
{
	const char *path = paths_name(store_paths(store, NULL), first.path);
	g_autoptr(Patch) committed = patch_of_commit(
		call, store, commit, (const char *[]){ path, NULL }, error);
	g_autoptr(Ids) ids = ids_new();

	ids_add_column(ids, found->rows, 0);

	g_autoptr(GPtrArray) patches =
		committed ? patches_load(call->db, ids, error) : NULL;
	found->all_comments =
		patches ? comments_load(call->db, END_OF_TIME, ids, error) :
			  NULL;

	g_autoptr(Ids) lines = ids_new();
	Tracing tracing = { found, committed, path, lines };
	gboolean ok = found->all_comments != NULL;

	for (guint32 i = 0; i < slice->count; i++)
		if (slice->lines[i].tag.commit == first.commit &&
		    slice->lines[i].tag.path == first.path)
			ids_add(lines, slice->lines[i].tag.line + 1);
	ids_sort(lines);
	for (guint i = 0; ok && i < patches->len; i++)
		ok = tool_check_time(call, error) &&
		     trace_version(
			     &tracing, patches->pdata[i],
			     &g_array_index(found->versions, PostedVersion, i),
			     error);
	return ok;
}

gboolean
provenance_init(Provenance *provenance, ToolCall *call, Store *store,
		const Commit *commit, const Slice *slice, GError **error)
{
	/* Of a squashed series, the parts that changed a file of that name. */
	static const char sql[] =
		"WITH post AS MATERIALIZED (SELECT l.patch_id, l.rank, EXISTS"
		"       (SELECT FROM patches p, unnest(p.paths) path WHERE p.id = l.patch_id"
		"           AND right('/' || path, length($2) + 1) = '/' || $2) AS has_file"
		"     FROM patch_links l WHERE l.sha = $1 ORDER BY l.rank LIMIT 60)"
		" SELECT s.patch_id, s.version, s.label, s.message_id,"
		"        " SQL_DAY("s.sent_at") ", rank = 1"
		"   FROM post JOIN series_patches s USING (patch_id)"
		"  WHERE has_file OR NOT EXISTS (SELECT FROM post o JOIN series_members t"
		"        USING (patch_id) WHERE o.has_file AND t.version_id = s.version_id)"
		"  ORDER BY s.sent_at, s.version, s.part";
	const Paths *paths = store_paths(store, error);
	const TaggedLine *first = slice->lines;

	while (first->tag.commit != commit->id)
		first++;

	g_autofree char *name =
		paths ? g_utf8_make_valid(path_base_name(paths_name(
						  paths, first->tag.path)),
					  -1) :
			NULL;
	PGresult *rows =
		name ? db_query(call->db, sql,
				DB_PARAMS(db_text(commit->sha), db_text(name)),
				error) :
		       NULL;
	if (!rows)
		return FALSE;

	*provenance = (Provenance){
		.versions = g_array_new(FALSE, FALSE, sizeof(PostedVersion)),
		.comments = g_array_new(FALSE, FALSE, sizeof(VersionComment)),
		.rows = rows,
	};
	for (int row = 0; row < PQntuples(rows); row++) {
		PostedVersion version = {
			.number = (guint)db_get_int(rows, row, 1),
			.label = db_get_text(rows, row, 2),
			.message_id = db_get_text(rows, row, 3),
			.date = db_get_text(rows, row, 4),
			.is_applied = db_get_bool(rows, row, 5)
		};

		g_array_append_val(provenance->versions, version);
	}
	return PQntuples(rows) == 0 ||
	       trace_file(provenance, call, store, commit, first->tag, slice,
			  error);
}

void
provenance_clear(Provenance *provenance)
{
	g_clear_pointer(&provenance->versions, g_array_unref);
	g_clear_pointer(&provenance->comments, g_array_unref);
	g_clear_pointer(&provenance->all_comments, comments_free);
	g_clear_pointer(&provenance->rows, PQclear);
}
