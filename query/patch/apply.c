#include "query/patch/apply.h"

#include "common/patch/equal.h"

#define NOT_IN_TREE G_MAXUINT32
#define NOWHERE G_MAXUINT

typedef struct {
	Span text;
	guint32 origin;	  /* its line in the tree's file, or NOT_IN_TREE */
	gboolean adds_cr; /* which its text lacks */
	gboolean lacks_newline;
} WorkLine;

typedef struct {
	GArray *lines;
	gboolean exists;
	const PatchFile *file; /* that the last step was from */
	gint64 shift;	       /* of that step's line numbers */
} Work;

static void
track_free(gpointer data)
{
	g_array_unref(((Track *)data)->steps);
	g_free(data);
}

static Track *
track_for(GPtrArray *tracks, GHashTable *by_name, const PatchFile *file)
{
	Track *track = file->action == PATCH_COPIES ?
			       NULL :
			       g_hash_table_lookup(by_name, file->old_path);

	if (!track) {
		track = g_new(Track, 1);
		*track = (Track){ file->old_path,
				  g_array_new(FALSE, FALSE, sizeof(Step)) };
		g_ptr_array_add(tracks, track);
	}
	if (file->action == PATCH_RENAMES)
		g_hash_table_remove(by_name, file->old_path);
	g_hash_table_insert(by_name, (gpointer)file->path, track);
	return track;
}

GPtrArray *
tracks_of_series(const GPtrArray *patches)
{
	GPtrArray *tracks = g_ptr_array_new_with_free_func(track_free);
	g_autoptr(GHashTable) by_name =
		g_hash_table_new(g_str_hash, g_str_equal);

	for (guint part = 0; part < patches->len; part++) {
		const ParsedPatch *parsed =
			((Patch *)patches->pdata[part])->parsed;

		for (guint f = 0; f < parsed->file_count; f++) {
			const PatchFile *file = &parsed->files[f];
			Track *track = track_for(tracks, by_name, file);

			for (guint h = 0; h < MAX(file->hunk_count, 1); h++) {
				Step step = { part, file,
					      file->hunk_count ?
						      &file->hunks[h] :
						      NULL };

				g_array_append_val(track->steps, step);
			}
		}
	}
	return tracks;
}

const TreeEntry *
patch_file_find(const PatchFile *file, const Tree *tree)
{
	const TreeEntry *found = tree_find(tree, file->old_path);

	/* Only git names files from the top of the tree. */
	if (found || file->action == PATCH_CREATES ||
	    span_starts(file->header, "diff --git a/"))
		return found;
	for (const char *slash = strchr(file->old_path, '/'); slash;
	     slash = strchr(slash + 1, '/'))
		if ((found = tree_find(tree, slash + 1)))
			return found;

	g_autofree char *ending = g_strconcat("/", file->old_path, NULL);

	for (guint32 i = 0; i < tree->count; i++)
		if (g_str_has_suffix(tree->entries[i].name, ending)) {
			if (found)
				return NULL;
			found = &tree->entries[i];
		}
	return found;
}

const TreeEntry *
track_find(const Track *track, const Tree *tree)
{
	return patch_file_find(g_array_index(track->steps, Step, 0).file, tree);
}

/* "absent" is the sign of the lines that the side lacks. */
static gboolean
matches_at(const GArray *lines, gint64 at, const PatchHunk *hunk, char absent)
{
	for (guint i = 0; i < hunk->line_count; i++) {
		if (hunk->lines[i].sign == absent)
			continue;
		if (!patch_lines_equal(
			    hunk->lines[i].text,
			    g_array_index(lines, WorkLine, at++).text))
			return FALSE;
	}
	return TRUE;
}

/* A line of a hunk whose size alone rules out most places in a file. */
typedef struct {
	guint index; /* in its side */
	gsize size;  /* without a final CR; 0 if the side has no such line */
} Probe;

static Probe
choose_probe(const PatchHunk *hunk, char absent)
{
	Probe probe = { 0 };

	for (guint i = 0, index = 0; i < hunk->line_count; i++) {
		Span text = hunk->lines[i].text;

		if (hunk->lines[i].sign == absent)
			continue;
		text.size -= span_last(text) == '\r';
		if (text.size > probe.size && patch_line_is_plain(text))
			probe = (Probe){ index, text.size };
		index++;
	}
	return probe;
}

static inline gboolean
probe_fits(Probe probe, const GArray *lines, gint64 at)
{
	if (probe.size == 0)
		return TRUE;

	gsize size = g_array_index(lines, WorkLine, at + probe.index).text.size;

	return size == probe.size || size == probe.size + 1;
}

