#include "indexer/links/fingerprint.h"

#include <xxhash.h>

#include "common/patch/equal.h"
#include "common/text/path.h"

#define MAX_LINES 4096
#define MAX_WORDS 256
#define MAX_FILES 1024
#define MIN_TITLE_LETTERS 10

/* The two low bits of a hash choose its weight. */
#define WEIGHT_BITS 3U

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

guint
hash_weight(guint32 hash)
{
	static const guint weights[] = { 1, 3, 6, LINE_WEIGHT };

	return weights[hash & WEIGHT_BITS];
}

/* A short line is in many diffs by chance. */
static guint32
weighted(guint64 hash, gsize size)
{
	return ((guint32)hash & ~WEIGHT_BITS) |
	       (guint32)((size >= 5) + (size >= 14) + (size >= 24));
}

static int
compare_hashes(const void *one, const void *other)
{
	guint32 a = *(const guint32 *)one, b = *(const guint32 *)other;

	return (a > b) - (a < b);
}

/* Sorts the hashes, drops repeats, and keeps at most the "bound" least. */
static void
set_compact(HashSet *set, guint32 bound)
{
	guint32 kept = 0;

	if (set->count == 0)
		return;
	qsort(set->hashes, set->count, sizeof(guint32), compare_hashes);
	for (guint32 i = 0; i < set->count && kept < bound; i++)
		if (kept == 0 || set->hashes[i] != set->hashes[kept - 1])
			set->hashes[kept++] = set->hashes[i];
	set->count = kept;
	if (kept == bound)
		set->limit = set->hashes[kept - 1];
}

static void
set_add(HashSet *set, guint32 hash, guint32 bound)
{
	if (hash > set->limit)
		return;
	if (set->count == 2 * bound)
		set_compact(set, bound);
	if (set->count == set->room) {
		set->room = MAX(8, 2 * set->room);
		set->hashes = g_renew(guint32, set->hashes, set->room);
	}
	set->hashes[set->count++] = hash;
}

void
fingerprint_init(Fingerprint *fingerprint)
{
	const HashSet empty = { .limit = G_MAXUINT32 };

	*fingerprint = (Fingerprint){ empty, empty, empty, 0 };
}

void
fingerprint_clear(Fingerprint *fingerprint)
{
	g_free(fingerprint->lines.hashes);
	g_free(fingerprint->words.hashes);
	g_free(fingerprint->files.hashes);
	fingerprint_init(fingerprint);
}

static void
add_words(Fingerprint *fingerprint, char sign, Span line)
{
	guint64 before = 0;

	for (gsize at = 0; at < line.size; at++) {
		gsize start = at;

		while (is_name_byte(span_at(line, at)))
			at++;
		if (at == start)
			continue;

		guint64 word = XXH3_64bits(line.data + start, at - start);
		guint64 pair[] = { before, word + (guint64)sign };

		set_add(&fingerprint->words,
			weighted(XXH3_64bits(pair, sizeof(pair)),
				 3 * (at - start)),
			MAX_WORDS);
		before = word;
	}
}

void
fingerprint_add_line(Fingerprint *fingerprint, char sign, Span line,
		     GString *scratch)
{
	gsize indent = line.size - span_trim_start(line).size;

	g_string_truncate(scratch, 0);
	patch_line_squeeze(scratch, line);

	guint64 hash =
		XXH3_64bits_withSeed(scratch->str, scratch->len, (guint64)sign);

	fingerprint->exact += hash * (scratch->len ? 2 * indent + 1 : 1);
	if (scratch->len == 0)
		return;
	set_add(&fingerprint->lines, weighted(hash, scratch->len), MAX_LINES);
	add_words(fingerprint, sign, line);
}

void
fingerprint_add_file(Fingerprint *fingerprint, const char *path)
{
	const char *name = path_base_name(path);

	set_add(&fingerprint->files,
		(guint32)XXH3_64bits(name, strlen(name)) | WEIGHT_BITS,
		MAX_FILES);
}

void
fingerprint_finish(Fingerprint *fingerprint)
{
	set_compact(&fingerprint->lines, MAX_LINES);
	set_compact(&fingerprint->words, MAX_WORDS);
	set_compact(&fingerprint->files, MAX_FILES);
}

