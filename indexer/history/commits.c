/*
 * indexer/history/commits.c - stores the new commits, their files and the graph
 */
#include "indexer/history/update.h"

#include "common/history/checksum.h"
#include "common/json/write.h"
#include "indexer/db/copy.h"
#include "indexer/history/trailers.h"
#include "indexer/progress.h"

/*
 * A commit is a reformatting if this share of its lines only change layout. A
 * formatter's run over many files also moves some braces and comments.
 */
#define REFORMAT_PERCENT 85
#define LARGE_REFORMAT_PERCENT 60
#define LARGE_REFORMAT_LINES 500

#define JSONB_VERSION "\1"

typedef struct {
	guint64 files, added, removed, reformatted, patch_id;
} Totals;

static Totals
add_changes(Copy *copy, guint32 generation, const NewCommit *commit)
{
	Totals totals = { 0 };

	for (guint32 i = 0; i < commit->change_count; i++) {
		const Change *change = &commit->changes[i];
		const Measure *measure = &change->measure;

		if (!change->is_shown)
			continue;
		copy_add(copy, DB_PARAMS(copy_int4(generation),
					 copy_int4(change->commit),
					 copy_int4(change->new.path->id),
					 copy_int4(change->old.path->id),
					 copy_int4(change->new.version),
					 copy_int4(change->old.version),
					 copy_int4(measure->added),
					 copy_int4(measure->removed),
					 copy_int2(measure->irregular),
					 db_bool(measure->is_binary)));
		totals.files++;
		totals.added += measure->added;
		totals.removed += measure->removed;
		totals.reformatted += measure->reformatted;
		totals.patch_id += measure->patch_hash;
	}
	return totals;
}

static gboolean
is_reformat(const Totals *totals)
{
	guint64 percent = totals->reformatted >= LARGE_REFORMAT_LINES ?
				  LARGE_REFORMAT_PERCENT :
				  REFORMAT_PERCENT;

	return totals->reformatted > 0 &&
	       totals->reformatted * 100 >=
		       (totals->added + totals->removed) * percent;
}

/* A commit may declare its encoding, and may be wrong about it. */
char *
commit_text(const git_commit *commit, const char *text)
{
	const char *encoding = git_commit_message_encoding(commit);
	g_autofree char *converted =
		encoding && text ? g_convert(text, -1, "UTF-8", encoding, NULL,
					     NULL, NULL) :
				   NULL;

	return g_strchomp(g_utf8_make_valid(converted ? converted :
					    text      ? text :
							"",
					    -1));
}

static gboolean
add_commit(Copy *copy, const Update *update, CommitId id, const Totals *totals,
	   const char *branch, GError **error)
{
	const GraphNode *node = graph_node(update->graph, id);
	g_autoptr(git_commit) commit =
		reader_commit(source_reader(update->source, 0),
			      (const git_oid *)node->sha, error);

	if (!commit)
		return FALSE;

	const git_signature *by = git_commit_author(commit);
	g_autofree char *author = commit_text(commit, by->name);
	g_autofree char *committer =
		commit_text(commit, git_commit_committer(commit)->name);
	g_autofree char *subject =
		commit_text(commit, git_commit_summary(commit));
	g_autofree char *message =
		commit_text(commit, git_commit_message(commit));
	g_autoptr(json_t) trailers = trailers_parse(message);
	g_autoptr(GString) jsonb = g_string_new(JSONB_VERSION);
	json_write(jsonb, trailers, JSON_REPAIRED);

	const CommitId *parents =
		node->parent_count ?
			ids_data(update->graph->parents) + node->first_parent :
			NULL;
	char sha[SHA_HEX_SIZE];
	copy_add(copy,
		 DB_PARAMS(
			 copy_int4(update->store->generation), copy_int4(id),
			 db_time(node->time),
			 db_time(commit_time_clamp(by->when.time)),
			 db_optional(totals->files > 0,
				     db_int((gint64)totals->patch_id)),
			 db_int(totals->added), db_int(totals->removed),
			 copy_int4(totals->files), db_bool(is_reformat(totals)),
			 db_ints(parents, node->parent_count),
			 db_text(sha_to_hex(node->sha, sha)), db_text(branch),
			 db_text(author), db_text(committer), db_text(subject),
			 db_text(message), db_bytes(jsonb->str, jsonb->len)));
	return TRUE;
}

/* The last stored row is seldom full, and is written again. */
static gboolean
store_graph_rows(const Update *update, GError **error)
{
	static const char sql[] =
		"INSERT INTO history_graph (generation, first_commit, commits, checksum)"
		" VALUES ($1, $2, $3, $4) ON CONFLICT (generation, first_commit)"
		" DO UPDATE SET commits = $3, checksum = $4";
	const Store *store = update->store;
	g_autoptr(GByteArray) packed = g_byte_array_new();

	for (CommitId first = store->last_commit / GRAPH_ROW_COMMITS *
				      GRAPH_ROW_COMMITS +
			      1;
	     first <= graph_last(update->graph); first += GRAPH_ROW_COMMITS) {
		graph_pack(g_byte_array_set_size(packed, 0), update->graph,
			   first);
		if (!db_exec(
			    store->db, sql,
			    DB_PARAMS(db_int(store->generation), db_int(first),
				      db_bytes(packed->data, packed->len),
				      db_int(ROW_CHECKSUM(packed->data,
							  packed->len, first))),
			    error))
			return FALSE;
	}
	return TRUE;
}

gboolean
update_commits(Update *update, GError **error)
{
	const Store *store = update->store;
	const Ref *refs = git_refs_at(update->refs, 0);
	g_autofree guint32 *owners =
		refs_owners(refs, update->refs->refs->len, update->graph);
	g_autoptr(Copy) commits = copy_new(
		"COPY history_commit (generation, id, committed_at, authored_at,"
		" patch_id, added, removed, files, is_reformat, parents, sha, branch,"
		" author_name, committer_name, subject, message, trailers)"
		" FROM STDIN (FORMAT binary)");
	g_autoptr(Copy) changes = copy_new(
		"COPY history_change (generation, commit, path, old_path, version,"
		" old_version, added, removed, irregular, is_binary)"
		" FROM STDIN (FORMAT binary)");

	progress_start("storing commits", update->commits->len);
	for (CommitId id = store->last_commit + 1;
	     id <= graph_last(update->graph); id++) {
		Totals totals = add_changes(changes, store->generation,
					    update_commit(update, id));

		if (!add_commit(commits, update, id, &totals,
				refs[owners[id]].name, error) ||
		    !copy_flush_if_full(commits, store->db, error) ||
		    !copy_flush_if_full(changes, store->db, error))
			return FALSE;
		progress_advance(1);
	}
	progress_finish();
	return copy_flush(commits, store->db, error) &&
	       copy_flush(changes, store->db, error) &&
	       store_graph_rows(update, error);
}
