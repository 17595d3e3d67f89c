/*
 * indexer/links/evidence.c - what a patch alone says of its repository
 *
 * A patch that changes fs/btrfs/inode.c is not for a repository that has never
 * had a folder fs. But many repositories have a Makefile, so a known path is
 * not enough: the blob or the lines that the patch starts from must be known
 * too.
 */
#include "common/history/paths.h"
#include "common/patch/equal.h"
#include "common/patch/parsed.h"
#include "common/text/path.h"
#include "indexer/backlog.h"
#include "indexer/links/known_files.h"
#include "indexer/links/ownership.h"
#include "indexer/links/stages.h"

/* A shorter line, such as "return ret;", is in most files. */
#define TELLING_BYTES 12

/* Fewer lines than this prove nothing, whether they are known or not. */
#define TELLING_LINES 2

/* How many of the latest commits show whether subjects name the project. */
#define RECENT_COMMITS 200

/* What the history says of one file of a patch. */
typedef enum {
	FILE_CONFIRMED, /* its path is known, and so is its text */
	FILE_PLAUSIBLE, /* its path is known, or it is new in a known folder */
	FILE_NEW,	/* it is new, at the top or in one new folder */
	FILE_UNPLACED,	/* it is new, below several new folders */
	FILE_DOUBTFUL,	/* other text, or no such file */
	FILE_MISSING,	/* it must exist, but not even its folder ever did */
	FILE_VERDICTS
} FileVerdict;

typedef struct {
	const Paths *paths;
	KnownFiles *files;
	GHashTable *by_base_name; /* the Ids of the paths; NULL until needed */
	const char *repository;
	char *prefix; /* what most commits' subjects begin with, or NULL */
	const char *save_sql;
} Weighing;

static void
weighing_clear(Weighing *weighing)
{
	g_clear_pointer(&weighing->files, known_files_free);
	g_clear_pointer(&weighing->by_base_name, g_hash_table_unref);
	g_free(weighing->prefix);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Weighing, weighing_clear)

/* Sets "prefix" as of the commit "last": "btrfs-progs" for that project. */
static gboolean
read_prefix(Store *store, CommitId last, char **prefix, GError **error)
{
	static const char sql[] =
		"WITH recent AS (SELECT lower(substring(subject, '^([^ :]+):')) AS prefix"
		"    FROM history_commit WHERE generation = $1 AND id > $2 - $3 AND id <= $2"
		"     AND cardinality(parents) = 1)"
		" SELECT prefix FROM recent GROUP BY prefix"
		" HAVING count(*) > greatest(10, (SELECT count(*) * 2 / 3 FROM recent))";
	g_autoptr(PGresult) rows =
		db_query(store->db, sql,
			 DB_PARAMS(db_int(store->generation), db_int(last),
				   db_int(RECENT_COMMITS)),
			 error);

	*prefix = PQntuples(rows) ? g_strdup(db_get_text(rows, 0, 0)) : NULL;
	return rows != NULL;
}

static gboolean
weighing_init(Weighing *weighing, Store *store, const char *save_sql,
	      GError **error)
{
	*weighing = (Weighing){ .paths = store_paths(store, error),
				.files = known_files_new(store),
				.repository = store->repo,
				.save_sql = save_sql };
	return weighing->paths &&
	       read_prefix(store, store->last_commit, &weighing->prefix, error);
}

/* "folder" ends with its slash. */
static gboolean
is_below(const Paths *paths, guint32 position, const char *folder)
{
	return position < paths->count &&
	       g_str_has_prefix(paths->names[paths->sorted[position]], folder);
}

/* How many of the folders on the way to a file the history has never had. */
static guint
count_unknown_folders(const Paths *paths, const char *path)
{
	guint count = 0;

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		g_autofree char *folder =
			count ? NULL : span_dup(span_between(path, slash + 1));

		count +=
			!folder ||
			!is_below(paths, paths_position(paths, folder), folder);
	}
	return count;
}

/* From the line "index 1a2b3c4..5d6e7f8" of a git diff. */
static gboolean
has_known_blob(const PatchFile *file, const Ids *blobs)
{
	const char *line = span_find(file->header, "\nindex ");
	guint32 key = line ? blob_key(span_between(line + strlen("\nindex "),
						   span_end(file->header))) :
			     0;

	return key && ids_contain(blobs, key);
}

