#include "query/code/sweep.h"

#include "common/history/graph.h"
#include "query/code/scan.h"

/* How often an edit must be made. docs/performance.md says how well they do. */
#define REPEATED 2
#define FEW 3
#define MANY 8
#define VAST 20

/* A statement with more edits than this was rewritten. */
#define MAX_EDITS 6

/* In a commit of fewer lines, any one edit may be the point. */
#define LARGE_COMMIT_LINES 100

/* A line that was only adapted has kept this much. */
#define ADAPTED_PERCENT 70

/* Added and dropped together; enough for "the" or "its". */
#define MAX_MISSPELT_LETTERS 4

/* A count ends after so many files that lack the edit, or statements in one. */
#define MAX_MISSES 4
#define MAX_COMPARED 200

/* With more files than this, the index says which may have the edit. */
#define FEW_FILES 4

/* A name that so many files may have has not gone from the tree. */
#define MAX_HOLDERS 40

/* A generated file says so within so many bytes, perhaps after a licence. */
#define HEAD_BYTES 2048

/* How often a commit made one edit. */
typedef struct {
	const Edit *edit;
	guint same;
	guint calls; /* for an argument: that changed, by whatever value */
	gboolean is_declared;
} EditCount;

const char *
sweep_name(Sweep sweep)
{
	static const char *const names[] = {
		[SWEEP_NONE] = "",
		[SWEEP_REWRAP] = "rewrap",
		[SWEEP_ADAPTATION] = "adaptation",
		[SWEEP_SPELLING] = "spelling",
		[SWEEP_TYPE] = "type",
		[SWEEP_ARGUMENT] = "argument",
		[SWEEP_REPLACEMENT] = "replacement",
		[SWEEP_RENAME] = "rename",
		[SWEEP_MOVE] = "move",
		[SWEEP_IMPORT] = "import",
		[SWEEP_REGENERATION] = "regeneration",
		[SWEEP_REVERT] = "revert",
	};

	return names[sweep];
}

static gboolean
has_text(Span text, Span word)
{
	return word.size == 0 ||
	       memmem(text.data, text.size, word.data, word.size);
}

static void
count_edits(EditCount *count, const Comparison *comparison)
{
	const GArray *edits = comparison->edits;
	const Edit *own = count->edit;

	if (own->kind == EDIT_IDIOM) {
		count->same +=
			span_compare(comparison->idiom, own->anchor) == 0;
		return;
	}
	for (guint i = 0; i < edits->len; i++) {
		const Edit *edit = &g_array_index(edits, Edit, i);

		if (span_compare(edit->anchor, own->anchor) != 0)
			continue;
		if (g_str_equal(edit->key, own->key)) {
			count->same++;
			count->is_declared |= edit->is_declaration;
		}
		if (edit->kind == EDIT_ARGUMENT &&
		    edit->key[0] == own->key[0]) {
			count->calls += !edit->is_declaration;
			count->is_declared |= edit->is_declaration;
		}
	}
}

static void
count_in_file(EditCount *count, const Pairing *pairing)
{
	const Edit *edit = count->edit;
	guint32 last = NO_STATEMENT;
	guint compared = 0;

	bitset_foreach(line, pairing->added, pairing->diff.new.count) {
		guint32 index = pairing->new.of_line[line];

		if (index == last || index == NO_STATEMENT)
			continue;
		last = index;

		Span text =
			edit->anchor_is_old ?
				pairing_old_text(pairing, index) :
				statement_text(
					&pairing->new,
					statements_peek(&pairing->new, index));
		if (!has_text(text, edit->anchor))
			continue;
		if (count->same >= VAST || compared++ >= MAX_COMPARED)
			return;

		Match match = pairing_match_in_place(pairing, index);
		g_auto(Comparison) comparison = { 0 };

		if (match.score == 0)
			match = pairing_match_moved(pairing, pairing, index);
		if (match.score == 0)
			continue;
		comparison_init(&comparison, &pairing->old, match.index,
				&pairing->new, line);
		count_edits(count, &comparison);
	}
}

