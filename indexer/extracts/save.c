/*
 * indexer/extracts/save.c - storing a submission that has no problems
 */
#include "common/db/ids.h"
#include "common/json/rows.h"
#include "common/mail/redact.h"
#include "indexer/embed/embed.h"
#include "indexer/extracts/judgement.h"
#include "indexer/extracts/release.h"
#include "indexer/extracts/submission.h"

enum {
	MODEL,
	SESSION,
	ENDED,
	LIST,
	PROFILE
};

typedef struct {
	Submission *submission;
	Db *db;
	const PGresult *lease; /* one row of those columns */
	json_t *result;
} Saving;

static void
count(json_t *object, const char *key, gint64 more)
{
	json_put_int(object, key, json_get_int(object, key) + more);
}

static json_t *
part_of(const Saving *saving, const char *group, const char *key)
{
	return json_object_get(json_object_get(saving->result, group), key);
}

/* A model may know addresses that the stored mail does not show. */
static DbParam
text_of(json_t *item, const char *key)
{
	static const char *const no_urls[] = { NULL };

	if (json_get_text(item, key)) {
		g_autofree char *text = redact_string(
			no_urls, g_strdup(json_get_text(item, key)));

		json_put_text(item, key, g_strstrip(text));
	}
	return db_text(json_get_text(item, key));
}

static DbParam
label(const Saving *saving, int column)
{
	return db_text(db_get_text(saving->lease, 0, column));
}

static Ids *
cited_messages(const json_t *item)
{
	Ids *messages = ids_new();
	const json_t *citation;
	gsize i;

	json_array_foreach(json_object_get(item, "citations"), i, citation)
		ids_add(messages, (guint32)json_get_int(citation, "_message"));
	return messages;
}

/*
 * What all kinds of item have: citations, and if new, a vector and lookalikes.
 */
static gboolean
save_evidence(Saving *saving, const char *kind, json_t *items, gsize index,
	      GError **error)
{
	static const char sql[] =
		"INSERT INTO citations (extract_kind, extract_id, first_extract_id, message_id, quote)"
		" SELECT $1, $2, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM citations"
		"  WHERE extract_kind = $1 AND first_extract_id = $2 AND message_id = $3 AND quote = $4)";
	json_t *item = json_array_get(items, index), *value;
	const char *vector =
		submission_vector(saving->submission, items, index);
	gint64 id = json_get_int(item, "_id");
	gsize i;

	json_array_foreach(json_object_get(item, "citations"), i, value) {
		if (!db_exec(saving->db, sql,
			     DB_PARAMS(db_text(kind), db_int(id),
				       db_int(json_get_int(value, "_message")),
				       text_of(value, "quote")),
			     error))
			return FALSE;
		count(saving->result, "citations", 1);
	}
	json_array_foreach(json_object_get(item, "_near"), i, value) {
		if (!judgement_save_distinct(
			    saving->db, kind, id, json_integer_value(value),
			    json_get_text(item, "distinct_because"),
			    db_get_text(saving->lease, 0, MODEL), error))
			return FALSE;
		count(saving->result, "judged_distinct", 1);
	}
	return !vector ||
	       (json_get_text(item, "action") && !item_is_new(item)) ||
	       embed_save_extract(saving->db, kind, id, vector, error);
}

static gboolean
create(Saving *saving, const char *list, json_t *item, const char *sql,
       const DbParam *params, GError **error)
{
	json_t *created = json_push_object(part_of(saving, "created", list));
	gboolean ok = result_put_query(created, saving->db, sql, params, error);

	json_put_int(item, "_id", json_get_int(created, "id"));
	return ok;
}

static void
note_reuse(Saving *saving, const char *list)
{
	count(json_object_get(saving->result, "reused"), list, 1);
}

static const Profile *
profile_of_thread(const Saving *saving)
{
	const char *own = db_get_text(saving->lease, 0, PROFILE);

	return profile_claiming(db_get_text(saving->lease, 0, LIST),
				profile_get(own ? own : PROFILE_GENERIC, NULL));
}

