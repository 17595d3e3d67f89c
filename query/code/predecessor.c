#include "query/code/predecessor.h"

#include "common/history/delta.h"
#include "query/code/copies.h"
#include "query/code/intent.h"
#include "query/code/moves.h"
#include "query/code/origins.h"

/* Of a line of prose, this much must be old for it to be the same line. */
#define SAME_PROSE_PERCENT 50

/* A file is searched for a statement if it had most of its longest words. */
#define KEYWORDS 3
#define SHORT_WEIGHT 24

/* A match in place is taken without a search if it scores this. */
#define SURE_IN_PLACE 300

/* Of the commits that one revert names. */
#define MAX_REVERTED 40

static const char *
own_path(const Rewrite *rewrite)
{
	return paths_name(store_paths(rewrite->store, NULL),
			  rewrite->version->path);
}

Rewrite *
rewrite_open(ToolCall *call, Store *store, CommitId commit, PathId path,
	     GError **error)
{
	g_autoptr(Rewrite) rewrite = g_new0(Rewrite, 1);
	DeltaEntry entry;

	rewrite->call = call;
	rewrite->store = store;
	rewrite->own =
		g_ptr_array_new_with_free_func((GDestroyNotify)pairing_free);
	rewrite->others = g_hash_table_new_full(NULL, NULL, NULL,
						(GDestroyNotify)pairing_free);
	if (!store_paths(store, error) ||
	    !store_entry(store, commit, path, &entry, error) ||
	    !(rewrite->commit = store_commit(store, commit, error)) ||
	    !(rewrite->version = store_version(store, entry.version, error)))
		return NULL;

	g_autoptr(GPtrArray) origins =
		version_origins(store, rewrite->version, error);
	for (guint i = 0; origins && i < MAX(origins->len, 1); i++) {
		Pairing *pairing = pairing_load(
			store,
			origins->len ? ((Version *)origins->pdata[i])->id : 0,
			entry.version, own_path(rewrite), error);

		if (!pairing)
			return NULL;
		g_ptr_array_add(rewrite->own, pairing);
	}
	return origins ? g_steal_pointer(&rewrite) : NULL;
}

void
rewrite_free(Rewrite *rewrite)
{
	g_clear_pointer(&rewrite->commit, cached_unref);
	g_clear_pointer(&rewrite->version, cached_unref);
	g_ptr_array_unref(rewrite->own);
	g_clear_pointer(&rewrite->changes, g_array_unref);
	g_hash_table_unref(rewrite->others);
	g_clear_pointer(&rewrite->copy, pairing_free);
	g_clear_pointer(&rewrite->restored, g_ptr_array_unref);
	g_free(rewrite);
}

const GArray *
rewrite_changes(Rewrite *rewrite, GError **error)
{
	if (rewrite->changes)
		return rewrite->changes;

	GArray *changes =
		rewrite->commit->files > 1 ?
			moves_changes_by_loss(rewrite->call, rewrite->store,
					      rewrite->commit->id, error) :
			g_array_new(FALSE, FALSE, sizeof(FileChange));

	for (guint i = 0; changes && i < changes->len; i++)
		if (g_str_equal(g_array_index(changes, FileChange, i).path,
				own_path(rewrite)))
			g_array_remove_index(changes, i);
	return rewrite->changes = changes;
}

const Pairing *
rewrite_pairing(Rewrite *rewrite, guint index, GError **error)
{
	const FileChange *change =
		&g_array_index(rewrite->changes, FileChange, index);
	Pairing *pairing =
		g_hash_table_lookup(rewrite->others, GUINT_TO_POINTER(index));

	if (!pairing &&
	    (pairing = pairing_load(rewrite->store, change->old_version,
				    change->version, change->path, error)))
		g_hash_table_insert(rewrite->others, GUINT_TO_POINTER(index),
				    pairing);
	return pairing;
}

typedef struct {
	const Pairing *from;
	Match match;
	Whence whence;
} Candidate;

