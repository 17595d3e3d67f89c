#include "common/diff/rename.h"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/diff/diff.h"
#include "common/text/path.h"

/* git's scale and thresholds. */
#define FULL_SCORE 60000
#define RENAME_SCORE (FULL_SCORE / 2)
#define SAME_NAME_SCORE (FULL_SCORE * 3 / 4)
#define CANDIDATES_PER_FILE 4
#define MAX_COMPARISONS ((guint64)1000 * 1000)
#define MAX_CHUNK 64

/* A line, or MAX_CHUNK bytes of a longer one, and its bytes in the file. */
typedef struct {
	guint32 hash, bytes;
} Chunk;

typedef struct {
	guint deleted, added, score;
	gboolean same_name;
} Candidate;

typedef struct {
	RenameFile *deleted, *added;
	guint deleted_count, added_count;
	gboolean *taken; /* by deleted file */
	guint *sources;	 /* by added file */
	RenameReadFunc read;
	gpointer data;
} Pairing;

static void
rename_file_clear(gpointer file)
{
	g_clear_pointer(&((RenameFile *)file)->chunks, g_array_unref);
}

GArray *
rename_files_new(void)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(RenameFile));

	g_array_set_clear_func(files, rename_file_clear);
	return files;
}

static int
compare_chunks(gconstpointer a, gconstpointer b)
{
	guint32 left = ((const Chunk *)a)->hash;
	guint32 right = ((const Chunk *)b)->hash;

	return (left > right) - (left < right);
}

/* A last line without its newline is left out, as git leaves it out. */
static void
cut_into_chunks(GArray *chunks, const char *bytes, gsize size)
{
	gboolean is_text = !diff_is_binary(bytes, size);
	char chunk[MAX_CHUNK];
	guint32 length = 0;

	for (gsize i = 0; i < size; i++) {
		if (bytes[i] == '\r' && is_text && i + 1 < size &&
		    bytes[i + 1] == '\n')
			continue;
		chunk[length++] = bytes[i];
		if (length == MAX_CHUNK || bytes[i] == '\n') {
			Chunk whole = { XXH32(chunk, length, 0), length };

			g_array_append_val(chunks, whole);
			length = 0;
		}
	}
}

static void
read_chunks(RenameFile *file, RenameReadFunc read, gpointer data)
{
	if (file->chunks)
		return;
	file->chunks = g_array_new(FALSE, FALSE, sizeof(Chunk));

	g_autoptr(GBytes) content = read(file, data);
	if (!content)
		return;

	const char *bytes = g_bytes_get_data(content, &file->size);
	cut_into_chunks(file->chunks, bytes, file->size);
	g_array_sort(file->chunks, compare_chunks);
}

static guint
score(RenameFile *old, RenameFile *new, RenameReadFunc read, gpointer data)
{
	if (!S_ISREG(old->mode) || !S_ISREG(new->mode))
		return 0;
	read_chunks(old, read, data);
	read_chunks(new, read, data);

	guint64 larger = MAX(old->size, new->size);
	if (larger == 0 || MIN(old->size, new->size) * 2 < larger)
		return 0;

	const Chunk *left = (const Chunk *)old->chunks->data;
	const Chunk *right = (const Chunk *)new->chunks->data;
	guint64 shared = 0;
	for (guint i = 0, j = 0;
	     i < old->chunks->len && j < new->chunks->len;) {
		guint32 a = left[i].hash, b = right[j].hash;

		shared += a == b ? left[i].bytes : 0;
		i += a <= b;
		j += b <= a;
	}
	return (guint)(shared * FULL_SCORE / larger);
}

guint
rename_similarity(RenameFile *old, RenameFile *new, RenameReadFunc read,
		  gpointer data)
{
	if (memcmp(old->blob, new->blob, BLOB_ID_SIZE) == 0)
		return 100;
	return score(old, new, read, data) * 100 / FULL_SCORE;
}

static const char *
base_name(const RenameFile *file)
{
	return path_base_name(file->path);
}

static Candidate
candidate(Pairing *p, guint deleted, guint added)
{
	return (Candidate){ deleted, added,
			    score(&p->deleted[deleted], &p->added[added],
				  p->read, p->data),
			    g_str_equal(base_name(&p->deleted[deleted]),
					base_name(&p->added[added])) };
}

static void
pair(Pairing *p, guint deleted, guint added)
{
	p->sources[added] = deleted;
	p->taken[deleted] = TRUE;
}

