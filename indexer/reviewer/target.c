#include "indexer/reviewer/target.h"

#include "common/error.h"
#include "common/patch/patch.h"
#include "common/text/utf8.h"
#include "indexer/db/writer.h"

/* Each request repeats these. A model reads the rest with its tools. */
#define MAX_RULES_BYTES 20000
#define MAX_TEXT_BYTES 100000
#define MAX_MESSAGE_BYTES 8000

/* The most that review_patch takes: nobody waits for this call. */
#define CHECKS_MS 15000

/* A server ends each call at its deadline, so it hangs if it is this late. */
#define GRACE_SECONDS 60

/* The program beside this one is of the same release. */
static char *
find_annals(void)
{
	g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(own ? own : "/");
	g_autofree char *sibling = g_build_filename(folder, "annals", NULL);

	return g_strdup(g_file_test(sibling, G_FILE_TEST_IS_EXECUTABLE) ?
				sibling :
				"annals");
}

/*
 * It finds the same settings as we did, but of the keys it needs only that for
 * searches by meaning. It would log every call.
 */
static GStrv
server_environment(void)
{
	GStrv environment = g_get_environ();

	for (const Setting *setting = settings; setting->name; setting++)
		if (g_regex_match_simple("^(?!ANNALS_EMBED_).*_(KEY|PASSWORD)$",
					 setting->name, 0, 0))
			environment =
				g_environ_unsetenv(environment, setting->name);
	return g_environ_setenv(environment, "ANNALS_LOG_LEVEL", "error", TRUE);
}

McpClient *
target_start_server(const char *until, GError **error)
{
	g_autofree char *program = find_annals();
	const char *argv[] = { program,
			       "serve",
			       "--stdio",
			       "--project",
			       project_name(project_in_use()),
			       until ? "--until" : NULL,
			       until,
			       NULL };
	g_auto(GStrv) environment = server_environment();
	McpClient *server = mcp_client_start(
		(char **)argv, environment,
		config_int("ANNALS_MCP_CALL_TIMEOUT_SECONDS") + GRACE_SECONDS,
		error);

	if (!server)
		g_prefix_error(error, "could not start \"annals serve\": ");
	return server;
}

/* A new object, which is empty if the text is NULL. */
static json_t *
arguments_with(const char *key, const char *text)
{
	json_t *arguments = json_object();

	if (text)
		json_put_text(arguments, key, text);
	return arguments;
}

/* The series that the post is in, without its diffs. */
static json_t *
read_outline(const Target *target, GError **error)
{
	json_t *arguments = arguments_with("message_id", target->post);

	json_put_bool(arguments, "diff", FALSE);
	return mcp_client_call(target->server, "get_patch", arguments, error);
}

static const json_t *
parts_of(const json_t *outline)
{
	const json_t *parts =
		json_object_get(json_object_get(outline, "series"), "patches");

	return parts ? parts : json_object_get(outline, "patches");
}

/* A cover letter has none of the parts. */
static gboolean
is_cover(const json_t *outline)
{
	const json_t *part;
	gsize i;

	json_array_foreach(parts_of(outline), i, part)
		if (json_equal(json_object_get(part, "message_id"),
			       json_object_get(outline, "message_id")))
			return FALSE;
	return TRUE;
}

/* A part stands only for the series up to itself. */
static char *
revision_of_series(const Target *target, const json_t *outline)
{
	const char *last = json_get_text(outline, "message_id");
	const json_t *part;
	gsize i;

	if (!is_cover(outline))
		json_array_foreach(parts_of(outline), i, part)
			if (!json_get_bool(part, "carried"))
				last = json_get_text(part, "message_id");
	return g_strconcat(target->version ? target->version : "",
			   target->version ? "+" : "", "patch:", last, NULL);
}

