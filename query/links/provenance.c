#include "query/links/provenance.h"

#include "common/history/paths.h"
#include "common/json/rows.h"
#include "common/patch/equal.h"
#include "common/text/path.h"
#include "common/text/utf8.h"
#include "query/code/unified.h"
#include "query/links/comments.h"
#include "query/mail/columns.h"

/* A line that replaced more lines than this is the heir of none of them. */
#define MAX_REPLACED 8

typedef struct {
	json_t *origin;
	const Patch *committed; /* the commit's diff of the one file */
	const char *path;
	const Ids *lines; /* their numbers there, sorted */
	json_t *comments; /* on any version */
} Tracing;

static gboolean
adds_alike(const GPtrArray *side, Span text, Stretch *where)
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

/* Marks what the lines were in a post; returns whether any was itself there. */
static gboolean
trace_lines(const Tracing *tracing, const Alignment *alignment, Bitset *marks)
{
	gboolean has_telling = FALSE, has_any = FALSE, wants_telling = FALSE;

	for (guint i = 0; i < alignment->new->len; i++) {
		const HunkLine *line = alignment->new->pdata[i];
		gboolean is_same;

		if (!line || line->sign != '+' ||
		    !ids_contain(tracing->lines, line->new_line))
			continue;

		Stretch was = alignment_trace(alignment, i, &is_same);
		gboolean is_telling = line_is_telling(line->text);

		if (!is_same && is_telling)
			is_same = adds_alike(alignment->old, line->text, &was);
		wants_telling |= is_telling;
		has_telling |= is_same && is_telling;
		has_any |= is_same;
		for (guint old = was.start;
		     old < was.end && was.end - was.start <= MAX_REPLACED;
		     old++)
			bitset_add(marks, old);
	}
	return wants_telling ? has_telling : has_any;
}

static void
copy_fields(json_t *to, const json_t *from, const char *const *keys)
{
	for (; *keys; keys++)
		if (json_object_get(from, *keys))
			json_object_set(to, *keys,
					json_object_get(from, *keys));
}

static gboolean
trace_version(const Tracing *tracing, const Patch *patch, const json_t *version,
	      GError **error)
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

	g_autofree Bitset *marks = bitset_new(alignment.old->len);
	const json_t *comment;
	gsize i;

	if (trace_lines(tracing, &alignment, marks) &&
	    !json_object_get(tracing->origin, "first_appeared"))
		copy_fields(json_put_object(tracing->origin, "first_appeared"),
			    version,
			    (const char *const[]){ "version", "label",
						   "message_id", NULL });
	json_array_foreach(tracing->comments, i, comment) {
		if (!comment_is_on(comment, patch, path))
			continue;

		Stretch about = comment_subject(comment, &alignment);

		if (bitset_next(marks, about.start, about.end) >= about.end)
			continue;

		json_t *shown = json_push_object(
			json_object_get(tracing->origin, "comments"));

		copy_fields(shown, version,
			    (const char *const[]){ "version", "label", NULL });
		copy_fields(shown, comment,
			    (const char *const[]){ "message_id", "date",
						   "author", "line_text",
						   "comment", NULL });
	}
	return TRUE;
}

static Patch *
committed_diff(ToolCall *call, Store *store, CommitId commit, const char *path,
	       GError **error)
{
	g_autoptr(GArray) changes =
		changes_of_commit(call, store, commit, error);
	if (!changes)
		return NULL;

	const FileChange *all = (const FileChange *)changes->data;
	guint i = 0;

	while (i < changes->len && !g_str_equal(all[i].path, path))
		i++;

	GString *text =
		diff_text(call, store, i < changes->len ? &all[i] : NULL,
			  i < changes->len, error);

	return text ? patch_of_text(text, "") : NULL;
}

static gboolean
trace_file(json_t *origin, ToolCall *call, Store *store, Tag first,
	   const Slice *slice, const Ids *patch_ids, GError **error)
{
	const char *path = paths_name(store_paths(store, NULL), first.path);
	g_autoptr(Patch) committed =
		committed_diff(call, store, first.commit, path, error);
	g_autoptr(GPtrArray) patches =
		committed ? patches_load(call->db, patch_ids, error) : NULL;
	g_autoptr(json_t) comments =
		patches ? comments_load(call->db, MAIL_END_OF_TIME, patch_ids,
					error) :
			  NULL;
	g_autoptr(Ids) lines = ids_new();
	Tracing tracing = { origin, committed, path, lines, comments };
	gboolean ok = comments != NULL;

	for (guint32 i = 0; i < slice->count; i++)
		if (slice->lines[i].tag.commit == first.commit &&
		    slice->lines[i].tag.path == first.path)
			ids_add(lines, slice->lines[i].tag.line + 1);
	ids_sort(lines);
	for (guint i = 0; ok && i < patches->len; i++)
		ok = tool_check_time(call, error) &&
		     trace_version(
			     &tracing, patches->pdata[i],
			     json_array_get(json_object_get(origin, "versions"),
					    i),
			     error);
	return ok;
}

gboolean
provenance_put(json_t *origin, ToolCall *call, Store *store,
	       const Commit *commit, const Slice *slice, GError **error)
{
	/* Of a squashed series, the parts that changed a file of that name. */
	static const char sql[] =
		"WITH post AS MATERIALIZED (SELECT l.patch_id, l.rank, EXISTS"
		"       (SELECT FROM patches p, unnest(p.paths) path WHERE p.id = l.patch_id"
		"           AND right('/' || path, length($2) + 1) = '/' || $2) AS has_file"
		"     FROM patch_links l WHERE l.sha = $1 ORDER BY l.rank LIMIT 60)"
		" SELECT s.patch_id AS _patch, s.version, s.label AS \"label?\", s.message_id,"
		"        " SQL_DAY("s.sent_at") " AS date, nullif(rank = 1, false) AS \"applied?\""
		"   FROM post JOIN series_patches s USING (patch_id)"
		"  WHERE has_file OR NOT EXISTS (SELECT FROM post o JOIN series_members t"
		"        USING (patch_id) WHERE o.has_file AND t.version_id = s.version_id)"
		"  ORDER BY s.sent_at, s.version, s.part";
	const Paths *paths = store_paths(store, error);
	const TaggedLine *first = slice->lines;

	while (first->tag.commit != commit->id)
		first++;

	g_autofree char *name =
		paths ? utf8_repair(path_base_name(
					    paths_name(paths, first->tag.path)),
				    -1) :
			NULL;
	g_autoptr(PGresult) rows =
		name ? db_query(call->db, sql,
				DB_PARAMS(db_text(commit->sha), db_text(name)),
				error) :
		       NULL;
	if (!rows)
		return FALSE;

	json_t *versions = json_put_array(origin, "versions");
	g_autoptr(Ids) patches = ids_new();

	json_put_array(origin, "comments");
	ids_add_column(patches, rows, 0);
	for (int row = 0; row < PQntuples(rows); row++)
		result_put_row(json_push_object(versions), rows, row);
	return patches->len == 0 || trace_file(origin, call, store, first->tag,
					       slice, patches, error);
}
