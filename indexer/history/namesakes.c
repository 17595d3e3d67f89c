#include "indexer/history/namesakes.h"

#include "common/history/file.h"
#include "common/history/segments.h"
#include "common/patch/equal.h"

#define TOGETHER_SECONDS 3600

/* Reading more than this would slow a build, for the like of translations. */
#define MAX_COMPARED_FILES 20

/* A shorter line, such as a brace, is in every change. */
#define MIN_LINE_BYTES 4

typedef struct {
	PathId path;
	LineageId family;
	VersionId old, new;
} ChangedFile;

typedef struct {
	const char *author, *committer;
	gint64 authored_at, committed_at;
	gboolean is_stock;
	const ChangedFile *files;
	guint file_count;
	GArray *lines; /* the sorted hashes of the changed lines, once needed */
} Namesake;

typedef struct {
	Store *store;
	Ids *ids;
	Namesake *commits; /* one for each id */
	PGresult *rows;
	ChangedFile *files;
	GHashTable *verdicts; /* history_comparison, by pair_key() */
} Namesakes;

static void
namesakes_clear(Namesakes *all)
{
	for (guint i = 0; all->commits && i < all->ids->len; i++)
		g_clear_pointer(&all->commits[i].lines, g_array_unref);
	g_free(all->commits);
	g_free(all->files);
	PQclear(all->rows);
	g_array_unref(all->ids);
	g_hash_table_unref(all->verdicts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Namesakes, namesakes_clear)

static gboolean
is_stock_word(Span word)
{
	/* clang-format off */
	static const char *const words[] = {
		"a", "add", "an", "and", "another", "assorted", "back", "bug",
		"build", "bump", "change", "changelog", "chore", "ci", "clean",
		"cleanup", "code", "comment", "compilation", "compile", "compiler",
		"copyright", "correct", "dep", "dependencie", "development", "doc",
		"documentation", "error", "few", "file", "fix", "fixe", "fixed",
		"for", "format", "formatting", "grammar", "improve", "in", "include",
		"indentation", "issue", "lint", "markup", "md", "message", "minor",
		"misc", "missing", "more", "new", "next", "note", "number", "of",
		"prepare", "readme", "regenerate", "release", "remove", "silence",
		"small", "some", "spelling", "stamp", "style", "test", "the", "to",
		"translation", "trivial", "typo", "unused", "up", "update",
		"updated", "variable", "variou", "version", "warning", "whitespace",
		"wip", "wording", "year", NULL
	};
	/* clang-format on */

	if (span_has_digit(word))
		return g_ascii_isdigit(word.data[0]) ||
		       (byte_in(word.data[0], "vV") &&
			g_ascii_isdigit(word.data[1]));

	/* The list has each word without a final "s". */
	word.size -= word.size > 1 && byte_in(span_last(word), "sS");
	return span_is_any_nocase(word, words);
}

gboolean
subject_is_stock(const char *utf8_subject)
{
	for (Span rest = span_of(utf8_subject); rest.size > 0;) {
		Span word = span_take_name(&rest);

		if (word.size > 0 ? !is_stock_word(word) :
				    (guchar)rest.data[0] > 0x7f)
			return FALSE;
		rest = span_from(rest, word.size == 0);
	}
	return TRUE;
}

static Namesake *
namesake_of(const Namesakes *all, CommitId id)
{
	return &all->commits[ids_position(all->ids, id)];
}

static gboolean
read_commits(Namesakes *all, const Bitset *repeated, GError **error)
{
	static const char sql[] =
		"SELECT id, author_name, committer_name, authored_at, committed_at, subject"
		"  FROM history_commit WHERE generation = $1 AND id = ANY ($2)";
	const PGresult *rows = all->rows =
		store_query(all->store, sql, all->ids, error);

	all->commits = g_new0(Namesake, all->ids->len);
	for (int row = 0; rows && row < PQntuples(rows); row++) {
		CommitId id = db_get_int(rows, row, 0);

		*namesake_of(all, id) = (Namesake){
			.author = db_get_text(rows, row, 1),
			.committer = db_get_text(rows, row, 2),
			.authored_at = db_get_time(rows, row, 3),
			.committed_at = db_get_time(rows, row, 4),
			.is_stock = bitset_has(repeated, id) ||
				    subject_is_stock(db_get_text(rows, row, 5)),
		};
	}
	return rows != NULL;
}

static gboolean
read_files(Namesakes *all, GError **error)
{
	static const char sql[] =
		"SELECT commit, path, (SELECT lineage FROM history_version"
		"         WHERE generation = $1 AND id = greatest(c.version, c.old_version)),"
		"       old_version, version"
		"  FROM history_change c"
		" WHERE generation = $1 AND commit = ANY ($2) ORDER BY commit";
	const Segments *segments = store_segments(all->store, error);
	g_autoptr(PGresult) rows =
		segments ? store_query(all->store, sql, all->ids, error) : NULL;

	if (!rows)
		return FALSE;
	all->files = g_new(ChangedFile, PQntuples(rows));
	for (int row = 0; row < PQntuples(rows); row++) {
		Namesake *commit = namesake_of(all, db_get_int(rows, row, 0));
		LineageId lineage =
			MIN(db_get_int(rows, row, 2), all->store->last_lineage);

		all->files[row] =
			(ChangedFile){ db_get_int(rows, row, 1),
				       segments_family(segments, lineage),
				       db_get_int(rows, row, 3),
				       db_get_int(rows, row, 4) };
		if (commit->file_count++ == 0)
			commit->files = &all->files[row];
	}
	return TRUE;
}

static gpointer
pair_key(CommitPair pair)
{
	return GSIZE_TO_POINTER((guint64)pair.older << 32 | pair.newer);
}

static gboolean
read_verdicts(Namesakes *all, GError **error)
{
	g_autoptr(PGresult) rows = store_query(
		all->store,
		"SELECT older, newer, is_alike FROM history_comparison WHERE generation = $1",
		NULL, error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		g_hash_table_insert(
			all->verdicts,
			pair_key((CommitPair){ db_get_int(rows, row, 0),
					       db_get_int(rows, row, 1) }),
			GINT_TO_POINTER(db_get_bool(rows, row, 2)));
	return rows != NULL;
}

/* A file that one of the branches has renamed is still the same file. */
static gboolean
share_a_file(const Namesake *one, const Namesake *other)
{
	for (guint i = 0; i < one->file_count; i++)
		for (guint k = 0; k < other->file_count; k++)
			if (one->files[i].path == other->files[k].path ||
			    one->files[i].family == other->files[k].family)
				return TRUE;
	return FALSE;
}

static int
compare_hashes(gconstpointer a, gconstpointer b)
{
	guint64 left = *(const guint64 *)a, right = *(const guint64 *)b;

	return (left > right) - (left < right);
}

static gboolean
add_line_hashes(GArray *hashes, Store *store, VersionId version, GError **error)
{
	g_autoptr(File) file =
		version ? store_file(store, version, error) : NULL;

	if (!file)
		return !version;
	for (Span rest = file_bytes(file); rest.size > 0;) {
		Span line = span_trim(span_take_line(&rest));
		guint64 hash = patch_line_hash(line);

		if (line.size >= MIN_LINE_BYTES)
			g_array_append_val(hashes, hash);
	}
	return TRUE;
}

/*
 * Of two sorted lists, counts the hashes that both have. The others are added
 * to "differing", if it is given: the first list's inverted, to tell a removed
 * line from an added one.
 */
static guint
match_hashes(const GArray *one, const GArray *other, GArray *differing)
{
	const guint64 *a = (const guint64 *)one->data,
		      *b = (const guint64 *)other->data;
	guint common = 0;

	for (guint i = 0, k = 0; i < one->len || k < other->len;) {
		int order = i == one->len   ? 1 :
			    k == other->len ? -1 :
					      compare_hashes(&a[i], &b[k]);

		if (order != 0 && differing)
			g_array_append_val(
				differing,
				(guint64){ order < 0 ? ~a[i] : b[k] });
		common += order == 0;
		i += order <= 0;
		k += order >= 0;
	}
	return common;
}

/* Neither the files' names nor the lines' places count, so no diff is made. */
static gboolean
read_lines(Namesake *commit, Store *store, GError **error)
{
	g_autoptr(GArray) old = longs_new();
	g_autoptr(GArray) new = longs_new();

	if (commit->lines)
		return TRUE;
	for (guint i = 0; i < commit->file_count; i++)
		if (!add_line_hashes(old, store, commit->files[i].old, error) ||
		    !add_line_hashes(new, store, commit->files[i].new, error))
			return FALSE;
	g_array_sort(old, compare_hashes);
	g_array_sort(new, compare_hashes);
	commit->lines = longs_new();
	match_hashes(old, new, commit->lines);
	g_array_sort(commit->lines, compare_hashes);
	return TRUE;
}

/*
 * Whether half of the smaller one's changed lines are the other's too. Every
 * sync groups all commits again, so the answer is stored.
 */
static gboolean
compare_lines(Namesakes *all, CommitPair pair, gboolean *is_alike,
	      GError **error)
{
	Namesake *one = namesake_of(all, pair.older),
		 *other = namesake_of(all, pair.newer);
	Store *store = all->store;
	gpointer known;

	if (g_hash_table_lookup_extended(all->verdicts, pair_key(pair), NULL,
					 &known)) {
		*is_alike = GPOINTER_TO_INT(known);
		return TRUE;
	}
	if (!read_lines(one, store, error) || !read_lines(other, store, error))
		return FALSE;

	guint common = match_hashes(one->lines, other->lines, NULL);

	*is_alike = common > 0 &&
		    2 * common >= MIN(one->lines->len, other->lines->len);
	g_hash_table_insert(all->verdicts, pair_key(pair),
			    GINT_TO_POINTER(*is_alike));
	return db_exec(store->db,
		       "INSERT INTO history_comparison VALUES ($1, $2, $3, $4)",
		       DB_PARAMS(db_int(store->generation), db_int(pair.older),
				 db_int(pair.newer), db_bool(*is_alike)),
		       error);
}

static gboolean
judge(Namesakes *all, CommitPair pair, gboolean *is_copy, GError **error)
{
	const Namesake *one = namesake_of(all, pair.older),
		       *other = namesake_of(all, pair.newer);
	gboolean is_together =
		g_strcmp0(one->committer, other->committer) == 0 &&
		other->committed_at - one->committed_at <= TOGETHER_SECONDS;

	*is_copy = FALSE;
	if (!is_together && g_strcmp0(one->author, other->author) != 0)
		return TRUE;
	if (one->is_stock || other->is_stock)
		*is_copy = is_together && share_a_file(one, other);
	else
		*is_copy = is_together ||
			   one->authored_at == other->authored_at ||
			   share_a_file(one, other);
	if (*is_copy)
		return TRUE;
	if (MAX(one->file_count, other->file_count) <= MAX_COMPARED_FILES)
		return compare_lines(all, pair, is_copy, error);
	*is_copy = share_a_file(one, other);
	return TRUE;
}

gboolean
namesakes_keep_copies(Store *store, GArray *pairs, const Bitset *repeated,
		      GError **error)
{
	g_auto(Namesakes) all = { .store = store,
				  .ids = ids_new(),
				  .verdicts = g_hash_table_new(NULL, NULL) };
	guint kept = 0;

	if (pairs->len == 0)
		return TRUE;
	g_array_append_vals(all.ids, pairs->data, 2 * pairs->len);
	ids_sort(all.ids);
	if (!read_commits(&all, repeated, error) || !read_files(&all, error) ||
	    !read_verdicts(&all, error))
		return FALSE;

	for (guint i = 0; i < pairs->len; i++) {
		CommitPair pair = g_array_index(pairs, CommitPair, i);
		gboolean is_copy;

		if (!judge(&all, pair, &is_copy, error))
			return FALSE;
		if (is_copy)
			g_array_index(pairs, CommitPair, kept++) = pair;
	}
	g_array_set_size(pairs, kept);
	return TRUE;
}