static void
offer(Candidate *best, const Pairing *from, Match match, Whence whence)
{
	if (match.score > best->match.score)
		*best = (Candidate){ from, match, whence };
}

/*
 * The longest words of a statement, with those of its neighbours if it is
 * short.
 */
static guint
choose_keywords(const Statements *statements, guint32 index, Span *words)
{
	guint32 margin =
		statements_get(statements, index)->weight < SHORT_WEIGHT ? 2 :
									   0;
	guint count = 0;

	for (guint32 i = index - MIN(index, margin); i <= index + margin; i++) {
		const Statement *each = statements_get(statements, i);

		for (guint n = 0; each && n < each->count; n++) {
			Span word = each->terms[n].text;
			guint shortest = 0;
			gboolean is_known = word.size < 3;

			for (guint k = 0; k < count; k++) {
				is_known |= span_compare(words[k], word) == 0;
				if (words[k].size < words[shortest].size)
					shortest = k;
			}
			if (!is_known && count < KEYWORDS)
				words[count++] = word;
			else if (!is_known && word.size > words[shortest].size)
				words[shortest] = word;
		}
	}
	return count;
}

/*
 * Far cheaper than a diff. A rename may have changed a word, so one may lack.
 */
static gboolean
may_have(const File *file, const Span *words, guint count)
{
	guint found = 0;

	for (guint i = 0; i < count; i++)
		found += memmem(file->text, file->size, words[i].data,
				words[i].size) != NULL;
	return found > 0 && found + 1 >= count;
}

static gboolean
search_other_files(Rewrite *rewrite, guint32 index, Candidate *best,
		   GError **error)
{
	const Pairing *to = rewrite->own->pdata[0];
	const GArray *changes = rewrite_changes(rewrite, error);
	Span words[KEYWORDS];
	guint count = choose_keywords(&to->new, index, words);

	for (guint i = 0; changes && i < MIN(changes->len, MAX_MOVE_SOURCES);
	     i++) {
		const FileChange *change =
			&g_array_index(changes, FileChange, i);

		if (change->removed == 0)
			break;

		g_autoptr(File) old =
			store_file(rewrite->store, change->old_version, error);
		if (!old)
			return FALSE;
		if (!may_have(old, words, count))
			continue;

		const Pairing *from = rewrite_pairing(rewrite, i, error);
		if (!from)
			return FALSE;
		offer(best, from, pairing_match_moved(from, to, index),
		      FROM_A_MOVE);
	}
	return changes != NULL;
}

static gboolean
search_original(Rewrite *rewrite, guint32 index, Candidate *best,
		GError **error)
{
	if (!rewrite->knows_original) {
		Original original;

		if (!original_find(rewrite->call, rewrite->store,
				   rewrite->version, &original, error) ||
		    (original.version &&
		     !(rewrite->copy =
			       pairing_load(rewrite->store, original.version,
					    rewrite->version->id,
					    own_path(rewrite), error))))
			return FALSE;
		rewrite->knows_original = TRUE;
		rewrite->is_continued = original.is_continued;
	}

	const Pairing *copy = rewrite->copy;
	Whence whence = rewrite->is_continued ? FROM_AN_IMPORT : FROM_A_PATTERN;

	if (copy)
		offer(best, copy, pairing_match_in_place(copy, index), whence);
	if (copy && !best->from)
		offer(best, copy, pairing_match_moved(copy, copy, index),
		      whence);
	return TRUE;
}

