/*
 * query/web/archive.c - raw mail over HTTP, as public-inbox serves it to b4
 */
#include "query/web/archive.h"

#define ZLIB_CONST
#include <zlib.h>

#include "common/error.h"
#include "common/mail/msgid.h"
#include "query/mail/inbox_query.h"
#include "query/mail/mbox.h"
#include "query/mail/scope.h"

/* zlib writes gzip's header if 16 is added to the size of its window. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

static Ids *
find_messages(ToolCall *call, GError **error)
{
	const char *query = tool_arg_text(call, "q");
	MailScope scope = { .until = END_OF_TIME };
	guint32 message;

	if (query)
		return inbox_query_run(call, query, error);
	if (!mail_find_message(call, &scope, tool_arg_text(call, "message_id"),
			       &message, NULL, error))
		return NULL;

	Ids *found = ids_new();

	ids_add(found, message);
	return found;
}

static gboolean
add_threads(Db *db, Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT id FROM messages WHERE thread_id = ANY (ARRAY("
		" SELECT DISTINCT thread_id FROM messages WHERE id = ANY ($1))) LIMIT $2";

	if (!ids_query(messages, db, sql,
		       DB_PARAMS(ids_param(messages),
				 db_int(MBOX_MAX_MESSAGES + 1)),
		       error))
		return FALSE;
	ids_sort(messages);
	return TRUE;
}

static json_t *
mbox_run(ToolCall *call, GError **error)
{
	g_autoptr(Ids) messages = addresses_check_shown(call->db, error) ?
					  find_messages(call, error) :
					  NULL;

	if (!messages || (tool_arg_bool(call, "threads") &&
			  !add_threads(call->db, messages, error)))
		return NULL;
	if (messages->len == 0)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "no message matches the query");

	g_autoptr(GPtrArray) mail = mbox_load(call, messages, error);
	g_autoptr(GString) mbox = g_string_new(NULL);

	for (guint i = 0; mail && i < mail->len; i++)
		mbox_append(mbox, raw_mail_span(mail->pdata[i]));
	return mail ? json_stringn_nocheck(mbox->str, mbox->len) : NULL;
}

/* No table offers it. As a tool it gets a transaction and a deadline. */
static const Tool mbox_tool = {
	.name = "mbox",
	.params =
		(const ToolParam[]){
			{ .name = "message_id", .type = PARAM_TEXT },
			{ .name = "q", .type = PARAM_TEXT },
			{ .name = "threads", .type = PARAM_BOOL },
			{ 0 } },
	.run = mbox_run,
};

static void
append_gzip(GString *out, Span bytes)
{
	z_stream stream = { .next_in = (const Bytef *)bytes.data,
			    .avail_in = (uInt)bytes.size };
	gsize start = out->len;

	/* Only a lack of memory can fail these, and GLib aborts on that too. */
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("zlib has no memory");
	stream.avail_out = (uInt)deflateBound(&stream, bytes.size);
	g_string_set_size(out, start + stream.avail_out);
	stream.next_out = (Bytef *)out->str + start;
	deflate(&stream, Z_FINISH);
	g_string_truncate(out, start + stream.total_out);
	deflateEnd(&stream);
}

typedef struct {
	const char *argument, *value; /* which messages */
	gboolean threads, compressed;
} Wanted;

static gboolean
send_mbox(HttpRequest *request, Wanted wanted, GError **error)
{
	if (!g_utf8_validate(wanted.value, -1, NULL))
		return fail(error, ANNALS_ERROR_INVALID,
			    "the URL is not UTF-8");

	g_autoptr(json_t) given =
		json_pack("{s:s,s:b}", wanted.argument, wanted.value, "threads",
			  wanted.threads);
	g_autoptr(json_t) mbox =
		site_call_tool(request, &mbox_tool, given, error);

	if (!mbox)
		return FALSE;

	Span bytes = json_span(mbox);

	if (wanted.compressed)
		append_gzip(request->reply, bytes);
	else
		g_string_append_len(request->reply, bytes.data,
				    (gssize)bytes.size);
	request->status = MHD_HTTP_OK;
	request->content_type =
		wanted.compressed ? "application/gzip" : "text/plain";

	/* A cache would go on serving what has been hidden or forgotten. */
	http_set_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	return TRUE;
}

static gboolean
answer_search(HttpRequest *request, GError **error)
{
	const char *query = http_argument(request, "q");
	gboolean threads = g_strcmp0(http_argument(request, "t"), "1") == 0;

	if (!query || g_strcmp0(http_argument(request, "x"), "m") != 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"a search needs ?x=m&q=QUERY, and &t=1 for whole threads");
	return send_mbox(request, (Wanted){ "q", query, threads, TRUE }, error);
}

/*
 * Where its mask does not begin with /all/, b4 learns the archive's URL from
 * this, and so needs one with a scheme and a host.
 */
static void
redirect_to_message(HttpRequest *request, const char *id)
{
	const char *scheme = http_header(request, "X-Forwarded-Proto");
	const char *host = http_header(request, MHD_HTTP_HEADER_HOST);
	g_autofree char *segment = msgid_escape(id);
	g_autofree char *url = g_strdup_printf(
		"%s://%s%.*s%s/", g_strcmp0(scheme, "https") ? "http" : "https",
		host ? host : "localhost", (int)(id - request->path),
		request->path, segment);

	http_say(request, MHD_HTTP_FOUND, "%s", url);
	http_set_header(request, MHD_HTTP_HEADER_LOCATION, url);
}

static gboolean
answer_archive(HttpRequest *request, const char *path, GError **error)
{
	static const struct {
		const char *suffix;
		gboolean is_thread;
	} forms[] = { { "/t.mbox.gz", TRUE },
		      { "/raw", FALSE },
		      { "/", FALSE } };

	if (!*path)
		return answer_search(request, error);

	/* A Message-ID may hold slashes, so the path is read from its end. */
	for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
		if (!g_str_has_suffix(path, forms[i].suffix))
			continue;

		g_autofree char *id =
			g_strndup(path, strlen(path) - strlen(forms[i].suffix));

		return send_mbox(request,
				 (Wanted){ "message_id", id, forms[i].is_thread,
					   forms[i].is_thread },
				 error);
	}
	redirect_to_message(request, path);
	return TRUE;
}

const SiteFolder web_archive = { "/all/", answer_archive,
				 .is_posted_to = TRUE };
