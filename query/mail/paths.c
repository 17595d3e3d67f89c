#include "query/mail/paths.h"

#include "common/error.h"
#include "common/history/paths.h"
#include "query/match/glob.h"

/* The files, folders and globs that a caller gave. */
typedef struct {
	GStrv given;
	GPtrArray *plain; /* all of them, tidied; they point into "given" */
	GPtrArray *tails; /* a glob matches only paths that hold one of these */
	GlobSet *globs;	  /* NULL if none is a glob */
} Pathspec;

static void
pathspec_clear(Pathspec *spec)
{
	g_strfreev(spec->given);
	g_clear_pointer(&spec->plain, g_ptr_array_unref);
	g_clear_pointer(&spec->tails, g_ptr_array_unref);
	g_clear_pointer(&spec->globs, globset_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pathspec, pathspec_clear)

/* The plain text after its last wildcard. A negation can match any path. */
static char *
glob_tail(char *glob)
{
	char *tail = glob + strlen(glob);

	while (*glob != '!' && tail > glob && !strchr("*?[]{}\\/", tail[-1]))
		tail--;
	return tail;
}

/* Takes over "given". */
static gboolean
pathspec_read(Pathspec *spec, GStrv given, GError **error)
{
	g_autoptr(GPtrArray) patterns = g_ptr_array_new();

	*spec = (Pathspec){ given, g_ptr_array_new(), g_ptr_array_new(), NULL };
	for (char **each = given; *each; each++) {
		char *path = *each;

		path += g_str_has_prefix(path, "./") || g_str_equal(path, ".");
		path += strspn(path, "/");
		for (gsize end = strlen(path); end > 0 && path[end - 1] == '/';)
			path[--end] = '\0';
		g_ptr_array_add(spec->plain, path);
		if (glob_has_magic(path)) {
			g_ptr_array_add(patterns, path);
			g_ptr_array_add(spec->tails, glob_tail(path));
		}
	}
	if (patterns->len == 0)
		return TRUE;
	g_ptr_array_add(patterns, NULL);
	spec->globs = globset_new((const char *const *)patterns->pdata, error);
	return spec->globs != NULL;
}

static gboolean
pathspec_matches(const Pathspec *spec, const char *path)
{
	for (guint i = 0; i < spec->plain->len; i++)
		if (path_is_within(path, spec->plain->pdata[i]))
			return TRUE;
	for (guint i = 0; i < spec->tails->len; i++)
		if (strstr(path, spec->tails->pdata[i]))
			return globset_matches(spec->globs, path);
	return FALSE;
}

/* What every path begins with that one file, folder or glob can name. */
static char *
fixed_prefix(const char *path)
{
	if (!glob_has_magic(path))
		return g_strdup(path);

	/* Without a folder before its first wildcard, it may match anywhere. */
	gsize length = strcspn(path, "!*?[{\\");
	return g_strndup(path, memchr(path, '/', length) ? length : 0);
}

/* None of them begins another, so no path is found twice. */
static GPtrArray *
pathspec_prefixes(const Pathspec *spec)
{
	GPtrArray *prefixes = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < spec->plain->len; i++) {
		g_autofree char *prefix = fixed_prefix(spec->plain->pdata[i]);
		gboolean is_covered = FALSE;

		for (guint p = prefixes->len; !is_covered && p-- > 0;)
			if (g_str_has_prefix(prefix, prefixes->pdata[p]))
				is_covered = TRUE;
			else if (g_str_has_prefix(prefixes->pdata[p], prefix))
				g_ptr_array_remove_index_fast(prefixes, p);
		if (!is_covered)
			g_ptr_array_add(prefixes, g_steal_pointer(&prefix));
	}
	return prefixes;
}

