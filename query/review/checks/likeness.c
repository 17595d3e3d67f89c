#include "query/review/checks/likeness.h"

#include "common/text/path.h"

#define IDENTICAL_PERCENT 90

/* Smaller parts of two series may be alike by chance. */
#define MIN_SHARED_LINES 3

GArray *
edits_of_parts(const GPtrArray *patches)
{
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(Edits));

	g_array_set_clear_func(parts, (GDestroyNotify)edits_clear);
	g_array_set_size(parts, patches->len);
	for (guint i = 0; i < patches->len; i++)
		edits_init(&g_array_index(parts, Edits, i),
			   (Patch **)patches->pdata + i, 1);
	return parts;
}

/* The first Edit of the file that has most of the changed lines; or NULL. */
static const Edit *
find_main_file(const Edits *edits)
{
	const Edit *first = NULL, *best = NULL;
	guint total = 0, in_file = 0, most = 0;

	for (guint i = 0; i < edits->list->len; i++) {
		const Edit *edit = edits_at(edits, i);

		if (!first || first->file != edit->file) {
			first = edit;
			in_file = 0;
		}
		total += edit->added + edit->removed;
		in_file += edit->added + edit->removed;
		if (in_file > most) {
			most = in_file;
			best = first;
		}
	}
	return 2 * most > total ? best : NULL;
}

static gboolean
replaces_most(const Edits *edits, const char *path, const Edits *other,
	      guint least)
{
	Share removed = edits_overlap(edits, path, other, SAME_WAY).removed;

	return removed.shared >= least && share_is_large(removed);
}

/* Where tests are only numbered, the maintainer numbers each as it is applied.
 */
static gboolean
are_rivals(const Edits *ours, const Edits *theirs, guint least, FileLine *place)
{
	const Edit *own = find_main_file(ours), *other = find_main_file(theirs);

	if (!own || !other || !g_str_equal(own->place.path, other->place.path))
		return FALSE;
	*place = own->place;
	if (own->file->action == PATCH_CREATES)
		return other->file->action == PATCH_CREATES &&
		       !g_ascii_isdigit(*path_base_name(place->path));
	return replaces_most(ours, place->path, theirs, least) &&
	       replaces_most(theirs, place->path, ours, least);
}

static gboolean
is_nearly_all(Share share)
{
	return 100 * (guint64)share.shared >=
	       IDENTICAL_PERCENT * (guint64)share.total;
}

static gboolean
changes_path(const Edits *edits, const char *path)
{
	for (guint i = 0; i < edits->list->len; i++)
		if (g_str_equal(edits_at(edits, i)->place.path, path))
			return TRUE;
	return FALSE;
}

static gboolean
share_a_file(const Edits *ours, const Edits *theirs)
{
	for (guint i = 0; i < ours->list->len; i++) {
		const Edit *edit = edits_at(ours, i);

		if ((i == 0 || edit->file != edits_at(ours, i - 1)->file) &&
		    changes_path(theirs, edit->place.path))
			return TRUE;
	}
	return FALSE;
}

static Likeness
compare_parts(const Edits *ours, const Edits *theirs, guint least,
	      FileLine *place)
{
	if (!share_a_file(ours, theirs))
		return LIKENESS_NONE;

	Overlap own = edits_overlap(ours, NULL, theirs, SAME_WAY),
		other = edits_overlap(theirs, NULL, ours, SAME_WAY);
	gboolean is_identical =
		is_nearly_all(own.all) && is_nearly_all(other.all);
	const Edit *main_file = find_main_file(ours);

	/* Two new tests may be mostly the same boilerplate. */
	if (own.all.shared < (is_identical ? least : MIN_SHARED_LINES) ||
	    !share_is_large(own.all) || !share_is_large(other.all) ||
	    !changes_path(theirs, own.place.path) ||
	    (!is_identical && main_file &&
	     main_file->file->action == PATCH_CREATES))
		return are_rivals(ours, theirs, least, place) ? LIKENESS_RIVAL :
								LIKENESS_NONE;
	*place = own.place;
	return is_identical ? LIKENESS_IDENTICAL : LIKENESS_SAME;
}

Match
match_parts(const ToolCall *call, const GArray *ours, const GArray *theirs)
{
	guint least = ours->len + theirs->len == 2 ? 1 : MIN_SHARED_LINES;
	Match best = { .likeness = LIKENESS_NONE };

	for (guint i = 0; i < theirs->len && !tool_out_of_time(call); i++)
		for (guint k = 0; k < ours->len; k++) {
			Match match = { .part = i };

			match.likeness =
				compare_parts(&g_array_index(ours, Edits, k),
					      &g_array_index(theirs, Edits, i),
					      least, &match.place);
			if (match.likeness > best.likeness)
				best = match;
		}
	return best;
}
