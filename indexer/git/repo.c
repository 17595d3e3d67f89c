#include "indexer/git/repo.h"

#include <signal.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/error.h"
#include "indexer/git/netrc.h"

git_repository *
repo_open(const char *dir, GError **error)
{
	git_repository *repo =
		libgit2_open(dir, GIT_REPOSITORY_OPEN_NO_SEARCH, error);

	if (!repo)
		g_prefix_error(error,
			       "could not open repository \"%s\": ", dir);
	return repo;
}

char *
repo_public_url(const char *url)
{
	const char *scheme_end = strstr(url, "://");

	if (!scheme_end)
		return g_strdup(url);

	const char *host = scheme_end + strlen("://");
	const char *at = memrchr(host, '@', strcspn(host, "/"));
	return g_strdup_printf("%.*s%s", (int)(host - url), url,
			       at ? at + 1 : host);
}

static gboolean
is_absent_or_empty(const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);

	return dir ? !g_dir_read_name(dir) :
		     !g_file_test(path, G_FILE_TEST_EXISTS);
}

static git_repository *
repo_create(const char *dir, GError **error)
{
	git_repository *repo = NULL;

	libgit2_start();
	if (git_repository_init(&repo, dir, TRUE) < 0)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "could not create repository \"%s\": %s", dir,
				 libgit2_reason());
	return repo;
}

/* A new mirror's HEAD names a branch that the remote may not have. */
static void
adopt_default_branch(git_repository *repo, git_remote *remote)
{
	git_buf name = { 0 };

	if (git_repository_head_unborn(repo) == 1 &&
	    git_remote_default_branch(&name, remote) == 0)
		git_repository_set_head(repo, name.ptr);
	git_buf_dispose(&name);
}

static volatile sig_atomic_t has_stalled;

/* It repeats, since the signal may come between two reads. */
static void
on_alarm(G_GNUC_UNUSED int signal_number)
{
	has_stalled = TRUE;
	alarm(1);
}

static int
put_off_alarm(void)
{
	has_stalled = FALSE;
	alarm((unsigned)config_int("ANNALS_FETCH_TIMEOUT_SECONDS"));
	return 0;
}

static int
on_remote_text(G_GNUC_UNUSED const char *text, G_GNUC_UNUSED int size,
	       G_GNUC_UNUSED void *data)
{
	return put_off_alarm();
}

static int
on_transfer(G_GNUC_UNUSED const git_indexer_progress *progress,
	    G_GNUC_UNUSED void *data)
{
	return put_off_alarm();
}

/*
 * libgit2 1.5 has no timeout, but gives up on a read that a signal interrupts.
 */
static int
fetch_unless_stalled(git_remote *remote, const git_strarray *specs,
		     git_fetch_options options)
{
	struct sigaction previous;

	options.callbacks.sideband_progress = on_remote_text;
	options.callbacks.transfer_progress = on_transfer;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm },
		  &previous);
	put_off_alarm();

	int status = git_remote_fetch(remote, specs, &options, NULL);

	alarm(0);
	sigaction(SIGALRM, &previous, NULL);
	return status;
}

static gboolean
wants_http_login(git_remote *remote, int status)
{
	return status == GIT_EAUTH &&
	       g_str_has_prefix(git_remote_url(remote), "http");
}

/* libgit2 asks again for as long as the server refuses. */
static int
give_login_once(git_credential **credential, G_GNUC_UNUSED const char *url,
		G_GNUC_UNUSED const char *user, G_GNUC_UNUSED unsigned types,
		void *data)
{
	Login **offer = data;
	const Login *login = g_steal_pointer(offer);

	return login ? git_credential_userpass_plaintext_new(
			       credential, login->user, login->password) :
		       GIT_PASSTHROUGH;
}

/*
 * libgit2 does not say which host is asking for a login. So only a second
 * attempt has one, and that follows no redirect to another host.
 */
static int
fetch_with_login(git_remote *remote, const git_strarray *specs,
		 const git_fetch_options *options)
{
	int status = fetch_unless_stalled(remote, specs, *options);
	g_autoptr(Login) login = wants_http_login(remote, status) ?
					 netrc_find(git_remote_url(remote)) :
					 NULL;
	git_fetch_options second = *options;
	Login *offer = login;

	if (!login)
		return status;
	second.callbacks.credentials = give_login_once;
	second.callbacks.payload = &offer;
	second.follow_redirects = GIT_REMOTE_REDIRECT_NONE;
	return fetch_unless_stalled(remote, specs, second);
}

