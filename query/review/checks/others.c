/*
 * query/review/checks/others.c - other series on the same files
 *
 * One may have made the same change and been turned down, or still wait with a
 * change that conflicts.
 */
#include "query/links/patches.h"
#include "query/mail/columns.h"
#include "query/review/checks/checks.h"
#include "query/review/checks/likeness.h"
#include "query/symbols/hunk.h"

#define MAX_SERIES 200
#define MAX_SERIES_BYTES (1 << 20)
#define MAX_CONFLICTS 3

/* An open series that has had no mail for longer is taken to be given up. */
#define ACTIVE_DAYS 30

typedef struct {
	const char *message_id, *author, *state;
	const char *reply; /* the one that shows its state, or NULL */
	gboolean is_active;
	gint64 series;
	GPtrArray *patches; /* those that have not landed */
} Other;

/* Their dates are measured from the series' own, or else from the base's. */
static PGresult *
find_others(const Checker *checker, GError **error)
{
	static const char sql[] =
		"WITH own AS (SELECT array_agg(s.series_id) AS series, coalesce(max(m.sent_at), $4) AS sent_at"
		"    FROM series_members p JOIN series_postings s ON s.id = p.version_id"
		"    JOIN messages m ON m.id = p.message WHERE p.patch_id = ANY ($3))"
		" SELECT m.message_id, " SQL_AUTHOR
		", q.state, (SELECT c.message_id"
		"          FROM version_replies(q.version_id) r JOIN messages c ON c.id = r.message"
		"         WHERE r.kind IN ('withdrawal', 'acceptance', 'comment') AND r.sent_at < $1"
		"         ORDER BY r.kind = 'comment', r.sent_at LIMIT 1),"
		"        q.is_active, q.series_id, ARRAY(SELECT patch_id"
		"          FROM version_parts(q.version_id) s JOIN patch_fates($1) f USING (patch_id)"
		"         WHERE s.ours AND f.fate = 'not_landed' ORDER BY s.part)"
		"   FROM (SELECT q.*, q.state NOT IN ('rejected', 'withdrawn', 'deferred')"
		"                AND q.active_at > own.sent_at - $5 * interval '1 day' AS is_active"
		"           FROM own, series_state_periods q"
		"          WHERE (q.series_id, q.version_id) IN (SELECT series_id, version_id"
		"                  FROM version_paths WHERE ours AND path_hash = ANY (ARRAY("
		"                    SELECT hashtextextended(path, 0) FROM unnest($2) path)))"
		"            AND q.began < $1 AND (q.ended = 'infinity' OR $1 < '9999-01-01' AND $1 <= q.ended)"
		"            AND q.state NOT IN ('landed', 'reverted', 'superseded')"
		"            AND q.series_id = ANY (own.series) IS NOT TRUE"
		"          ORDER BY q.sent_at DESC, q.series_id LIMIT $6) q"
		"   JOIN messages m ON m.id = q.message ORDER BY q.sent_at DESC, q.series_id";
	const Review *review = checker->review;
	const Graph *graph = store_graph(checker->store, NULL);

	return db_query(
		checker->call->db, sql,
		DB_PARAMS(db_time(checker->until), texts_param(review->paths),
			  ids_param(review->stored),
			  db_time(graph_node(graph, review->base.commit)->time),
			  db_int(ACTIVE_DAYS), db_int(MAX_SERIES)),
		error);
}

/*
 * Sets *is_known if one author must know of the other's series: they are one
 * person or share a signer, or one names the other or has written in the
 * other's threads. A diff that was not posted may be that very series.
 */
