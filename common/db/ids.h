/*
 * common/db/ids.h - lists of integer keys, to and from statements
 */
#pragma once

#include "common/db/db.h"

/* A list of ids is a GArray of guint32. */
typedef GArray Ids;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ids, g_array_unref)

Ids *ids_new(void);
void ids_add(Ids *ids, guint32 id);

static inline guint32 *
ids_data(const Ids *ids)
{
	return (guint32 *)ids->data;
}

/* Adds one column of a result. */
void ids_add_column(Ids *ids, const PGresult *rows, int column);

/* Adds the members of one int4[] cell, which has no NULLs. */
void ids_add_array(Ids *ids, const PGresult *rows, int row, int column);

/* Runs a statement and adds the first column of its result. */
gboolean ids_query(Ids *ids, Db *db, const char *sql, const DbParam *params,
		   GError **error);

/* Sorts the ids and drops repeats. */
void ids_sort(Ids *ids);

/* Where the id is in a sorted list, or would go. */
guint ids_position(const Ids *ids, guint32 id);

/* Whether a sorted list has the id. */
gboolean ids_contain(const Ids *ids, guint32 id);

/* The same for a list in any order. "index" may be NULL. */
gboolean ids_find(const Ids *ids, guint32 id, guint *index);

/* Borrows the list. */
DbParam ids_param(const Ids *ids);

/* The same for at most "most" of them, from the place "at" on. */
DbParam ids_round(const Ids *ids, guint at, guint most);

/* A GArray of gint64, such as hashes, and the parameter that it makes. */
GArray *longs_new(void);
DbParam longs_param(const GArray *longs);

/* The same for a GPtrArray of strings. */
DbParam texts_param(const GPtrArray *texts);
