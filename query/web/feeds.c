/*
 * query/web/feeds.c - from a feed's URL to a tool's call, and on to Atom
 */
#include "query/web/feeds.h"

#include "common/error.h"
#include "common/tool/call.h"
#include "common/tool/params.h"
#include "query/tools/table.h"
#include "query/web/feed_kinds.h"

/* Sets *operand to the rest of the path, which may be empty. */
static const FeedKind *
find_kind(const char *path, const char **operand, GError **error)
{
	gsize size = strcspn(path, "/");
	g_autofree char *name = g_strndup(path, size);
	g_autoptr(GString) names = g_string_new(NULL);

	*operand = path + size + (path[size] == '/');
	for (const FeedKind *kind = feed_kinds; kind->name; kind++) {
		if (g_str_equal(kind->name, name) &&
		    (kind->operand || !**operand))
			return kind;
		g_string_append_printf(names, "%s%s", names->len ? ", " : "",
				       kind->name);
	}
	return fail_null(error, ANNALS_ERROR_NOT_FOUND,
			 "no such feed\nhint: The feeds are %s.", names->str);
}

static gboolean
check_text(Span text, GError **error)
{
	return g_utf8_validate_len(text.data, text.size, NULL) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the URL must be UTF-8, without a NUL");
}

static gboolean
check_name(const FeedKind *kind, const char *name, GError **error)
{
	if (g_strv_contains(kind->arguments, name))
		return TRUE;

	g_autofree char *known = g_strjoinv(", ", (GStrv)kind->arguments);

	return fail(error, ANNALS_ERROR_INVALID,
		    "unknown argument \"%s\"\nhint: This feed takes %s.", name,
		    known);
}

/* Returns the tool's arguments, and appends the feed's own URL to "url". */
static json_t *
read_url(const HttpRequest *request, const FeedKind *kind, const Tool *tool,
	 const char *operand, GString *url, GError **error)
{
	g_autoptr(json_t) args = kind->presets ?
					 json_loads(kind->presets, 0, NULL) :
					 json_object();
	g_autoptr(GArray) given = http_arguments(request);

	if (!check_text(span_of(operand), error))
		return NULL;
	if (*operand)
		param_store(params_find(tool->params, kind->operand), operand,
			    args);
	else if (kind->missing)
		return fail_null(error, ANNALS_ERROR_INVALID, "%s",
				 kind->missing);

	g_string_append_uri_escaped(url, request->path, "@/", FALSE);
	for (guint i = 0; i < given->len; i++) {
		HttpArgument argument = g_array_index(given, HttpArgument, i);
		const char *name = argument.name.data;

		if (!check_text(argument.name, error) ||
		    !check_text(argument.value, error) ||
		    !check_name(kind, name, error))
			return NULL;
		param_store(params_find(tool->params, name),
			    argument.value.data, args);
		g_string_append_printf(url, "%c%s=", i ? '&' : '?', name);
		g_string_append_uri_escaped(url, argument.value.data, "@/,",
					    FALSE);
	}
	return g_steal_pointer(&args);
}

/* The page of the tool's list that has the newest items. */
static json_t *
call_for_newest(HttpRequest *request, const FeedKind *kind, const Tool *tool,
		json_t *args, GError **error)
{
	g_autoptr(json_t) first = site_call_tool(request, tool, args, error);
	gint64 page_size = json_get_int(first, "next_offset");

	/* A reader would never learn that it has missed some. */
	if (json_get_bool(first, "incomplete"))
		return fail_null(
			error, ANNALS_ERROR_BUSY,
			"the search did not finish in time\n"
			"hint: Narrow it, as with a path, a range or since.");
	if (!kind->total || !page_size)
		return g_steal_pointer(&first);
	json_put_int(args, "offset",
		     json_get_int(first, kind->total) - page_size);
	return site_call_tool(request, tool, args, error);
}

static gboolean
write_feed(HttpRequest *request, const char *path, GError **error)
{
	const char *operand;
	const FeedKind *kind = find_kind(path, &operand, error);
	const Tool *tool =
		kind ? tool_find(served_tools(), kind->tool, error) : NULL;
	g_autoptr(GString) url = g_string_new(NULL);
	g_autoptr(json_t) args =
		tool ? read_url(request, kind, tool, operand, url, error) :
		       NULL;
	g_autoptr(json_t) result =
		args ? call_for_newest(request, kind, tool, args, error) : NULL;

	if (!result)
		return FALSE;

	/*
	 * Links are relative to the host, since only a proxy knows whether that
	 * speaks HTTPS. An id is never fetched, so one scheme does for all.
	 */
	const char *host = http_header(request, MHD_HTTP_HEADER_HOST);
	g_autofree char *id =
		g_strconcat("http://", host ? host : "", url->str, NULL);
	g_autofree char *base =
		g_strndup(request->path, (gsize)(path - request->path) -
						 strlen(web_feeds.prefix));
	g_autoptr(GArray) entries =
		g_array_new(FALSE, FALSE, sizeof(AtomEntry));
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	Feed feed = {
		.atom = { .id = id, .self = url->str, .entries = entries },
		.args = args,
		.result = result,
		.base = base,
		.strings = strings
	};

	kind->fill(&feed);
	return atom_write(request->reply, &feed.atom, error);
}

/*
 * There is no Last-Modified: mail that arrives late changes a feed, and not the
 * time of its newest entry.
 */
static gboolean
answer_feed(HttpRequest *request, const char *path, GError **error)
{
	if (!write_feed(request, path, error))
		return FALSE;
	request->content_type = ATOM_TYPE "; charset=utf-8";
	http_set_header(request, MHD_HTTP_HEADER_CACHE_CONTROL,
			"private, no-cache");
	http_set_header(request, "Content-Security-Policy",
			"default-src 'none'");
	http_succeed_with_etag(request);
	return TRUE;
}

const SiteFolder web_feeds = { "/feed/", answer_feed, .needs_pages = TRUE };