/* Of several equal files, the first of the same name, else the first. */
static void
pair_identical(Pairing *p, guint added)
{
	const RenameFile *new = &p->added[added];
	guint best = RENAME_NONE;

	for (guint i = 0; i < p->deleted_count; i++) {
		const RenameFile *old = &p->deleted[i];

		if (p->taken[i] ||
		    memcmp(old->blob, new->blob, BLOB_ID_SIZE) != 0 ||
		    ((old->mode ^ new->mode) & S_IFMT) != 0)
			continue;
		if (g_str_equal(base_name(old), base_name(new))) {
			best = i;
			break;
		}
		best = MIN(best, i);
	}
	if (best != RENAME_NONE)
		pair(p, best, added);
}

/* Maps a base name to its file, or to NULL once a second file has it. */
static void
note_name(GHashTable *names, RenameFile *file)
{
	gpointer name = (gpointer)base_name(file);

	g_hash_table_insert(names, name,
			    g_hash_table_contains(names, name) ? NULL : file);
}

/* A name that only one file on each side has wins over a better likeness. */
static void
pair_same_names(Pairing *p)
{
	g_autoptr(GHashTable) olds = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) news = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < p->deleted_count; i++)
		if (!p->taken[i])
			note_name(olds, &p->deleted[i]);
	for (guint i = 0; i < p->added_count; i++)
		if (p->sources[i] == RENAME_NONE)
			note_name(news, &p->added[i]);

	for (guint i = 0; i < p->added_count; i++) {
		const char *name = base_name(&p->added[i]);
		RenameFile *old = g_hash_table_lookup(olds, name);

		if (old && g_hash_table_lookup(news, name) == &p->added[i] &&
		    score(old, &p->added[i], p->read, p->data) >=
			    SAME_NAME_SCORE)
			pair(p, (guint)(old - p->deleted), i);
	}
}

static int
compare_best_first(gconstpointer a, gconstpointer b)
{
	const Candidate *left = a, *right = b;

	if (left->score != right->score)
		return left->score > right->score ? -1 : 1;
	return right->same_name - left->same_name;
}

/* A better one takes the worst one's place: ties are later broken by place. */
static void
add_best_candidates(Pairing *p, guint added, GArray *candidates)
{
	Candidate best[CANDIDATES_PER_FILE];
	guint count = 0;

	for (guint i = 0; i < p->deleted_count; i++) {
		if (p->taken[i])
			continue;

		Candidate next = candidate(p, i, added);
		if (count < CANDIDATES_PER_FILE) {
			best[count++] = next;
			continue;
		}

		Candidate *worst = &best[0];
		for (guint j = 1; j < count; j++)
			if (compare_best_first(&best[j], worst) > 0)
				worst = &best[j];
		if (compare_best_first(&next, worst) < 0)
			*worst = next;
	}
	g_array_append_vals(candidates, best, count);
}

static void
pair_similar(Pairing *p)
{
	guint paired = 0;

	for (guint i = 0; i < p->deleted_count; i++)
		paired += p->taken[i] != FALSE;
	if ((guint64)(p->deleted_count - paired) * (p->added_count - paired) >
	    MAX_COMPARISONS)
		return;

	g_autoptr(GArray) candidates =
		g_array_new(FALSE, FALSE, sizeof(Candidate));
	for (guint i = 0; i < p->added_count; i++)
		if (p->sources[i] == RENAME_NONE)
			add_best_candidates(p, i, candidates);
	g_array_sort(candidates, compare_best_first);

	for (guint i = 0; i < candidates->len; i++) {
		const Candidate *c = &g_array_index(candidates, Candidate, i);

		if (c->score >= RENAME_SCORE && !p->taken[c->deleted] &&
		    p->sources[c->added] == RENAME_NONE)
			pair(p, c->deleted, c->added);
	}
}

void
rename_detect(GArray *deleted, RenameFile *added, guint count, guint *sources,
	      RenameReadFunc read, gpointer data)
{
	g_autofree gboolean *taken = g_new0(gboolean, deleted->len + 1);
	Pairing pairing = { .deleted = (RenameFile *)deleted->data,
			    .deleted_count = deleted->len,
			    .added = added,
			    .added_count = count,
			    .taken = taken,
			    .sources = sources,
			    .read = read,
			    .data = data };

	for (guint i = 0; i < count; i++) {
		sources[i] = RENAME_NONE;
		pair_identical(&pairing, i);
	}
	pair_same_names(&pairing);
	pair_similar(&pairing);
}
