/*
 * common/disjoint.h - numbers that are joined into groups (union-find)
 *
 * A group is known by its least member, whatever the order of the joins.
 */
#pragma once

#include <glib.h>

typedef guint32 Disjoint;

/* Every number below "count" on its own. The caller frees it. */
static inline Disjoint *
disjoint_new(guint32 count)
{
	Disjoint *groups = g_new0(Disjoint, (gsize)count + 1);

	for (guint32 i = 0; i < count; i++)
		groups[i] = i;
	return groups;
}

static inline guint32
disjoint_find(Disjoint *groups, guint32 member)
{
	while (groups[member] != member)
		member = groups[member] = groups[groups[member]];
	return member;
}

/* Returns the joined group. */
static inline guint32
disjoint_join(Disjoint *groups, guint32 one, guint32 other)
{
	one = disjoint_find(groups, one);
	other = disjoint_find(groups, other);
	return groups[MAX(one, other)] = MIN(one, other);
}
