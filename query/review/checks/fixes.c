/*
 * query/review/checks/fixes.c - the commits that Fixes: lines name
 */
#include "query/links/patches.h"
#include "query/links/unfixed.h"
#include "query/review/checks/checks.h"
#include "query/symbols/words.h"

#define MIN_SHA_DIGITS 7
#define MAX_TAGS_PER_PART 5

/* A larger commit has something in common with any patch. */
#define MAX_COMPARED_LINES 2000

/* A series has a few, so these are of the last few hundred. */
#define RECENT_STATES 1000

/* Shorter names, such as "ret", are everywhere. */
#define MIN_NAME_BYTES 5

typedef struct {
	const Checker *checker;
	guint part;
	const Patch *patch;
	char *digits;
	char *title; /* as it is quoted; may be empty or cut short */
} FixesTag;

/* Reads "Fixes: 1a2b3c4d ("Title")". A bug's number or a URL is no commit. */
static gboolean
read_tag(Span line, Span next, FixesTag *tag)
{
	line = span_trim(line);
	if (!span_starts_nocase(line, "Fixes:"))
		return FALSE;
	line = span_trim_start(span_from(line, strlen("Fixes:")));
	span_take(&line, "commit ");

	Span digits = span_take_name(&line);

	for (gsize i = 0; i < digits.size; i++)
		if (!g_ascii_isxdigit(digits.data[i]))
			return FALSE;
	if (digits.size < MIN_SHA_DIGITS || digits.size >= SHA_HEX_SIZE)
		return FALSE;
	line = span_trim_start(line);
	if (!span_take(&line, "(\"") && !span_take(&line, "("))
		line.size = 0;

	/* An editor may have wrapped it. */
	g_autoptr(GString) title =
		g_string_new_len(line.data, (gssize)line.size);

	next = span_trim(next);
	if (line.size > 0 && !span_ends(line, "\")") &&
	    span_ends(next, "\")") && !span_starts_nocase(next, "Fixes:"))
		g_string_append_printf(title, " %.*s", (int)next.size,
				       next.data);
	line = span_of_string(title);
	line.size -= span_ends(line, "\")") ? 2 : span_ends(line, ")");
	tag->digits = g_ascii_strdown(digits.data, (gssize)digits.size);
	tag->title = g_utf8_make_valid(line.data, (gssize)line.size);
	return TRUE;
}

static Finding *
report(const FixesTag *tag, const char *kind, Severity severity,
       const char *text)
{
	const PatchFile *file = tag->patch->parsed->files;
	FileLine place = { 0 };

	if (tag->patch->parsed->file_count > 0)
		place = hunk_place(file, file->hunk_count ? file->hunks : NULL);

	Finding *finding = findings_add(tag->checker->findings, kind, severity,
					place, "%s", text);

	finding_cite_message(finding, tag->patch->message_id);
	return finding;
}

/* Sets *commit to the first that a statement lists and the base reaches. */
static gboolean
find_ancestor(const Checker *checker, const char *sql, const char *text,
	      Commit **commit, GError **error)
{
	g_autoptr(Ids) ids = ids_new();

	if (!ids_query(ids, checker->store->db, sql,
		       DB_PARAMS(db_int(checker->store->generation),
				 db_text(text)),
		       error))
		return FALSE;
	for (guint i = 0; i < ids->len; i++)
		if (bitset_has(checker->ancestors, ids_data(ids)[i]))
			return (*commit = store_commit(checker->store,
						       ids_data(ids)[i],
						       error)) != NULL;
	return TRUE;
}

static gboolean
find_by_title(const FixesTag *tag, Commit **commit, GError **error)
{
	static const char sql[] =
		"SELECT id FROM history_commit WHERE generation = $1 AND subject = $2 ORDER BY id DESC";

	return !*tag->title ||
	       find_ancestor(tag->checker, sql, tag->title, commit, error);
}

