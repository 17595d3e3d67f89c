/*
 * query/review/checks/undoing.c - a series that undoes a fix, or a revert
 *
 * To undo a revert is to repeat what was reverted.
 */
#include "query/code/intent.h"
#include "query/links/patches.h"
#include "query/review/checks/checks.h"
#include "query/symbols/words.h"

/* A larger commit is not read. Few fixes are as large. */
#define MAX_COMMIT_LINES 5000
#define MAX_FIX_FILES 20
#define SMALL_FIX_LINES 30

/* Of those that only removed lines from the series' files, and of reverts. */
#define MAX_REMOVALS 20
#define MAX_REMOVED_LINES 20

#define MAX_BLAMED_LINES 200

/* The reason for an older fix is mostly gone, with an old system or caller. */
#define MAX_AGE_SECONDS (5 * 365 * 86400)

/* Adds the commits that wrote the lines that the series removes. */
static gboolean
add_writers(const Checker *checker, Ids *commits, GError **error)
{
	for (guint i = 0; i < checker->review->trials->len; i++) {
		const HunkTrial *trial = review_trial(checker->review, i);
		Outcome lines = trial->outcome;

		if (lines.end == 0 || trial->step->file->removed == 0 ||
		    lines.end - lines.start > MAX_BLAMED_LINES)
			continue;

		g_autoptr(Version) version =
			tool_check_time(checker->call, error) ?
				store_version(checker->store, trial->version,
					      error) :
				NULL;
		g_autoptr(Slice) slice =
			version ? store_slice(checker->store, version,
					      lines.start, lines.end, error) :
				  NULL;
		if (!slice)
			return FALSE;

		for (guint32 n = 0; n < slice->count; n++)
			if (edits_have(
				    &checker->edits,
				    &(HunkLine){ .text = slice->lines[n].text,
						 .sign = '-' },
				    SAME_WAY))
				ids_add(commits, slice->lines[n].tag.commit);
	}
	return TRUE;
}

/* Adds the latest commits that may have left no line to find them by. */
static gboolean
add_removers(const Checker *checker, Ids *commits, GError **error)
{
	static const char sql[] =
		"SELECT DISTINCT h.commit, c.subject ILIKE '%revert%'"
		"  FROM unnest($2) wanted, LATERAL (SELECT * FROM history_change"
		"        WHERE generation = $1 AND path = wanted AND removed > 0 OFFSET 0) h,"
		"       LATERAL (SELECT * FROM history_commit"
		"        WHERE generation = $1 AND id = h.commit OFFSET 0) c"
		" WHERE h.added = 0 AND h.removed <= $3 OR c.subject ILIKE '%revert%'"
		" ORDER BY h.commit DESC";
	const Review *review = checker->review;
	g_autoptr(Ids) paths = ids_new();
	guint taken[2] = { 0 };

	for (guint i = 0; i < review->paths->len; i++)
		ids_add(paths, paths_find(review->tree->paths,
					  review->paths->pdata[i]));

	g_autoptr(PGresult) rows =
		db_query(checker->store->db, sql,
			 DB_PARAMS(db_int(checker->store->generation),
				   ids_param(paths), db_int(MAX_REMOVED_LINES)),
			 error);

	for (int row = 0; row < PQntuples(rows); row++) {
		CommitId commit = (CommitId)db_get_int(rows, row, 0);

		if (bitset_has(checker->ancestors, commit) &&
		    taken[db_get_bool(rows, row, 1)]++ < MAX_REMOVALS)
			ids_add(commits, commit);
	}
	return rows != NULL;
}

/*
 * Lines that are only added, or only removed, must be in the same place too.
 * Code that goes along with what is around it, or is rewritten, is not undone.
 */
static gboolean
edit_undoes(const Edit *edit, const Edit *earlier)
{
	return edit->added_sum == earlier->removed_sum &&
	       edit->removed_sum == earlier->added_sum &&
	       g_str_equal(edit->place.path, earlier->place.path) &&
	       ((edit->added && edit->removed) ||
		(edit->above && edit->above == earlier->above) ||
		(edit->below && edit->below == earlier->below) ||
		(edit->above == earlier->above &&
		 edit->below == earlier->below));
}

static gboolean
is_net_change(const Edits *edits, const Edit *edit)
{
	guint count = 0;

	for (const HunkLine *line = edit->first; line < edit->end; line++)
		count += edits_have(edits, line, SAME_WAY);
	return 2 * count > edit->added + edit->removed;
}

/* The first Edit of the series that undoes one of a fix's; or NULL. */
static const Edit *
find_undoing(const Edits *series, const Edits *fix)
{
	for (guint i = 0; i < series->list->len; i++)
		for (guint k = 0; k < fix->list->len; k++) {
			const Edit *edit = edits_at(series, i),
				   *earlier = edits_at(fix, k);

			if (edit_undoes(edit, earlier) &&
			    is_net_change(series, edit) &&
			    is_net_change(fix, earlier))
				return edit;
		}
	return NULL;
}

/* Without them, the code that they guarded is still there. */
static gboolean
has_only_conditionals(const Edit *edit)
{
	for (const HunkLine *line = edit->first; line < edit->end; line++)
		if (!span_starts_any(span_trim_start(line->text),
				     WORDS("#if", "#el", "#endif")))
			return FALSE;
	return TRUE;
}

static guint
count_added(const Edits *edits)
{
	guint count = 0;

	for (guint i = 0; i < edits->list->len; i++)
		count += edits_at(edits, i)->added;
	return count;
}