/* Of many callers that pass one value, the one that passes another matters. */
static gboolean
is_routine_argument(const EditCount *count)
{
	static const char *const switches[] = { "+ true ", "+ false ", "+ 1 ",
						NULL };
	const Edit *edit = count->edit;

	/* To drop one parameter explains none of the others. */
	if (edit->key[0] == '-')
		return edit->is_declaration || count->calls >= REPEATED;

	/* Nothing explains a parameter as well as the commit that added it. */
	if (edit->is_declaration)
		return MAX(count->calls, count->same) >= MANY;
	if (count->same >= REPEATED)
		return count->calls + count->is_declared >= FEW;
	return count->calls >= FEW && count->is_declared &&
	       !span_is_any_nocase(span_of(edit->key), switches);
}

static gboolean
is_cleanup(Intent intent)
{
	return intent == INTENT_CLEANUP || intent == INTENT_RENAME;
}

static gboolean
is_fix(Intent intent)
{
	return intent == INTENT_FIX || intent == INTENT_CORRECTION;
}

static gboolean
is_enough(const EditCount *count, Intent intent)
{
	const Edit *edit = count->edit;
	gboolean tidies = is_cleanup(intent);

	if (is_fix(intent))
		return count->same >= VAST;
	switch (edit->kind) {
	case EDIT_NAME:
		return (intent == INTENT_RENAME && count->is_declared) ||
		       count->same >=
			       (tidies || count->is_declared ? REPEATED : MANY);
	case EDIT_TYPE:
		return tidies || count->same >= FEW;
	case EDIT_ARGUMENT:
		return (tidies && edit->key[0] == '-') ||
		       is_routine_argument(count);
	case EDIT_LOGIC:
	case EDIT_IDIOM:
		return count->same >= VAST;
	default:
		return count->same >= (tidies ? REPEATED : MANY);
	}
}

/*
 * Whether an edit that is not made often enough may be a sweep's all the same.
 */
static gboolean
is_doubtful(const EditCount *count, Intent intent)
{
	if (is_cleanup(intent))
		return TRUE;
	return MAX(count->same, count->calls) >=
	       (is_fix(intent) ? MANY : REPEATED);
}

/* The paths of a commit's files that may have a word. The caller frees it. */
static GHashTable *
find_holders(const Rewrite *rewrite, Span word, GError **error)
{
	g_autofree char *text = span_dup(word);
	g_autoptr(Tree) tree =
		store_tree(rewrite->store, rewrite->commit->id, error);
	g_autoptr(GPtrArray) entries =
		tree ? scan_candidates(rewrite->call, rewrite->store, tree,
				       text, error) :
		       NULL;
	GHashTable *paths =
		entries ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;

	for (guint i = 0; entries && i < entries->len; i++)
		g_hash_table_add(
			paths,
			(gpointer)((const TreeEntry *)entries->pdata[i])->name);
	return paths;
}

static gboolean
is_searchable(Span word)
{
	return word.size >= 3 &&
	       g_utf8_validate_len(word.data, word.size, NULL);
}

/*
 * The files that changed the least are the quickest to read, so they go first.
 */
static gboolean
count_in_other_files(EditCount *count, const Judge *judge, GError **error)
{
	Rewrite *rewrite = judge->rewrite;
	const GArray *changes = rewrite_changes(rewrite, error);
	Span anchor = count->edit->anchor;
	g_autoptr(GHashTable) holders = NULL;
	guint misses = 0;

	if (!changes || (changes->len > FEW_FILES && is_searchable(anchor) &&
			 !(holders = find_holders(rewrite, anchor, error))))
		return FALSE;
	for (guint i = changes->len; i-- > 0 &&
				     misses < MAX_MISSES + count->same &&
				     !is_enough(count, judge->intent);) {
		const FileChange *change =
			&g_array_index(changes, FileChange, i);
		guint before = count->same + count->calls;

		if (change->removed == 0 || change->added == 0 ||
		    (holders && !g_hash_table_contains(holders, change->path)))
			continue;

		const Pairing *pairing = rewrite_pairing(rewrite, i, error);
		if (!pairing)
			return FALSE;
		count_in_file(count, pairing);
		misses = count->same + count->calls > before ? 0 : misses + 1;
	}
	return TRUE;
}

