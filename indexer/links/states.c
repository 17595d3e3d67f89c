/*
 * indexer/links/states.c - the state of each series, at every time
 *
 * One statement lists all that has happened to some series, in order of time.
 * This file plays those events through, and stores a period for each change.
 * docs/queue.md gives the rules.
 */
#include "indexer/links/stages.h"
#include "indexer/mail/transaction.h"

#define SERIES_PER_ROUND 2000

/* After fewer, the statistics can wait for autovacuum. */
#define ANALYZE_AFTER_SERIES 500

enum {
	SERIES,
	TIME,
	EVENT,
	VERSION,
	MESSAGE,
	NUMBER,
	OTHER,
	TEXT
};

/* Events of one second take effect in this order. */
enum {
	POSTED,	  /* NUMBER parts want a tag; OTHER sent it; TEXT is whose */
	REPLIED,  /* with NUMBER comments; OTHER sent it; TEXT is its kind */
	ANSWERED, /* the NUMBER comments of MESSAGE, by the message OTHER */
	TAGGED,	  /* the patch OTHER has a Reviewed-by or an Acked-by */
	SETTLED,  /* TEXT is what series_outcome() gives from now on */
	SET,	  /* TEXT is the state that a maintainer gave */
};

/*
 * The outcome is asked for only from the first commit on, or from when another
 * series took a patch over. Of the replies to a part that is carried over, only
 * the comments bear on the later version.
 */
static const char events_sql[] =
	"WITH version AS MATERIALIZED (SELECT * FROM series_postings"
	"   WHERE series_id = ANY ($1) AND NOT is_suggestion),"
	" part AS MATERIALIZED (SELECT v.series_id, v.id, p.patch_id"
	"    FROM version v, version_parts(v.id) p WHERE p.ours OR NOT v.ours)"
	" SELECT series_id, first_sent_at, 0, v.id, message,"
	"        (SELECT count(*) FROM version_parts(v.id) p WHERE p.ours OR NOT v.ours)"
	"          + greatest(total - parts, 0),"
	"        m.author_id, CASE WHEN ours THEN 'ours' END, version"
	"   FROM version v JOIN messages m ON m.id = v.message"
	" UNION ALL"
	" SELECT series_id, e.at, e.event, v.id, r.message, r.comments, e.other, r.kind, version"
	"   FROM version v, version_replies(v.id) r, LATERAL (VALUES (r.sent_at, 1, r.author_id),"
	"        (greatest(r.answered_at, r.sent_at), 2, r.answer)) e(at, event, other)"
	"  WHERE (e.event = 1 OR r.answered_at IS NOT NULL) AND (r.comments > 0 OR NOT r.carried)"
	" UNION ALL"
	" SELECT series_id, t.sent_at, 3, id, t.message, 0, patch_id, NULL, 0"
	"   FROM part, LATERAL (SELECT * FROM patch_tags(patch_id) OFFSET 0) t"
	"  WHERE tag IN ('Reviewed-by', 'Acked-by') AND NOT conditional AND t.sent_at IS NOT NULL"
	" UNION ALL"
	" SELECT series, at, 4, 0, 0, 0, 0, outcome, 0 FROM unnest($1) series, LATERAL ("
	"   WITH patch AS MATERIALIZED (SELECT p.*, v.first_sent_at FROM series_postings v"
	"       JOIN series_members p ON p.version_id = v.id WHERE v.series_id = series),"
	"    change(at) AS (SELECT began FROM patch JOIN patch_fate_periods USING (patch_id)"
	"       UNION (SELECT superseded_at FROM patch WHERE superseded_at IS NOT NULL"
	"              EXCEPT SELECT first_sent_at FROM patch))"
	"   SELECT at FROM change UNION"
	"   SELECT sent_at FROM patch JOIN messages m ON m.id = patch.message"
	"    WHERE EXISTS (SELECT FROM change) AND sent_at > (SELECT min(at) FROM change)"
	"   ) times, series_outcome(series, at + interval '1 second')"
	" UNION ALL"
	" SELECT series_id, made_at, 5, version_id, message, 0, 0, value, 0"
	"   FROM series_corrections WHERE kind = 'state' AND series_id = ANY ($1)"
	" ORDER BY 1, 2, 3, 9, 4, 5, 7";

/* What has happened to one version so far. Each message is 0 until there is. */
typedef struct {
	guint32 id, message, author;
	gint64 sent;
	gboolean ours;

	guint parts; /* that want a tag, with those that are missing */
	Ids *tagged; /* sorted */
	Ids *open; /* the replies whose comments have no answer, oldest first */
	guint open_comments;
	guint32 last_reply; /* of a reviewer, or in answer to one */
	guint32 last_tag, acceptance, withdrawal;
	const char *set_state; /* or NULL */
} Version;

/* A row of series_state_periods, without its end. */
typedef struct {
	const Version *version; /* NULL before the first is posted */
	gint64 began, active;
	const char *state;
	guint32 basis;
	guint open_comments;
	gboolean is_corrected;
	Ids *reviewers; /* sorted */
} Period;

