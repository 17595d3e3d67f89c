/*
 * common/project/registry.c - finding projects by their files and folders
 *
 * A project's file is read once. But each use looks whether the project is
 * still there, so a running server notices new and removed ones.
 */
#include "common/project/registry.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/cluster/cluster.h"
#include "common/error.h"
#include "common/log/log.h"
#include "common/text/utf8.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* In a named project's folder: it has a database in the embedded cluster. */
#define EMBEDDED_MARKER "embedded"

/*
 * Beside those folders: the cluster was made for a named project, and the
 * default has no database in it. Without the marker, as in a data folder that
 * is older than projects, it has one.
 */
#define NO_DEFAULT_MARKER ".no-default"

static GMutex lock;
static GHashTable *by_name;
static Project *in_use;

static gboolean
is_name(const char *name)
{
	return g_ascii_isalnum(*name) && !name[strspn(name, NAME_CHARACTERS)] &&
	       strlen(name) <= PROJECT_MAX_NAME;
}

static char *
data_path(const char *name, const char *file)
{
	return g_build_filename(config_data_dir(), CONFIG_PROJECTS_FOLDER, name,
				file, NULL);
}

static gboolean
has_marker(const char *name, const char *file)
{
	g_autofree char *path = data_path(name, file);

	return access(path, F_OK) == 0;
}

static gboolean
names_database(const json_t *own)
{
	return config_text_with(own, "ANNALS_DATABASE_URL") ||
	       config_text_with(own, "ANNALS_READER_DATABASE_URL");
}

/* Once it does, it always will: the default cannot be removed. */
static gboolean
default_exists(const json_t *own)
{
	static atomic_bool found;

	if (!found)
		found = names_database(own) ||
			(cluster_check_exists(NULL) &&
			 !has_marker(NO_DEFAULT_MARKER, NULL));
	return found;
}

static gboolean
exists(const char *name, const json_t *own)
{
	if (g_str_equal(name, PROJECT_DEFAULT))
		return default_exists(own);
	if (!names_database(own))
		return has_marker(name, EMBEDDED_MARKER);

	g_autofree char *file = config_project_file(name);
	return access(file, F_OK) == 0;
}

/* NULL without an error if it does not exist. The name has been checked. */
static Project *
look_up(const char *name, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (!by_name)
		by_name = g_hash_table_new(g_str_hash, g_str_equal);

	Project *project = g_hash_table_lookup(by_name, name);
	if (project && exists(name, project_settings(project)))
		return project;
	g_hash_table_remove(by_name, name);

	g_autoptr(json_t) own = config_read_project(name, error);
	if (!own || !exists(name, own))
		return NULL;
	project = project_intern(name, own);
	g_hash_table_insert(by_name, (char *)project_name(project), project);
	return project;
}

static int
quoted_size(const char *name)
{
	return (int)utf8_prefix_bytes(name, strlen(name), 2 * PROJECT_MAX_NAME);
}

Project *
project_load(const char *name, GError **error)
{
	if (!is_name(name))
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"invalid project name \"%.*s\"\n"
			"hint: A name has at most %d letters, digits, hyphens and underscores, and begins with a letter or a digit.",
			quoted_size(name), name, PROJECT_MAX_NAME);

	g_autoptr(json_t) own = config_read_project(name, error);
	return own ? project_intern(name, own) : NULL;
}

void
project_use(Project *project)
{
	in_use = project;
	config_use(project_settings(project));
}

Project *
project_in_use(void)
{
	return in_use;
}

static void
add_names(GPtrArray *names, const char *folder, const char *suffix)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *entry; dir && (entry = g_dir_read_name(dir));) {
		if (!g_str_has_suffix(entry, suffix))
			continue;

		g_autofree char *name =
			g_strndup(entry, strlen(entry) - strlen(suffix));
		if (is_name(name) && !g_ptr_array_find_with_equal_func(
					     names, name, g_str_equal, NULL))
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
}

static int
compare_names(gconstpointer a, gconstpointer b)
{
	const char *left = *(char *const *)a, *right = *(char *const *)b;
	int by_default = g_str_equal(right, PROJECT_DEFAULT) -
			 g_str_equal(left, PROJECT_DEFAULT);

	return by_default ? by_default : strcmp(left, right);
}

/* Where there is none yet, the default stands in: its calls say what to do. */
static GPtrArray *
list_existing(GPtrArray *faults)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *files = config_projects_folder();
	g_autofree char *folders = data_path(NULL, NULL);
	GPtrArray *projects = g_ptr_array_new();

	g_ptr_array_add(names, g_strdup(PROJECT_DEFAULT));
	add_names(names, files, CONFIG_PROJECT_SUFFIX);
	add_names(names, folders, "");
	g_ptr_array_sort(names, compare_names);

	for (guint i = 0; i < names->len; i++) {
		g_autoptr(GError) fault = NULL;
		Project *project = look_up(names->pdata[i], &fault);

		if (project)
			g_ptr_array_add(projects, project);
		else if (fault && faults)
			g_ptr_array_add(faults, g_steal_pointer(&fault));
	}

	Project *stand_in =
		projects->len == 0 ? project_load(PROJECT_DEFAULT, NULL) : NULL;
	if (stand_in)
		g_ptr_array_add(projects, stand_in);
	return projects;
}