static gboolean
authors_have_met(const Checker *checker, const Other *other, gboolean *is_known,
		 GError **error)
{
	static const char sql[] =
		"WITH post AS (SELECT v.series_id = $2 AS is_other, m.thread_id, m.author_id, m.from_name"
		"    FROM series_postings v JOIN messages m ON m.id = v.message"
		"   WHERE v.first_sent_at < $1 AND v.series_id = ANY ($2::int || ARRAY(SELECT series_id"
		"           FROM series_members s JOIN series_postings ON id = s.version_id WHERE patch_id = ANY ($3))))"
		" SELECT FROM (SELECT DISTINCT is_other, thread_id FROM post) one,"
		"        LATERAL (SELECT * FROM messages WHERE thread_id = one.thread_id AND sent_at < $1 OFFSET 0) m"
		"  WHERE EXISTS (SELECT FROM post WHERE is_other <> one.is_other AND (author_id = m.author_id"
		"           OR m.has_patch AND octet_length(from_name) >= $4 AND strpos(m.body, from_name) > 0))"
		"  LIMIT 1";
	const Ids *stored = checker->review->stored;
	g_auto(Prose) prose = { 0 };

	*is_known = prose_has_name(&checker->prose, other->author) ||
		    prose_has(&checker->prose, other->message_id) ||
		    (other->is_active && stored->len == 0);
	if (*is_known)
		return TRUE;
	if (!prose_load(&prose, checker->call->db, other->patches, error))
		return FALSE;
	*is_known = prose_shares_signer(&checker->prose, &prose);
	if (*is_known || stored->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		checker->call->db, sql,
		DB_PARAMS(db_time(checker->until), db_int(other->series),
			  ids_param(stored), db_int(MIN_PERSON_BYTES)),
		error);

	*is_known = PQntuples(rows) > 0;
	return rows != NULL;
}

static const char *
describe_state(const Other *other)
{
	if (g_str_equal(other->state, "rejected"))
		return "was rejected";
	if (g_str_equal(other->state, "withdrawn"))
		return "was withdrawn";
	if (g_str_equal(other->state, "accepted"))
		return "was accepted and is not on the branch yet";
	if (other->is_active)
		return "is still open";
	return other->reply ? "drew comments and did not land" : NULL;
}

/*
 * What was said of a series that is only much the same may not hold for this.
 * One is mostly withdrawn as a duplicate, which says nothing against it.
 */
static gboolean
report_same(const Checker *checker, const Other *other, Match match,
	    GError **error)
{
	const Patch *part = other->patches->pdata[match.part];
	const char *state = describe_state(other);
	gboolean may_be_news =
		checker->applies &&
		(other->is_active || (match.likeness == LIKENESS_IDENTICAL &&
				      !g_str_equal(other->state, "withdrawn")));
	gboolean is_known = TRUE;

	if (!state)
		return TRUE;
	if (may_be_news && !authors_have_met(checker, other, &is_known, error))
		return FALSE;

	Finding *finding = findings_add(
		checker->findings,
		other->is_active || g_str_equal(other->state, "accepted") ?
			"duplicate_series" :
			"repeats_rejected",
		!is_known || g_str_equal(other->state, "rejected") ?
			SEVERITY_WARNING :
			SEVERITY_NOTE,
		match.place, "%s posted %sthe same change in \"%s\", which %s.",
		other->author, match.likeness == LIKENESS_SAME ? "much " : "",
		part->subject, state);

	finding_cite_message(finding, part->message_id);
	finding_cite_message(finding, other->reply);
	return TRUE;
}

/* A step of the series that changes some of those lines, or adds that file. */
static const Step *
find_clash(const Review *review, const Track *track, Outcome lines)
{
	const TreeEntry *entry = track_find(track, review->tree);

	for (guint i = 0; i < review->trials->len; i++) {
		const HunkTrial *trial = review_trial(review, i);
		const Step *step = trial->step;

		if (entry ? trial->version == entry->version &&
				    trial->outcome.start < lines.end &&
				    lines.start < trial->outcome.end :
			    step->file->action == PATCH_CREATES &&
				    g_str_equal(step->file->path, track->path))
			return step;
	}
	return NULL;
}

/* A step of the series, and the part of the other that it conflicts with. */
typedef struct {
	const Step *step;
	const Patch *part;
} Clash;

/*
 * Leaves *clash alone unless the other series applies to the base. With a
 * "path", only that file counts.
 */
static gboolean
try_other(const Checker *checker, const Other *other, const char *path,
	  Clash *clash, GError **error)
{
	const Review *review = checker->review;
	g_autoptr(GPtrArray) tracks = tracks_of_series(other->patches);
	Clash found = { 0 };

	for (guint t = 0; t < tracks->len; t++) {
		const Track *track = tracks->pdata[t];
		gboolean counts = !path || g_str_equal(path, track->path);
		g_autofree Outcome *outcomes =
			track_try(checker->call, tracks, t, checker->store,
				  review->tree, error);

		if (!outcomes)
			return FALSE;
		for (guint i = 0; i < track->steps->len; i++) {
			guint part = g_array_index(track->steps, Step, i).part;

			if (outcomes[i].status != HUNK_APPLIES)
				return TRUE;
			if (counts && !found.step)
				found = (Clash){ find_clash(review, track,
							    outcomes[i]),
						 other->patches->pdata[part] };
		}
	}
	*clash = found;
	return TRUE;
}

