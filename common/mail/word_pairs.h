/*
 * common/mail/word_pairs.h - which words follow each other in a message
 *
 * The word index has no positions, so a phrase must be looked for in the text.
 * A Bloom filter of each message's pairs of words rules most texts out unread.
 */
#pragma once

#include "common/mail/words.h"

/* The text of the message "m" in which, like its subject, a phrase may be. */
#define SQL_ALL_TEXT                                                              \
	"concat_ws(E'\\n', m.body,"                                               \
	"  (SELECT string_agg(concat_ws(E'\\n', filename, content), E'\\n'"       \
	"                     ORDER BY ord)"                                      \
	"     FROM attachments WHERE message_id = m.id),"                         \
	"  (SELECT string_agg(concat_ws(' ', filename,"                           \
	"                     array_to_string(paths, ' ')), E'\\n' ORDER BY ord)" \
	"     FROM patches WHERE message_id = m.id))"

/* How many bits each pair sets. */
#define PAIR_PROBES 3

static inline guint64
pair_hash(WordKey first, WordKey second)
{
	guint64 mixed = (first * 0x9e3779b97f4a7c15) ^ second;

	return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
}

/* Where one of those bits is, as a fraction of the filter in units of 2^-32. */
static inline guint32
pair_probe(guint64 hash, guint probe)
{
	return (guint32)(hash >> 32) + probe * (guint32)hash;
}

/* The bit's number, counted from the low bit of the first byte. */
static inline gsize
probe_bit(guint32 probe, gsize bits)
{
	return (gsize)((guint64)probe * bits >> 32);
}

/* In SQL, whether that bit is set. Of a long filter it reads just one chunk. */
/* clang-format off */
#define SQL_PROBE(filter, probe) \
	"get_bit(substr(" filter ", (" probe " * length(" filter ") >> 32)::integer + 1, 1)," \
	"        (" probe " * length(" filter ") >> 29) & 7) = 1"
/* clang-format on */
