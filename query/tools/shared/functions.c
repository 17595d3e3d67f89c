#include "query/tools/shared/functions.h"

void
definition_change_put(json_t *object, const DefinitionChange *change)
{
	const DefinitionSide *old = change->old;
	const DefinitionSide *side = change->new ? change->new : old;

	json_put_text(object, "name", side->name);
	json_put_text(object, "path", side->path);
	json_put_int(object, "line", side->line + 1);
	json_put_text(object, "status",
		      definition_status_names[definition_status(change)]);
	json_put_text(object, "signature", side->signature);
	if (old && !g_str_equal(old->name, side->name))
		json_put_text(object, "old_name", old->name);
	if (old && !g_str_equal(old->path, side->path))
		json_put_text(object, "old_path", old->path);
	if (old && signature_changed(change))
		json_put_text(object, "old_signature", old->signature);
}

gboolean
functions_put(json_t *result, const ToolCall *call, Store *store,
	      const GArray *changes, const PathFilter *filter, GError **error)
{
	if (!tool_arg_bool(call, "functions"))
		return TRUE;

	g_autoptr(DefinitionDiff) diff =
		definition_diff_new(1u << DEFINES_FUNCTION);
	if (!definition_diff_add_files(diff, call, store, changes, filter,
				       error))
		return FALSE;

	const GArray *found = definition_diff_finish(diff);
	json_t *functions = json_put_array(result, "functions");
	for (guint i = 0; i < found->len; i++)
		definition_change_put(
			json_push_object(functions),
			&g_array_index(found, DefinitionChange, i));
	return TRUE;
}

void
functions_print(Printer *out, const json_t *result)
{
	const json_t *function;
	gsize i;

	json_array_foreach(json_object_get(result, "functions"), i, function) {
		const char *status = json_get_text(function, "status");
		const char *old_name = json_get_text(function, "old_name");
		const char *old_path = json_get_text(function, "old_path");

		print_format(out,
			     g_str_equal(status, "added")   ? STYLE_ADDED :
			     g_str_equal(status, "removed") ? STYLE_REMOVED :
							      STYLE_PLAIN,
			     "%s%-8s", i ? "" : "\n", status);
		print_format(out, STYLE_PATH, "%s:%" G_GINT64_FORMAT,
			     json_get_text(function, "path"),
			     json_get_int(function, "line"));
		print_format(out, STYLE_HUNK, " %s",
			     json_get_text(function, "name"));
		if (old_name)
			print_format(out, STYLE_FAINT, ", was %s", old_name);
		else if (json_object_get(function, "old_signature"))
			print_format(out, STYLE_FAINT, ", new signature");
		if (old_path)
			print_format(out, STYLE_FAINT, ", from %s", old_path);
		print_format(out, STYLE_PLAIN, "\n");
	}
}
