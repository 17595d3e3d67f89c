/*
 * common/bitset.h - a fixed set of small numbers
 *
 * A set is a plain array of words, for the caller to g_free().
 */
#pragma once

#include <glib.h>
#include <string.h>

typedef guint64 Bitset;

static inline gsize
bitset_words(gsize size)
{
	return size / 64 + 1;
}

/* An empty set, for numbers up to and including "size". */
static inline Bitset *
bitset_new(gsize size)
{
	return g_new0(Bitset, bitset_words(size));
}

/* The same with every number in it. */
static inline Bitset *
bitset_new_full(gsize size)
{
	return memset(bitset_new(size), 0xff,
		      bitset_words(size) * sizeof(Bitset));
}

/* Leaves in "set" only what "other" has too. */
static inline void
bitset_intersect(Bitset *set, const Bitset *other, gsize size)
{
	for (gsize i = 0; i < bitset_words(size); i++)
		set[i] &= other[i];
}

/* Adds to "set" all that "other" has. */
static inline void
bitset_unite(Bitset *set, const Bitset *other, gsize size)
{
	for (gsize i = 0; i < bitset_words(size); i++)
		set[i] |= other[i];
}

static inline void
bitset_add(Bitset *set, gsize number)
{
	set[number / 64] |= (Bitset)1 << number % 64;
}

static inline void
bitset_remove(Bitset *set, gsize number)
{
	set[number / 64] &= ~((Bitset)1 << number % 64);
}

static inline gboolean
bitset_has(const Bitset *set, gsize number)
{
	return (set[number / 64] >> number % 64 & 1) != 0;
}

/* The least member from "from" on, or "end" if there is none below that. */
static inline gsize
bitset_next(const Bitset *set, gsize from, gsize end)
{
	for (; from < end; from = (from / 64 + 1) * 64) {
		Bitset rest = set[from / 64] >> from % 64;

		if (rest)
			return MIN(end, from + (gsize)__builtin_ctzll(rest));
	}
	return end;
}

/* Declares "member", and visits each one below "end" in ascending order. */
#define bitset_foreach(member, set, end)                                       \
	for (gsize member = bitset_next(set, 0, end); (member) < (end);        \
	     (member) = bitset_next(set, (member) + 1, end))