/* Looks up what the patch takes to be there, or else all of a new file. */
static FileVerdict
compare_lines(const PatchFile *file, const Ids *lines)
{
	guint telling = 0, known = 0;

	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++) {
			const HunkLine *line = &file->hunks[h].lines[i];

			if ((line->sign == '+') !=
				    (file->action == PATCH_CREATES) ||
			    span_trim(line->text).size < TELLING_BYTES)
				continue;
			telling++;
			known += ids_contain(lines, line_key(line->text));
		}
	if (telling < TELLING_LINES)
		return FILE_PLAUSIBLE;
	if (3 * known >= 2 * telling)
		return FILE_CONFIRMED;
	return 5 * known >= telling ? FILE_PLAUSIBLE : FILE_DOUBTFUL;
}

static gboolean
compare_text(Weighing *weighing, const PatchFile *file, PathId path,
	     FileVerdict *verdict, GError **error)
{
	const Ids *blobs = known_blobs(weighing->files, path, error), *lines;

	*verdict = FILE_CONFIRMED;
	if (!blobs || has_known_blob(file, blobs))
		return blobs != NULL;
	if (!(lines = known_lines(weighing->files, path, error)))
		return FALSE;
	*verdict = compare_lines(file, lines);
	return TRUE;
}

static const Ids *
paths_with_base_name(Weighing *weighing, const char *name)
{
	if (weighing->by_base_name)
		return g_hash_table_lookup(weighing->by_base_name, name);

	weighing->by_base_name = g_hash_table_new_full(
		g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	for (PathId id = 1; id <= weighing->paths->count; id++) {
		const char *base = path_base_name(weighing->paths->names[id]);
		Ids *ids = g_hash_table_lookup(weighing->by_base_name, base);

		if (!ids)
			g_hash_table_insert(weighing->by_base_name,
					    (gpointer)base, ids = ids_new());
		ids_add(ids, id);
	}
	return g_hash_table_lookup(weighing->by_base_name, name);
}

/*
 * Plain diff(1) may have been run in a subfolder. Git names files from the top,
 * so its libxfs/xfs_bit.c is not the kernel's fs/xfs/libxfs/xfs_bit.c.
 */
static gboolean
look_in_subfolders(Weighing *weighing, const PatchFile *file,
		   FileVerdict *verdict, GError **error)
{
	if (span_find(file->header, "diff --git"))
		return TRUE;

	const Ids *ids =
		paths_with_base_name(weighing, path_base_name(file->old_path));
	g_autofree char *tail = g_strconcat("/", file->old_path, NULL);

	for (guint i = 0; ids && i < ids->len; i++) {
		PathId path = ids_data(ids)[i];
		FileVerdict there;

		if (!g_str_has_suffix(paths_name(weighing->paths, path), tail))
			continue;
		if (!compare_text(weighing, file, path, &there, error))
			return FALSE;
		*verdict = MIN(*verdict, there);
	}
	return TRUE;
}

static gboolean
judge_file(Weighing *weighing, const PatchFile *file, FileVerdict *verdict,
	   GError **error)
{
	PathId path = paths_find(weighing->paths, file->old_path);
	guint unknown = count_unknown_folders(weighing->paths, file->old_path);

	if (path && !compare_text(weighing, file, path, verdict, error))
		return FALSE;
	if (file->action != PATCH_CREATES) {
		if (!path)
			*verdict = unknown ? FILE_MISSING : FILE_DOUBTFUL;
		return *verdict == FILE_CONFIRMED ||
		       look_in_subfolders(weighing, file, verdict, error);
	}

	/* The file may have been rewritten since it was first proposed. */
	if (path && *verdict == FILE_CONFIRMED)
		return TRUE;
	if (unknown == 0 && strchr(file->path, '/'))
		*verdict = FILE_PLAUSIBLE;
	else
		*verdict = unknown <= 1 ? FILE_NEW : FILE_UNPLACED;
	return TRUE;
}

/* "erofs" is no word of "erofs-utils: fix a leak". */
static gboolean
has_word(const char *text, const char *word)
{
	for (const char *at = text;
	     word && *word && (at = strcasestr(at, word)); at++)
		if ((at == text || byte_in(at[-1], " [],")) &&
		    byte_in(at[strlen(word)], " ],:/"))
			return TRUE;
	return FALSE;
}

/* The tags and the prefix, as "[PATCH v2] mkfs:". The rest is prose. */
static char *
subject_head(const char *subject)
{
	Span rest = span_trim_start(span_of(subject));
	const char *end;

	while (span_starts(rest, "[") && (end = span_find(rest, "]")))
		rest = span_trim_start(span_between(end + 1, span_end(rest)));
	end = rest.data + strcspn(rest.data, " :");
	return span_dup(
		span_between(subject, *end == ':' ? end + 1 : rest.data));
}

/*
 * More history can only confirm more files and leave fewer in doubt. So a patch
 * that is surely ours stays so, and need not be weighed again.
 */
static Evidence
conclude(const Weighing *weighing, const guint *files, const char *subject)
{
	g_autofree char *head = subject_head(subject);
	gboolean has_prefix = has_word(head, weighing->prefix);
	gboolean is_named = has_prefix || has_word(head, weighing->repository);
	guint known = files[FILE_CONFIRMED] + files[FILE_PLAUSIBLE];
	guint against = files[FILE_DOUBTFUL] + files[FILE_MISSING];

	/* A new module may bring many folders, and change one Makefile. */
	if (files[FILE_CONFIRMED] && 2 * files[FILE_CONFIRMED] >= against)
		return EVIDENCE_SURELY_OURS;
	against += files[FILE_UNPLACED];
	if (is_named && known && !against)
		return EVIDENCE_SURELY_OURS;
	/* It may be for a branch that the clone lacks. */
	if (has_prefix)
		return EVIDENCE_LIKELY_OURS;
	if (files[FILE_MISSING] && !files[FILE_CONFIRMED])
		return EVIDENCE_SURELY_FOREIGN;
	if (!is_named && (weighing->prefix || against > known))
		return EVIDENCE_LIKELY_FOREIGN;
	return EVIDENCE_LIKELY_OURS;
}

static gboolean
weigh_patch(Weighing *weighing, const PGresult *rows, int row,
	    Evidence *evidence, GError **error)
{
	g_auto(GStrv) paths = db_get_texts(rows, row, 1);
	g_autoptr(ParsedPatch) patch =
		patch_parse_stored(span_of(db_get_text(rows, row, 2)), paths);
	guint files[FILE_VERDICTS] = { 0 };

	for (guint i = 0; i < patch->file_count; i++) {
		FileVerdict verdict = FILE_MISSING;

		if (!judge_file(weighing, &patch->files[i], &verdict, error))
			return FALSE;
		files[verdict]++;
	}
	*evidence = conclude(weighing, files, db_get_text(rows, row, 3));
	return TRUE;
}

static gboolean
weigh_round(Db *db, const Ids *round, gpointer data, GError **error)
{
	/* A reply's subject is about another patch. */
	static const char sql[] =
		"SELECT p.id, p.paths, p.content, CASE WHEN m.is_reply THEN '' ELSE m.subject END"
		"  FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.id = ANY ($1)";
	Weighing *weighing = data;
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(round)), error);
	g_autoptr(Ids) patches = ids_new();
	g_autoptr(Ids) values = ids_new();

	if (!rows)
		return FALSE;
	ids_add_column(patches, rows, 0);
	for (int row = 0; row < PQntuples(rows); row++) {
		Evidence evidence;

		if (!weigh_patch(weighing, rows, row, &evidence, error))
			return FALSE;
		ids_add(values, (guint32)evidence);
	}
	return db_exec(db, weighing->save_sql,
		       DB_PARAMS(ids_param(patches), ids_param(values)), error);
}

