/*
 * query/commands/worktree.c - asking the projects for a work tree's commits
 */
#include "query/commands/worktree.h"

#include "common/libgit2.h"
#include "common/project/reader.h"
#include "common/project/survey.h"

/* The embedded database may have to start. Another may not be there at all. */
#define LOCAL_WAIT (30 * G_TIME_SPAN_SECOND)
#define REMOTE_WAIT (2 * G_TIME_SPAN_SECOND)

/* A file that the command names may be in another work tree than ours. */
static json_t *
read_commits(const ToolCall *call)
{
	json_t *of_file =
		json_object_get(tool_arg_json(call, "checkout"), "commits");
	g_autoptr(git_repository) repository = NULL;

	if (of_file)
		return json_deep_copy(of_file);
	repository = libgit2_open(".", 0, NULL);
	return repository ? libgit2_recent_commits(repository) : NULL;
}

/* The place, from 1, of the first of the commits that it has; else 0. */
static json_t *
find_newest(const Project *project, Db *db, const json_t *data)
{
	static const char sql[] =
		"SELECT min(array_position($1, sha)) FROM code_commits"
		" WHERE sha = ANY ($1)";

	if (project_kind(project) != PROJECT_CORPUS)
		return json_integer(0);

	g_auto(GStrv) shas = json_get_texts(data, "commits");
	g_autoptr(PGresult) row =
		db_script(db, "BEGIN; SET LOCAL lock_timeout = '500ms'", NULL) ?
			db_query(db, sql,
				 DB_PARAMS(db_texts((const char *const *)shas,
						    g_strv_length(shas))),
				 NULL) :
			NULL;

	return row && db_script(db, "COMMIT", NULL) ?
		       json_integer(db_get_int(row, 0, 0)) :
		       NULL;
}

/* Of several that have the same commit, the first in the list wins. */
static const Project *
choose_among(const GPtrArray *projects, json_t *data, GTimeSpan max_wait,
	     GPtrArray *silent)
{
	g_autoptr(json_t) places =
		projects_survey(projects, find_newest, data, max_wait);
	const Project *best = NULL;
	gint64 best_place = G_MAXINT64;

	for (guint i = 0; i < projects->len; i++) {
		const char *name = project_name(projects->pdata[i]);
		gint64 place = json_get_int(places, name);

		if (!json_object_get(places, name))
			g_ptr_array_add(silent, projects->pdata[i]);
		if (place > 0 && place < best_place) {
			best = projects->pdata[i];
			best_place = place;
		}
	}
	return best;
}

const Project *
worktree_project(ToolCall *call)
{
	g_autoptr(GPtrArray) all = projects_list(&(ProjectAccess){ 0 }, NULL);

	if (all->len == 0 ||
	    (all->len == 1 && project_is_default(all->pdata[0])))
		return NULL;

	g_autoptr(json_t) commits = read_commits(call);
	if (json_array_size(commits) == 0)
		return NULL;

	g_autoptr(json_t) data = json_pack("{s:O}", "commits", commits);
	g_autoptr(GPtrArray) local = g_ptr_array_new();
	g_autoptr(GPtrArray) remote = g_ptr_array_new();
	g_autoptr(GPtrArray) silent = g_ptr_array_new();

	/* The default is always asked first, so that it wins over a copy. */
	for (guint i = 0; i < all->len; i++)
		g_ptr_array_add(
			reader_is_embedded(all->pdata[i]) ||
					project_is_default(all->pdata[i]) ?
				local :
				remote,
			all->pdata[i]);

	gboolean is_all_embedded =
		local->len == 0 || reader_is_embedded(local->pdata[0]);
	const Project *found = choose_among(
		local, data, is_all_embedded ? LOCAL_WAIT : REMOTE_WAIT,
		silent);
	if (!found)
		found = choose_among(remote, data, REMOTE_WAIT, silent);
	if (!found && silent->len > 0) {
		g_autofree char *names = projects_join_names(silent);

		tool_note(
			call,
			"These projects could not be asked whether this work tree is theirs: %s.",
			names);
	}
	return found;
}