/* A commit that was ported keeps the Fixes: line of the other repository. */
static gboolean
is_ported(const FixesTag *tag)
{
	return g_regex_match_simple(
		"(source|upstream|kernel|linux|picked from)[a-z ]* commit:? [0-9a-f]{12}|commit [0-9a-f]{40} upstream",
		tag->checker->prose.logs->pdata[tag->part],
		G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/*
 * Sets *is_foreign if the SHA seems to be another repository's. The commit with
 * its title may name it as that of its original. Or much of the list may write
 * for another repository with the same files, as for a driver that is also kept
 * outside the kernel.
 */
static gboolean
is_foreign_sha(const FixesTag *tag, const Commit *titled, gboolean *is_foreign,
	       GError **error)
{
	static const char sql[] =
		"SELECT FROM history_commit WHERE generation = $1 AND id = $2 AND strpos(message, $3) > 0"
		" UNION ALL SELECT FROM (SELECT digits, EXISTS (SELECT FROM history_commit"
		"           WHERE generation = $1 AND sha >= digits AND sha < digits || 'g') AS is_known"
		"      FROM (SELECT DISTINCT substring(body_clean FROM '\\nFixes: ([0-9a-f]{7,40})')"
		"              FROM series_members p JOIN messages m ON m.id = p.message"
		"             WHERE p.ours AND m.sent_at < $4 AND p.version_id = ANY (ARRAY("
		"               SELECT version_id FROM series_state_periods WHERE ours AND sent_at < $4"
		"                ORDER BY sent_at DESC LIMIT $5))) cited(digits)"
		"     WHERE NOT starts_with($3, digits)) others"
		" HAVING count(*) FILTER (WHERE NOT is_known) >= greatest(3, count(*) / 3)";
	const Store *store = tag->checker->store;
	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(titled->id),
			  db_text(tag->digits), db_time(tag->checker->until),
			  db_int(RECENT_STATES)),
		error);

	*is_foreign = PQntuples(rows) > 0;
	return rows != NULL;
}

/*
 * A SHA that a rebase or a typo has spoilt may still have the right title. One
 * that is not found by its title mostly waits in a maintainer's branch.
 */
static gboolean
report_unknown(const FixesTag *tag, const Commit *titled, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	gboolean is_excused =
		!titled || !tag->checker->applies || is_ported(tag);

	if (!is_excused && !is_foreign_sha(tag, titled, &is_excused, error))
		return FALSE;
	g_string_printf(text,
			"Fixes: names %s, which is no commit of this branch.",
			tag->digits);
	if (titled)
		g_string_append_printf(
			text, " Commit " COMMIT_FORMAT " has that title.",
			COMMIT_ARGS(titled));
	finding_cite_commit(
		report(tag, "fixes_unknown",
		       is_excused ? SEVERITY_NOTE : SEVERITY_WARNING,
		       text->str),
		titled ? titled->id : tag->checker->review->base.commit);
	return TRUE;
}

/* Adds the longer names of a line to a set. */
static void
add_names(GHashTable *names, Span line)
{
	for (Span name; (name = span_next_name(&line)).size > 0;)
		if (name.size >= MIN_NAME_BYTES &&
		    keyword_of(name) == KEYWORD_NONE)
			g_hash_table_add(names, span_dup(name));
}

/* The names in a patch's changed lines, and the functions that those are in. */
static GHashTable *
names_of(const ParsedPatch *patch, gboolean with_context)
{
	GHashTable *names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < patch->line_count; i++)
		if (with_context || patch->lines[i].sign != ' ')
			add_names(names, patch->lines[i].text);
	for (guint i = 0; i < patch->hunk_count; i++)
		add_names(names, patch->hunks[i].heading);
	return names;
}

static gboolean
are_related(const ParsedPatch *patch, const ParsedPatch *commit)
{
	g_autoptr(GHashTable) ours = names_of(patch, TRUE);
	g_autoptr(GHashTable) theirs = names_of(commit, FALSE);
	GHashTableIter iter;
	gpointer name;

	g_hash_table_iter_init(&iter, theirs);
	while (g_hash_table_iter_next(&iter, &name, NULL))
		if (g_hash_table_contains(ours, name))
			return TRUE;
	return FALSE;
}

/* Sets *writer to the commit that wrote the part's first lines, if any did. */
static gboolean
find_writer(const FixesTag *tag, CommitId *writer, GError **error)
{
	const Review *review = tag->checker->review;

	for (guint i = 0; !*writer && i < review->trials->len; i++) {
		HunkTrial *trial = review_trial(review, i);

		if (trial->part != tag->part)
			continue;
		if (!review_find_history(review, trial, 2, error))
			return FALSE;
		*writer = trial->origins[0];
	}
	return TRUE;
}

/* Sets *is_wrong, and reports, if the commit has nothing to do with the part.
 */
static gboolean
check_related(const FixesTag *tag, const Commit *commit, gboolean *is_wrong,
	      GError **error)
{
	const Checker *checker = tag->checker;
	CommitId id = 0;

	if (commit->files == 0 ||
	    commit->added + commit->removed > MAX_COMPARED_LINES)
		return TRUE;

	g_autoptr(Patch) diff = patch_of_commit(checker->call, checker->store,
						commit, NULL, error);
	if (!diff || are_related(tag->patch->parsed, diff->parsed))
		return diff != NULL;
	if (!find_writer(tag, &id, error))
		return FALSE;
	if (!id || id == commit->id)
		return TRUE;

	g_autoptr(Commit) writer = store_commit(checker->store, id, error);
	if (!writer)
		return FALSE;

	g_autofree char *text = g_strdup_printf(
		"Fixes: names " COMMIT_FORMAT
		", which has no function or name in common with this patch. The lines that it changes are from " COMMIT_FORMAT
		".",
		COMMIT_ARGS(commit), COMMIT_ARGS(writer));

	/* Often the commit is right, and forgot to change these lines. */
	Finding *finding = report(tag, "fixes_wrong", SEVERITY_NOTE, text);

	finding_cite_commit(finding, commit->id);
	finding_cite_commit(finding, writer->id);
	*is_wrong = TRUE;
	return TRUE;
}

