/*
 * query/review/checks/others.c - other series on the same files
 *
 * One may have made the same change and been turned down, or still wait with a
 * change that conflicts.
 */
#include "query/links/patches.h"
#include "query/mail/columns.h"
#include "query/review/checks/checks.h"
#include "query/symbols/hunk.h"

#define MAX_SERIES 200
#define MAX_SERIES_BYTES (1 << 20)
#define MAX_CONFLICTS 3

/* An open series that has had no mail for longer is taken to be given up. */
#define ACTIVE_DAYS 30

typedef struct {
	const char *message_id, *subject, *author, *state;
	const char *objection; /* the first comment on it, or NULL */
	gboolean is_active, has_same_author;
	GPtrArray *patches; /* those that have not landed */
} Other;

/* Their dates are measured from the series' own, or else from the base's. */
static PGresult *
find_others(const Checker *checker, GError **error)
{
	static const char sql[] =
		"WITH own AS (SELECT array_agg(s.series_id) AS series, min(m.author_id) AS author_id,"
		"                    coalesce(max(m.sent_at), $4) AS sent_at"
		"    FROM series_members p JOIN series_postings s ON s.id = p.version_id"
		"    JOIN messages m ON m.id = p.message WHERE p.patch_id = ANY ($3))"
		" SELECT m.message_id, m.subject, " SQL_AUTHOR
		", q.state, (SELECT c.message_id"
		"          FROM version_replies(q.version_id) r JOIN messages c ON c.id = r.message"
		"         WHERE r.kind = 'comment' AND r.sent_at < $1 ORDER BY r.sent_at LIMIT 1),"
		"        q.is_active, q.is_own, ARRAY(SELECT patch_id"
		"          FROM version_parts(q.version_id) s JOIN patch_fates($1) f USING (patch_id)"
		"         WHERE s.ours AND f.fate = 'not_landed' ORDER BY s.part)"
		"   FROM (SELECT q.*, q.author_id = own.author_id IS TRUE AS is_own,"
		"                q.state NOT IN ('rejected', 'withdrawn', 'deferred')"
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

static void
report_same(const Checker *checker, const Other *other, FileLine place)
{
	gboolean is_rejected = g_str_equal(other->state, "rejected");
	gboolean is_withdrawn = g_str_equal(other->state, "withdrawn");

	/* The author wrote it or credits it; or a diff may be that very series.
	 */
	gboolean is_known =
		other->has_same_author ||
		(other->author && series_says(checker, other->author)) ||
		(other->is_active && checker->review->stored->len == 0);

	if (!other->is_active && !is_rejected && !is_withdrawn &&
	    !other->objection)
		return;

	Finding *finding = findings_add(
		checker->findings,
		other->is_active ? "duplicate_series" : "repeats_rejected",
		is_rejected || !is_known ? SEVERITY_WARNING : SEVERITY_NOTE,
		place, "%s posted the same change in \"%s\", which %s.",
		other->author, other->subject,
		other->is_active ? "is still open" :
		is_rejected	 ? "was rejected" :
		is_withdrawn	 ? "was withdrawn" :
				   "drew comments and did not land");

	finding_cite_message(finding, other->message_id);
	finding_cite_message(finding, other->objection);
}

/* Two new tests may be mostly the same boilerplate, but not at one path. */
static gboolean
changes_path(const Edits *edits, const char *path)
{
	for (guint i = 0; i < edits->list->len; i++)
		if (g_str_equal(edits_at(edits, i)->place.path, path))
			return TRUE;
	return FALSE;
}

/* Whether a part of each is mostly the same. Sets *place if so. */
static gboolean
makes_same_change(const Checker *checker, const Other *other, FileLine *place)
{
	const GPtrArray *own = checker->review->patches;

	for (guint i = 0; i < other->patches->len; i++) {
		g_auto(Edits) theirs = { 0 };

		edits_init(&theirs, (Patch **)other->patches->pdata + i, 1);
		if (!overlap_is_large(edits_overlap(&theirs, NULL,
						    &checker->edits, SAME_WAY)))
			continue;
		for (guint part = 0; part < own->len; part++) {
			g_auto(Edits) ours = { 0 };

			edits_init(&ours, (Patch **)own->pdata + part, 1);

			Overlap overlap =
				edits_overlap(&ours, NULL, &theirs, SAME_WAY);

			/* Small parts of two series may be alike by chance. */
			*place = overlap.place;
			if (overlap_is_large(overlap) &&
			    changes_path(&theirs, place->path) &&
			    (overlap.shared > 2 ||
			     own->len + other->patches->len == 2))
				return TRUE;
		}
	}
	return FALSE;
}

/* A step of the series that changes some of those lines, or NULL. */
static const Step *
find_clash(const Review *review, VersionId version, Outcome lines)
{
	for (guint i = 0; i < review->trials->len; i++) {
		const HunkTrial *trial = review_trial(review, i);

		if (trial->version == version &&
		    trial->outcome.start < lines.end &&
		    lines.start < trial->outcome.end)
			return trial->step;
	}
	return NULL;
}

/* Leaves *clash alone unless the other series applies to the base. */
static gboolean
try_other(const Checker *checker, const Other *other, const Step **clash,
	  GError **error)
{
	const Review *review = checker->review;
	g_autoptr(GPtrArray) tracks = tracks_of_series(other->patches);
	const Step *found = NULL;

	for (guint t = 0; t < tracks->len; t++) {
		const Track *track = tracks->pdata[t];
		const TreeEntry *entry = track_find(track, review->tree);
		g_autofree Outcome *outcomes =
			track_try(checker->call, tracks, t, checker->store,
				  review->tree, error);

		if (!outcomes)
			return FALSE;
		for (guint i = 0; i < track->steps->len; i++) {
			if (outcomes[i].status != HUNK_APPLIES)
				return TRUE;
			if (entry && !found)
				found = find_clash(review, entry->version,
						   outcomes[i]);
		}
	}
	*clash = found;
	return TRUE;
}

/* Maintainers mostly know of it, and resolve it as they apply the second. */
static void
report_clash(const Checker *checker, const Other *other, const Step *clash)
{
	const PatchHunk *hunk = clash->hunk;
	FileLine place = hunk_place(clash->file, hunk);
	g_autofree char *function =
		hunk_function(place.path, hunk, hunk_first_change(hunk));
	Finding *finding = findings_add(
		checker->findings, "conflicting_series", SEVERITY_NOTE, place,
		"\"%s\" by %s is open, and changes the same lines of %s%s. Whichever lands second must be rebased.",
		other->subject, other->author, function ? function : place.path,
		function ? "()" : "");

	finding_cite_message(finding, other->message_id);
}

static gboolean
check_other(const Checker *checker, const Other *other, guint *conflicts,
	    GError **error)
{
	const Step *clash = NULL;
	FileLine place;

	if (makes_same_change(checker, other, &place)) {
		report_same(checker, other, place);
		return TRUE;
	}
	if (!other->is_active || *conflicts == MAX_CONFLICTS)
		return TRUE;
	if (!try_other(checker, other, &clash, error))
		return FALSE;
	if (!clash)
		return TRUE;

	report_clash(checker, other, clash);
	++*conflicts;
	return TRUE;
}

gboolean
check_others(const Checker *checker, GError **error)
{
	Db *db = checker->call->db;
	g_autoptr(PGresult) rows = tool_check_time(checker->call, error) ?
					   find_others(checker, error) :
					   NULL;
	guint conflicts = 0;

	for (int row = 0; row < PQntuples(rows); row++) {
		g_autoptr(Ids) ids = ids_new();
		gint64 bytes;

		ids_add_array(ids, rows, row, 7);
		if (!tool_check_time(checker->call, error) ||
		    !patches_measure(db, ids, &bytes, error))
			return FALSE;
		if (bytes > MAX_SERIES_BYTES)
			continue;

		g_autoptr(GPtrArray) patches = patches_load(db, ids, error);
		Other other = {
			db_get_text(rows, row, 0), db_get_text(rows, row, 1),
			db_get_text(rows, row, 2), db_get_text(rows, row, 3),
			db_get_text(rows, row, 4), db_get_bool(rows, row, 5),
			db_get_bool(rows, row, 6), patches
		};

		if (!patches ||
		    !check_other(checker, &other, &conflicts, error))
			return FALSE;
	}
	return rows != NULL;
}