gboolean
fingerprint_has_line(const Fingerprint *fingerprint, guint32 hash)
{
	return fingerprint->lines.count > 0 &&
	       bsearch(&hash, fingerprint->lines.hashes,
		       fingerprint->lines.count, sizeof(guint32),
		       compare_hashes) != NULL;
}

DbParam
hash_set_param(const HashSet *set)
{
	return db_bytes(set->count ? (const void *)set->hashes : "",
			set->count * sizeof(guint32));
}

static HashSet
set_read(const PGresult *rows, int row, int column, guint32 bound)
{
	gsize size;
	const guint8 *bytes = db_get_bytes(rows, row, column, &size);
	guint32 count = (guint32)(size / sizeof(guint32));
	HashSet set = { g_memdup2(bytes, size), count, count, G_MAXUINT32 };

	if (count == bound)
		set.limit = set.hashes[count - 1];
	return set;
}

void
fingerprint_read(Fingerprint *fingerprint, const PGresult *rows, int row,
		 int column)
{
	*fingerprint =
		(Fingerprint){ set_read(rows, row, column, MAX_LINES),
			       set_read(rows, row, column + 1, MAX_WORDS),
			       set_read(rows, row, column + 2, MAX_FILES),
			       (guint64)db_get_int(rows, row, column + 3) };
}

void
fingerprint_read_sketch(Fingerprint *fingerprint, const PGresult *rows, int row,
			int column)
{
	*fingerprint =
		(Fingerprint){ set_read(rows, row, column, SKETCH_HASHES),
			       set_read(rows, row, column + 1, SKETCH_HASHES),
			       set_read(rows, row, column + 2, SKETCH_HASHES),
			       (guint64)db_get_int(rows, row, column + 3) };
}

guint32
title_hash(const char *title)
{
	g_autoptr(GString) letters = g_string_new(NULL);

	for (; *title; title++)
		if (g_ascii_isalnum(*title) || (guchar)*title >= 0x80)
			g_string_append_c(letters, g_ascii_tolower(*title));
	if (letters->len < MIN_TITLE_LETTERS)
		return 0;
	return (guint32)XXH3_64bits(letters->str, letters->len) | WEIGHT_BITS;
}

/* Weights, within the sample that both sets have. */
typedef struct {
	guint one, other, both;
} Tally;

static Tally
sets_tally(const HashSet *one, const HashSet *other)
{
	guint32 limit = MIN(one->limit, other->limit), j = 0;
	Tally tally = { 0 };

	for (guint32 i = 0; i < other->count && other->hashes[i] <= limit; i++)
		tally.other += hash_weight(other->hashes[i]);
	for (guint32 i = 0; i < one->count && one->hashes[i] <= limit; i++) {
		tally.one += hash_weight(one->hashes[i]);
		while (j < other->count && other->hashes[j] < one->hashes[i])
			j++;
		if (j < other->count && other->hashes[j] == one->hashes[i])
			tally.both += hash_weight(one->hashes[i]);
	}
	return tally;
}

static double
share(guint part, guint whole)
{
	return whole ? (double)part / whole : 0;
}

/* Words can only add to what the lines show, and never make it whole. */
static double
blend(double lines, double words)
{
	return MAX(lines, (lines + 3 * words) / 4);
}

gboolean
fingerprints_share_file(const Fingerprint *one, const Fingerprint *other)
{
	return sets_tally(&one->files, &other->files).both > 0;
}

Overlap
fingerprints_overlap(const Fingerprint *one, const Fingerprint *other)
{
	Tally lines = sets_tally(&one->lines, &other->lines);
	Tally words = sets_tally(&one->words, &other->words);
	Tally files = sets_tally(&one->files, &other->files);
	Overlap overlap = {
		.of_one = blend(share(lines.both, lines.one),
				share(words.both, words.one)),
		.of_other = blend(share(lines.both, lines.other),
				  share(words.both, words.other)),
		.files = share(files.both, MIN(files.one, files.other)),
		.weight = lines.both,
	};

	/* Renames, modes and blank lines leave only the files to go by. */
	if (!one->lines.count && !other->lines.count &&
	    one->exact == other->exact) {
		overlap.of_one = share(files.both, files.one);
		overlap.of_other = share(files.both, files.other);
	}
	return overlap;
}
