/*
 * indexer/commands/project.c - annals-index project list and remove
 */
#include <errno.h>
#include <stdio.h>

#include "common/cli/command.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/project/reader.h"
#include "common/project/survey.h"
#include "common/remove.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"

static gboolean
list_run(const json_t *args, GError **error)
{
	g_autoptr(GPtrArray) projects = projects_list_all(error);

	if (!projects)
		return FALSE;

	g_autoptr(json_t) notes = json_array();
	g_autoptr(json_t) list = projects_describe(projects, notes);
	json_t *item;
	gsize i;

	json_array_foreach(list, i, item)
		json_put_bool(item, "embedded",
			      project_is_embedded(projects->pdata[i]));
	json_array_foreach(notes, i, item)
		progress_warn("%s", json_string_value(item));
	if (json_get_bool(args, "json")) {
		g_autoptr(GString) text = g_string_new(NULL);

		json_write(text, list, JSON_REPAIRED);
		puts(text->str);
		return TRUE;
	}
	json_array_foreach(list, i, item)
		printf("%-20s %-7s %s\n", json_get_text(item, "name"),
		       json_get_text(item, "kind"),
		       json_get_bool(item, "embedded") ? "embedded" :
							 "external");
	return TRUE;
}

const Command project_list_command = {
	.name = "project list",
	.summary =
		"List the projects, their kinds, and where their databases are.",
	.params = (const ToolParam[]){ { .name = "json",
					 .type = PARAM_BOOL,
					 .help = "Print one JSON array." },
				       { 0 } },
	.run = list_run,
};

/* A file that names a database makes a project by itself. */
static gboolean
set_file_aside(const Project *project, GError **error)
{
	g_autofree char *path = config_project_file(project_name(project));
	g_autofree char *aside = g_strconcat(path, ".removed", NULL);

	if (reader_is_embedded(project))
		return TRUE;
	if (rename(path, aside) != 0)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not rename \"%s\": %s\n"
			    "hint: Delete it, and the project is gone.",
			    path, g_strerror(errno));
	progress_say("Its settings are kept in \"%s\".", aside);
	return TRUE;
}

static gboolean
remove_run(const json_t *args, GError **error)
{
	const char *name = json_get_text(args, "name");
	const Project *project =
		project_find(&(ProjectAccess){ 0 }, name, error);

	if (!project)
		return FALSE;
	if (project_is_default(project))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the default project cannot be removed\n"
			"hint: To start afresh, use another ANNALS_DATA_DIR or ANNALS_DATABASE_URL.");

	gboolean is_embedded = project_is_embedded(project);
	g_autofree char *folder = project_folder(project);

	if (!progress_confirm("Delete project %s, with %s?", name,
			      is_embedded ? "its history and its mail" :
					    "its downloads"))
		return fail(error, ANNALS_ERROR_CANCELLED,
			    "nothing was removed");

	/* It is listed until its database has gone, so a rerun can finish. */
	if ((is_embedded && !writer_drop_database(project, error)) ||
	    !remove_tree(folder, error))
		return FALSE;
	progress_say("Removed %s.%s", name,
		     is_embedded ? "" : " Its database is left as it is.");
	return set_file_aside(project, error);
}

const Command project_remove_command = {
	.name = "project remove",
	.summary =
		"Delete a project, with its embedded database and its downloads.",
	.description =
		"On a terminal it asks first. A database outside the embedded cluster is left as it is, and the file that names it is renamed.",
	.example = "annals-index project remove liburing",
	.params = (const ToolParam[]){ { .name = "name",
					 .type = PARAM_TEXT,
					 .required = TRUE,
					 .positional = TRUE,
					 .help = "The project's name." },
				       { 0 } },
	.run = remove_run,
};