/* The caller frees it. */
static char *
describe_clash(const Step *step, gboolean is_rival)
{
	const char *path = step->file->path;

	if (step->file->action == PATCH_CREATES)
		return g_strdup_printf(
			"also adds %s. Unless they do the same job, one needs another name.",
			path);

	g_autofree char *function =
		hunk_function(path, step->hunk, hunk_first_change(step->hunk));

	return g_strdup_printf(
		"changes the same lines of %s%s. %s",
		function ? function : path, function ? "()" : "",
		is_rival ? "Each mostly replaces what the other does." :
			   "Whichever lands second must be rebased.");
}

/*
 * Maintainers resolve a mere conflict as they apply the second series. Between
 * rivals they must choose.
 */
static gboolean
report_clash(const Checker *checker, const Other *other, Clash clash,
	     gboolean is_rival, GError **error)
{
	g_autofree char *what = describe_clash(clash.step, is_rival);
	gboolean is_known = TRUE;

	if (is_rival && checker->applies &&
	    !authors_have_met(checker, other, &is_known, error))
		return FALSE;

	Finding *finding =
		findings_add(checker->findings, "conflicting_series",
			     is_known ? SEVERITY_NOTE : SEVERITY_WARNING,
			     hunk_place(clash.step->file, clash.step->hunk),
			     "\"%s\" by %s %s, and %s", clash.part->subject,
			     other->author, describe_state(other), what);

	finding_cite_message(finding, clash.part->message_id);
	return TRUE;
}

static gboolean
check_other(const Checker *checker, const GArray *own_parts, const Other *other,
	    guint *conflicts, GError **error)
{
	g_autoptr(GArray) parts = edits_of_parts(other->patches);
	Match match = match_parts(checker->call, own_parts, parts);
	gboolean is_rival = match.likeness == LIKENESS_RIVAL;
	Clash clash = { 0 };

	if (!tool_check_time(checker->call, error))
		return FALSE;
	if (match.likeness >= LIKENESS_SAME)
		return report_same(checker, other, match, error);
	if (!other->is_active || (!is_rival && *conflicts >= MAX_CONFLICTS))
		return TRUE;
	if (!try_other(checker, other, is_rival ? match.place.path : NULL,
		       &clash, error))
		return FALSE;
	*conflicts += clash.step && !is_rival;
	return !clash.step ||
	       report_clash(checker, other, clash, is_rival, error);
}

gboolean
check_others(const Checker *checker, GError **error)
{
	Db *db = checker->call->db;
	g_autoptr(PGresult) rows = tool_check_time(checker->call, error) ?
					   find_others(checker, error) :
					   NULL;
	g_autoptr(GArray) own_parts =
		PQntuples(rows) > 0 ? edits_of_parts(checker->review->patches) :
				      NULL;
	guint conflicts = 0;

	for (int row = 0; row < PQntuples(rows); row++) {
		g_autoptr(Ids) ids = ids_new();
		gint64 bytes;

		ids_add_array(ids, rows, row, 6);
		if (!tool_check_time(checker->call, error) ||
		    !patches_measure(db, ids, &bytes, error))
			return FALSE;
		if (bytes > MAX_SERIES_BYTES)
			continue;

		g_autoptr(GPtrArray) patches = patches_load(db, ids, error);
		Other other = { .message_id = db_get_text(rows, row, 0),
				.author = db_get_text(rows, row, 1),
				.state = db_get_text(rows, row, 2),
				.reply = db_get_text(rows, row, 3),
				.is_active = db_get_bool(rows, row, 4),
				.series = db_get_int(rows, row, 5),
				.patches = patches };

		if (!patches ||
		    !check_other(checker, own_parts, &other, &conflicts, error))
			return FALSE;
	}
	return rows != NULL;
}