gboolean
paths_among(Db *db, const char *sql, GStrv wanted_paths, GStrv *paths,
	    GError **error)
{
	g_auto(Pathspec) spec = { 0 };

	*paths = NULL;
	if (!wanted_paths[0])
		return TRUE;
	if (!pathspec_read(&spec, g_strdupv(wanted_paths), error))
		return FALSE;

	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);
	if (!rows)
		return FALSE;

	g_autoptr(GStrvBuilder) named = g_strv_builder_new();
	for (int row = 0; row < PQntuples(rows); row++)
		if (pathspec_matches(&spec, db_get_text(rows, row, 0)))
			g_strv_builder_add(named, db_get_text(rows, row, 0));
	*paths = g_strv_builder_end(named);
	return TRUE;
}

/* Rows of path_messages: path and message_ids, those of a path together. */
typedef struct {
	Cached cached;
	PGresult *rows;
} PathRows;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathRows, cached_unref)

static void
path_rows_clear(gpointer data)
{
	PQclear(((PathRows *)data)->rows);
}

static PathRows *
read_path_rows(Db *db, const char *const *prefixes, guint count, GError **error)
{
	/* U+10FFFF is the last character, and is in no file's name. */
	static const char sql[] =
		"SELECT found.* FROM unnest($1) prefix, LATERAL"
		" (SELECT path, message_ids FROM path_messages"
		"   WHERE path >= prefix AND path < prefix || U&'\\+10FFFF'"
		"   ORDER BY path) found";
	PGresult *rows =
		db_query(db, sql, DB_PARAMS(db_texts(prefixes, count)), error);
	if (!rows)
		return NULL;

	PathRows *found = cached_new(sizeof *found, path_rows_clear);
	found->rows = rows;
	found->cached.size += PQresultMemorySize(rows);
	return found;
}

/* With a lasting cache it reads all paths, once. Otherwise only a few. */
static PathRows *
load_path_rows(const ToolCall *call, const Pathspec *spec, GError **error)
{
	if (!call->keeps_cache) {
		g_autoptr(GPtrArray) prefixes = pathspec_prefixes(spec);

		return read_path_rows(call->db,
				      (const char *const *)prefixes->pdata,
				      prefixes->len, error);
	}

	g_autoptr(PGresult) stamp =
		db_query(call->db, "SELECT stamp FROM mail_stamp", NULL, error);
	if (!stamp)
		return NULL;

	const MailScope scope = { .stamp = db_cache_scope(
					  call->db,
					  (guint64)db_get_int(stamp, 0, 0)) };
	const char *everything = "";
	CacheKey key = mail_cache_key(&scope, MAIL_PATHS);
	PathRows *all = cache_get(key);

	if (!all && (all = read_path_rows(call->db, &everything, 1, error)))
		cache_put(key, all);
	return all;
}

gboolean
patched_files(const ToolCall *call, GStrv *paths, Ids *messages, GError **error)
{
	g_auto(Pathspec) spec = { 0 };

	*paths = NULL;
	if (!pathspec_read(&spec, tool_arg_texts(call, "paths"), error))
		return FALSE;
	if (!spec.given[0])
		return TRUE;

	g_autoptr(PathRows) found = load_path_rows(call, &spec, error);
	if (!found)
		return FALSE;

	g_autoptr(GStrvBuilder) named = g_strv_builder_new();
	const char *previous = "";
	gboolean wanted = FALSE;

	for (int row = 0, count = PQntuples(found->rows); row < count; row++) {
		const char *path = PQgetvalue(found->rows, row, 0);

		if (!g_str_equal(path, previous)) {
			if (spec.tails->len > 1 && tool_out_of_time(call))
				return fail(
					error, ANNALS_ERROR_LIMIT,
					"matching the paths ran out of time\n"
					"hint: Give fewer globs.");
			wanted = pathspec_matches(&spec, path);
			if (wanted)
				g_strv_builder_add(named, path);
		}
		if (wanted && messages)
			ids_add_array(messages, found->rows, row, 1);
		previous = path;
	}
	*paths = g_strv_builder_end(named);
	return TRUE;
}

gboolean
patched_paths(const ToolCall *call, GStrv *paths, GError **error)
{
	return patched_files(call, paths, NULL, error);
}

DbParam
patched_paths_param(GStrv paths)
{
	return db_optional(paths != NULL,
			   db_texts((const char *const *)paths,
				    paths ? g_strv_length(paths) : 0));
}
