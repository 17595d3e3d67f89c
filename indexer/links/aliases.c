/*
 * indexer/links/aliases.c - the names that tie versions together
 *
 * A patchset's aliases are the Message-IDs of its own messages, those that it
 * says it supersedes, and its change-id. So two patchsets share an alias if one
 * names the other, and also if both name a third that the list never got.
 * The version that a maintainer has put before it is one more.
 */
#include "indexer/links/grouping.h"
#include "indexer/links/keys.h"

enum {
	PLACE,
	IS_COVER,
	MESSAGE_ID,
	CHANGE_ID,
	SUPERSEDES,
	FOLLOWS
};

static void
add_alias(Patchset *patchset, const char *name)
{
	gint64 key = alias_key(name);

	if (!patchset_has_alias(patchset, key))
		g_array_append_val(patchset->aliases, key);
}

/*
 * The cover letter speaks for the patchset. The first part does so only if it
 * stands alone, since it may have come from another series.
 */
static void
add_claims(Patchset *patchset, const PGresult *rows, int row)
{
	g_auto(GStrv) superseded = db_get_texts(rows, row, SUPERSEDES);
	const char *change_id = db_get_text(rows, row, CHANGE_ID);
	gboolean is_cover = db_get_bool(rows, row, IS_COVER);
	gboolean is_lone = patchset->total < 2;

	add_alias(patchset, db_get_text(rows, row, MESSAGE_ID));
	if (change_id && (is_cover || is_lone))
		add_alias(patchset, change_id);
	for (char **id = superseded;
	     *id && (is_cover || is_lone || !patchset->cover); id++)
		add_alias(patchset, *id);
}

static void
add_correction(Patchset *patchset, const char *earlier)
{
	if (!earlier || patchset->is_corrected || patchset->base)
		return;
	patchset->is_corrected = TRUE;
	if (*earlier) {
		patchset->follows = alias_key(earlier);
		add_alias(patchset, earlier);
	}
}

gboolean
aliases_read(Db *db, const GPtrArray *patchsets, GError **error)
{
	static const char sql[] =
		"SELECT place, NOT has_patch, message_id, change_id, supersedes,"
		"       (SELECT min(value) FROM corrections"
		"         WHERE message_id = m.message_id AND kind = 'follows')"
		"  FROM unnest($1, $2) wanted(place, id) JOIN messages m USING (id)"
		" ORDER BY place, has_patch";
	g_autoptr(Ids) places = ids_new();
	g_autoptr(Ids) messages = ids_new();

	for (guint i = 0; i < patchsets->len; i++) {
		Patchset *patchset = patchsets->pdata[i];

		if (patchset->is_suggestion)
			continue;
		for (guint p = 0; p < patchset->parts; p++)
			add_alias(patchset,
				  ((const Post *)patchset->posts->pdata[p])
					  ->message_id);
		ids_add(places, i);
		ids_add(messages, patchset_head(patchset)->message);
		if (patchset->cover) {
			ids_add(places, i);
			ids_add(messages, patchset->cover);
		}
	}
	if (places->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(ids_param(places), ids_param(messages)),
		error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Patchset *patchset =
			patchsets->pdata[db_get_int(rows, row, PLACE)];

		add_claims(patchset, rows, row);
		add_correction(patchset, db_get_text(rows, row, FOLLOWS));
	}
	return rows != NULL;
}
