/*
 * query/web/pages.c - from a URL's path to a built-in file
 */
#include "query/web/pages.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/resource.h"

#define FOLDER "data/web/"
#define FILES_PATH "/static/"
#define LINKS_PATH "/static/links.json"

/* The first part of each view's path, as data/web/app.js routes them. */
static const char *const views[] = {
	"",	   "author",  "commit", "commits",  "compare", "file",
	"message", "patch",   "queue",	"releases", "search",  "series",
	"thread",  "threads", "tree",	NULL
};

static const struct {
	const char *suffix, *type;
} content_types[] = {
	{ ".html", "text/html; charset=utf-8" },
	{ ".css", "text/css; charset=utf-8" },
	{ ".js", "text/javascript; charset=utf-8" },
	{ ".svg", "image/svg+xml" },
};

static const struct {
	const char *setting, *text; /* without a text, the operator gives it */
} links[] = {
	{ "ANNALS_PRIVACY_URL", "Privacy" },
	{ "ANNALS_CONTACT_URL", "Contact" },
	{ "ANNALS_COPYRIGHT_URL", NULL },
};

/*
 * With Trusted Types and no policy, the browser itself refuses to parse a
 * string as HTML, so no slip in a view can turn mail into markup.
 */
static const char policy[] =
	"default-src 'none'; script-src 'self'; style-src 'self'; "
	"img-src 'self'; connect-src 'self'; form-action 'self'; "
	"base-uri 'none'; frame-ancestors 'none'; "
	"require-trusted-types-for 'script'; trusted-types 'none'";

/* clang-format off */
static const char *const headers[] = {
	"Content-Security-Policy", policy,
	"Referrer-Policy", "same-origin",
	"Cross-Origin-Opener-Policy", "same-origin",
	"Cache-Control", "no-cache",
	NULL
};
/* clang-format on */

gboolean
web_check_settings(GError **error)
{
	static const char *const schemes[] = { "https", "http", "mailto",
					       NULL };
	const char *base = config_text("ANNALS_BASE_PATH");

	/* It goes into index.html as it is. */
	if (base &&
	    !g_regex_match_simple("^(/[A-Za-z0-9_~-][A-Za-z0-9_~.-]*)+\\z",
				  base, 0, 0))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"invalid ANNALS_BASE_PATH \"%s\": must be a path such as /annals, without a slash at its end",
			base);
	for (gsize i = 0; i < G_N_ELEMENTS(links); i++) {
		const char *url = config_text(links[i].setting);
		const char *scheme = url ? g_uri_peek_scheme(url) : NULL;

		if (url && !(scheme && g_strv_contains(schemes, scheme)))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"invalid %s \"%s\": must begin with https:, http: or mailto:",
				links[i].setting, url);
	}
	return TRUE;
}

static void
write_links(GString *out)
{
	g_autoptr(json_t) list = json_array();

	for (gsize i = 0; i < G_N_ELEMENTS(links); i++) {
		const char *url = config_text(links[i].setting);

		if (!url)
			continue;

		json_t *link = json_push_object(list);
		json_put_text(link, "url", url);
		json_put_text(link, "text",
			      links[i].text ?
				      links[i].text :
				      config_text("ANNALS_COPYRIGHT_TEXT"));
	}
	json_write(out, list, JSON_REPAIRED);
}

/* Every view is the same file, whose script reads the rest of the URL. */
static const Resource *
find_file(const char *path)
{
	if (*path != '/')
		return NULL;
	if (!g_str_has_prefix(path, FILES_PATH)) {
		g_autofree char *view =
			g_strndup(path + 1, strcspn(path + 1, "/"));

		return g_strv_contains(views, view) ?
			       resource_find(FOLDER "index.html") :
			       NULL;
	}
	for (const Resource *file = resources; file->path; file++)
		if (g_str_has_prefix(file->path, FOLDER) &&
		    g_str_equal(file->path + strlen(FOLDER),
				path + strlen(FILES_PATH)))
			return file;
	return NULL;
}

static const char *
content_type_of(const Resource *file)
{
	for (gsize i = 0; i < G_N_ELEMENTS(content_types); i++)
		if (g_str_has_suffix(file->path, content_types[i].suffix))
			return content_types[i].type;
	return "application/octet-stream";
}

static gboolean
has_page(const char *path)
{
	return g_str_equal(path, LINKS_PATH) || find_file(path);
}

/*
 * The URLs in index.html begin at the root. They get what came before the
 * page's own path: the base path and /p/NAME, both of which the site has
 * checked.
 */
static void
prefix_urls(const HttpRequest *request, const char *path)
{
	gsize size = strlen(request->path) -
		     (g_str_has_suffix(request->path, path) ? strlen(path) : 0);
	g_autofree char *start =
		g_strdup_printf("=\"%.*s/", (int)size, request->path);

	g_string_replace(request->reply, "=\"/", start, 0);
}

/* Browsers ask each time, so that an upgrade never mixes old and new files. */
static void
answer_page(HttpRequest *request, const char *path)
{
	const Resource *file = find_file(path);
	GString *reply = request->reply;

	if (file)
		g_string_append_len(reply, file->data, (gssize)file->size);
	else
		write_links(reply);
	if (file && g_str_has_suffix(file->path, ".html"))
		prefix_urls(request, path);
	request->content_type =
		file ? content_type_of(file) : "application/json";
	for (const char *const *header = headers; *header; header += 2)
		http_set_header(request, header[0], header[1]);
	http_succeed_with_etag(request);
}

const SitePages *
web_pages(void)
{
	static const SitePages pages = { has_page, answer_page };

	return config_bool("ANNALS_WEB") ? &pages : NULL;
}
