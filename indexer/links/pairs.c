/*
 * indexer/links/pairs.c - the commits and patches that have changes in common
 *
 * The commits are indexed in memory by their lines, titles and author dates.
 * The patches, which are far larger, are read in rounds, and each looks its own
 * up in that index. Whether a pair is kept depends on its commit and its patch
 * alone.
 */
#include "common/parallel.h"
#include "common/postings/similarity.h"
#include "indexer/backlog.h"
#include "indexer/db/copy.h"
#include "indexer/links/hash_index.h"
#include "indexer/links/keys.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define PATCHES_PER_ROUND 2000

/* A pair is compared in full if either has this much of its lines in both. */
#define WORTH_COMPARING 0.1
#define WORTH_KEEPING 0.2

/* A diff this small may have had every line edited, so its file finds it. */
#define TINY_LINES 4
#define TINY_REACH DAYS(60)

typedef struct {
	CommitId id;
	gint64 time, authored;
	const char *subject;
	guint32 title; /* title_hash() */
	Fingerprint fingerprint;
	guint weight; /* of the lines that find it */
} Target;

/* Sums what one patch shares with each commit. A thread has its own. */
typedef struct {
	guint *shared; /* by target; 0 for those not in "candidates" */
	Ids *candidates;
	Copy *pairs;
} Accumulator;

typedef struct {
	CommitId read;
	const Ids *new_patches;
	PGresult *commits;
	Target *targets; /* by time */
	guint32 count;
	HashIndex *hash_index;
	Accumulator *accumulators;
	const PGresult *patches;
} Pairing;

static guint32
date_hash(gint64 time)
{
	return (guint32)time * 0x9e3779b1U;
}

static void
index_target(Pairing *pairing, guint32 number)
{
	Target *target = &pairing->targets[number];
	const Fingerprint *fingerprint = &target->fingerprint;

	for (guint32 i = 0; i < fingerprint->lines.count; i++)
		if (line_is_distinctive(fingerprint->lines.hashes[i])) {
			hash_index_add(pairing->hash_index,
				       fingerprint->lines.hashes[i], number);
			target->weight +=
				hash_weight(fingerprint->lines.hashes[i]);
		}
	hash_index_add(pairing->hash_index, date_hash(target->authored),
		       number);
	if (target->title)
		hash_index_add(pairing->hash_index, target->title, number);
	if (fingerprint->lines.count <= TINY_LINES)
		for (guint32 i = 0; i < fingerprint->files.count; i++)
			hash_index_add(pairing->hash_index,
				       fingerprint->files.hashes[i], number);
}

/* The new commits, and the old ones that a new patch could have become. */
static gboolean
load_targets(Pairing *pairing, Store *store, GError **error)
{
	static const char sql[] =
		"WITH near AS MATERIALIZED ("
		"  SELECT min(sent_at) - make_interval(secs => $4) AS first,"
		"         max(sent_at) + make_interval(secs => $5) AS last"
		"    FROM (SELECT sent_at FROM posts WHERE patch_id = ANY ($3) OFFSET 0) new)"
		" SELECT commit, committed_at, c.*, " FINGERPRINT_COLUMNS
		"   FROM commit_prints, LATERAL (SELECT subject, authored_at FROM history_commit"
		"          WHERE generation = $1 AND id = commit OFFSET 0) c"
		"  WHERE commit > $2 OR committed_at BETWEEN (SELECT first FROM near)"
		"                                        AND (SELECT last FROM near)"
		"  ORDER BY committed_at + interval '0', commit";

	progress_start("indexing commits' changes", 0);

	PGresult *rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(pairing->read),
			  ids_param(pairing->new_patches), db_int(POSTED_AFTER),
			  db_int(POSTED_BEFORE)),
		error);
	if (!rows)
		return FALSE;

	pairing->commits = rows;
	pairing->count = (guint32)PQntuples(rows);
	pairing->targets = g_new0(Target, pairing->count);
	for (int row = 0; row < PQntuples(rows); row++) {
		Target *target = &pairing->targets[row];

		target->id = (CommitId)db_get_int(rows, row, 0);
		target->time = db_get_time(rows, row, 1);
		target->subject = db_get_text(rows, row, 2);
		target->title = title_hash(target->subject);
		target->authored = db_get_time(rows, row, 3);
		fingerprint_read(&target->fingerprint, rows, row, 4);
		index_target(pairing, (guint32)row);
	}
	hash_index_seal(pairing->hash_index);
	return TRUE;
}