gboolean
target_open(Target *target, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (target->post && !(target->outline = read_outline(target, error)))
		return FALSE;

	const json_t *outline = target->outline;
	g_autofree char *revision =
		outline ? revision_of_series(target, outline) :
			  g_strdup(target->version);
	g_autoptr(json_t) tree =
		mcp_client_call(target->server, "list_files",
				arguments_with("version", revision), &failure);

	target->branch = g_strdup(target->version ? target->version :
						    json_get_text(tree, "ref"));
	if (!tree && (!outline || failure->code != ANNALS_ERROR_INVALID)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}
	if (!tree) {
		target->problem =
			span_dup(span_first_line(span_of(failure->message)));
		return TRUE;
	}
	target->base = g_strdup(json_get_text(tree, "sha"));
	target->revision = g_strdup(outline ? revision : target->base);
	return TRUE;
}

void
target_close(Target *target)
{
	json_decref(target->outline);
	g_free(target->branch);
	g_free(target->base);
	g_free(target->revision);
	g_free(target->problem);
}

json_t *
target_check(const Target *target, GError **error)
{
	json_t *arguments = arguments_with("version", target->branch);

	json_put_text(arguments, target->post ? "message_id" : "diff",
		      target->post ? target->post : target->diff);
	json_put_int(arguments, "limit", 1);
	json_put_int(arguments, "budget_ms", CHECKS_MS);
	return mcp_client_call(target->server, "review_patch", arguments,
			       error);
}

/* A "last" of 0 is as far as one call goes. */
static GStrv
read_stored_lines(const Target *target, const char *revision, const char *path,
		  gint64 first, gint64 last, GError **error)
{
	json_t *arguments = arguments_with("version", revision);

	json_put_text(arguments, "path", path);
	json_put_int(arguments, "start_line", first);
	if (last)
		json_put_int(arguments, "end_line", last);

	g_autoptr(json_t) file =
		mcp_client_call(target->server, "read_file", arguments, error);
	if (!file)
		return NULL;

	/* The tool also takes paths that name another tree or a checkout. */
	if (!json_has_text(file, "path", path))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "\"%s\" is no path from the top of the tree",
				 path);

	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();

	for (Span rest = json_span(json_object_get(file, "content"));
	     rest.size > 0;) {
		g_autofree char *numbered = span_dup(span_take_line(&rest));
		const char *tab = strchr(numbered, '\t');

		g_strv_builder_add(lines, tab ? tab + 1 : "");
	}
	return g_strv_builder_end(lines);
}

static void
append_cut(GString *out, const char *text, gsize most)
{
	gsize size = utf8_prefix_bytes(text, strlen(text), most);

	utf8_append_repaired(out, text, size);
	g_string_append(out, text[size] ? "\n[The rest is cut.]\n" : "\n");
}

gboolean
target_append_rules(GString *out, const Target *target, GError **error)
{
	const char *path = config_text("ANNALS_REVIEW_RULES");
	json_t *arguments = arguments_with("version", target->base);
	const json_t *entry;
	gsize i;

	json_put_text(arguments, "glob", path);

	/* A failure to read the file must not pass for its absence. */
	g_autoptr(json_t) found =
		mcp_client_call(target->server, "list_files", arguments, error);

	json_array_foreach(json_object_get(found, "entries"), i, entry) {
		if (!json_has_text(entry, "path", path) ||
		    !json_get_int(entry, "lines"))
			continue;

		g_auto(GStrv) lines = read_stored_lines(target, target->base,
							path, 1, 0, error);
		if (!lines)
			return FALSE;

		g_autofree char *rules = g_strjoinv("\n", lines);

		g_string_append(out, "\n# The project's own rules\n\n");
		append_cut(out, rules, MAX_RULES_BYTES);
	}
	return found != NULL;
}