/* Sets *has if the part's first file is on a branch as the part leaves it. */
static gboolean
branch_has_fix(const FixesTag *tag, CommitId head, gboolean *has,
	       GError **error)
{
	const Checker *checker = tag->checker;
	g_autoptr(GPtrArray) patches = g_ptr_array_new();
	g_autoptr(Tree) tree = store_tree(checker->store, head, error);

	g_ptr_array_add(patches, (gpointer)tag->patch);

	g_autoptr(GPtrArray) tracks = tracks_of_series(patches);
	if (!tree || tracks->len == 0)
		return tree != NULL;

	g_autofree Outcome *outcomes = track_try(checker->call, tracks, 0,
						 checker->store, tree, error);

	*has = outcomes && outcomes[0].status == HUNK_ALREADY_APPLIED;
	return outcomes != NULL;
}

static gboolean
check_stable(const FixesTag *tag, const Commit *commit, GError **error)
{
	const Checker *checker = tag->checker;
	const Graph *graph = store_graph(checker->store, NULL);
	g_autoptr(GArray) branches = find_branches_with(
		checker->call, checker->store, commit->id, error);
	g_autofree Bitset *later =
		graph_descendants(graph, checker->review->base.commit);
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; branches && i < branches->len; i++) {
		const Unfixed *found = &g_array_index(branches, Unfixed, i);
		Revision head;
		gboolean has_fix = FALSE;

		/* The base's own branch, and those made from it since, get this
		 * fix. */
		if (bitset_has(later, found->branch->commit) ||
		    g_str_equal(found->branch->name,
				checker->store->main_branch) ||
		    graph_node(graph, found->faulty)->time >= checker->until ||
		    !revision_of_branch_at(checker->store, found->branch->name,
					   checker->until, &head, NULL))
			continue;
		if (!branch_has_fix(tag, head.commit, &has_fix, error))
			return FALSE;
		if (!has_fix)
			g_string_append_printf(names, "%s%s",
					       names->len ? ", " : "",
					       found->branch->name);
	}
	if (names->len > 0) {
		g_autofree char *text = g_strdup_printf(
			"The commit that this fixes, " COMMIT_FORMAT
			", is also on %s.",
			COMMIT_ARGS(commit), names->str);

		finding_cite_commit(
			report(tag, "stable_affected", SEVERITY_NOTE, text),
			commit->id);
	}
	return branches != NULL;
}

static gboolean
check_tag(const FixesTag *tag, GError **error)
{
	static const char sql[] =
		"SELECT id FROM history_commit WHERE generation = $1 AND sha >= $2 AND sha < $2 || 'g'";
	g_autoptr(Commit) commit = NULL;
	g_autoptr(Commit) titled = NULL;
	gboolean is_wrong = FALSE;

	if (!tool_check_time(tag->checker->call, error) ||
	    !find_ancestor(tag->checker, sql, tag->digits, &commit, error) ||
	    ((!commit || !strstr(commit->subject, tag->title)) &&
	     !find_by_title(tag, &titled, error)))
		return FALSE;
	if (!commit)
		return report_unknown(tag, titled, error) &&
		       (!titled || check_stable(tag, titled, error));
	if (titled) {
		g_autofree char *text = g_strdup_printf(
			"Fixes: names " COMMIT_FORMAT
			", but quotes the title of " COMMIT_FORMAT ".",
			COMMIT_ARGS(commit), COMMIT_ARGS(titled));
		Finding *finding =
			report(tag, "fixes_wrong", SEVERITY_WARNING, text);

		finding_cite_commit(finding, commit->id);
		finding_cite_commit(finding, titled->id);
		return TRUE;
	}
	return check_related(tag, commit, &is_wrong, error) &&
	       (is_wrong || check_stable(tag, commit, error));
}

gboolean
check_fixes(const Checker *checker, GError **error)
{
	gboolean ok = TRUE;

	for (guint part = 0; ok && part < checker->prose.logs->len; part++) {
		Span log = span_of(checker->prose.logs->pdata[part]);

		if (review_part_is_foreign(checker->review, part))
			continue;
		for (guint count = 0;
		     ok && log.size > 0 && count < MAX_TAGS_PER_PART;) {
			FixesTag tag = { checker, part,
					 checker->review->patches->pdata[part],
					 NULL, NULL };

			Span line = span_take_line(&log);

			if (!read_tag(line, span_first_line(log), &tag))
				continue;
			ok = check_tag(&tag, error);
			g_free(tag.digits);
			g_free(tag.title);
			count++;
		}
	}
	return ok;
}