static gboolean
has_name(const File *file, Span name)
{
	const char *end = file->text + file->size;

	for (const char *at = file->text;
	     (at = memmem(at, end - at, name.data, name.size)); at++)
		if ((at == file->text || !is_name_byte(at[-1])) &&
		    !is_name_byte(at[name.size]))
			return TRUE;
	return FALSE;
}

/* 1 if no file has a name after the commit, 0 if one may, or -1. */
static int
is_gone(const Rewrite *rewrite, Span name, GError **error)
{
	const Pairing *own = rewrite->own->pdata[0];

	if (!is_searchable(name) || has_name(own->diff.new_file, name))
		return 0;

	g_autofree char *text = span_dup(name);
	g_autoptr(Tree) tree =
		store_tree(rewrite->store, rewrite->commit->id, error);
	g_autoptr(GPtrArray) entries =
		tree ? scan_candidates(rewrite->call, rewrite->store, tree,
				       text, error) :
		       NULL;

	if (!entries)
		return -1;
	for (guint i = 0; i < entries->len; i++) {
		if (entries->len > MAX_HOLDERS)
			return 0;

		g_autoptr(File) file = store_file(
			rewrite->store,
			((const TreeEntry *)entries->pdata[i])->version, error);
		if (!file || has_name(file, name))
			return file ? 0 : -1;
	}
	return 1;
}

static gboolean
judge_edit(Judge *judge, const Edit *edit, Verdict *verdict, GError **error)
{
	static const Sweep sweeps[] = {
		[EDIT_LAYOUT] = SWEEP_REWRAP,
		[EDIT_NAME] = SWEEP_RENAME,
		[EDIT_TYPE] = SWEEP_TYPE,
		[EDIT_ARGUMENT] = SWEEP_ARGUMENT,
		[EDIT_LOGIC] = SWEEP_REPLACEMENT,
		[EDIT_OTHER] = SWEEP_REPLACEMENT,
		[EDIT_IDIOM] = SWEEP_REPLACEMENT,
	};
	const Rewrite *rewrite = judge->rewrite;
	EditCount count = { .edit = edit };

	*verdict = (Verdict){ sweeps[edit->kind], !is_fix(judge->intent) };
	if (edit->kind == EDIT_LAYOUT)
		return TRUE;
	count_in_file(&count,
		      rewrite->copy ? rewrite->copy : rewrite->own->pdata[0]);
	if (!is_enough(&count, judge->intent) &&
	    !count_in_other_files(&count, judge, error))
		return FALSE;
	verdict->is_sure = is_enough(&count, judge->intent);

	/*
	 * Another name may be a fix, but not if the old one is gone. A
	 * library's function proves nothing by that: it goes with its last
	 * call.
	 */
	if (!verdict->is_sure && edit->kind == EDIT_NAME &&
	    (!edit->is_callee || judge->intent == INTENT_RENAME) &&
	    !is_fix(judge->intent)) {
		int gone = is_gone(rewrite, edit->old_name, error);

		if (gone < 0)
			return FALSE;
		verdict->is_sure = gone && (count.same >= REPEATED ||
					    judge->intent == INTENT_RENAME);
	}
	if (!verdict->is_sure && !is_doubtful(&count, judge->intent))
		verdict->sweep = SWEEP_NONE;
	return TRUE;
}

static const Verdict *
verdict_of(Judge *judge, const Edit *edit, GError **error)
{
	g_autofree char *key = g_strdup_printf("%d %.*s %s", edit->kind,
					       (int)edit->anchor.size,
					       edit->anchor.data, edit->key);

	if (!judge->verdicts)
		judge->verdicts = g_hash_table_new_full(g_str_hash, g_str_equal,
							g_free, g_free);

	Verdict *known = g_hash_table_lookup(judge->verdicts, key), verdict;
	if (known || !judge_edit(judge, edit, &verdict, error))
		return known;
	known = g_memdup2(&verdict, sizeof verdict);
	g_hash_table_insert(judge->verdicts, g_steal_pointer(&key), known);
	return known;
}