/* Appends the "text" of get_message or get_patch. */
static gboolean
append_answer(GString *out, const Target *target, const char *tool,
	      const json_t *post, gsize most, GError **error)
{
	const char *id = json_get_text(post, "message_id");
	json_t *arguments = arguments_with("message_id", id);

	if (g_str_equal(tool, "get_patch"))
		json_object_set(arguments, "filename",
				json_object_get(post, "filename"));

	g_autoptr(json_t) answer =
		mcp_client_call(target->server, tool, arguments, error);
	if (!answer)
		return FALSE;

	g_string_append_printf(out, "\n=== %s %s: %s\n", tool, id,
			       json_get_text(answer, "subject"));
	append_cut(out, json_get_text(answer, "text"), most);
	if (json_get_int(answer, "next_offset"))
		g_string_append(out, "[There are more pages.]\n");
	return TRUE;
}

/* No revision has the parts that a partial reroll carries after its own. */
static gboolean
is_last_applied(const Target *target, const char *id)
{
	g_autofree char *ending = g_strconcat("patch:", id, NULL);

	return g_str_has_suffix(target->revision, ending);
}

gboolean
target_append_text(GString *out, const Target *target, GError **error)
{
	if (target->diff) {
		g_string_append(
			out,
			"The tools show the code before this diff. Give each line's number as it is after it.\n\n");
		append_cut(out, target->diff, MAX_TEXT_BYTES);
		return TRUE;
	}

	const json_t *outline = target->outline;
	const char *previous = NULL;
	gsize end = out->len + MAX_TEXT_BYTES, i;
	const json_t *part;

	if (is_cover(outline) &&
	    !append_answer(out, target, "get_message", outline,
			   MAX_MESSAGE_BYTES, error))
		return FALSE;
	json_array_foreach(parts_of(outline), i, part) {
		const char *id = json_get_text(part, "message_id");
		gboolean is_new = g_strcmp0(id, previous) != 0;

		if (is_new && previous && is_last_applied(target, previous))
			g_string_append(
				out,
				"\n=== The tools show the code without the parts from here on.\n");
		previous = id;
		if (out->len + MAX_MESSAGE_BYTES >= end)
			g_string_append_printf(
				out, "\n=== Read part %zu with get_patch %s\n",
				i + 1, id);
		else if ((is_new &&
			  !append_answer(out, target, "get_message", part,
					 MAX_MESSAGE_BYTES, error)) ||
			 !append_answer(out, target, "get_patch", part,
					end - MIN(out->len, end), error))
			return FALSE;
	}
	return TRUE;
}

/* A diff has no revision. Its line is in a hunk, or else in the base. */
static char *
read_line_after_diff(const Target *target, const char *path, gint64 number,
		     GError **error)
{
	g_auto(PatchReader) reader = patch_reader(span_of(target->diff), NULL);
	g_autofree char *old_path = g_strdup(path);
	gint64 old_number = number;
	PatchLine line;

	while (patch_read(&reader, &line)) {
		if (g_strcmp0(line.path, path) != 0)
			continue;
		if (line.new_line == number)
			return span_dup(line.text);
		if (line.new_line > number)
			break;
		old_number += (line.kind == PATCH_REMOVED) -
			      (line.kind == PATCH_ADDED);
		if (line.old_path && !g_str_equal(line.old_path, old_path)) {
			g_free(old_path);
			old_path = g_strdup(line.old_path);
		}
	}

	g_auto(GStrv) lines = read_stored_lines(target, target->base, old_path,
						old_number, old_number, error);

	return lines ? g_strdup(*lines ? *lines : "") : NULL;
}

GStrv
target_read_lines(const Target *target, const char *path, gint64 first,
		  gint64 last, GError **error)
{
	if (target->post)
		return read_stored_lines(target, target->revision, path, first,
					 last, error);

	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();

	for (gint64 number = first; number <= last; number++) {
		g_autofree char *line = read_line_after_diff(
			target, path, number, number == first ? error : NULL);

		if (!line && number == first)
			return NULL;
		if (!line)
			break;
		g_strv_builder_add(lines, line);
	}
	return g_strv_builder_end(lines);
}
