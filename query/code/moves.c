#include "query/code/moves.h"

#include "common/history/paths.h"
#include "common/patch/equal.h"
#include "query/code/changes.h"
#include "query/code/intent.h"

/* As in git: the letters and digits that make a move, in a file and across. */
#define MOVED_WITHIN 20
#define MOVED_ACROSS 40

#define MAX_PLACES 50
#define SMALL_COMMIT_LINES 10

/* One file of a commit, with what the commit took from it and gave it. */
typedef struct {
	const FileChange *change;
	FileDiff diff;
	guint32 *removed_by, *added_by; /* for each line, 1 + its hunk, or 0 */
	guint64 *old_hashes;		/* of the removed lines */
} ChangedFile;

static void
changed_file_clear(ChangedFile *file)
{
	file_diff_clear(&file->diff);
	g_free(file->removed_by);
	g_free(file->added_by);
	g_free(file->old_hashes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChangedFile, changed_file_clear)

static gboolean
changed_file_load(ChangedFile *file, Store *store, const FileChange *change,
		  GError **error)
{
	FileDiff *diff = &file->diff;

	if (!file_diff_load(diff, store, change->old_version, change->version,
			    DIFF_AS_BLAME, error))
		return FALSE;
	file->change = change;
	file->removed_by = g_new0(guint32, diff->old.count + 1);
	file->added_by = g_new0(guint32, diff->new.count + 1);
	file->old_hashes = g_new0(guint64, diff->old.count + 1);
	for (guint h = 0; h < diff->hunks->len; h++) {
		Hunk hunk = g_array_index(diff->hunks, Hunk, h);

		for (guint32 i = hunk.old_start;
		     i < hunk.old_start + hunk.old_count; i++) {
			file->removed_by[i] = h + 1;
			file->old_hashes[i] =
				patch_line_hash(lines_span(&diff->old, i));
		}
		for (guint32 i = 0; i < hunk.new_count; i++)
			file->added_by[hunk.new_start + i] = h + 1;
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
run_letters(const ChangedFile *from, guint32 old, const ChangedFile *to,
	    guint32 new, int step)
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
find_source(const ChangedFile *from, const ChangedFile *to, guint32 new)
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

gboolean
moves_may_reorder(const Store *store, const Commit *commit, SourceId id,
		  const Lines *old, guint32 from, guint32 to)
{
	if (!g_ascii_isspace(span_at(lines_span(old, from), 0)) ||
	    (commit->added > SMALL_COMMIT_LINES &&
	     intent_of_subject(commit->subject) != INTENT_FIX))
		return FALSE;

	g_autoptr(Source) source =
		source_of_text(store, id, (Span){ old->text, old->size });

	return outline_function_of_line(&source->outline, from) ==
	       outline_function_of_line(&source->outline, to);
}

/* A block that is only indented can fall into several hunks too. */
static gboolean
is_reordered(const Store *store, const Commit *commit, const ChangedFile *file,
	     guint32 old, guint32 new)
{
	const FileDiff *diff = &file->diff;
	SourceId id = { file->change->old_version, file->change->old_path };
	Hunk place = g_array_index(diff->hunks, Hunk, file->added_by[new] - 1);

	return file->removed_by[old] != file->added_by[new] &&
	       span_compare(lines_span(&diff->old, old),
			    lines_span(&diff->new, new)) == 0 &&
	       moves_may_reorder(store, commit, id, &diff->old, old,
				 place.old_start);
}

static gboolean
is_waiting(const TaggedLine *line, Tag change)
{
	return line->tag.commit == change.commit &&
	       line->tag.path == change.path;
}

static gint64
pass_lines(Store *store, Slice *slice, Tag change, const ChangedFile *from,
	   const ChangedFile *to, GError **error)
{
	g_autoptr(Commit) commit = store_commit(store, change.commit, error);
	g_autoptr(Version) version = NULL;
	gint64 passed = 0;

	if (!commit)
		return -1;
	for (TaggedLine *line = slice->lines;
	     line < slice->lines + slice->count; line++) {
		guint32 old =
			is_waiting(line, change) &&
					line->tag.line < to->diff.new.count ?
				find_source(from, to, line->tag.line) :
				G_MAXUINT32;

		if (old == G_MAXUINT32 ||
		    (from == to &&
		     is_reordered(store, commit, to, old, line->tag.line)))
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
	  ChangedFile *to, const FileChange *target, GError **error)
{
	g_autoptr(File) old = store_file(store, source->old_version, error);
	g_auto(ChangedFile) from = { 0 };

	if (!old)
		return -1;
	if (source != target && !may_be_source(old, slice, change))
		return 0;
	if ((!to->change && !changed_file_load(to, store, target, error)) ||
	    (source != target &&
	     !changed_file_load(&from, store, source, error)))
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
	g_auto(ChangedFile) to = { 0 };
	gint64 passed = 0;

	for (guint i = 0; i < changes->len; i++)
		if (g_str_equal(all[i].path, path))
			target = &all[i];
	if (target && target->removed > 0)
		passed = pass_from(store, slice, change, target, &to, target,
				   error);
	for (guint i = 0;
	     target && passed >= 0 && i < MIN(changes->len, MAX_MOVE_SOURCES);
	     i++) {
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

GArray *
moves_changes_by_loss(ToolCall *call, Store *store, CommitId commit,
		      GError **error)
{
	GArray *changes = changes_of_commit(call, store, commit, error);

	if (changes)
		g_array_sort(changes, compare_losses);
	return changes;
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

		g_autoptr(GArray) changes = moves_changes_by_loss(
			call, store, change.commit, error);
		if (!changes)
			return -1;

		gint64 more = pass_change(store, slice, change, changes, error);
		if (more < 0)
			return -1;
		passed += more;
	}
	return passed;
}