/* What the change would be if it had no edits. */
static Verdict
judge_place(const Judge *judge, Whence whence)
{
	const Commit *commit = judge->rewrite->commit;
	gboolean fixes = is_fix(judge->intent);

	switch (whence) {
	case FROM_A_REORDERING:
		return (Verdict){ SWEEP_MOVE, FALSE };
	case FROM_A_MOVE:
		return (Verdict){ SWEEP_MOVE, !fixes };
	case FROM_AN_IMPORT:
		return (Verdict){ SWEEP_IMPORT, !fixes };
	case FROM_A_PATTERN:
		return (Verdict){ SWEEP_IMPORT, FALSE };
	case FROM_A_REVERT:
		/* A small revert is usually the fix of a regression. */
		return (Verdict){ SWEEP_REVERT,
				  !fixes && commit->added + commit->removed >=
						    VAST };
	default:
		return (Verdict){ SWEEP_REWRAP, TRUE };
	}
}

/* Whether an edit of prose changes a few letters, and cannot turn the sense. */
static gboolean
is_spelling(const Edit *edit)
{
	static const char *const negations[] = { "no",	  "not",    "t",
						 "never", "cannot", NULL };
	int surplus[26] = { 0 }, side = 1, changed = 0;

	for (const char *at = edit->key; *at; at++)
		if (g_ascii_isdigit(*at))
			return FALSE;
		else if (g_ascii_isalpha(*at))
			surplus[g_ascii_tolower(*at) - 'a'] += side;
		else if (*at == '\n')
			side = -1;
	for (gsize i = 0; i < G_N_ELEMENTS(surplus); i++)
		changed += ABS(surplus[i]);
	return changed <= MAX_MISSPELT_LETTERS &&
	       !span_is_any_nocase(edit->anchor, negations);
}

/* Whether a large update changed a statement within a generated file. */
static gboolean
is_regeneration(const Judge *judge, const Predecessor *before)
{
	static const char *const marks[] = { "generated by",
					     "generated from",
					     "generated automatically",
					     "automatically generated",
					     "auto-generated",
					     "autogenerated",
					     "@generated",
					     "do not edit" };
	const Pairing *own = judge->rewrite->own->pdata[0];
	const File *file = own->diff.new_file;

	if (judge->intent != INTENT_UPDATE ||
	    before->version != own->old_version ||
	    judge->rewrite->commit->removed < VAST)
		return FALSE;

	g_autofree char *head = g_ascii_strdown(
		file->text, (gssize)MIN(file->size, HEAD_BYTES));

	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
		if (strstr(head, marks[i]))
			return TRUE;
	return FALSE;
}

/* "verdict" comes with what the statement's place says. */
static gboolean
judge_edits(Judge *judge, const Comparison *comparison, Verdict *verdict,
	    GError **error)
{
	const Edit *edits = (const Edit *)comparison->edits->data;
	Verdict place = *verdict;

	if (comparison->is_prose && (judge->intent == INTENT_WORDING ||
				     judge->intent == INTENT_CORRECTION)) {
		const Pairing *own = judge->rewrite->own->pdata[0];

		verdict->sweep = SWEEP_SPELLING;

		/* A file without tokens is a document, which users read. */
		if (is_fix(judge->intent) && own->new.tokens->len == 0)
			verdict->is_sure = FALSE;
		for (guint i = 0; i < comparison->edits->len; i++)
			verdict->is_sure =
				verdict->is_sure && is_spelling(&edits[i]);
		return TRUE;
	}
	for (guint i = 0;
	     i < comparison->edits->len && verdict->sweep != SWEEP_NONE; i++) {
		const Verdict *one = verdict_of(judge, &edits[i], error);

		if (!one)
			return FALSE;
		verdict->is_sure = verdict->is_sure && one->is_sure;
		verdict->sweep = one->sweep == SWEEP_NONE ?
					 SWEEP_NONE :
					 MAX(verdict->sweep, one->sweep);
	}
	if (verdict->is_sure || !place.is_sure || comparison->idiom.size == 0 ||
	    judge->rewrite->commit->removed < VAST)
		return TRUE;

	char no_key[] = "";
	const Verdict *whole =
		verdict_of(judge,
			   &(Edit){ .kind = EDIT_IDIOM,
				    .key = no_key,
				    .anchor = comparison->idiom },
			   error);

	if (whole && whole->is_sure)
		*verdict = (Verdict){ MAX(place.sweep, whole->sweep), TRUE };
	return whole != NULL;
}

