/*
 * common/project/registry.h - which projects there are, and who may use them
 *
 * A project exists if its settings name a database, or if it has one in the
 * embedded cluster. A marker file in the data folder records the latter, so
 * finding a project connects to nothing. Any thread may call these.
 */
#pragma once

#include "common/project/project.h"

/* With "annals_" before it, a name must fit PostgreSQL's 63 bytes. */
#define PROJECT_MAX_NAME 48

/* What a caller may reach. All zeros is every project, as for a command. */
typedef struct {
	Project *only;		 /* or NULL for any */
	const char *key_setting; /* holds the key; NULL if none is asked */
	const char *key;	 /* the caller's, or NULL */
} ProjectAccess;

/* Whether the caller has the project's key, or for NULL the shared one. */
gboolean access_has_key(const ProjectAccess *access, const Project *project);

/*
 * The project that a caller names; for NULL, its only one or else the default.
 * Fails with ANNALS_ERROR_NOT_FOUND, listing the caller's projects, alike for
 * one that does not exist and for one that is out of its reach.
 */
Project *project_find(const ProjectAccess *access, const char *name,
		      GError **error);

/*
 * The caller's projects: the default, then the others by name. If "faults" is
 * not NULL, it gets the GError of each whose file cannot be used.
 */
GPtrArray *projects_list(const ProjectAccess *access, GPtrArray *faults);

/* The same for every project. It fails if any file cannot be used. */
GPtrArray *projects_list_all(GError **error);

/* "default, git, linux", for the caller to free. */
char *projects_join_names(const GPtrArray *projects);

/* Whether the default project is all that there is. */
gboolean projects_only_default(void);

/* Checks the name and reads its file, whether the project exists or not. */
Project *project_load(const char *name, GError **error);

/*
 * For a process that works on one project at a time: turns to it, and has
 * config_text() give its settings. No other thread may be running.
 */
void project_use(Project *project);
Project *project_in_use(void);

/* Whether its database is, or would be made, in the embedded cluster. */
gboolean project_is_embedded(const Project *project);

/* For annals-index, around making that database. */
gboolean project_before_making(const Project *project, GError **error);
gboolean project_after_making(const Project *project, GError **error);
