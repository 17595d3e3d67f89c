/*
 * indexer/history/proper_names.c - commits' people, as the .mailmap names them
 *
 * A mailmap goes by addresses, and the store has none. So when the file
 * changes, every commit is read from the repository again. The names that the
 * commits record stay too, since the mail of their time was signed with those.
 */
#include "indexer/history/update.h"

#include <sys/stat.h>

#include "indexer/mail/authors/mailmap.h"

/* Those whose names the mailmap changes, as the columns of a statement. */
typedef struct {
	Ids *commits;
	GPtrArray *authors, *committers; /* NULL for a name that stays */
} Renamed;

/* The main branch's, as in a bare repository. FALSE if the clone has none. */
static gboolean
find_mailmap(const Update *update, git_oid *blob)
{
	const Reader *reader = source_reader(update->source, 0);
	g_autoptr(git_commit) head =
		reader_commit(reader, git_refs_target(update->refs, 0), NULL);
	GitFile file;

	if (!head ||
	    !tree_lookup(reader, git_commit_tree_id(head), ".mailmap", &file,
			 NULL) ||
	    !S_ISREG(file.mode))
		return FALSE;
	*blob = file.id;
	return git_odb_exists(reader->odb, blob);
}

gboolean
update_check_mailmap(const Update *update, gboolean *is_changed, GError **error)
{
	static const char sql[] =
		"UPDATE history_generation SET mailmap = $2"
		" WHERE id = $1 AND mailmap IS DISTINCT FROM $2 RETURNING id";
	git_oid blob;
	const char *hex =
		find_mailmap(update, &blob) ? git_oid_tostr_s(&blob) : NULL;
	g_autoptr(PGresult) rows = db_query(
		update->store->db, sql,
		DB_PARAMS(db_int(update->store->generation), db_text(hex)),
		error);

	*is_changed = PQntuples(rows) > 0;
	return rows != NULL;
}

static Mailmap *
read_mailmap(const Update *update, GError **error)
{
	git_oid id;

	if (!find_mailmap(update, &id))
		return mailmap_parse("");

	g_autoptr(git_odb_object) blob =
		reader_object(source_reader(update->source, 0), &id, error);
	if (!blob)
		return NULL;

	g_autofree char *text = g_utf8_make_valid(
		git_odb_object_data(blob), (gssize)git_odb_object_size(blob));

	return mailmap_parse(text);
}

/* A new string, or NULL if the mailmap gives no other name. */
static char *
proper_name(const Mailmap *mailmap, const git_commit *commit,
	    const git_signature *person)
{
	g_autofree char *name = commit_text(commit, person->name);
	g_autofree char *email = commit_text(commit, person->email);
	g_autofree char *address = g_utf8_strdown(email, -1);
	const char *proper =
		mailmap_lookup(mailmap, &(Identity){ name, address }).name;

	return g_strcmp0(proper, name) != 0 ? g_strdup(proper) : NULL;
}

static void
add_if_renamed(Renamed *renamed, const Update *update, const Mailmap *mailmap,
	       CommitId id)
{
	/* One that no ref reaches may be gone from the clone. */
	g_autoptr(git_commit) commit = reader_commit(
		source_reader(update->source, 0),
		(const git_oid *)graph_node(update->graph, id)->sha, NULL);
	if (!commit)
		return;

	char *author = proper_name(mailmap, commit, git_commit_author(commit));
	char *committer =
		proper_name(mailmap, commit, git_commit_committer(commit));

	if (!author && !committer)
		return;
	ids_add(renamed->commits, id);
	g_ptr_array_add(renamed->authors, author);
	g_ptr_array_add(renamed->committers, committer);
}

gboolean
update_proper_names(const Update *update, gboolean is_changed, GError **error)
{
	static const char clear_sql[] =
		"UPDATE history_commit SET proper_author = NULL, proper_committer = NULL"
		" WHERE generation = $1 AND num_nonnulls(proper_author, proper_committer) > 0"
		"   AND id NOT IN (SELECT unnest($2))";
	static const char set_sql[] =
		"UPDATE history_commit c"
		"   SET proper_author = new.author, proper_committer = new.committer"
		"  FROM unnest($2, $3, $4) new(id, author, committer)"
		" WHERE c.generation = $1 AND c.id = new.id"
		"   AND (proper_author, proper_committer)"
		"       IS DISTINCT FROM (new.author, new.committer)";
	Store *store = update->store;
	g_autoptr(Mailmap) mailmap = read_mailmap(update, error);
	g_autoptr(Ids) commits = ids_new();
	g_autoptr(GPtrArray) authors = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) committers =
		g_ptr_array_new_with_free_func(g_free);

	if (!mailmap)
		return FALSE;
	for (CommitId id = is_changed ? 1 : store->last_commit + 1;
	     mailmap_size(mailmap) > 0 && id <= graph_last(update->graph); id++)
		add_if_renamed(&(Renamed){ commits, authors, committers },
			       update, mailmap, id);

	return (!is_changed || db_exec(store->db, clear_sql,
				       DB_PARAMS(db_int(store->generation),
						 ids_param(commits)),
				       error)) &&
	       (commits->len == 0 ||
		db_exec(store->db, set_sql,
			DB_PARAMS(db_int(store->generation), ids_param(commits),
				  texts_param(authors),
				  texts_param(committers)),
			error));
}