/* Digests are compared, all of them, so time tells nothing of the key. */
static gboolean
is_key(const char *offered, const char *key)
{
	g_autofree char *a =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
	g_autofree char *b =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

	return CRYPTO_memcmp(a, b, strlen(a)) == 0;
}

gboolean
access_has_key(const ProjectAccess *access, const Project *project)
{
	const char *key = access->key_setting ?
				  project_text(project, access->key_setting) :
				  NULL;

	return !key || (access->key && is_key(access->key, key));
}

GPtrArray *
projects_list(const ProjectAccess *access, GPtrArray *faults)
{
	GPtrArray *projects =
		access->only ? g_ptr_array_new() : list_existing(faults);

	if (access->only)
		g_ptr_array_add(projects, access->only);
	for (guint i = projects->len; i-- > 0;)
		if (!access_has_key(access, projects->pdata[i]))
			g_ptr_array_remove_index(projects, i);
	return projects;
}

GPtrArray *
projects_list_all(GError **error)
{
	g_autoptr(GPtrArray) faults =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
	g_autoptr(GPtrArray) projects = list_existing(faults);

	if (faults->len == 0)
		return g_steal_pointer(&projects);
	g_propagate_error(error, g_ptr_array_steal_index(faults, 0));
	return NULL;
}

gboolean
projects_only_default(void)
{
	g_autoptr(GPtrArray) projects = projects_list_all(NULL);

	return projects && projects->len == 1 &&
	       project_is_default(projects->pdata[0]);
}

char *
projects_join_names(const GPtrArray *projects)
{
	GString *names = g_string_new(NULL);

	for (guint i = 0; i < projects->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       project_name(projects->pdata[i]));
	return g_string_free(names, FALSE);
}

static Project *
fail_unknown(const ProjectAccess *access, const GPtrArray *known,
	     const char *name, GError **error)
{
	g_autofree char *names = projects_join_names(known);
	g_autofree char *problem =
		name ? g_strdup_printf("unknown project \"%.*s\"",
				       quoted_size(name), name) :
		       g_strdup(
			       "no project is named, and there is no default one");

	if (access->only && *names)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "%s\nhint: Only project %s is served here.",
				 problem, names);
	return fail_null(
		error, ANNALS_ERROR_NOT_FOUND,
		"%s\nhint: The known projects are: %s. %s", problem,
		*names ? names : "none",
		access->key_setting ?
			"One that has a key is known only to a caller who gives it." :
			"Choose one with --project, or with a tool's argument \"project\".");
}

Project *
project_find(const ProjectAccess *access, const char *name, GError **error)
{
	const char *wanted = name	  ? name :
			     access->only ? project_name(access->only) :
					    PROJECT_DEFAULT;
	g_autoptr(GError) fault = NULL;
	Project *project = access->only	   ? access->only :
			   is_name(wanted) ? look_up(wanted, &fault) :
					     NULL;

	if (project && g_str_equal(project_name(project), wanted) &&
	    access_has_key(access, project))
		return project;

	/* The file may hold a key, so a stranger must not hear of it. */
	if (fault && !access->key_setting) {
		g_propagate_error(error, g_steal_pointer(&fault));
		return NULL;
	}
	if (fault)
		log_failure(LOG_LEVEL_ERROR, "bad_project", fault);

	g_autoptr(GPtrArray) known = projects_list(access, NULL);
	if (known->len > 0 &&
	    g_str_equal(project_name(known->pdata[0]), wanted))
		return known->pdata[0];
	return fail_unknown(access, known, name, error);
}

gboolean
project_is_embedded(const Project *project)
{
	if (project_text(project, "ANNALS_DATABASE_URL"))
		return FALSE;

	/*
	 * A reader's URL alone leads back here only if the project was made
	 * here.
	 */
	return project_is_default(project) ||
	       !project_text(project, "ANNALS_READER_DATABASE_URL") ||
	       has_marker(project_name(project), EMBEDDED_MARKER);
}

static gboolean
put_marker(const char *name, const char *file, GError **error)
{
	g_autofree char *path = data_path(name, file);
	g_autofree char *folder = g_path_get_dirname(path);

	if (!config_make_data_dir(error))
		return FALSE;
	return access(path, F_OK) == 0 ||
	       (g_mkdir_with_parents(folder, 0700) == 0 &&
		g_file_set_contents(path, "", 0, NULL)) ||
	       fail(error, ANNALS_ERROR_SYSTEM, "could not create \"%s\": %s",
		    path, g_strerror(errno));
}

gboolean
project_before_making(const Project *project, GError **error)
{
	return project_is_default(project) || cluster_check_exists(NULL) ||
	       put_marker(NO_DEFAULT_MARKER, NULL, error);
}

gboolean
project_after_making(const Project *project, GError **error)
{
	if (!project_is_default(project))
		return put_marker(project_name(project), EMBEDDED_MARKER,
				  error);

	g_autofree char *path = data_path(NO_DEFAULT_MARKER, NULL);
	return access(path, F_OK) != 0 || unlink(path) == 0 ||
	       fail(error, ANNALS_ERROR_SYSTEM, "could not remove \"%s\": %s",
		    path, g_strerror(errno));
}
