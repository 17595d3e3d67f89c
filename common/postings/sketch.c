#include "common/postings/sketch.h"

#define MIN_TEXT_BYTES 4096
#define MAX_CHUNK_BYTES 1024
#define GROUP_CHUNKS 64

/* So a sketch takes a quarter of its text's size. */
#define ROWS_PER_CHUNK_BYTE 2

typedef struct {
	guint32 offset, line;
} Mark;

struct Sketch {
	guint32 groups, chunk_bytes, rows;
	Mark *starts;  /* of each chunk, and then the text's end */
	guint64 *bits; /* by row, then group: a bit for each of its chunks */
};

static Sketch
shape_for(gsize size)
{
	guint32 groups = size / ((gsize)GROUP_CHUNKS * MAX_CHUNK_BYTES) + 1;
	guint32 chunk_bytes = size / ((gsize)groups * GROUP_CHUNKS) + 1;

	return (Sketch){ groups, chunk_bytes, chunk_bytes * ROWS_PER_CHUNK_BYTE,
			 NULL, NULL };
}

gsize
sketch_size(gsize text_size)
{
	Sketch shape = shape_for(text_size);

	if (text_size < MIN_TEXT_BYTES)
		return 0;
	return sizeof shape +
	       (gsize)shape.groups * shape.rows * sizeof(guint64) +
	       ((gsize)shape.groups * GROUP_CHUNKS + 1) * sizeof(Mark);
}

static gsize
word_of(const Sketch *sketch, Trigram trigram, guint32 group)
{
	return (gsize)trigram_hash(trigram, sketch->rows) * sketch->groups +
	       group;
}

Sketch *
sketch_new(Span text)
{
	Sketch *sketch = g_malloc0(sketch_size(text.size));
	Sketch shape = shape_for(text.size);
	Mark at = { 0, 0 };

	shape.bits = (guint64 *)(sketch + 1);
	shape.starts = (Mark *)(shape.bits + (gsize)shape.groups * shape.rows);
	*sketch = shape;
	for (guint32 chunk = 0; chunk < shape.groups * GROUP_CHUNKS; chunk++) {
		gsize end =
			MIN(text.size, (gsize)(chunk + 1) * shape.chunk_bytes);
		guint64 bit = (guint64)1 << chunk % GROUP_CHUNKS;

		for (shape.starts[chunk] = at; at.offset < end;
		     at.offset++, at.line++)
			for (Trigram trigram = 0; text.data[at.offset] != '\n';
			     at.offset++) {
				trigram = trigram_shift(trigram,
							text.data[at.offset]);
				shape.bits[word_of(&shape, trigram,
						   chunk / GROUP_CHUNKS)] |=
					bit;
			}
	}
	shape.starts[(gsize)shape.groups * GROUP_CHUNKS] = at;
	return sketch;
}

static guint64
chunks_for(const Sketch *sketch, const TrigramQuery *query, guint32 group)
{
	guint64 all = G_MAXUINT64, any = 0;

	if (query->op == TRIGRAM_ANYTHING)
		return all;
	for (guint i = 0; i < query->trigrams->len; i++) {
		Trigram trigram = g_array_index(query->trigrams, Trigram, i);
		guint64 chunks = sketch->bits[word_of(sketch, trigram, group)];

		all &= chunks;
		any |= chunks;
	}
	for (guint i = 0; i < query->children->len; i++) {
		guint64 chunks =
			chunks_for(sketch, query->children->pdata[i], group);

		all &= chunks;
		any |= chunks;
	}
	return query->op == TRIGRAM_ALL_OF ? all : any;
}

gboolean
sketch_select(const Sketch *sketch, const TrigramQuery *query, GArray *ranges)
{
	guint32 selected = 0;

	for (guint32 group = 0; group < sketch->groups; group++) {
		guint64 chunks = chunks_for(sketch, query, group);

		selected += __builtin_popcountll(chunks);
		if (selected > sketch->groups * GROUP_CHUNKS / 2)
			return FALSE;
		for (; chunks; chunks &= chunks - 1) {
			const Mark *start =
				&sketch->starts[group * GROUP_CHUNKS +
						__builtin_ctzll(chunks)];
			TextRange range = { start->offset,
					    start[1].offset - start->offset,
					    start->line,
					    start[1].line - start->line };

			g_array_append_val(ranges, range);
		}
	}
	return TRUE;
}
