/*
 * indexer/mail/authors/regroup.c - joining and parting authors
 */
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/authors/mailmap.h"

enum {
	ID,
	AUTHOR_ID,
	NAME,
	ADDRESS,
	PROPER_NAME,
	MERGED_INTO
};

/* The senders whose rows change, as the columns of a statement. */
typedef struct {
	Ids *senders, *old_authors, *new_authors;
	GPtrArray *proper_names;
} Moves;

static void
moves_clear(Moves *moves)
{
	g_array_unref(moves->senders);
	g_array_unref(moves->old_authors);
	g_array_unref(moves->new_authors);
	g_ptr_array_unref(moves->proper_names);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Moves, moves_clear)

static Mailmap *
load_mailmap(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT coalesce(string_agg(content, E'\\n'"
		"                           ORDER BY origin = 'operator'), '')"
		"  FROM mailmaps";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	return rows ? mailmap_parse(db_get_text(rows, 0, 0)) : NULL;
}

/* Unlike the joining of identities, a merge says which author stays. */
static void
apply_merges(Disjoint *groups, const PGresult *rows)
{
	g_autoptr(Ids) ids = ids_new();

	ids_add_column(ids, rows, ID);
	for (guint32 row = 0; row < ids->len; row++) {
		guint32 into = (guint32)db_get_int(rows, (int)row, MERGED_INTO);

		if (ids_contain(ids, into)) {
			guint32 stays =
				disjoint_find(groups, ids_position(ids, into));

			groups[disjoint_find(groups, row)] = stays;
		}
	}
}

/* The rows are in the order of their ids, so a group's first has the least. */
static void
find_moves(Moves *moves, const PGresult *rows, const Mailmap *mailmap)
{
	int count = PQntuples(rows);
	g_autofree Identity *identities = g_new0(Identity, count + 1);
	g_autofree const char **proper_names = g_new0(const char *, count + 1);

	for (int row = 0; row < count; row++) {
		Identity sender = { db_get_text(rows, row, NAME),
				    db_get_text(rows, row, ADDRESS) };
		Identity proper = mailmap_lookup(mailmap, &sender);

		proper_names[row] = proper.name;
		identities[row] = (Identity){
			proper.name ? proper.name : sender.name,
			proper.address ? proper.address : sender.address,
		};
	}

	g_autofree Disjoint *groups =
		identities_group(identities, (guint32)count);

	apply_merges(groups, rows);
	for (int row = 0; row < count; row++) {
		int first = (int)disjoint_find(groups, (guint32)row);
		gint64 author = db_get_int(rows, first, ID);

		if (author == db_get_int(rows, row, AUTHOR_ID) &&
		    g_strcmp0(proper_names[row],
			      db_get_text(rows, row, PROPER_NAME)) == 0)
			continue;
		ids_add(moves->senders, (guint32)db_get_int(rows, row, ID));
		ids_add(moves->old_authors,
			(guint32)db_get_int(rows, row, AUTHOR_ID));
		ids_add(moves->new_authors, (guint32)author);
		g_ptr_array_add(moves->proper_names,
				(gpointer)proper_names[row]);
	}
}

#define MOVES "unnest($1, $2, $3, $4) move(sender, old, new, proper_name)"

static gboolean
save_moves(Db *db, const Moves *moves, GError **error)
{
	static const char senders_sql[] =
		"UPDATE senders s"
		"   SET author_id = move.new, proper_name = move.proper_name"
		"  FROM " MOVES " WHERE s.id = move.sender";
	static const char messages_sql[] =
		"UPDATE messages m SET author_id = move.new FROM " MOVES
		" WHERE move.old <> move.new AND m.author_id = move.old"
		"   AND m.sender_id = move.sender RETURNING m.thread_id";
	static const char merged_sql[] =
		"UPDATE authors a SET merged_into = gone.new, message_count = 0,"
		"       first_seen = NULL, last_seen = NULL"
		"  FROM (SELECT old, min(new) AS new FROM " MOVES
		"         WHERE old <> 0 AND NOT EXISTS (SELECT FROM senders s"
		"                             WHERE s.author_id = move.old)"
		"         GROUP BY old) gone"
		" WHERE gone.old IN (a.id, a.merged_into)";
	/* One that was merged away is wherever its first sender is. */
	static const char follow_sql[] =
		"UPDATE authors a SET merged_into = s.author_id FROM senders s"
		" WHERE s.id = a.id AND s.id = ANY ($1) AND s.author_id <> a.id"
		"   AND a.merged_into <> s.author_id";
	static const char threads_sql[] =
		"UPDATE threads t SET participant_count ="
		"  (SELECT count(DISTINCT author_id) FROM messages m"
		"    WHERE m.thread_id = t.id)"
		" WHERE id = ANY ($1)";
	const DbParam *params = DB_PARAMS(ids_param(moves->senders),
					  ids_param(moves->old_authors),
					  ids_param(moves->new_authors),
					  texts_param(moves->proper_names));
	g_autoptr(Ids) threads = ids_new();

	return db_exec(db, senders_sql, params, error) &&
	       ids_query(threads, db, messages_sql, params, error) &&
	       db_exec(db, merged_sql, params, error) &&
	       db_exec(db, follow_sql, DB_PARAMS(ids_param(moves->senders)),
		       error) &&
	       db_exec(db, threads_sql, DB_PARAMS(ids_param(threads)), error);
}

gboolean
authors_regroup(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT id, author_id, name, address, proper_name,"
		"       (SELECT max(into_id) FROM merges"
		"         WHERE kind = 'author' AND from_id = s.id AND undone_at IS NULL)"
		"  FROM senders s ORDER BY id";
	g_autoptr(Mailmap) mailmap = load_mailmap(db, error);
	g_autoptr(PGresult) rows =
		mailmap ? db_query(db, sql, NULL, error) : NULL;
	if (!rows)
		return FALSE;

	g_auto(Moves) moves = { ids_new(), ids_new(), ids_new(),
				g_ptr_array_new() };
	find_moves(&moves, rows, mailmap);
	if (moves.senders->len == 0)
		return TRUE;

	g_autoptr(Ids) authors = g_array_copy(moves.old_authors);
	g_array_append_vals(authors, moves.new_authors->data,
			    moves.new_authors->len);
	return save_moves(db, &moves, error) &&
	       authors_renew(db, authors, error);
}

gboolean
authors_set_mailmap(Db *db, const char *origin, const char *text,
		    GError **error)
{
	static const char sql[] =
		"INSERT INTO mailmaps AS m VALUES ($1, $2)"
		" ON CONFLICT (origin) DO UPDATE SET content = $2"
		" WHERE m.content <> $2 RETURNING origin";
	g_autoptr(PGresult) changed = db_query(
		db, sql, DB_PARAMS(db_text(origin), db_text(text)), error);

	return changed &&
	       (PQntuples(changed) == 0 || authors_regroup(db, error));
}