/* The place nearest to the expected one where a side of the hunk is. */
static guint
find_side(const Work *work, const PatchHunk *hunk, char absent)
{
	guint count = absent == '+' ? hunk->old_count : hunk->new_count;
	gint64 last = (gint64)work->lines->len - count;
	gint64 expected = hunk->old_start - (hunk->old_count > 0) + work->shift;
	gboolean has_context = FALSE;

	for (guint i = 0; i < hunk->line_count; i++)
		has_context |= hunk->lines[i].sign == ' ';
	if (last < 0)
		return NOWHERE;

	/* A hunk that begins or ends with the file must do so again. */
	gboolean is_first = has_context && hunk->old_start <= 1;
	gboolean is_last =
		has_context && hunk->lines[hunk->line_count - 1].sign != ' ';
	gint64 low = is_last ? last : 0, high = is_first ? 0 : last;
	Probe probe = choose_probe(hunk, absent);

	expected = CLAMP(expected, 0, last);
	for (gint64 away = 0; expected - away >= low || expected + away <= high;
	     away++)
		for (gint64 at = expected + away; at >= expected - away;
		     at -= MAX(2 * away, 1))
			if (at >= low && at <= high &&
			    probe_fits(probe, work->lines, at) &&
			    matches_at(work->lines, at, hunk, absent))
				return (guint)at;
	return NOWHERE;
}

static void
widen(Outcome *outcome, const Work *work, guint index)
{
	guint32 origin =
		index < work->lines->len ?
			g_array_index(work->lines, WorkLine, index).origin :
			NOT_IN_TREE;

	if (origin == NOT_IN_TREE)
		return;
	outcome->start = outcome->end ? MIN(outcome->start, origin) : origin;
	outcome->end = MAX(outcome->end, origin + 1);
}

static void
mark_lines(Outcome *outcome, const Work *work, const PatchHunk *hunk, guint at)
{
	gboolean removes = FALSE;

	for (guint i = 0; i < hunk->line_count; i++)
		removes |= hunk->lines[i].sign == '-';
	for (guint i = 0; i < hunk->line_count; i++) {
		char sign = hunk->lines[i].sign;

		if (sign == '-') {
			widen(outcome, work, at);
		} else if (sign == '+' && !removes) {
			widen(outcome, work, at - 1);
			widen(outcome, work, at);
		}
		at += sign != '+';
	}
}

static gboolean
ends_with_cr(const Work *work, guint index)
{
	const WorkLine *line = &g_array_index(work->lines, WorkLine, index);

	return line->adds_cr || span_last(line->text) == '\r';
}

/* Whether a mailer has dropped the CRs of a hunk's lines, or added some. */
static gboolean
has_other_line_ends(const Work *work, const PatchHunk *hunk, guint at)
{
	for (const HunkLine *line = hunk->lines;
	     line < hunk->lines + hunk->line_count; line++)
		if (line->sign != '+' &&
		    line->has_cr != ends_with_cr(work, at++) &&
		    !line->lacks_newline)
			return TRUE;
	return FALSE;
}

static void
replace_lines(Work *work, const PatchHunk *hunk, guint at)
{
	g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(WorkLine));
	gboolean follows_file = has_other_line_ends(work, hunk, at);
	guint old = at;

	for (guint i = 0; i < hunk->line_count; i++) {
		WorkLine line = { hunk->lines[i].text, NOT_IN_TREE,
				  hunk->lines[i].has_cr,
				  hunk->lines[i].lacks_newline };

		if (follows_file)
			line.adds_cr =
				!line.lacks_newline &&
				ends_with_cr(work, old > at ? old - 1 : at);
		if (hunk->lines[i].sign != '+')
			line = g_array_index(work->lines, WorkLine, old++);
		if (hunk->lines[i].sign != '-')
			g_array_append_val(fresh, line);
	}
	if (old > at)
		g_array_remove_range(work->lines, at, old - at);
	g_array_insert_vals(work->lines, at, fresh->data, fresh->len);
}

static Outcome
apply_hunk(Work *work, const PatchHunk *hunk, gboolean may_apply)
{
	guint at = may_apply ? find_side(work, hunk, '+') : NOWHERE;
	Outcome outcome = { .status = HUNK_APPLIES };

	if (at == NOWHERE) {
		at = hunk->new_count ? find_side(work, hunk, '-') : NOWHERE;
		if (at == NOWHERE)
			return (Outcome){ .status = HUNK_CONFLICTS };
		outcome.status = HUNK_ALREADY_APPLIED;
	} else {
		mark_lines(&outcome, work, hunk, at);
		replace_lines(work, hunk, at);
	}
	outcome.line = at + 1;
	work->shift = (gint64)at + hunk->new_count - hunk->old_count -
		      (hunk->old_start - (hunk->old_count > 0));
	return outcome;
}

