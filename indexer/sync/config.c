/*
 * indexer/sync/config.c - a source's config, from the operator's arguments
 */
#include "indexer/sync/config.h"

#include "common/error.h"
#include "common/mail/msgid.h"
#include "common/profile.h"
#include "common/span.h"
#include "indexer/git/repo.h"
#include "indexer/mail/fetch/archive.h"

/* The archive of the project whose profile claims the list, or NULL. */
static const char *
default_url(const char *list)
{
	const Profile *profile = profile_claiming(list, NULL);

	return profile ? profile_text(profile, "mail", "archive_site") : NULL;
}

/*
 * Readers of the database can see a config. The user in "ssh://git@host" is no
 * secret, but over HTTP a name alone can be a token.
 */
static gboolean
check_no_login(const char *url, GError **error)
{
	g_autofree char *shown = repo_public_url(url);

	if (!g_regex_match_simple("^(https?://|[^/]*://[^/]*:)[^/]*@", url,
				  G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return TRUE;
	return fail(
		error, ANNALS_ERROR_USAGE,
		"the URL of \"%s\" holds a login, which would be stored\n"
		"hint: Put an archive's login in ~/.netrc, and a repository's in its remote.",
		shown);
}

static gboolean
check_url(const char *name, const char *url, GError **error)
{
	if (!url)
		return fail(
			error, ANNALS_ERROR_USAGE,
			"no archive is known for list \"%s\"\n"
			"hint: Give it with --url, or give --git-dir for a repository.",
			name);
	if (!check_no_login(url, error))
		return FALSE;
	return g_regex_match_simple("^https?://[^/?#\\s]+[^?#\\s]*$", url, 0,
				    0) ||
	       fail(error, ANNALS_ERROR_USAGE,
		    "invalid --url \"%s\": it must begin with http:// or https://, and have no query\n"
		    "hint: Load local files with \"annals-index mail import\".",
		    url);
}

static const ArchiveType *
put_archive(json_t *config, const json_t *args, GError **error)
{
	const char *name = json_get_text(args, "name");
	const char *given = json_get_text(args, "url");
	g_autoptr(GString) url =
		g_string_new(given ? given : default_url(name));
	g_autofree char *list_page = g_strconcat("/list/", name, "/", NULL);

	if (!check_url(name, url->len ? url->str : NULL, error))
		return NULL;
	if (span_last(span_of_string(url)) != '/')
		g_string_append_c(url, '/');
	g_string_replace(url, "@", "%40", 0);

	const ArchiveType *type =
		archive_type(json_get_text(args, "archive"), url->str);

	if (!type)
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"could not tell what kind of archive \"%s\" is\n"
			"hint: Give --archive pgarchives, pipermail, hyperkitty or public-inbox.",
			url->str);
	if (type == &pgarchives && g_str_has_suffix(url->str, list_page))
		g_string_truncate(url, url->len - strlen(list_page) + 1);
	json_put_text(config, "archive", type->name);
	json_put_text(config, "url", url->str);
	return type;
}

static gboolean
check_month(const char *flag, const char *text, GError **error)
{
	Period period;

	return !text || period_parse_month(text, &period) ||
	       fail(error, ANNALS_ERROR_USAGE,
		    "invalid --%s \"%s\": a month is written as 2024-06", flag,
		    text);
}

static gboolean
put_months(json_t *config, const json_t *args, GError **error)
{
	const char *from = json_get_text(args, "from");
	const char *to = json_get_text(args, "to");
	g_auto(GStrv) months = json_get_texts(args, "month");

	for (char **month = months; *month; month++)
		if (!check_month("month", *month, error))
			return FALSE;
	if (!check_month("from", from, error) || !check_month("to", to, error))
		return FALSE;
	if (*months && (from || to))
		return fail(error, ANNALS_ERROR_USAGE,
			    "--month cannot be given with --from or --to");
	if (from && to && strcmp(from, to) > 0)
		return fail(error, ANNALS_ERROR_USAGE,
			    "--from \"%s\" is after --to \"%s\"", from, to);
	if (*months)
		json_put(config, "months",
			 json_texts((const char *const *)months));
	if (from)
		json_put_text(config, "from", from);
	if (to)
		json_put_text(config, "to", to);
	return TRUE;
}

static gboolean
put_seeds(json_t *config, const json_t *args, const ArchiveType *type,
	  GError **error)
{
	g_auto(GStrv) seeds = json_get_texts(args, "seed");

	if (!*seeds)
		return TRUE;
	if (!type->thread_url)
		return fail(
			error, ANNALS_ERROR_USAGE,
			"%s serves no single threads, so --seed cannot be used\n"
			"hint: Give the thread's months with --month.",
			type->name);

	json_t *ids = json_put_array(config, "seed_threads");

	for (char **seed = seeds; *seed; seed++) {
		g_autofree char *id = msgid_normalize(*seed, error);

		if (!id)
			return FALSE;
		json_array_append_new(ids, json_text(id));
	}
	return TRUE;
}

json_t *
source_config_of_list(const json_t *args, GError **error)
{
	if (json_get_bool(args, "fetch"))
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"--fetch is for the repository, and needs --git-dir");
	if (json_get_text(args, "main_branch"))
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"--main-branch is for the repository, and needs --git-dir");

	g_autoptr(json_t) config = json_object();
	const ArchiveType *type = put_archive(config, args, error);

	if (!type || !put_months(config, args, error) ||
	    !put_seeds(config, args, type, error))
		return NULL;

	gboolean is_open = !json_object_get(config, "to") &&
			   !json_object_get(config, "months") &&
			   (json_object_get(config, "from") ||
			    !json_object_get(config, "seed_threads"));

	json_put_bool(config, "follow",
		      is_open || json_get_bool(args, "follow"));
	return g_steal_pointer(&config);
}

json_t *
source_config_of_repository(const json_t *args, GError **error)
{
	static const char *const list_flags[] = { "archive", "from", "to",
						  "month",   "seed", "follow",
						  NULL };
	const char *url = json_get_text(args, "url");
	const char *main_branch = json_get_text(args, "main_branch");
	g_autofree char *dir =
		g_canonicalize_filename(json_get_text(args, "git_dir"), NULL);
	g_autoptr(git_repository) repo = NULL;

	for (const char *const *flag = list_flags; *flag; flag++)
		if (json_get_text(args, *flag) || json_get_bool(args, *flag) ||
		    json_array_size(json_object_get(args, *flag)))
			return fail_null(
				error, ANNALS_ERROR_USAGE,
				"--%s is for a list, and --git-dir for the repository",
				*flag);
	if (strstr(json_get_text(args, "git_dir"), "://"))
		return fail_null(
			error, ANNALS_ERROR_USAGE,
			"--git-dir takes a folder, not a URL\n"
			"hint: Give the URL with --url, and a folder for the clone.");
	if (url ? !check_no_login(url, error) : !(repo = repo_open(dir, error)))
		return NULL;

	json_t *config = json_object();

	json_put_text(config, "git_dir", dir);
	json_put_bool(config, "fetch", url || json_get_bool(args, "fetch"));
	if (url)
		json_put_text(config, "url", url);
	if (main_branch)
		json_put_text(config, "main_branch", main_branch);
	return config;
}
