/*
 * query/daemon/identity.c - a daemon's environment, and its socket's name
 */
#include "query/daemon/identity.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/config/config.h"

#define NAME_LENGTH 32

static gboolean
is_inherited(const char *variable)
{
	static const char *const patterns[] = {
		/* libpq, and the libraries that it logs in with */
		"PG*", "HOME", "KRB5*", "OPENSSL_*",
		/* libcurl, on the way to a model */
		"SSL_*", "*_proxy", "*_PROXY",
		/* the C library, and aids to debugging */
		"LD_*", "TZ", "ANNALS_NO_SIMD", "G_DEBUG", "G_SLICE",
		"*SAN_OPTIONS"
	};

	for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
		if (g_pattern_match_simple(patterns[i], variable))
			return TRUE;
	return FALSE;
}

/* The daemon works in "/", where a relative path would mean another file. */
static void
add_variable(GPtrArray *variables, const char *name, const char *value,
	     gboolean is_path)
{
	g_autofree char *folder =
		is_path && *value && *value != '/' ? g_get_current_dir() : NULL;

	g_ptr_array_add(variables,
			g_strdup_printf("%s=%s%s%s", name, folder ? folder : "",
					folder ? "/" : "", value));
}

static int
compare_variables(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv
daemon_environment(void)
{
	GPtrArray *variables = g_ptr_array_new();
	g_auto(GStrv) names = g_listenv();

	for (char **name = names; *name; name++)
		if (is_inherited(*name))
			add_variable(variables, *name, g_getenv(*name),
				     g_str_has_suffix(*name, "FILE"));
	for (const Setting *setting = settings; setting->name; setting++) {
		const char *value =
			g_str_equal(setting->name, "ANNALS_DATA_DIR") ?
				config_data_dir() :
				config_text(setting->name);

		/* One daemon serves them all: each request names its own. */
		if (value && !g_str_equal(setting->name, "ANNALS_PROJECT"))
			add_variable(variables, setting->name, value,
				     setting->type == SETTING_PATH);
	}

	/* The file's settings are among those, and it may have changed. */
	add_variable(variables, "ANNALS_CONFIG", "/dev/null", TRUE);
	g_ptr_array_sort(variables, compare_variables);
	g_ptr_array_add(variables, NULL);
	return (GStrv)g_ptr_array_free(variables, FALSE);
}

/* As git does, this takes a file whose status is the same to be unchanged. */
static void
add_file(GChecksum *digest, const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) != 0)
		status = (struct stat){ 0 };

	const guint64 facts[] = { status.st_dev, status.st_ino, status.st_size,
				  status.st_ctim.tv_sec,
				  status.st_ctim.tv_nsec };
	g_checksum_update(digest, (const guchar *)facts, sizeof facts);
}

static void
add_libpq_file(GChecksum *digest, const char *variable, const char *usual_name)
{
	g_autofree char *usual =
		g_build_filename(g_get_home_dir(), usual_name, NULL);

	add_file(digest, g_getenv(variable) ? g_getenv(variable) : usual);
}

char *
daemon_socket_name(GStrv environment)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);

	for (char **variable = environment; *variable; variable++)
		g_checksum_update(digest, (const guchar *)*variable,
				  (gssize)strlen(*variable) + 1);
	add_file(digest, OWN_PROGRAM);
	add_file(digest, config_text("ANNALS_MASK_RULES"));
	add_libpq_file(digest, "PGSERVICEFILE", ".pg_service.conf");
	add_libpq_file(digest, "PGPASSFILE", ".pgpass");
	return g_strndup(g_checksum_get_string(digest), NAME_LENGTH);
}
