#include "indexer/reviewer/evidence.h"

#include "common/error.h"
#include "common/text/utf8.h"

/* Models count lines badly, but copy them well. */
#define LINES_OFF 5

/* A line as short as "return -1;" is known by the lines before it. */
#define FINGERPRINT_BYTES 24

#define MAX_EVIDENCE 8
#define MAX_QUOTE_BYTES 1000

json_t *
evidence_text(const json_t *claim, const char *key, gsize max_bytes)
{
	Span text = span_trim(json_span(json_object_get(claim, key)));
	g_autoptr(GString) filtered = g_string_new(NULL);

	utf8_append_filtered(
		filtered, text.data,
		utf8_prefix_bytes(text.data, text.size, max_bytes));
	return json_text(filtered->str);
}

/* Without white space, which mailers and models change. */
static char *
squeeze(Span text)
{
	GString *squeezed = g_string_new(NULL);

	for (gsize i = 0; i < text.size; i++)
		if (!g_ascii_isspace(text.data[i]))
			g_string_append_c(squeezed, text.data[i]);
	return g_string_free(squeezed, FALSE);
}

static char *
fingerprint_of(const char *path, GStrv lines, gint64 index)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (; index >= 0 && text->len < FINGERPRINT_BYTES; index--) {
		g_autofree char *line = squeeze(span_of(lines[index]));

		g_string_append(text, line);
	}
	g_string_append_printf(text, "\n%s", path);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* Whether all of "code", which may have several lines, is there from "lines".
 */
static gboolean
begins_at(GStrv lines, const char *code)
{
	g_autofree char *joined = g_strjoinv("", lines);
	g_autofree char *all = squeeze(span_of(joined));
	g_autofree char *first = squeeze(span_of(*lines));
	const char *found = *code ? strstr(all, code) : NULL;

	return found && (gsize)(found - all) < strlen(first);
}

static gboolean
locate(json_t *place, const Target *target, const json_t *claim,
       const char *key, GError **error)
{
	const char *path = json_get_text(claim, "path");
	Span quoted = json_span(json_object_get(claim, key));
	g_autofree char *code = squeeze(quoted);
	gint64 line = json_get_int(claim, "line"), height = 0;

	if (!path || line < 1 || line > G_MAXINT / 2 ||
	    quoted.size > MAX_QUOTE_BYTES)
		return fail(error, ANNALS_ERROR_INVALID, "it names no line");
	for (; quoted.size > 0; span_take_line(&quoted))
		height++;

	gint64 first = MAX(line - 2 * LINES_OFF, 1);
	g_auto(GStrv) lines = target_read_lines(
		target, path, first, line + LINES_OFF + height, error);
	if (!lines)
		return FALSE;

	/* The nearest first: 0, -1, 1, -2 and so on. */
	for (gint64 step = 0; step <= 2 * LINES_OFF; step++) {
		gint64 index =
			line - first + (step % 2 ? -(step + 1) : step) / 2;

		if (index < 0 || index >= g_strv_length(lines) ||
		    !begins_at(lines + index, code))
			continue;

		g_autofree char *fingerprint =
			fingerprint_of(path, lines, index);

		json_put_text(place, "path", path);
		json_put_int(place, "line", first + index);
		json_put_text(place, "fingerprint", fingerprint);
		return TRUE;
	}
	return fail(error, ANNALS_ERROR_INVALID,
		    "%.200s has no such code at line %" G_GINT64_FORMAT, path,
		    line);
}

gboolean
evidence_locate(json_t *finding, const Target *target, const json_t *claim,
		GError **error)
{
	return locate(finding, target, claim, "code", error);
}

/* Stores the source under its own name, by which "mail forget" finds it. */
static gboolean
check_citation(json_t *item, const Target *target, const json_t *cited,
	       GError **error)
{
	gboolean is_commit = json_get_text(cited, "sha") != NULL;
	const char *key = is_commit ? "sha" : "message_id";
	const char *name = json_get_text(cited, key);
	g_autoptr(json_t) result = mcp_client_call(
		target->server, "check_citations",
		json_pack("{s:[{s:s,s:s}]}", "citations", key, name, "quote",
			  json_get_text(cited, "quote")),
		error);

	if (!result)
		return FALSE;
	if (!json_get_bool(result, "ok"))
		return fail(error, ANNALS_ERROR_INVALID,
			    "its quote of %.200s is not there", name);

	g_autoptr(json_t) source = mcp_client_call(
		target->server, is_commit ? "get_commit" : "get_message",
		is_commit ?
			json_pack("{s:s,s:b}", "commit", name, "diff", FALSE) :
			json_pack("{s:s}", key, name),
		error);

	json_put_text(item, key, json_get_text(source, key));
	if (is_commit)
		json_put_text(item, "subject",
			      json_get_text(source, "subject"));
	return source != NULL;
}

json_t *
evidence_check(const Target *target, const json_t *claim, GError **error)
{
	g_autoptr(json_t) evidence = json_array();
	const json_t *all = json_object_get(claim, "evidence");

	for (gsize i = 0; i < MIN(json_array_size(all), MAX_EVIDENCE); i++) {
		const json_t *cited = json_array_get(all, i);
		json_t *item = json_push_object(evidence);

		if (json_get_text(cited, "sha") ||
				    json_get_text(cited, "message_id") ?
			    !check_citation(item, target, cited, error) :
			    !locate(item, target, cited, "quote", error))
			return NULL;
		json_object_del(item, "fingerprint");
		json_put(item, "quote",
			 evidence_text(cited, "quote", MAX_QUOTE_BYTES));
	}
	return g_steal_pointer(&evidence);
}

/* A tool refuses a wrong path just as it reports a lost database. */
gboolean
evidence_check_failure(const Target *target, const GError *failure,
		       GError **error)
{
	if (!failure)
		return TRUE;

	g_autoptr(json_t) tree = mcp_client_call(
		target->server, "list_files",
		json_pack("{s:s}", "version", target->revision), error);

	return tree != NULL;
}
