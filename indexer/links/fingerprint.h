/*
 * indexer/links/fingerprint.h - the fingerprint of a diff
 *
 * A fingerprint is three sets of hashes. They say what a commit or a patch
 * changes, but not where or in what layout. README.md has an example.
 *
 * A set that outgrows its bound keeps its least hashes, as in MinHash. Two sets
 * are then compared among the hashes that are low enough for both to have kept.
 * A sketch is a fingerprint that is cut down further in the same way.
 */
#pragma once

#include "common/db/db.h"
#include "common/span.h"

/* What a line of ordinary length weighs. A lone brace weighs 1. */
#define LINE_WEIGHT 8

/* Weights of shared lines. Less than FEW_LINES could be chance. */
#define FEW_LINES (3 * LINE_WEIGHT)
#define MANY_LINES (10 * LINE_WEIGHT)
#define VERY_MANY_LINES (50 * LINE_WEIGHT)

typedef struct {
	guint32 *hashes; /* ascending, once the fingerprint is finished */
	guint32 count, room;
	guint32 limit; /* greater hashes were dropped */
} HashSet;

typedef struct {
	HashSet lines; /* each changed line with its sign, less white space */
	HashSet words; /* word pairs, which outlast edits and rewrapping */
	HashSet files; /* names without folders, which outlast moves */
	guint64 exact; /* of all changed lines, indentation included */
} Fingerprint;

/* How a fingerprint is kept in a table, in the order of fingerprint_read(). */
#define FINGERPRINT_COLUMNS "lines, words, files, exact"

/* Enough of those columns to tell how alike two diffs of one size are. */
#define SKETCH_HASHES 64
#define SKETCH_OF(set)                                                         \
	"substr(" set ", 1, 4 * " G_STRINGIFY(SKETCH_HASHES) "), "
#define SKETCH_COLUMNS                                                         \
	SKETCH_OF("lines") SKETCH_OF("words") SKETCH_OF("files") "exact"

void fingerprint_init(Fingerprint *fingerprint);
void fingerprint_clear(Fingerprint *fingerprint);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fingerprint, fingerprint_clear)

/* "scratch" is any string of the calling thread's. */
void fingerprint_add_line(Fingerprint *fingerprint, char sign, Span line,
			  GString *scratch);
void fingerprint_add_file(Fingerprint *fingerprint, const char *path);
void fingerprint_finish(Fingerprint *fingerprint);

/* A set of a finished fingerprint as a column's value. It borrows the set. */
DbParam hash_set_param(const HashSet *set);

/* The values of FINGERPRINT_COLUMNS, within DB_PARAMS(). */
#define FINGERPRINT_CELLS(fingerprint)                                         \
	hash_set_param(&(fingerprint)->lines),                                 \
		hash_set_param(&(fingerprint)->words),                         \
		hash_set_param(&(fingerprint)->files),                         \
		db_int((gint64)(fingerprint)->exact)

/* From FINGERPRINT_COLUMNS or SKETCH_COLUMNS, which begin at "column". */
void fingerprint_read(Fingerprint *fingerprint, const PGresult *rows, int row,
		      int column);
void fingerprint_read_sketch(Fingerprint *fingerprint, const PGresult *rows,
			     int row, int column);

/* From 1 to LINE_WEIGHT, by the length of the text that was hashed. */
guint hash_weight(guint32 hash);

/* Whether a line is long enough to find a diff by. */
static inline gboolean
line_is_distinctive(guint32 hash)
{
	return hash_weight(hash) > 1;
}

gboolean fingerprint_has_line(const Fingerprint *fingerprint, guint32 hash);

/* A hash of a title's letters and digits; 0 if it says too little to go by. */
guint32 title_hash(const char *title);

typedef struct {
	double of_one, of_other; /* how much of each the other has, 0 to 1 */
	double files;		 /* the same for the one with fewer files */
	guint weight;		 /* of the lines that both have */
} Overlap;

gboolean fingerprints_share_file(const Fingerprint *one,
				 const Fingerprint *other);
Overlap fingerprints_overlap(const Fingerprint *one, const Fingerprint *other);

/* Two shares as one figure, which is high only if both are. */
static inline double
harmonic_mean(double one, double other)
{
	return one + other > 0 ? 2 * one * other / (one + other) : 0;
}

static inline double
overlap_similarity(Overlap overlap)
{
	return harmonic_mean(overlap.of_one, overlap.of_other);
}