static gboolean
changes_meaning(const Edit *edit)
{
	return edit->kind == EDIT_LOGIC || edit->is_callee ||
	       (edit->kind == EDIT_ARGUMENT && edit->is_declaration &&
		edit->key[0] == '+');
}

/* Whether a large commit only fitted a line to what it changed elsewhere. */
static gboolean
is_adaptation(const Judge *judge, guint32 line, const Predecessor *before,
	      Sweep likeness)
{
	const Commit *commit = judge->rewrite->commit;
	const Comparison *comparison = &before->comparison;

	/* A statement that was both moved and edited may be another one. */
	if (is_fix(judge->intent) || comparison->is_prose ||
	    before->whence != FROM_ITS_PLACE ||
	    commit->added + commit->removed < LARGE_COMMIT_LINES)
		return FALSE;

	/* A new name may be most of a short line. */
	gboolean only_renames = likeness == SWEEP_RENAME;
	gboolean keeps_most = comparison->kept_percent >= ADAPTED_PERCENT;

	for (guint i = 0; i < comparison->edits->len; i++) {
		const Edit *edit = &g_array_index(comparison->edits, Edit, i);

		if (line < edit->first_line || line > edit->last_line)
			continue;
		only_renames = only_renames && edit->kind == EDIT_NAME;
		keeps_most = keeps_most && !changes_meaning(edit);
	}
	return only_renames || keeps_most;
}

gboolean
judge_line(Judge *judge, guint32 line, const Predecessor *before,
	   Verdict *verdict, GError **error)
{
	const Rewrite *rewrite = judge->rewrite;
	const GArray *edits = before->comparison.edits;

	*verdict = (Verdict){ SWEEP_NONE, FALSE };
	if (before->whence == FROM_NOWHERE)
		return TRUE;
	if (judge->is_ignored) {
		*verdict = (Verdict){ SWEEP_REWRAP, TRUE };
		return TRUE;
	}
	if (!judge->knows_intent &&
	    !intent_of_commit(rewrite->store, rewrite->commit, &judge->intent,
			      error))
		return FALSE;
	judge->knows_intent = TRUE;
	if (edits->len > 0 && is_regeneration(judge, before)) {
		*verdict = (Verdict){ SWEEP_REGENERATION, TRUE };
		return TRUE;
	}
	if (edits->len > MAX_EDITS) {
		if (is_cleanup(judge->intent))
			verdict->sweep = SWEEP_REPLACEMENT;
		return TRUE;
	}
	*verdict = judge_place(judge, before->whence);

	/* A fix rewraps a paragraph only because it changed some of it. */
	if (is_fix(judge->intent) && before->comparison.is_prose &&
	    edits->len == 0)
		verdict->is_sure = FALSE;
	if (edits->len > 0 &&
	    !judge_edits(judge, &before->comparison, verdict, error))
		return FALSE;
	if (!verdict->is_sure &&
	    is_adaptation(judge, line, before, verdict->sweep))
		verdict->sweep = SWEEP_ADAPTATION;
	return TRUE;
}

void
judge_clear(Judge *judge)
{
	g_clear_pointer(&judge->verdicts, g_hash_table_unref);
}
