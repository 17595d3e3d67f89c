/*
 * query/tools/why/commit.c - what the why tool tells of one commit
 */
#include "common/history/paths.h"
#include "query/links/provenance.h"
#include "query/tools/shared/aftermath.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/why/why.h"

void
ranges_add_line(json_t *ranges, gint64 line)
{
	json_t *range = json_array_get(ranges, json_array_size(ranges) - 1);

	if (!range || json_get_int(range, "end") != line - 1) {
		range = json_push_object(ranges);
		json_put_int(range, "start", line);
	}
	json_put_int(range, "end", line);
}

void
commit_put_lines(json_t *object, const Inquiry *inquiry, const Slice *tags,
		 CommitId commit)
{
	json_t *ranges = json_put_array(object, "lines");

	for (guint32 i = 0; i < tags->count; i++) {
		if (tags->lines[i].tag.commit != commit)
			continue;
		ranges_add_line(ranges, inquiry->target->start + i + 1);
		json_put_text(object, "path",
			      paths_name(store_paths(inquiry->store, NULL),
					 tags->lines[i].tag.path));
	}
}

static gboolean
put_message(json_t *object, Db *db, const char *sha, GError **error)
{
	static const char sql[] =
		"SELECT message, (SELECT array_agg(value ORDER BY ord) FROM commit_mentions t"
		"         WHERE t.sha = c.sha AND kind = 'message' AND NOT EXISTS"
		"           (SELECT FROM messages WHERE message_id = t.value))"
		"         AS \"unindexed_messages?\""
		"  FROM code_commits c WHERE sha = $1";

	return result_put_query(object, db, sql, DB_PARAMS(db_text(sha)),
				error);
}

static json_t *
describe_version(const PostedVersion *version, const char *message_id)
{
	json_t *object = json_object();

	json_put_int(object, "version", version->number);
	if (version->label)
		json_put_text(object, "label", version->label);
	json_put_text(object, "message_id", message_id);
	return object;
}

static void
put_versions(json_t *object, const Provenance *found)
{
	json_t *versions = json_put_array(object, "versions");

	for (guint i = 0; i < found->versions->len; i++) {
		const PostedVersion *version =
			&g_array_index(found->versions, PostedVersion, i);
		json_t *item = describe_version(version, version->message_id);

		json_put_text(item, "date", version->date);
		if (version->is_applied)
			json_put_bool(item, "applied", TRUE);
		json_array_append_new(versions, item);
	}
	if (found->first)
		json_put(object, "first_appeared",
			 describe_version(found->first,
					  found->first->message_id));
}

static void
put_comments(json_t *object, const Provenance *found)
{
	json_t *comments = json_put_array(object, "comments");

	for (guint i = 0; i < found->comments->len; i++) {
		VersionComment on =
			g_array_index(found->comments, VersionComment, i);
		json_t *item =
			describe_version(on.version, on.comment->message_id);

		json_put_text(item, "date", on.comment->date);
		json_put_text(item, "author", on.comment->author);
		json_put_text(item, "line_text", on.comment->line_text);
		json_put_text(item, "comment", on.comment->text);
		json_array_append_new(comments, item);
	}
}

gboolean
commit_put_comments(json_t *object, const Inquiry *inquiry, const Slice *tags,
		    const Commit *commit, GError **error)
{
	g_auto(Provenance) found = { 0 };

	if (!provenance_init(&found, inquiry->call, inquiry->store, commit,
			     tags, error))
		return FALSE;
	put_comments(object, &found);
	return TRUE;
}

gboolean
commit_put_story(json_t *object, const Inquiry *inquiry, const Slice *tags,
		 const Commit *commit, GError **error)
{
	Db *db = inquiry->call->db;
	g_auto(Provenance) found = { 0 };

	if (!put_message(object, db, commit->sha, error) ||
	    !provenance_init(&found, inquiry->call, inquiry->store, commit,
			     tags, error))
		return FALSE;
	put_versions(object, &found);
	put_comments(object, &found);
	if (json_array_size(json_object_get(object, "threads")) == 0)
		json_put_text(
			object, "note",
			json_object_get(object, "unindexed_messages") ?
				"No discussion is known: the mail that it names is not indexed." :
				"No discussion of this commit is known.");
	return aftermath_put_followups(json_put_object(object, "since"), db,
				       commit->sha, error);
}