/* A partial revert is linked as a fix, so every kind of link counts. */
static gboolean
load_restored(Rewrite *rewrite, GError **error)
{
	static const char sql[] =
		"SELECT c.parents[1] FROM followup_links f"
		"  JOIN history_commit c ON c.generation = $1 AND c.sha = f.target_sha"
		" WHERE f.sha = $2 AND c.id < $3 AND c.parents <> '{}'"
		" ORDER BY c.id DESC LIMIT $4";
	Store *store = rewrite->store;
	VersionId last = 0;

	rewrite->restored =
		g_ptr_array_new_with_free_func((GDestroyNotify)pairing_free);
	if (!subject_says_revert(rewrite->commit->subject))
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation),
			  db_text(rewrite->commit->sha),
			  db_int(rewrite->commit->id), db_int(MAX_REVERTED)),
		error);

	for (int i = 0; rows && i < PQntuples(rows); i++) {
		DeltaEntry entry;

		if (!store_entry(store, (CommitId)db_get_int(rows, i, 0),
				 rewrite->version->path, &entry, error))
			return FALSE;
		if (!entry.version || entry.version == last)
			continue;
		last = entry.version;

		Pairing *pairing =
			pairing_load(store, last, rewrite->version->id,
				     own_path(rewrite), error);
		if (!pairing)
			return FALSE;
		g_ptr_array_add(rewrite->restored, pairing);
	}
	return rows != NULL;
}

static gboolean
search_restored(Rewrite *rewrite, guint32 index, Candidate *best,
		GError **error)
{
	if (!rewrite->restored && !load_restored(rewrite, error))
		return FALSE;
	for (guint i = 0; i < rewrite->restored->len && !best->from; i++) {
		const Pairing *from = rewrite->restored->pdata[i];

		if (!pairing_changes(from, index))
			offer(best, from, pairing_match_in_place(from, index),
			      FROM_A_REVERT);
	}
	return TRUE;
}

static gboolean
find_statement(Rewrite *rewrite, guint32 index, Candidate *best, GError **error)
{
	const Pairing *first = rewrite->own->pdata[0];

	if (!search_restored(rewrite, index, best, error))
		return FALSE;
	if (best->from)
		return TRUE;
	for (guint i = 0; i < rewrite->own->len; i++)
		offer(best, rewrite->own->pdata[i],
		      pairing_match_in_place(rewrite->own->pdata[i], index),
		      FROM_ITS_PLACE);
	if (best->match.score >= SURE_IN_PLACE)
		return TRUE;

	Match moved = pairing_match_moved(first, first, index);
	if (best->from != first || moved.index != best->match.index)
		offer(best, first, moved, FROM_A_MOVE);
	if (best->from)
		return TRUE;
	return search_other_files(rewrite, index, best, error) &&
	       (best->from || first->old_version ||
		search_original(rewrite, index, best, error));
}

/* In a short line, one word may be most of it. */
static gboolean
is_new_prose(const Comparison *comparison)
{
	const GArray *edits = comparison->edits;

	return comparison->is_prose &&
	       comparison->kept_percent < SAME_PROSE_PERCENT &&
	       !(edits->len == 1 &&
		 g_array_index(edits, Edit, 0).kind == EDIT_NAME);
}

gboolean
rewrite_find_predecessor(Rewrite *rewrite, guint32 line, Predecessor *before,
			 GError **error)
{
	const Pairing *own = rewrite->own->pdata[0];
	guint32 index = line < own->diff.new.count ? own->new.of_line[line] :
						     NO_STATEMENT;
	Candidate best = { 0 };

	if (index != NO_STATEMENT &&
	    !find_statement(rewrite, index, &best, error))
		return FALSE;
	if (!best.from)
		return TRUE;

	const Statement *old =
		statements_peek(&best.from->old, best.match.index);

	comparison_init(&before->comparison, &best.from->old, best.match.index,
			&own->new, line);
	if (is_new_prose(&before->comparison))
		return TRUE;
	before->whence = best.whence;
	before->version = best.from->old_version;
	before->start = old->start;
	before->end = old->end;
	if (best.whence == FROM_A_MOVE && best.from == own && !old->is_prose &&
	    moves_may_reorder(rewrite->store, rewrite->commit,
			      (SourceId){ own->old_version, own_path(rewrite) },
			      &own->diff.old, old->start,
			      own->places[line].old_start))
		before->whence = FROM_A_REORDERING;
	return TRUE;
}