static gboolean
save_release(Saving *saving, const json_t *feature, GError **error)
{
	const char *given = json_get_text(feature, "release"), *why;
	gint64 ended = db_get_time(saving->lease, 0, ENDED);

	if (!given || !*given)
		return TRUE;

	g_autofree char *name =
		release_name(profile_of_thread(saving), given, ended, &why);
	DbParam id = db_int(json_get_int(feature, "_id"));

	if (name)
		return db_exec(
			saving->db,
			"UPDATE features SET release = $2, release_at = CASE WHEN release = $2"
			" THEN least(release_at, $3) ELSE $3 END WHERE id = $1",
			DB_PARAMS(id, db_text(name), db_time(ended)), error);
	if (!json_object_get(saving->result, "releases_not_saved"))
		json_put_array(saving->result, "releases_not_saved");
	return result_push_rows(
		json_object_get(saving->result, "releases_not_saved"),
		saving->db,
		"SELECT slug, $2 AS release, $3 AS why FROM features WHERE id = $1",
		DB_PARAMS(id, db_text(given), db_text(why)), error);
}

static gboolean
save_status(Saving *saving, const json_t *feature, GError **error)
{
	/*
	 * It is kept with a cited message, to follow that through rethreading.
	 */
	static const char sql[] =
		"INSERT INTO feature_evidence (feature_id, thread_id, message_id, status, status_at, model)"
		" SELECT $1, thread_id, id, $3, $4, $5 FROM messages"
		"  WHERE id = ANY ($2) AND $3 <> 'unknown' ORDER BY sent_at DESC, id LIMIT 1";
	g_autoptr(Ids) cited = cited_messages(feature);

	return db_exec(saving->db, sql,
		       DB_PARAMS(db_int(json_get_int(feature, "_id")),
				 ids_param(cited),
				 db_text(json_get_text(feature, "status")),
				 db_time(db_get_time(saving->lease, 0, ENDED)),
				 label(saving, MODEL)),
		       error);
}

static gboolean
save_wording(Saving *saving, json_t *feature, GError **error)
{
	static const char sql[] =
		"INSERT INTO feature_wordings SELECT $1, id, sent_at, $3, $4, $5"
		"  FROM messages WHERE id = ANY ($2) ORDER BY sent_at, id LIMIT 1";
	g_autoptr(Ids) cited = cited_messages(feature);

	return db_exec(saving->db, sql,
		       DB_PARAMS(db_int(json_get_int(feature, "_id")),
				 ids_param(cited),
				 db_bool(item_is_new(feature)),
				 text_of(feature, "name"),
				 text_of(feature, "description")),
		       error);
}

static gboolean
save_feature(Saving *saving, json_t *feature, GError **error)
{
	static const char sql[] =
		"INSERT INTO features (slug, name, description, as_of, model, session)"
		" VALUES ($1, $2, $3, now(), $4, $5) RETURNING id, slug";
	static const char file_sql[] =
		"INSERT INTO feature_file_posts SELECT $1::integer, $2, $3::integer"
		" EXCEPT SELECT * FROM feature_file_posts WHERE feature_id = $1";
	const char *path;
	json_t *message;

	if (!item_is_new(feature))
		note_reuse(saving, "features");
	else if (!create(saving, "features", feature, sql,
			 DB_PARAMS(text_of(feature, "slug"),
				   text_of(feature, "name"),
				   text_of(feature, "description"),
				   label(saving, MODEL),
				   label(saving, SESSION)),
			 error))
		return FALSE;
	json_object_foreach(json_object_get(feature, "_files"), path, message)
		if (!db_exec(saving->db, file_sql,
			     DB_PARAMS(db_int(json_get_int(feature, "_id")),
				       db_text(path),
				       db_int(json_integer_value(message))),
			     error))
			return FALSE;
	return save_wording(saving, feature, error) &&
	       save_status(saving, feature, error) &&
	       save_release(saving, feature, error);
}

/* What an item is about: one of this submission's, a stored one, or nothing. */
static DbParam
subject_of(const json_t *item, const char *place_key, const char *id_key,
	   const json_t *items)
{
	gint64 place = json_get_int(item, place_key);
	gint64 id =
		place ? json_get_int(json_array_get(items, (gsize)place - 1),
				     "_id") :
			json_get_int(item, id_key);

	return db_optional(id != 0, db_int(id));
}

static DbParam
feature_of(const Saving *saving, const json_t *item)
{
	return subject_of(item, "_feature_place", "_feature",
			  saving->submission->features);
}