typedef struct {
	guint32 id;
	GHashTable *versions;
	Version *newest;
	const char *outcome; /* or NULL */
	gint64 active;
	Ids *reviewers; /* sorted */
	Period last;
} Series;

static void
version_free(gpointer data)
{
	Version *version = data;

	g_array_unref(version->tagged);
	g_array_unref(version->open);
	g_free(version);
}

/* Its tags may be older than the version, if they are carried over. */
static Version *
version_at(Series *series, guint32 id)
{
	Version *version =
		g_hash_table_lookup(series->versions, GUINT_TO_POINTER(id));

	if (version)
		return version;
	version = g_new(Version, 1);
	*version =
		(Version){ .id = id, .tagged = ids_new(), .open = ids_new() };
	g_hash_table_insert(series->versions, GUINT_TO_POINTER(id), version);
	return version;
}

static gboolean
add_once(Ids *sorted, guint32 id)
{
	if (ids_contain(sorted, id))
		return FALSE;
	g_array_insert_val(sorted, ids_position(sorted, id), id);
	return TRUE;
}

static void
add_reply(Series *series, Version *version, guint32 message, guint32 sender,
	  const char *kind)
{
	if (g_str_equal(kind, "withdrawal")) {
		version->withdrawal = message;
	} else if (g_str_equal(kind, "acceptance")) {
		version->acceptance = message;
	} else if (!g_str_equal(kind, "answer")) {
		version->last_reply = message;
		add_once(series->reviewers, sender);
	}
}

static void
close_reply(Version *version, guint32 message)
{
	guint index;

	if (ids_find(version->open, message, &index))
		g_array_remove_index(version->open, index);
}

/* What commits do after a maintainer's word ends that. */
static void
settle(Series *series, const char *outcome)
{
	if (series->newest && outcome && !g_str_equal(outcome, "superseded") &&
	    g_strcmp0(outcome, series->outcome) != 0)
		series->newest->set_state = NULL;
	series->outcome = outcome;
}

static void
play(Series *series, const PGresult *events, int row)
{
	Version *version =
		version_at(series, (guint32)db_get_int(events, row, VERSION));
	guint32 message = (guint32)db_get_int(events, row, MESSAGE);
	guint number = (guint)db_get_int(events, row, NUMBER);
	guint32 other = (guint32)db_get_int(events, row, OTHER);
	const char *text = db_get_text(events, row, TEXT);
	gint64 time = db_get_time(events, row, TIME);

	switch (db_get_int(events, row, EVENT)) {
	case POSTED:
		version->message = message;
		version->author = other;
		version->sent = series->active = time;
		version->ours = text != NULL;
		version->parts = number;
		series->newest = version;
		break;
	case REPLIED:
		add_reply(series, version, message, other, text);
		if (number > 0)
			ids_add(version->open, message);
		version->open_comments += number;
		series->active = time;
		break;
	case ANSWERED:
		close_reply(version, message);
		version->open_comments -= number;
		version->last_reply = other;
		break;
	case TAGGED:
		if (add_once(version->tagged, other))
			version->last_tag = message;
		break;
	case SETTLED:
		settle(series, text);
		break;
	default:
		version->set_state = text;
	}
}

/* The first rule that holds gives the state. */
static Period
judge(const Series *series)
{
	const Version *version = series->newest;
	gboolean is_superseded = g_strcmp0(series->outcome, "superseded") == 0;
	guint32 oldest_open =
		version->open->len > 0 ? ids_data(version->open)[0] : 0;
	const struct {
		gboolean holds;
		const char *state;
		guint32 basis;
	} rules[] = {
		{ version->set_state != NULL, version->set_state, 0 },
		{ series->outcome && !is_superseded, series->outcome, 0 },
		{ version->withdrawal != 0, "withdrawn", version->withdrawal },
		{ is_superseded, "superseded", 0 },
		{ version->acceptance != 0, "accepted", version->acceptance },
		{ oldest_open != 0, "waiting_on_author", oldest_open },
		{ version->tagged->len >= version->parts, "reviewed",
		  version->last_tag },
		{ version->last_reply != 0, "needs_review",
		  version->last_reply },
		{ TRUE, "new", version->message },
	};
	gsize rule = 0;

	while (!rules[rule].holds)
		rule++;
	return (Period){ .version = version,
			 .active = series->active,
			 .state = rules[rule].state,
			 .basis = rules[rule].basis,
			 .open_comments = version->open_comments,
			 .is_corrected = version->set_state != NULL };
}

/* The reviewers change only with a reply, which "active" shows. */
static gboolean
periods_agree(const Period *one, const Period *other)
{
	return one->version == other->version && one->active == other->active &&
	       g_str_equal(one->state, other->state) &&
	       one->basis == other->basis &&
	       one->open_comments == other->open_comments &&
	       one->is_corrected == other->is_corrected;
}