static Outcome
apply_step(Work *work, const Step *step)
{
	PatchAction action = step->file->action;
	gboolean is_first = work->file != step->file;
	gboolean is_in_the_way =
		action == PATCH_CREATES && is_first && work->exists;
	Outcome outcome = { .status = is_in_the_way ? HUNK_ALREADY_APPLIED :
						      HUNK_APPLIES };

	work->file = step->file;
	work->shift = is_first ? 0 : work->shift;
	work->exists |= action == PATCH_CREATES;
	if (!work->exists)
		return (Outcome){ .status = HUNK_NO_FILE };
	if (step->hunk)
		outcome = apply_hunk(work, step->hunk, !is_in_the_way);
	else if (is_in_the_way && work->lines->len > 0)
		outcome.status = HUNK_CONFLICTS;
	if (action == PATCH_DELETES && outcome.status == HUNK_APPLIES) {
		if (step->hunk && work->lines->len > 0)
			outcome.status = HUNK_CONFLICTS;
		g_array_set_size(work->lines, 0);
		work->exists = FALSE;
	}
	return outcome;
}

static gboolean
has_track(const GPtrArray *tracks, const char *path)
{
	for (guint i = 0; i < tracks->len; i++)
		if (g_str_equal(((const Track *)tracks->pdata[i])->path, path))
			return TRUE;
	return FALSE;
}

Outcome *
track_try(const ToolCall *call, const GPtrArray *tracks, guint index,
	  Store *store, const Tree *tree, GError **error)
{
	const Track *track = tracks->pdata[index];
	const TreeEntry *entry = track_find(track, tree);
	Outcome *outcomes = track_apply(call, track, store,
					entry ? entry->version : 0, error);

	for (guint i = 0; outcomes && entry && i < track->steps->len; i++) {
		const PatchFile *file =
			g_array_index(track->steps, Step, i).file;

		if (!g_str_equal(file->path, file->old_path) &&
		    tree_find(tree, file->path) &&
		    !has_track(tracks, file->path))
			outcomes[i] = (Outcome){ .status = HUNK_NAME_TAKEN };
	}
	return outcomes;
}

static GArray *
work_lines_of(Span text)
{
	g_auto(Lines) lines = { 0 };

	lines_init(&lines, text.data, text.size);

	GArray *work =
		g_array_sized_new(FALSE, FALSE, sizeof(WorkLine), lines.count);

	g_array_set_size(work, lines.count);
	for (guint32 i = 0; i < lines.count; i++)
		g_array_index(work, WorkLine, i) =
			(WorkLine){ .text = lines_span(&lines, i),
				    .origin = i };
	if (lines.count > 0 && span_last(text) != '\n')
		g_array_index(work, WorkLine, lines.count - 1).lacks_newline =
			TRUE;
	return work;
}

Outcome *
track_apply(const ToolCall *call, const Track *track, Store *store,
	    VersionId version, GError **error)
{
	g_autoptr(File) file =
		version ? store_file(store, version, error) : NULL;

	if (version && !file)
		return NULL;

	g_autoptr(GArray) lines =
		work_lines_of(file ? file_bytes(file) : span_of(""));
	Work work = { .lines = lines, .exists = version != 0 };
	g_autofree Outcome *outcomes = g_new(Outcome, track->steps->len);

	for (guint i = 0; i < track->steps->len; i++) {
		if (!tool_check_overtime(call, error))
			return NULL;
		outcomes[i] = apply_step(&work,
					 &g_array_index(track->steps, Step, i));
	}
	return g_steal_pointer(&outcomes);
}

static GString *
join_lines(const GArray *lines, gsize size_hint)
{
	GString *text = g_string_sized_new(size_hint);

	for (guint i = 0; i < lines->len; i++) {
		const WorkLine *line = &g_array_index(lines, WorkLine, i);

		g_string_append_len(text, line->text.data,
				    (gssize)line->text.size);
		if (line->adds_cr)
			g_string_append_c(text, '\r');
		if (!line->lacks_newline || i + 1 < lines->len)
			g_string_append_c(text, '\n');
	}
	return text;
}

gboolean
patch_file_apply(const ToolCall *call, const PatchFile *file, Span text,
		 GString **patched, const PatchHunk **failed, GError **error)
{
	g_autoptr(GArray) lines = work_lines_of(text);
	Work work = { .lines = lines };

	*patched = NULL;
	for (guint i = 0; i < file->hunk_count; i++) {
		if (!tool_check_overtime(call, error))
			return FALSE;
		if (apply_hunk(&work, &file->hunks[i], TRUE).status !=
		    HUNK_APPLIES) {
			*failed = &file->hunks[i];
			return TRUE;
		}
	}
	*patched = join_lines(lines, text.size + file->text.size);
	return TRUE;
}