/* NULL unless the proxy is written as "host:port". */
static char *
add_scheme(const char *proxy)
{
	return proxy && *proxy && !strstr(proxy, "://") ?
		       g_strconcat("http://", proxy, NULL) :
		       NULL;
}

/*
 * git and curl take a proxy without a scheme, and libgit2 does not. Variables
 * are completed in place, so that it still applies no_proxy to them. Returns
 * the repository's http.proxy if that had to be completed.
 */
static char *
complete_proxy(git_repository *repo)
{
	static const char *const variables[] = { "http_proxy", "https_proxy",
						 "HTTP_PROXY", "HTTPS_PROXY" };
	g_autofree char *configured = libgit2_setting(repo, "http.proxy");

	for (gsize i = 0; i < G_N_ELEMENTS(variables); i++) {
		g_autofree char *url = add_scheme(g_getenv(variables[i]));

		if (url)
			g_setenv(variables[i], url, TRUE);
	}
	return add_scheme(configured);
}

static gboolean
explain_failure(git_remote *remote, int status, GError **error)
{
	g_autofree char *shown = repo_public_url(git_remote_url(remote));
	const git_error *last = git_error_last();
	const char *why = libgit2_reason();
	AnnalsError code = ANNALS_ERROR_SYSTEM;

	if (wants_http_login(remote, status))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"could not fetch \"%s\": the login is missing or was refused\n"
			"hint: Check the address. An HTTP login goes in ~/.netrc.",
			shown);
	if (has_stalled) {
		why = "the connection stalled";
	} else if (*shown == '/' && !g_file_test(shown, G_FILE_TEST_EXISTS)) {
		why = "it does not exist";
		code = ANNALS_ERROR_INVALID;
	} else if (strstr(why, "status code: 404")) {
		code = ANNALS_ERROR_INVALID;
	} else if (last && (last->klass == GIT_ERROR_INDEXER ||
			    last->klass == GIT_ERROR_ODB)) {
		code = ANNALS_ERROR_DAMAGED;
	}
	return fail(error, code,
		    "could not fetch \"%s\": %s\n"
		    "hint: Check the address, and run again.",
		    shown, why);
}

/* git keeps a second id for each object there, which libgit2 would not add. */
static gboolean
check_writable(git_repository *repo, const char *dir, GError **error)
{
	g_autofree char *format =
		libgit2_setting(repo, "extensions.compatObjectFormat");

	return !format ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "could not fetch into \"%s\": it has extensions.compatObjectFormat\n"
		    "hint: Fetch with git, and sync without --fetch.",
		    dir);
}

gboolean
repo_fetch_refs(const char *dir, const char *url, const char *const *specs,
		GError **error)
{
	g_autoptr(git_repository) repo = url && is_absent_or_empty(dir) ?
						 repo_create(dir, error) :
						 repo_open(dir, error);
	g_autoptr(git_remote) remote = NULL;

	if (!repo || !check_writable(repo, dir, error))
		return FALSE;
	if (url ? git_remote_create_anonymous(&remote, repo, url) < 0 :
		  git_remote_lookup(&remote, repo, "origin") < 0)
		return fail(error, ANNALS_ERROR_INVALID,
			    "could not fetch into \"%s\": %s\n"
			    "hint: Give the address to fetch from with --url.",
			    dir, libgit2_reason());

	const char *all[] = { git_repository_is_bare(repo) ?
				      "+refs/heads/*:refs/heads/*" :
				      "+refs/heads/*:refs/remotes/origin/*",
			      "+refs/tags/*:refs/tags/*", NULL };
	GStrv wanted = (GStrv)(specs ? specs : all);
	g_autofree char *proxy = complete_proxy(repo);
	git_fetch_options options;
	git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
	options.update_fetchhead = FALSE;
	options.proxy_opts.type = proxy ? GIT_PROXY_SPECIFIED : GIT_PROXY_AUTO;
	options.proxy_opts.url = proxy;
	git_libgit2_opts(GIT_OPT_SET_USER_AGENT,
			 config_text("ANNALS_HTTP_USER_AGENT"));

	/* Pruning a work tree would delete its owner's own tags. */
	options.prune = git_repository_is_bare(repo) ? GIT_FETCH_PRUNE :
						       GIT_FETCH_NO_PRUNE;

	int status = fetch_with_login(
		remote, &(git_strarray){ wanted, g_strv_length(wanted) },
		&options);

	if (status < 0)
		return explain_failure(remote, status, error);
	adopt_default_branch(repo, remote);
	return TRUE;
}

gboolean
repo_fetch(const char *dir, const char *url, GError **error)
{
	return repo_fetch_refs(dir, url, NULL, error);
}