static void
end_period(Series *series, DbParam ended, Copy *copy)
{
	Period *period = &series->last;
	const Version *version = period->version;

	if (!version)
		return;
	copy_add(copy,
		 DB_PARAMS(
			 db_time(period->began), ended, db_time(version->sent),
			 db_time(period->active), copy_int4(series->id),
			 copy_int4(version->id), copy_int4(version->message),
			 copy_int4(version->author),
			 copy_int4(period->open_comments),
			 db_optional(period->basis != 0,
				     copy_int4(period->basis)),
			 db_bool(version->ours), db_bool(period->is_corrected),
			 db_text(period->state), ids_param(period->reviewers)));
	g_clear_pointer(&period->reviewers, g_array_unref);
}

/* Plays the events of one series from a row on, and returns the next row. */
static int
add_periods(const PGresult *events, int row, Copy *copy)
{
	/* In the binary format, the greatest int8 is the time "infinity". */
	const DbParam infinity = db_int(G_MAXINT64);
	g_autoptr(GHashTable) versions =
		g_hash_table_new_full(NULL, NULL, NULL, version_free);
	g_autoptr(Ids) reviewers = ids_new();
	Series series = { .id = (guint32)db_get_int(events, row, SERIES),
			  .versions = versions,
			  .reviewers = reviewers };

	for (gboolean goes_on = TRUE; goes_on;) {
		gint64 time = db_get_time(events, row, TIME);

		play(&series, events, row++);
		goes_on = row < PQntuples(events) &&
			  db_get_int(events, row, SERIES) == series.id;
		if (!series.newest ||
		    (goes_on && db_get_time(events, row, TIME) == time))
			continue;

		Period period = judge(&series);

		if (periods_agree(&period, &series.last))
			continue;
		end_period(&series, db_time(time), copy);
		period.began = time;
		period.reviewers = g_array_copy(reviewers);
		series.last = period;
	}
	end_period(&series, infinity, copy);
	return row;
}

static gboolean
store_round(Db *db, const Ids *series, G_GNUC_UNUSED gpointer data,
	    GError **error)
{
	static const char erase_sql[] =
		"WITH paths AS (DELETE FROM version_paths WHERE series_id = ANY ($1))"
		" DELETE FROM series_state_periods WHERE series_id = ANY ($1)";
	static const char paths_sql[] =
		"INSERT INTO version_paths"
		" SELECT DISTINCT hashtextextended(path, 0), v.series_id, v.id, v.ours"
		"   FROM series_postings v, version_parts(v.id) s"
		"   JOIN patches p ON p.id = s.patch_id, unnest(p.paths) path"
		"  WHERE v.series_id = ANY ($1) AND NOT v.is_suggestion";
	const DbParam *params = DB_PARAMS(ids_param(series));
	g_autoptr(PGresult) events = db_query(db, events_sql, params, error);
	g_autoptr(Copy) copy = copy_new(
		"COPY series_state_periods FROM STDIN (FORMAT binary)");

	if (!events)
		return FALSE;
	for (int row = 0; row < PQntuples(events);)
		row = add_periods(events, row, copy);
	return db_exec(db, erase_sql, params, error) &&
	       db_exec(db, paths_sql, params, error) &&
	       copy_flush(copy, db, error);
}

gboolean
states_queue(Db *db, const Ids *patches, const Ids *threads, GError **error)
{
	/* A series has the id of a patch, which may now be in another. */
	static const char sql[] =
		"INSERT INTO stale_series"
		" SELECT series_id FROM series_postings WHERE id = ANY (ARRAY("
		"   SELECT version_id FROM series_members WHERE patch_id = ANY (ARRAY("
		"     SELECT patch_id FROM posts WHERE thread_id = ANY ($2))))) UNION"
		" SELECT series_id FROM series_postings WHERE cover_thread = ANY ($2) UNION"
		" SELECT series_id FROM version_paths WHERE series_id = ANY ($1) UNION"
		" SELECT series_id FROM series_state_periods WHERE series_id = ANY ($1)"
		" ON CONFLICT DO NOTHING";

	return db_exec(db, sql,
		       DB_PARAMS(ids_param(patches), ids_param(threads)),
		       error);
}

gboolean
states_update(Db *db, GError **error)
{
	static const char sql[] =
		"DELETE FROM stale_series WHERE NOT EXISTS (SELECT FROM review_threads)"
		" RETURNING series_id";
	g_autoptr(Ids) series = ids_new();
	Backlog backlog = { "working out the states of series", series,
			    .max_ids = SERIES_PER_ROUND };

	if (!ids_query(series, db, sql, NULL, error))
		return FALSE;
	ids_sort(series);
	return series->len == 0 ||
	       (backlog_drain(db, &backlog, store_round, NULL, error) &&
		(series->len < ANALYZE_AFTER_SERIES ||
		 db_script(
			 db,
			 "ANALYZE series_state_periods, version_paths, post_replies",
			 error)));
}

static gboolean
update_in_turn(Db *db, G_GNUC_UNUSED gpointer data, GError **error)
{
	return states_update(db, error);
}

gboolean
states_refresh(Db *db, GError **error)
{
	g_autoptr(PGresult) any =
		db_query(db, "SELECT FROM stale_series LIMIT 1", NULL, error);

	if (!any || PQntuples(any) == 0)
		return any != NULL;
	return mail_transaction(db, update_in_turn, NULL, error);
}