/*
 * In a larger change, other lines mostly do the commit's job or make it
 * needless. It is the series that does little else, and adds nothing of its
 * own, which may be a mistake. Nobody brings back a whole file by mistake.
 */
static Severity
severity_of(const Checker *checker, const Commit *undone, const Edits *edits)
{
	const Graph *graph = store_graph(checker->store, NULL);
	gint64 now = graph_node(graph, checker->review->base.commit)->time;
	Overlap own = edits_overlap(&checker->edits, NULL, edits, OTHER_WAY);
	const Edit *edit = find_undoing(&checker->edits, edits);

	if (!edit || edit->file->action != PATCH_MODIFIES ||
	    has_only_conditionals(edit) || !share_is_large(own.all) ||
	    count_added(&checker->edits) > own.all.shared - own.removed.shared)
		return SEVERITY_NOTE;
	return now - undone->time > MAX_AGE_SECONDS ||
			       prose_names(&checker->prose, undone) ?
		       SEVERITY_NOTE :
		       SEVERITY_WARNING;
}

static void
check_fix(const Checker *checker, const Commit *fix, const Edits *edits)
{
	const Edit *edit = find_undoing(&checker->edits, edits);
	if (!edit)
		return;

	/* Of a larger change, a stray line is seldom the one that fixed the
	 * fault. */
	if (!share_is_large(edits_overlap(edits, edit->place.path,
					  &checker->edits, OTHER_WAY)
				    .all) &&
	    (!edit->added || !edit->removed ||
	     fix->added + fix->removed > SMALL_FIX_LINES))
		return;

	gboolean is_whole = share_is_large(
		edits_overlap(edits, NULL, &checker->edits, OTHER_WAY).all);
	Finding *finding = findings_add(
		checker->findings, "undoes_fix",
		is_whole ? severity_of(checker, fix, edits) : SEVERITY_NOTE,
		edit->place,
		"This undoes %scommit " COMMIT_FORMAT ", which was a fix.",
		is_whole ? "" : "a part of ", COMMIT_ARGS(fix));

	finding_cite_commit(finding, fix->id);
}

static gboolean
check_revert(const Checker *checker, const Commit *revert, const Edits *edits,
	     GError **error)
{
	static const char sql[] =
		"SELECT c.addr FROM followup_links f JOIN code_commits c ON c.sha = f.target_sha"
		" WHERE f.sha = $1 AND f.kind = 'reverts' ORDER BY c.addr LIMIT 1";
	Overlap overlap =
		edits_overlap(edits, NULL, &checker->edits, OTHER_WAY);
	g_autoptr(Ids) targets = ids_new();
	g_autoptr(Commit) target = NULL;

	/* A line or two may come back by chance. */
	if (!share_is_large(overlap.all) ||
	    (overlap.all.shared < 3 && !find_undoing(&checker->edits, edits)))
		return TRUE;
	if (!ids_query(targets, checker->store->db, sql,
		       DB_PARAMS(db_text(revert->sha)), error) ||
	    (targets->len > 0 &&
	     !(target = store_commit(checker->store, ids_data(targets)[0],
				     error))))
		return FALSE;

	g_autofree char *what =
		target ? g_strdup_printf("commit " COMMIT_FORMAT ", which",
					 COMMIT_ARGS(target)) :
			 g_strdup("what");
	Finding *finding = findings_add(
		checker->findings, "repeats_reverted",
		target && prose_names(&checker->prose, target) ?
			SEVERITY_NOTE :
			severity_of(checker, revert, edits),
		edits_overlap(&checker->edits, NULL, edits, OTHER_WAY).place,
		"This repeats %s was reverted by " COMMIT_FORMAT ".", what,
		COMMIT_ARGS(revert));

	finding_cite_commit(finding, revert->id);
	finding_cite_commit(finding, target ? target->id : 0);
	return TRUE;
}

static gboolean
check_commit(const Checker *checker, const Commit *commit, GError **error)
{
	gboolean is_revert = subject_says_revert(commit->subject);
	Intent intent = INTENT_UNKNOWN;

	if (commit->added + commit->removed > MAX_COMMIT_LINES)
		return TRUE;
	if (!is_revert && commit->files <= MAX_FIX_FILES &&
	    !intent_of_commit(checker->store, commit, &intent, error))
		return FALSE;
	if (!is_revert && intent != INTENT_FIX)
		return TRUE;

	g_autoptr(Patch) patch =
		tool_check_time(checker->call, error) ?
			patch_of_commit(checker->call, checker->store, commit,
					NULL, error) :
			NULL;
	g_auto(Edits) edits = { 0 };

	if (!patch)
		return FALSE;
	edits_init(&edits, &patch, 1);
	if (is_revert)
		return check_revert(checker, commit, &edits, error);
	check_fix(checker, commit, &edits);
	return TRUE;
}

gboolean
check_undoing(const Checker *checker, GError **error)
{
	g_autoptr(Ids) ids = ids_new();

	if (!add_writers(checker, ids, error) ||
	    !add_removers(checker, ids, error))
		return FALSE;
	ids_sort(ids);

	g_autoptr(GPtrArray) commits =
		store_commits(checker->store, ids_data(ids), ids->len, error);

	for (guint i = commits ? commits->len : 0; i-- > 0;)
		if (!check_commit(checker, commits->pdata[i], error))
			return FALSE;
	return commits != NULL;
}