static gboolean
weigh(Weighing *weighing, Db *db, const Ids *patches, GError **error)
{
	return patches_drain(db, "comparing patches with the history", patches,
			     weigh_round, weighing, error);
}

gboolean
evidence_add(Store *store, const Ids *patches, GError **error)
{
	static const char sql[] =
		"INSERT INTO patch_evidence SELECT * FROM unnest($1, $2)";
	g_auto(Weighing) weighing = { 0 };

	return patches->len == 0 ||
	       (weighing_init(&weighing, store, sql, error) &&
		weigh(&weighing, store->db, patches, error));
}

/* Whether no file was ever in the folder but those of "changed". */
static gboolean
is_new_folder(const Paths *paths, const char *folder, const Ids *changed)
{
	for (guint32 at = paths_position(paths, folder);
	     is_below(paths, at, folder); at++)
		if (!ids_contain(changed, paths->sorted[at]))
			return FALSE;
	return TRUE;
}

/* The patches that name a changed path or its tail, or a new folder. */
static gboolean
find_concerned(const Paths *paths, Store *store, CommitId read, Ids *patches,
	       GError **error)
{
	static const char changed_sql[] =
		"SELECT DISTINCT path FROM history_change"
		" WHERE generation = $1 AND commit BETWEEN $2 + 1 AND $3";
	static const char sql[] =
		"SELECT patch_id FROM patch_evidence WHERE evidence < $3 AND patch_id = ANY (ARRAY("
		"  SELECT id FROM patches WHERE message_id = ANY (ARRAY("
		"    SELECT unnest(message_ids) FROM path_messages WHERE path = ANY ($1)"
		"    UNION"
		"    SELECT unnest(message_ids) FROM (SELECT DISTINCT unnest($2)) new(folder),"
		"           LATERAL (SELECT message_ids FROM path_messages WHERE path > folder"
		"              AND path < left(folder, -1) || '0' OFFSET 0) below))))";
	g_autoptr(Ids) changed = ids_new();
	g_autoptr(GPtrArray) tails = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

	if (!ids_query(changed, store->db, changed_sql,
		       DB_PARAMS(db_int(store->generation), db_int(read),
				 db_int(store->last_commit)),
		       error))
		return FALSE;
	ids_sort(changed);
	for (guint i = 0; i < changed->len; i++) {
		g_autofree char *path = g_utf8_make_valid(
			paths_name(paths, ids_data(changed)[i]), -1);

		g_ptr_array_add(tails, g_strdup(path));
		for (const char *at = path; (at = strchr(at, '/')); at++) {
			g_autofree char *folder =
				span_dup(span_between(path, at + 1));

			g_ptr_array_add(tails, g_strdup(at + 1));
			if (is_new_folder(paths, folder, changed))
				g_ptr_array_add(folders,
						g_steal_pointer(&folder));
		}
	}
	return ids_query(patches, store->db, sql,
			 DB_PARAMS(texts_param(tails), texts_param(folders),
				   db_int(EVIDENCE_SURELY_OURS)),
			 error);
}

