#include "query/code/moves.h"

#include "common/history/paths.h"
#include "common/patch/equal.h"
#include "query/code/changes.h"

/* As in git: the letters and digits that make a move, in a file and across. */
#define MOVED_WITHIN 20
#define MOVED_ACROSS 40

/* Of a commit's other files, those that lost the most lines are searched. */
#define MAX_SOURCES 12
#define MAX_PLACES 50

/* One file of a commit, with what the commit took from it and gave it. */
typedef struct {
	const FileChange *change;
	FileDiff diff;
	guint32 *removed_by, *added_by; /* for each line, 1 + its hunk, or 0 */
	guint64 *old_hashes;		/* of the removed lines */
} Edit;

static void
edit_clear(Edit *edit)
{
	file_diff_clear(&edit->diff);
	g_free(edit->removed_by);
	g_free(edit->added_by);
	g_free(edit->old_hashes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, edit_clear)

static gboolean
edit_load(Edit *edit, Store *store, const FileChange *change, GError **error)
{
	FileDiff *diff = &edit->diff;

	if (!file_diff_load(diff, store, change->old_version, change->version,
			    DIFF_AS_BLAME, error))
		return FALSE;
	edit->change = change;
	edit->removed_by = g_new0(guint32, diff->old.count + 1);
	edit->added_by = g_new0(guint32, diff->new.count + 1);
	edit->old_hashes = g_new0(guint64, diff->old.count + 1);
	for (guint h = 0; h < diff->hunks->len; h++) {
		Hunk hunk = g_array_index(diff->hunks, Hunk, h);

		for (guint32 i = hunk.old_start;
		     i < hunk.old_start + hunk.old_count; i++) {
			edit->removed_by[i] = h + 1;
			edit->old_hashes[i] =
				patch_line_hash(lines_span(&diff->old, i));
		}
		for (guint32 i = 0; i < hunk.new_count; i++)
			edit->added_by[hunk.new_start + i] = h + 1;
	}
	return TRUE;
}

static guint
letters_in(Span text)
{
	guint letters = 0;

	for (gsize i = 0; i < text.size; i++)
		letters += g_ascii_isalnum(text.data[i]);
	return letters;
}

/* The letters of the lines that moved along, going one way from a pair. */
static guint
run_letters(const Edit *from, guint32 old, const Edit *to, guint32 new,
	    int step)
{
	guint letters = 0;

	for (; letters < 10 * MOVED_ACROSS && old < from->diff.old.count &&
	       new < to->diff.new.count;
	     old += (guint32)step, new += (guint32)step) {
		Span text = lines_span(&to->diff.new, new);

		if (!to->added_by[new] || !from->removed_by[old] ||
		    from->old_hashes[old] != patch_line_hash(text))
			break;
		letters += letters_in(text);
	}
	return letters;
}

/* The old line that a new one was moved from, or G_MAXUINT32. */
static guint32
find_source(const Edit *from, const Edit *to, guint32 new)
{
	guint64 hash = patch_line_hash(lines_span(&to->diff.new, new));
	guint most = (from == to ? MOVED_WITHIN : MOVED_ACROSS) - 1, places = 0;
	guint32 best = G_MAXUINT32;

	for (guint32 old = 0; old < from->diff.old.count && places < MAX_PLACES;
	     old++) {
		if (!from->removed_by[old] || from->old_hashes[old] != hash)
			continue;

		guint letters = run_letters(from, old, to, new, 1) +
				run_letters(from, old - 1, to, new - 1, -1);

		/* A line that was indented where it stood needs no company. */
		if (from == to && from->removed_by[old] == to->added_by[new] &&
		    letters > 0)
			letters += MOVED_WITHIN;
		if (letters > most) {
			most = letters;
			best = old;
		}
		places++;
	}
	return best;
}

static gboolean
is_waiting(const TaggedLine *line, Tag change)
{
	return line->tag.commit == change.commit &&
	       line->tag.path == change.path;
}

static gint64
pass_lines(Store *store, Slice *slice, Tag change, const Edit *from,
	   const Edit *to, GError **error)
{
	g_autoptr(Version) version = NULL;
	gint64 passed = 0;

	for (TaggedLine *line = slice->lines;
	     line < slice->lines + slice->count; line++) {
		guint32 old =
			is_waiting(line, change) &&
					line->tag.line < to->diff.new.count ?
				find_source(from, to, line->tag.line) :
				G_MAXUINT32;

		if (old == G_MAXUINT32)
			continue;
		if (!version)
			version = store_version(
				store, from->change->old_version, error);

		g_autoptr(Slice) source =
			version ? store_slice(store, version, old, old + 1,
					      error) :
				  NULL;

		if (!source)
			return -1;
		line->tag = source->lines[0].tag;
		passed++;
	}
	return passed;
}

/* Far cheaper than a diff: whether the old file has any of the lines at all. */
static gboolean
may_be_source(const File *old, const Slice *slice, Tag change)
{
	for (guint32 i = 0; i < slice->count; i++) {
		Span text = span_trim(slice->lines[i].text);

		if (is_waiting(&slice->lines[i], change) &&
		    (letters_in(text) > 3 || slice->count == 1) &&
		    memmem(old->text, old->size, text.data, text.size))
			return TRUE;
	}
	return FALSE;
}

static gint64
pass_from(Store *store, Slice *slice, Tag change, const FileChange *source,
	  Edit *to, const FileChange *target, GError **error)
{
	g_autoptr(File) old = store_file(store, source->old_version, error);
	g_auto(Edit) from = { 0 };

	if (!old)
		return -1;
	if (source != target && !may_be_source(old, slice, change))
		return 0;
	if ((!to->change && !edit_load(to, store, target, error)) ||
	    (source != target && !edit_load(&from, store, source, error)))
		return -1;
	return pass_lines(store, slice, change, source == target ? to : &from,
			  to, error);
}

static gint64
pass_change(Store *store, Slice *slice, Tag change, const GArray *changes,
	    GError **error)
{
	const FileChange *all = (const FileChange *)changes->data,
			 *target = NULL;
	const char *path = paths_name(store_paths(store, NULL), change.path);
	g_auto(Edit) to = { 0 };
	gint64 passed = 0;

	for (guint i = 0; i < changes->len; i++)
		if (g_str_equal(all[i].path, path))
			target = &all[i];
	if (target && target->removed > 0)
		passed = pass_from(store, slice, change, target, &to, target,
				   error);
	for (guint i = 0;
	     target && passed >= 0 && i < MIN(changes->len, MAX_SOURCES); i++) {
		gint64 more = &all[i] == target || all[i].removed == 0 ?
				      0 :
				      pass_from(store, slice, change, &all[i],
						&to, target, error);

		passed = more < 0 ? more : passed + more;
	}
	return passed;
}

static int
compare_losses(gconstpointer one, gconstpointer other)
{
	const FileChange *a = one, *b = other;

	return (a->removed < b->removed) - (a->removed > b->removed);
}

gint64
moves_look_through(ToolCall *call, Store *store, Slice *slice,
		   const Ids *commits, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	gint64 passed = 0;

	if (!store_paths(store, error))
		return -1;
	for (guint32 i = 0; i < slice->count && !tool_out_of_time(call); i++) {
		Tag change = slice->lines[i].tag;
		guint64 key = (guint64)change.commit << 32 | change.path;

		if (!ids_contain(commits, change.commit) ||
		    !g_hash_table_add(seen, g_memdup2(&key, sizeof(key))))
			continue;

		g_autoptr(GArray) changes =
			changes_of_commit(call, store, change.commit, error);
		if (!changes)
			return -1;
		g_array_sort(changes, compare_losses);

		gint64 more = pass_change(store, slice, change, changes, error);
		if (more < 0)
			return -1;
		passed += more;
	}
	return passed;
}