static guint32
first_target_at(const Pairing *pairing, gint64 time)
{
	guint32 low = 0, high = pairing->count;

	while (low < high) {
		guint32 middle = low + (high - low) / 2;

		if (pairing->targets[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
accumulate(Accumulator *accumulator, HashRange range, guint weight)
{
	for (const HashEntry *entry = range.first; entry < range.end; entry++) {
		if (!accumulator->shared[entry->number])
			ids_add(accumulator->candidates, entry->number);
		accumulator->shared[entry->number] += weight;
	}
}

/*
 * Finds the commits that share anything with a patch, and returns the weight of
 * the lines that it looked for. A title, a date, or the file of a tiny diff, is
 * enough.
 */
static guint
find_candidates(const Pairing *pairing, Accumulator *accumulator,
		const Fingerprint *fingerprint, guint32 title, gint64 sent)
{
	const guint enough = 1U << 16;
	const HashIndex *hash_index = pairing->hash_index;
	guint32 from = first_target_at(pairing, sent - POSTED_AFTER);
	guint32 to = first_target_at(pairing, sent + POSTED_BEFORE);
	guint32 soon = first_target_at(pairing, sent + TINY_REACH);
	guint weight = 0;

	for (guint32 i = 0; i < fingerprint->lines.count; i++) {
		guint32 line = fingerprint->lines.hashes[i];

		if (line_is_distinctive(line)) {
			accumulate(accumulator,
				   hash_index_find(hash_index, line, from, to),
				   hash_weight(line));
			weight += hash_weight(line);
		}
	}
	accumulate(accumulator,
		   hash_index_find(hash_index, date_hash(sent), from, to),
		   enough);
	if (title)
		accumulate(accumulator,
			   hash_index_find(hash_index, title, from, to),
			   enough);
	if (fingerprint->lines.count <= TINY_LINES)
		for (guint32 i = 0; i < fingerprint->files.count; i++)
			accumulate(accumulator,
				   hash_index_find(hash_index,
						   fingerprint->files.hashes[i],
						   from, soon),
				   enough);
	return weight;
}

static gboolean
is_revert(const char *title)
{
	return span_starts_nocase(span_of(title), "revert");
}

static void
compare(Accumulator *accumulator, const Target *target, guint32 patch,
	const Fingerprint *fingerprint, const char *title, gint64 sent)
{
	Overlap overlap =
		fingerprints_overlap(&target->fingerprint, fingerprint);
	double titles = is_revert(target->subject) == is_revert(title) ?
				text_similarity(target->subject, title) :
				0;

	if (MAX(overlap.of_one, overlap.of_other) < WORTH_KEEPING &&
	    titles < SAME_TITLE && sent != target->authored)
		return;
	copy_add(accumulator->pairs,
		 DB_PARAMS(copy_int4(target->id), copy_int4(patch),
			   copy_int4(overlap.weight),
			   thousandths(overlap.of_one),
			   thousandths(overlap.of_other),
			   thousandths(overlap.files), thousandths(titles),
			   db_bool(target->fingerprint.exact ==
				   fingerprint->exact)));
}

/* The rule of keys.h, without which a new commit could not find the patch. */
static gboolean
has_key_lines_of(const Target *target, const Fingerprint *patch)
{
	g_autoptr(Ids) lines = ids_new();
	guint shared = 0;

	fingerprint_key_lines(patch, lines);
	for (guint i = 0; i < lines->len; i++)
		shared += fingerprint_has_line(&target->fingerprint,
					       ids_data(lines)[i]);
	return shared >= KEY_LINES_SHARED;
}

static gboolean
pair_patch(gsize index, guint worker, gpointer data,
	   G_GNUC_UNUSED GError **error)
{
	const Pairing *pairing = data;
	Accumulator *accumulator = &pairing->accumulators[worker];
	int row = (int)index;
	guint32 patch = (guint32)db_get_int(pairing->patches, row, 0);
	const char *title = db_get_text(pairing->patches, row, 2);
	gint64 sent = db_get_time(pairing->patches, row, 1);
	guint32 titled = title_hash(title);
	gboolean is_new = ids_contain(pairing->new_patches, patch);
	g_auto(Fingerprint) fingerprint;

	fingerprint_read(&fingerprint, pairing->patches, row, 3);

	guint weight = find_candidates(pairing, accumulator, &fingerprint,
				       titled, sent);

	for (guint i = 0; i < accumulator->candidates->len; i++) {
		guint32 number = ids_data(accumulator->candidates)[i];
		const Target *target = &pairing->targets[number];
		guint shared = accumulator->shared[number];

		accumulator->shared[number] = 0;
		if ((is_new || target->id > pairing->read) &&
		    shared >= WORTH_COMPARING * MIN(weight, target->weight) &&
		    (fingerprints_share_file(&target->fingerprint,
					     &fingerprint) ||
		     (titled && titled == target->title) ||
		     (shared >= MANY_LINES &&
		      has_key_lines_of(target, &fingerprint))))
			compare(accumulator, target, patch, &fingerprint, title,
				sent);
	}
	g_array_set_size(accumulator->candidates, 0);
	return TRUE;
}

static gboolean
pair_round(Db *db, const Ids *patches, gpointer data, GError **error)
{
	static const char sql[] =
		"SELECT patch_id, sent_at, title, " FINGERPRINT_COLUMNS
		"  FROM patch_prints JOIN posts USING (patch_id)"
		" WHERE patch_id = ANY ($1)";
	Pairing *pairing = data;
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(patches)), error);
	if (!rows)
		return FALSE;

	pairing->patches = rows;
	parallel_for(PQntuples(rows), pair_patch, pairing, NULL);
	for (guint i = 0; i < parallel_workers(); i++)
		if (!copy_flush(pairing->accumulators[i].pairs, db, error))
			return FALSE;
	return TRUE;
}

/* The new patches, and the old ones that a new commit could have come from. */
static gboolean
find_patches(const Pairing *pairing, Db *db, Ids *patches, GError **error)
{
	g_auto(CommitKeys) keys = commit_keys_new();
	const Target *first = NULL, *last = NULL;

	for (guint32 i = 0; i < pairing->count; i++)
		if (pairing->targets[i].id > pairing->read) {
			last = &pairing->targets[i];
			first = first ? first : last;
			commit_keys_add(&keys, &last->fingerprint, last->title);
		}
	g_array_append_vals(patches, pairing->new_patches->data,
			    pairing->new_patches->len);
	if (first &&
	    !commit_keys_find(&keys, db, first->time - POSTED_BEFORE,
			      last->time + POSTED_AFTER, patches, error))
		return FALSE;
	ids_sort(patches);
	return TRUE;
}

static gboolean
pair_all(Pairing *pairing, Db *db, GError **error)
{
	g_autoptr(Ids) patches = ids_new();
	g_autofree Accumulator *accumulators =
		g_new0(Accumulator, parallel_workers());
	Backlog backlog = { "comparing patches with commits", patches,
			    .max_ids = PATCHES_PER_ROUND };

	for (guint i = 0; i < parallel_workers(); i++)
		accumulators[i] = (Accumulator){
			g_new0(guint, pairing->count), ids_new(),
			copy_new("COPY link_pairs FROM STDIN (FORMAT binary)")
		};
	pairing->accumulators = accumulators;

	gboolean ok = find_patches(pairing, db, patches, error) &&
		      backlog_drain(db, &backlog, pair_round, pairing, error);

	for (guint i = 0; i < parallel_workers(); i++) {
		g_free(accumulators[i].shared);
		g_array_unref(accumulators[i].candidates);
		copy_free(accumulators[i].pairs);
	}
	return ok;
}

gboolean
pairs_add(Store *store, CommitId read, const Ids *new_patches, GError **error)
{
	g_autoptr(HashIndex) hash_index = hash_index_new();
	Pairing pairing = { .read = read,
			    .new_patches = new_patches,
			    .hash_index = hash_index };
	gboolean ok =
		load_targets(&pairing, store, error) &&
		(pairing.count == 0 || pair_all(&pairing, store->db, error));

	for (guint32 i = 0; i < pairing.count; i++)
		fingerprint_clear(&pairing.targets[i].fingerprint);
	g_free(pairing.targets);
	PQclear(pairing.commits);
	return ok;
}
