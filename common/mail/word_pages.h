/*
 * common/mail/word_pages.h - the packed formats of the word index
 *
 * A page is a series of "key, size, size bytes", each key counted from the one
 * before it and the first from 0. The bytes are a posting list: a series of
 * "messages.id, uses", each id counted from the one before. "uses" is one byte;
 * the other numbers are as in common/pack.h.
 */
#pragma once

#include "common/mail/words.h"
#include "common/pack.h"

/* How a message uses a word. The counts stop at their masks. */
enum {
	USES_SUBJECT = 0x80,
	USES_OWN = 0x78,      /* in the sender's own words */
	USES_OWN_ONCE = 0x08, /* the unit of that count */
	USES_ANYWHERE = 0x07, /* in the whole body and the attachments */
};

typedef struct {
	Unpacker page;
	WordKey key;
	Unpacker list;
} PageCursor;

static inline PageCursor
page_cursor(const guint8 *page, gsize size)
{
	return (PageCursor){ .page = unpacker(page, size) };
}

/* Moves to the next list. After the last, check page.damaged. */
static inline gboolean
page_next(PageCursor *cursor)
{
	if (!unpack_more(&cursor->page))
		return FALSE;
	cursor->key += unpack_uint(&cursor->page);

	guint64 size = unpack_uint(&cursor->page);
	const guint8 *list = unpack_bytes(&cursor->page, size);
	if (cursor->page.damaged)
		return FALSE;
	cursor->list = unpacker(list, size);
	return TRUE;
}

typedef struct {
	guint32 message;
	guint8 uses;
} Posting;

/* Start with a zeroed posting. After the last, check list->damaged. */
static inline gboolean
posting_next(Unpacker *list, Posting *posting)
{
	if (!unpack_more(list))
		return FALSE;
	posting->message += (guint32)unpack_uint(list);

	const guint8 *uses = unpack_bytes(list, 1);
	if (uses)
		posting->uses = *uses;
	return uses != NULL;
}

/* So many fit in one of PostgreSQL's pages. */
#define FACTS_PER_BLOCK 1000

/* A row of message_facts is an array of these, little-endian. */
typedef struct {
	guint32 sent_at;
	guint16 own_words; /* plus one; 0 if there is no such message */
	guint16 all_words;
} MessageFacts;
