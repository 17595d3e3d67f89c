/*
 * indexer/mail/authors/regroup.c - joining and parting authors
 */
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/authors/mailmap.h"

#define SELECT_SENDERS                                                         \
	"SELECT author_id, name_key, address_key, id, name, address,"          \
	"       proper_name,"                                                  \
	"       (SELECT max(into_id) FROM merges WHERE kind = 'author'"        \
	"           AND from_id = s.id AND undone_at IS NULL)"                 \
	"  FROM senders s"

enum {
	AUTHOR_ID,
	NAME_KEY,
	ADDRESS_KEY,
	ID,
	NAME,
	ADDRESS,
	PROPER_NAME,
	MERGED_INTO
};

/* The senders whose rows change, as the columns of a statement. */
typedef struct {
	Ids *senders, *old_authors, *new_authors;
	GPtrArray *proper_names;
	GArray *name_keys, *address_keys; /* of gint64 */
	gboolean changes_authors;	  /* of senders that had one */
	Ids *stale_authors;		  /* whose rows are to be renewed */
} Moves;

static void
moves_clear(Moves *moves)
{
	g_array_unref(moves->senders);
	g_array_unref(moves->old_authors);
	g_array_unref(moves->new_authors);
	g_ptr_array_unref(moves->proper_names);
	g_array_unref(moves->stale_authors);
	g_array_unref(moves->name_keys);
	g_array_unref(moves->address_keys);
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

/* Who a row's sender is, after the mailmap. Sets *given to what that says. */
static Identity
identity_at(const PGresult *rows, int row, const Mailmap *mailmap,
	    Identity *given)
{
	Identity sender = { db_get_text(rows, row, NAME),
			    db_get_text(rows, row, ADDRESS) };
	Identity proper = mailmap_lookup(mailmap, &sender);

	if (given)
		*given = proper;
	return (Identity){ proper.name ? proper.name : sender.name,
			   proper.address ? proper.address : sender.address };
}

static IdentityKeys
stored_keys(const PGresult *rows, int row)
{
	return (IdentityKeys){ db_get_int(rows, row, NAME_KEY),
			       db_get_int(rows, row, ADDRESS_KEY) };
}

/* The rows are in the order of their ids, so a group's first has the least. */
static void
find_moves(Moves *moves, const PGresult *rows, const Mailmap *mailmap)
{
	int count = PQntuples(rows);
	g_autofree Identity *identities = g_new0(Identity, count + 1);
	g_autofree Identity *given = g_new0(Identity, count + 1);
	g_autofree Bitset *mapped = bitset_new((gsize)count);

	for (int row = 0; row < count; row++) {
		identities[row] = identity_at(rows, row, mailmap, &given[row]);
		if (given[row].address)
			bitset_add(mapped, (gsize)row);
	}

	g_autofree Disjoint *groups =
		identities_group(identities, (guint32)count, mapped);

	apply_merges(groups, rows);
	for (int row = 0; row < count; row++) {
		int first = (int)disjoint_find(groups, (guint32)row);
		gint64 author = db_get_int(rows, first, ID);
		gint64 old_author = db_get_int(rows, row, AUTHOR_ID);
		IdentityKeys keys = identity_keys(&identities[row]);
		IdentityKeys old_keys = stored_keys(rows, row);

		if (author != old_author ||
		    g_strcmp0(given[row].name,
			      db_get_text(rows, row, PROPER_NAME)) != 0) {
			ids_add(moves->stale_authors, (guint32)old_author);
			ids_add(moves->stale_authors, (guint32)author);
		} else if (keys.name == old_keys.name &&
			   keys.address == old_keys.address) {
			continue;
		}
		ids_add(moves->senders, (guint32)db_get_int(rows, row, ID));
		ids_add(moves->old_authors, (guint32)old_author);
		ids_add(moves->new_authors, (guint32)author);
		g_ptr_array_add(moves->proper_names, (gpointer)given[row].name);
		g_array_append_val(moves->name_keys, keys.name);
		g_array_append_val(moves->address_keys, keys.address);
		moves->changes_authors |= old_author && author != old_author;
	}
}

static gboolean
save_senders(Db *db, const Moves *moves, GError **error)
{
	static const char sql[] =
		"UPDATE senders s SET (author_id, proper_name, name_key, address_key)"
		"     = (new.author, new.name, new.name_key, new.address_key)"
		"  FROM unnest($1, $2, $3, $4, $5)"
		"       new(id, author, name, name_key, address_key)"
		" WHERE s.id = new.id";

	return db_exec(db, sql,
		       DB_PARAMS(ids_param(moves->senders),
				 ids_param(moves->new_authors),
				 texts_param(moves->proper_names),
				 longs_param(moves->name_keys),
				 longs_param(moves->address_keys)),
		       error);
}

#define MOVES "unnest($1, $2, $3) move(sender, old, new)"

static gboolean
move_messages(Db *db, const Moves *moves, GError **error)
{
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
		"UPDATE threads t SET participant_count = new.count"
		"  FROM (SELECT thread_id, count(DISTINCT author_id) FROM messages"
		"         WHERE thread_id = ANY ($1) GROUP BY thread_id) new"
		" WHERE t.id = new.thread_id AND t.participant_count <> new.count";
	const DbParam *params = DB_PARAMS(ids_param(moves->senders),
					  ids_param(moves->old_authors),
					  ids_param(moves->new_authors));
	g_autoptr(Ids) threads = ids_new();

	return ids_query(threads, db, messages_sql, params, error) &&
	       db_exec(db, merged_sql, params, error) &&
	       db_exec(db, follow_sql, DB_PARAMS(ids_param(moves->senders)),
		       error) &&
	       db_exec(db, threads_sql, DB_PARAMS(ids_param(threads)), error);
}

/* The rows include every sender that can bear on one of them. */
static gboolean
regroup(Db *db, const PGresult *rows, const Mailmap *mailmap, GError **error)
{
	g_auto(Moves) moves = {
		.senders = ids_new(),
		.old_authors = ids_new(),
		.new_authors = ids_new(),
		.proper_names = g_ptr_array_new(),
		.stale_authors = ids_new(),
		.name_keys = longs_new(),
		.address_keys = longs_new(),
	};

	find_moves(&moves, rows, mailmap);
	if (moves.senders->len == 0)
		return TRUE;

	return save_senders(db, &moves, error) &&
	       (!moves.changes_authors || move_messages(db, &moves, error)) &&
	       authors_renew(db, moves.stale_authors, error);
}

gboolean
authors_regroup(Db *db, GError **error)
{
	g_autoptr(Mailmap) mailmap = load_mailmap(db, error);
	g_autoptr(PGresult) rows =
		mailmap ? db_query(db, SELECT_SENDERS " ORDER BY id", NULL,
				   error) :
			  NULL;

	return rows && regroup(db, rows, mailmap, error);
}

static void
add_keys(GArray *wanted, IdentityKeys keys)
{
	g_array_append_val(wanted, keys.name);
	if (keys.address)
		g_array_append_val(wanted, keys.address);
}

/*
 * Follows shared keys until they lead to nobody new. It follows authors too,
 * since a merge joins senders that share no key.
 */
static PGresult *
load_related(Db *db, const PGresult *erased, const Mailmap *mailmap,
	     GError **error)
{
	/* Without the subquery, the order makes the planner read them all. */
	static const char sql[] = SELECT_SENDERS
		" WHERE id = ANY (ARRAY(SELECT id FROM senders"
		"    WHERE name_key IS NULL OR name_key = ANY ($1)"
		"       OR address_key = ANY ($1) OR author_id = ANY ($2)))"
		" ORDER BY id";
	g_autoptr(GArray) keys = longs_new();
	g_autoptr(Ids) authors = ids_new();

	for (int row = 0; erased && row < PQntuples(erased); row++) {
		add_keys(keys, stored_keys(erased, row));
		ids_add(authors, (guint32)db_get_int(erased, row, AUTHOR_ID));
	}

	guint erased_keys = keys->len;
	for (int found = 0;;) {
		g_autoptr(PGresult) rows = db_query(
			db, sql,
			DB_PARAMS(longs_param(keys), ids_param(authors)),
			error);

		if (!rows || PQntuples(rows) == found)
			return g_steal_pointer(&rows);
		found = PQntuples(rows);
		ids_add_column(authors, rows, AUTHOR_ID);
		ids_sort(authors);
		g_array_set_size(keys, erased_keys);
		for (int row = 0; row < found; row++) {
			Identity identity =
				identity_at(rows, row, mailmap, NULL);

			add_keys(keys, PQgetisnull(rows, row, NAME_KEY) ?
					       identity_keys(&identity) :
					       stored_keys(rows, row));
		}
	}
}

gboolean
authors_regroup_related(Db *db, const PGresult *erased, GError **error)
{
	g_autoptr(Mailmap) mailmap = load_mailmap(db, error);
	g_autoptr(PGresult) rows =
		mailmap ? load_related(db, erased, mailmap, error) : NULL;

	return rows && regroup(db, rows, mailmap, error);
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