gboolean
evidence_follow_history(Store *store, CommitId read, GError **error)
{
	static const char save_sql[] =
		"WITH changed AS (INSERT INTO patch_evidence AS e SELECT * FROM unnest($1, $2)"
		"  ON CONFLICT (patch_id) DO UPDATE SET evidence = excluded.evidence"
		"  WHERE e.evidence <> excluded.evidence RETURNING patch_id)"
		" INSERT INTO link_threads SELECT DISTINCT thread_id FROM posts"
		"  WHERE patch_id = ANY (ARRAY(SELECT * FROM changed)) ON CONFLICT DO NOTHING";
	g_auto(Weighing) weighing = { 0 };
	g_autofree char *old_prefix = NULL;
	g_autoptr(Ids) patches = ids_new();

	if (read >= store->last_commit)
		return TRUE;
	if (!weighing_init(&weighing, store, save_sql, error) ||
	    !read_prefix(store, read, &old_prefix, error))
		return FALSE;
	if (read == 0 || g_strcmp0(old_prefix, weighing.prefix) != 0 ?
		    !ids_query(patches, store->db,
			       "SELECT patch_id FROM patch_prints", NULL,
			       error) :
		    !find_concerned(weighing.paths, store, read, patches,
				    error))
		return FALSE;
	ids_sort(patches);
	return weigh(&weighing, store->db, patches, error);
}
