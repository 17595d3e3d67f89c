/*
 * indexer/mail/parse/chunks.c - passages of a size to rank and to embed
 */
#include "indexer/mail/parse/chunks.h"

#include "common/span.h"
#include "common/text/utf8.h"

/* In characters. */
#define CHUNK_ENOUGH 1200
#define CHUNK_MOST 1800
#define PIECE_MOST 1500

#define SEPARATOR "\n\n"

/* Takes off the first paragraph, or a piece of it if it is too long. */
static Span
take_piece(Span *text)
{
	Span most = span_head(*text, CHUNK_MOST);
	const char *end = span_find(most, SEPARATOR);

	/* Characters need counting only in a paragraph of that many bytes. */
	if (!end) {
		most.size =
			utf8_prefix_chars(text->data, text->size, CHUNK_MOST);
		end = span_find(span_head(*text, most.size + 2), SEPARATOR);
	}

	Span piece = end ? span_between(text->data, end) : most;

	if (!end && most.size < text->size) {
		piece.size =
			utf8_prefix_chars(most.data, most.size, PIECE_MOST);
		for (gsize i = piece.size; i > piece.size / 2; i--) {
			if (g_ascii_isspace(most.data[i])) {
				piece.size = i;
				break;
			}
		}
	}
	*text = span_from(*text, piece.size);
	if (!span_take(text, SEPARATOR))
		*text = span_trim_start(*text);
	return piece;
}

static glong
characters(const char *start, const char *end)
{
	glong count = 0;

	/* In valid UTF-8 this equals g_utf8_strlen(), and is much faster. */
	for (const char *p = start; p < end; p++)
		count += (*p & 0xc0) != 0x80;
	return count;
}

void
chunks_split(MailMessage *message)
{
	const char *base = message->body_clean;
	Span text = { base, message->body_clean_size };
	glong length = g_utf8_strlen(message->subject, -1) + 2;
	MailChunk chunk = { 0 };

	/* Nearly all mail is this short. */
	if (length + text.size <= CHUNK_ENOUGH) {
		chunk.length = text.size;
		text.size = 0;
	}
	while (text.size) {
		Span piece = take_piece(&text);
		glong more = characters(base + chunk.offset + chunk.length,
					span_end(piece));

		if (length >= CHUNK_ENOUGH || length + more > CHUNK_MOST) {
			g_array_append_val(message->chunks, chunk);
			chunk.offset = piece.data - base;
			length = characters(piece.data, span_end(piece));
		} else {
			length += more;
		}
		chunk.length = span_end(piece) - base - chunk.offset;
	}
	g_array_append_val(message->chunks, chunk);
}
