/*
 * query/tools/get_series/review.c - each version's comments, and what the
 * newest version did about them
 */
#include "query/review/review.h"
#include "query/links/patches.h"
#include "query/review/rebase.h"
#include "query/tools/get_series/get_series.h"
#include "query/tools/shared/diff.h"

/* Of a reply that quotes no line. get_message has the rest. */
#define MAX_COMMENT_CHARACTERS 1000

typedef struct {
	ToolCall *call;
	const MailScope *scope;
	json_t *result;
	gint64 series;

	const char *newest_id;
	GPtrArray *newest; /* its Patches, once they are needed */

	gint64 last_read; /* the version that the reviewer last replied to */
	GString *changes; /* since then */
} Reading;

static gboolean
find_last_read(Reading *reading, guint32 reviewer, GError **error)
{
	static const char sql[] =
		"SELECT max(version) FROM series_postings v, version_replies(v.id) r"
		" WHERE series_id = $2 AND first_sent_at < $1 AND r.sent_at < $1"
		"   AND r.author_id = $3 AND NOT r.carried";

	if (!reviewer)
		return TRUE;

	g_autoptr(PGresult) row =
		db_query(reading->call->db, sql,
			 DB_PARAMS(db_time(reading->scope->until),
				   db_int(reading->series), db_int(reviewer)),
			 error);

	if (row && !(reading->last_read = db_get_int(row, 0, 0)))
		tool_note(
			reading->call,
			"The reviewer has replied to no version, so all of it is new to them.");
	return row != NULL;
}

/* Those that are pinned to the parts that were posted with a version. */
static Comments *
load_pinned(const Reading *reading, gint64 version, GError **error)
{
	static const char sql[] =
		"SELECT patch_id FROM series_patches"
		" WHERE series_id = $1 AND version = $2 ORDER BY part";
	Db *db = reading->call->db;
	g_autoptr(Ids) patches = ids_new();

	if (!ids_query(patches, db, sql,
		       DB_PARAMS(db_int(reading->series), db_int(version)),
		       error))
		return NULL;
	return comments_load(db, reading->scope->until, patches, error);
}

static GPtrArray *
load_version(const Reading *reading, const char *message_id, GError **error)
{
	return patches_of_post(reading->call, reading->scope, message_id, NULL,
			       PATCHES_PATCHSET, error);
}

/* Marks the comments as touched or not, and fills "parts" and "text". */
static gboolean
compare_with_newest(Reading *reading, const char *message_id,
		    Comparison comparison, GError **error)
{
	if (!reading->newest && !(reading->newest = load_version(
					  reading, reading->newest_id, error)))
		return FALSE;

	g_autoptr(GPtrArray) old = load_version(reading, message_id, error);
	g_autoptr(Rebase) rebase = rebase_new(
		reading->call, (RebaseSide){ .message_id = message_id },
		(RebaseSide){ .message_id = reading->newest_id }, TRUE);
	Rebaser rebaser = rebaser_of(rebase);

	if (!old)
		return FALSE;
	comparison.rebaser = &rebaser;
	comments_find_functions(comparison.comments, old);
	return comparison_run(&comparison, old, reading->newest, error);
}

/* A version that is too large, or comes too late, is only not compared. */
static gboolean
compare_version(Reading *reading, const json_t *version, Comments *pinned,
		GError **error)
{
	const char *message_id = json_get_text(version, "message_id");
	gint64 number = json_get_int(version, "version");
	gboolean is_newest = number == json_get_int(reading->result, "version");
	gboolean is_last_read = number == reading->last_read;
	g_autoptr(json_t) parts = json_array();
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) failure = NULL;
	Comparison comparison = { .call = reading->call,
				  .comments = pinned,
				  .parts = parts,
				  .text = is_last_read ? reading->changes :
							 text };

	if (!is_newest && (is_last_read || pinned->count > 0) &&
	    !compare_with_newest(reading, message_id, comparison, &failure)) {
		if (is_last_read || !review_can_go_on(reading->call, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		tool_note(reading->call,
			  "Version %d was not compared with the newest: %.*s.",
			  (int)number, (int)strcspn(failure->message, "\n"),
			  failure->message);
	}
	if (is_last_read)
		json_put(reading->result, "changes",
			 json_pack("{s:I,s:O,s:b,s:O}", "version",
				   (json_int_t)number, "message_id",
				   json_object_get(version, "message_id"),
				   "identical", reading->changes->len == 0,
				   "parts", parts));
	return TRUE;
}

/* An item for each comment of a reply: those that are pinned, or all as one. */
static void
push_reply(json_t *comments, json_t *reply, const Comments *pinned)
{
	gsize before = json_array_size(comments);

	for (guint i = 0; i < pinned->count; i++) {
		if (!g_str_equal(pinned->of[i].message_id,
				 json_get_text(reply, "message_id")))
			continue;
		comment_push(comments, &pinned->of[i]);
		json_object_update_missing(
			json_array_get(comments, json_array_size(comments) - 1),
			reply);
	}
	if (json_array_size(comments) == before)
		json_array_append(comments, reply);
}

static gboolean
add_version(Reading *reading, const json_t *version, GError **error)
{
	static const char sql[] =
		"SELECT v.version, " SQL_POSTED ","
		"       (SELECT message_id FROM messages WHERE id = r.post) AS on,"
		"       left(m.body_clean, " G_STRINGIFY(MAX_COMMENT_CHARACTERS) ") AS comment,"
		"       r.answered_at < $1 IS TRUE AS answered,"
		"       (SELECT message_id FROM messages"
		"         WHERE id = r.answer AND sent_at < $1) AS \"answered_by?\""
		"  FROM series_postings v, version_replies(v.id) r"
		"  JOIN messages m ON m.id = r.message"
		" WHERE series_id = $2 AND version = $3 AND r.kind = 'comment'"
		"   AND NOT r.carried AND r.sent_at < $1 ORDER BY " SQL_DATE_ORDER;
	gint64 number = json_get_int(version, "version");
	g_autoptr(Comments) pinned = load_pinned(reading, number, error);
	g_autoptr(json_t) replies = json_array();
	json_t *reply;
	gsize i;

	if (!pinned || !compare_version(reading, version, pinned, error) ||
	    !result_push_rows(replies, reading->call->db, sql,
			      DB_PARAMS(db_time(reading->scope->until),
					db_int(reading->series),
					db_int(number)),
			      error))
		return FALSE;
	json_array_foreach(replies, i, reply)
		push_reply(json_object_get(reading->result, "comments"), reply,
			   pinned);
	return TRUE;
}

gboolean
series_put_review(json_t *result, ToolCall *call, const MailScope *scope,
		  guint32 reviewer, GError **error)
{
	const json_t *versions = json_object_get(result, "versions");
	g_autoptr(GString) changes = g_string_new(NULL);
	Reading reading = { .call = call,
			    .scope = scope,
			    .result = result,
			    .series = json_get_int(result, "series_id"),
			    .newest_id = json_get_text(result, "message_id"),
			    .changes = changes };
	gboolean ok = find_last_read(&reading, reviewer, error);

	/* The newest come first, as they matter most if the time runs out. */
	json_put_array(result, "comments");
	for (gsize i = json_array_size(versions); ok && i-- > 0;)
		ok = add_version(&reading, json_array_get(versions, i), error);
	g_clear_pointer(&reading.newest, g_ptr_array_unref);
	return ok && text_put_page(result, "diff", call,
				   span_of_string(changes), error);
}
