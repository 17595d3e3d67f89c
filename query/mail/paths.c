#include "query/mail/paths.h"

#include "common/history/paths.h"
#include "query/match/glob.h"

gboolean
paths_among(Db *db, const char *sql, GStrv wanted_paths, GStrv *paths,
	    GError **error)
{
	g_auto(GStrv) given = g_strdupv(wanted_paths);
	g_autoptr(GPtrArray) plain = g_ptr_array_new();
	g_autoptr(GPtrArray) patterns = g_ptr_array_new();

	*paths = NULL;
	if (!given[0])
		return TRUE;
	for (char **each = given; *each; each++) {
		char *path = *each;

		path += g_str_has_prefix(path, "./") || g_str_equal(path, ".");
		path += strspn(path, "/");
		for (gsize end = strlen(path); end > 0 && path[end - 1] == '/';)
			path[--end] = '\0';
		g_ptr_array_add(plain, path);
		if (glob_has_magic(path))
			g_ptr_array_add(patterns, path);
	}
	g_ptr_array_add(patterns, NULL);

	g_autoptr(GlobSet) globs =
		globset_new((const char *const *)patterns->pdata, error);
	g_autoptr(PGresult) rows =
		globs ? db_query(db, sql, NULL, error) : NULL;
	if (!rows)
		return FALSE;

	g_autoptr(GStrvBuilder) named = g_strv_builder_new();
	for (int row = 0; row < PQntuples(rows); row++) {
		const char *path = db_get_text(rows, row, 0);
		gboolean wanted =
			patterns->len > 1 && globset_matches(globs, path);

		for (guint i = 0; !wanted && i < plain->len; i++)
			wanted = path_is_within(path, plain->pdata[i]);
		if (wanted)
			g_strv_builder_add(named, path);
	}
	*paths = g_strv_builder_end(named);
	return TRUE;
}

gboolean
patched_paths(const ToolCall *call, GStrv *paths, GError **error)
{
	g_auto(GStrv) given = tool_arg_texts(call, "paths");

	return paths_among(call->db,
			   "SELECT DISTINCT unnest(paths) FROM patches", given,
			   paths, error);
}

DbParam
patched_paths_param(GStrv paths)
{
	return db_optional(paths != NULL,
			   db_texts((const char *const *)paths,
				    paths ? g_strv_length(paths) : 0));
}
