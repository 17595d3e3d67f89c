#include "common/postings/chunk_index.h"

#define MIN_TEXT_BYTES 4096
#define MAX_CHUNK_BYTES 1024
#define GROUP_CHUNKS 64

/* So a chunk index takes a quarter of its text's size. */
#define ROWS_PER_CHUNK_BYTE 2

typedef struct {
	guint32 offset, line;
} ChunkStart;

struct ChunkIndex {
	guint32 groups, chunk_bytes, rows;
	ChunkStart *starts; /* of each chunk, and then the text's end */
	guint64 *bits; /* by row, then group: a bit for each of its chunks */
};

static ChunkIndex
shape_for(gsize size)
{
	guint32 groups = size / ((gsize)GROUP_CHUNKS * MAX_CHUNK_BYTES) + 1;
	guint32 chunk_bytes = size / ((gsize)groups * GROUP_CHUNKS) + 1;

	return (ChunkIndex){ groups, chunk_bytes,
			     chunk_bytes * ROWS_PER_CHUNK_BYTE, NULL, NULL };
}

gsize
chunk_index_size(gsize text_size)
{
	ChunkIndex shape = shape_for(text_size);

	if (text_size < MIN_TEXT_BYTES)
		return 0;
	return sizeof shape +
	       (gsize)shape.groups * shape.rows * sizeof(guint64) +
	       ((gsize)shape.groups * GROUP_CHUNKS + 1) * sizeof(ChunkStart);
}

static gsize
word_of(const ChunkIndex *chunk_index, Trigram trigram, guint32 group)
{
	return (gsize)trigram_hash(trigram, chunk_index->rows) *
		       chunk_index->groups +
	       group;
}

ChunkIndex *
chunk_index_new(Span text)
{
	ChunkIndex *chunk_index = g_malloc0(chunk_index_size(text.size));
	ChunkIndex shape = shape_for(text.size);
	ChunkStart at = { 0, 0 };

	shape.bits = (guint64 *)(chunk_index + 1);
	shape.starts =
		(ChunkStart *)(shape.bits + (gsize)shape.groups * shape.rows);
	*chunk_index = shape;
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
	return chunk_index;
}

static guint64
chunks_for(const ChunkIndex *chunk_index, const TrigramQuery *query,
	   guint32 group)
{
	guint64 all = G_MAXUINT64, any = 0;

	if (query->op == TRIGRAM_ANYTHING)
		return all;
	for (guint i = 0; i < query->trigrams->len; i++) {
		Trigram trigram = g_array_index(query->trigrams, Trigram, i);
		guint64 chunks =
			chunk_index->bits[word_of(chunk_index, trigram, group)];

		all &= chunks;
		any |= chunks;
	}
	for (guint i = 0; i < query->children->len; i++) {
		guint64 chunks = chunks_for(chunk_index,
					    query->children->pdata[i], group);

		all &= chunks;
		any |= chunks;
	}
	return query->op == TRIGRAM_ALL_OF ? all : any;
}

gboolean
chunk_index_select(const ChunkIndex *chunk_index, const TrigramQuery *query,
		   GArray *ranges)
{
	guint32 selected = 0;

	for (guint32 group = 0; group < chunk_index->groups; group++) {
		guint64 chunks = chunks_for(chunk_index, query, group);

		selected += __builtin_popcountll(chunks);
		if (selected > chunk_index->groups * GROUP_CHUNKS / 2)
			return FALSE;
		for (; chunks; chunks &= chunks - 1) {
			const ChunkStart *start =
				&chunk_index->starts[group * GROUP_CHUNKS +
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