static gboolean
save_decision(Saving *saving, json_t *decision, GError **error)
{
	static const char sql[] =
		"INSERT INTO decisions (feature_id, first_feature_id, thread_id, title, outcome,"
		"       alternatives, rationale, decided_at, as_of, model, session)"
		" SELECT $1, $1, thread_id, $2, $3, $4, $5, coalesce($6, sent_at),"
		"        greatest($6, (SELECT max(sent_at) FROM messages WHERE id = ANY ($7))), $8, $9"
		"   FROM messages WHERE id = ($7)[1] RETURNING id, title";
	g_autoptr(Ids) cited = cited_messages(decision);
	gint64 time = json_get_int(decision, "_decided_at");

	if (!item_is_new(decision)) {
		note_reuse(saving, "decisions");
		return TRUE;
	}
	return create(saving, "decisions", decision, sql,
		      DB_PARAMS(feature_of(saving, decision),
				text_of(decision, "title"),
				text_of(decision, "outcome"),
				text_of(decision, "alternatives"),
				text_of(decision, "rationale"),
				db_optional(time != 0, db_time(time)),
				ids_param(cited), label(saving, MODEL),
				label(saving, SESSION)),
		      error);
}

static gboolean
save_position(Saving *saving, json_t *position, GError **error)
{
	static const char sql[] =
		"INSERT INTO positions (author_id, thread_id, message_id, feature_id, first_feature_id,"
		"       decision_id, first_decision_id, stance, summary, as_of, model, session)"
		" SELECT author_id, thread_id, id, $2, $2, $3, $3, $4, $5,"
		"        (SELECT max(sent_at) FROM messages WHERE id = ANY ($6)), $7, $8"
		"   FROM messages WHERE id = $1 RETURNING id, author_id";
	g_autoptr(Ids) cited = cited_messages(position);

	return create(
		saving, "positions", position, sql,
		DB_PARAMS(db_int(json_get_int(position, "_message")),
			  feature_of(saving, position),
			  subject_of(position, "_decision_place", "_decision",
				     saving->submission->decisions),
			  text_of(position, "stance"),
			  text_of(position, "summary"), ids_param(cited),
			  label(saving, MODEL), label(saving, SESSION)),
		error);
}

static gboolean
drop_old_positions(Saving *saving, GError **error)
{
	static const char sql[] =
		"WITH old AS (DELETE FROM positions WHERE thread_id = $1 RETURNING id),"
		" quotes AS (DELETE FROM citations"
		"   WHERE extract_kind = 'position' AND extract_id IN (SELECT id FROM old))"
		" SELECT count(*) AS positions FROM old";

	return result_put_query(
		json_put_object(saving->result, "updated"), saving->db, sql,
		DB_PARAMS(db_int(saving->submission->lease.thread_id)), error);
}

static gboolean
save_items(Saving *saving, const char *kind, json_t *items,
	   gboolean (*save)(Saving *, json_t *, GError **), GError **error)
{
	for (gsize i = 0; i < json_array_size(items); i++)
		if (!save(saving, json_array_get(items, i), error) ||
		    !save_evidence(saving, kind, items, i, error))
			return FALSE;
	return TRUE;
}

gboolean
submission_save(Submission *submission, json_t *result, GError **error)
{
	static const char lease_sql[] =
		"SELECT l.model, l.session, h.last_at, t.list, (SELECT profile FROM code_history)"
		"  FROM leased_threads h JOIN leases l USING (token), threads t"
		" WHERE h.thread_id = $1 AND t.id = $2";
	g_autoptr(PGresult) lease =
		db_query(submission->db, lease_sql,
			 DB_PARAMS(db_int(submission->lease.leased_id),
				   db_int(submission->lease.thread_id)),
			 error);
	Saving saving = { submission, submission->db, lease, result };
	g_autoptr(Ids) features = ids_new();

	json_put(result, "created",
		 json_pack("{s:[],s:[],s:[]}", "features", "decisions",
			   "positions"));
	json_put(result, "reused",
		 json_pack("{s:i,s:i}", "features", 0, "decisions", 0));
	json_put_int(result, "citations", 0);
	json_put_int(result, "judged_distinct", 0);
	if (!lease || !drop_old_positions(&saving, error) ||
	    !save_items(&saving, "feature", submission->features, save_feature,
			error) ||
	    !save_items(&saving, "decision", submission->decisions,
			save_decision, error) ||
	    !save_items(&saving, "position", submission->positions,
			save_position, error))
		return FALSE;
	for (gsize i = 0; i < json_array_size(submission->features); i++)
		ids_add(features,
			(guint32)json_get_int(
				json_array_get(submission->features, i),
				"_id"));
	return db_exec(submission->db, "SELECT derive_features($1)",
		       DB_PARAMS(ids_param(features)), error);
}
