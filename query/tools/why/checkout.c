#include "query/tools/why/checkout.h"

#include "common/diff/diff.h"
#include "common/error.h"
#include "common/libgit2.h"
#include "common/text/utf8.h"

#define MAX_FILE_BYTES (4 << 20)

void
checkout_describe(json_t *args)
{
	const char *given = json_get_text(args, "path");
	g_autofree char *path = given ? realpath(given, NULL) : NULL;
	g_autofree char *text = NULL;
	struct stat about;
	gsize size;

	if (!path || stat(path, &about) != 0 || !S_ISREG(about.st_mode) ||
	    about.st_size > MAX_FILE_BYTES ||
	    !g_file_get_contents(path, &text, &size, NULL))
		return;

	g_autofree char *folder = g_path_get_dirname(path);
	g_autoptr(git_repository) repository = libgit2_open(folder, 0, NULL);

	if (!repository || !git_repository_workdir(repository) ||
	    !g_str_has_prefix(path, git_repository_workdir(repository)))
		return;
	json_put_text(args, "path",
		      path + strlen(git_repository_workdir(repository)));

	/* A revision that is named has line numbers of its own. */
	if (json_object_get(args, "version") ||
	    json_object_get(args, "checkout") ||
	    !json_object_get(args, "start_line") || diff_is_binary(text, size))
		return;

	json_t *checkout = json_put_object(args, "checkout");
	g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);

	json_put_text(checkout, "text", valid);
	json_put(checkout, "commits", libgit2_recent_commits(repository));
}

/* Sets "version" to the newest of the checkout's commits that is indexed. */
static gboolean
choose_version(ToolCall *call, const json_t *checkout, GError **error)
{
	static const char sql[] =
		"SELECT sha FROM code_commits WHERE sha = ANY ($1)"
		" ORDER BY array_position($1, sha) LIMIT 1";
	g_auto(GStrv) shas = json_get_texts(checkout, "commits");
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_texts((const char *const *)shas,
					    g_strv_length(shas))),
			 error);

	if (rows && PQntuples(rows) > 0 && !tool_has_arg(call, "version"))
		json_put_text(call->args, "version", db_get_text(rows, 0, 0));
	return rows != NULL;
}

/* Without what an editor or git's autocrlf may have added, and valid UTF-8. */
static GString *
plain_text(Span text)
{
	GString *plain = g_string_sized_new(text.size);

	span_take(&text, UTF8_BOM);
	while (text.size > 0) {
		Span line = span_take_line(&text);

		utf8_append_repaired(plain, line.data, line.size);
		g_string_append_c(plain, '\n');
	}
	return plain;
}

/* The indexed lines that the local ones are, or that they replace. */
static Hunk
map_lines(const GArray *hunks, guint32 first, guint32 last, gboolean *is_edited)
{
	guint32 start = first, end = last + 1;

	for (guint i = 0; i < hunks->len; i++) {
		Hunk hunk = g_array_index(hunks, Hunk, i);
		guint32 new_end = hunk.new_start + hunk.new_count;
		guint32 old_end = hunk.old_start + hunk.old_count;

		if (first >= hunk.new_start)
			start = first < new_end ? hunk.old_start :
						  first - new_end + old_end;
		if (last >= hunk.new_start)
			end = last < new_end ? old_end :
					       last - new_end + old_end + 1;
		*is_edited |= hunk.new_count > 0 && first < new_end &&
			      last >= hunk.new_start;
	}
	return (Hunk){ .old_start = start, .old_count = end - start };
}

static gboolean
narrow(ToolCall *call, Target *target, const Lines *indexed, const Lines *local,
       guint32 first, guint32 last, GError **error)
{
	const char *path = target->entry->name;
	gboolean is_edited = FALSE;

	if (first > local->count)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"start_line %u is past the end of \"%s\"\nhint: It has %u lines.",
			first, path, local->count);

	g_autoptr(GArray) hunks =
		diff_lines(indexed, local, DIFF_AS_BLAME, error);
	if (!hunks)
		return FALSE;

	Hunk found =
		map_lines(hunks, first - 1,
			  CLAMP(last, first, local->count) - 1, &is_edited);

	if (found.old_count == 0)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"line %u of \"%s\" is new in your checkout, so it has no history yet\n"
			"hint: Ask about a line beside it.",
			first, path);
	target->start = found.old_start;
	target->end = found.old_start + found.old_count;
	if (is_edited)
		tool_note(
			call,
			"Your checkout has changed these lines; this is about what they replace.");
	else if (target->start + 1 != first)
		tool_note(call,
			  "Line %u of your checkout is line %u in the index.",
			  first, target->start + 1);
	return TRUE;
}

gboolean
checkout_resolve(ToolCall *call, Store *store, Target *target, GError **error)
{
	const json_t *checkout = tool_arg_json(call, "checkout");
	guint32 first = (guint32)tool_arg_int(call, "start_line");
	guint32 last = (guint32)tool_arg_int(call, "end_line");

	if (!checkout || !first || last < first)
		return target_resolve(call, store, target, error);
	if (!choose_version(call, checkout, error) ||
	    !target_resolve_file(call, store, target, error))
		return FALSE;

	g_autoptr(File) file = store_file(store, target->version->id, error);
	if (!file)
		return FALSE;

	g_autoptr(GString) ours = plain_text(file_bytes(file));
	g_autoptr(GString) theirs =
		plain_text(json_span(json_object_get(checkout, "text")));
	g_auto(Lines) indexed = { 0 };
	g_auto(Lines) local = { 0 };

	lines_init(&indexed, ours->str, ours->len);
	lines_init(&local, theirs->str, theirs->len);
	return narrow(call, target, &indexed, &local, first, last, error);
}
