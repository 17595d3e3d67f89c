#include "query/tools/shared/target.h"

json_t *
target_answer(Store *store, const Target *target, guint32 count, GError **error)
{
	json_t *result = answer_head(store, &target->place.revision, error);

	if (!result)
		return NULL;
	json_put_text(result, "path", target->entry->name);
	if (!S_ISREG(target->version->info.mode))
		json_put_text(result, "kind",
			      file_kind(&target->version->info));
	json_put_int(result, "start_line", target->start + 1);
	json_put_int(result, "end_line", target->start + count);
	json_put_int(result, "total_lines", target->version->info.lines);
	return result;
}

void
print_next_lines(Printer *out, const json_t *result)
{
	if (json_get_bool(result, "cut"))
		print_aside(out, "more with --start-line %" G_GINT64_FORMAT,
			    json_get_int(result, "end_line") + 1);
}

char *
target_end_early(const ToolCall *call G_GNUC_UNUSED, json_t *result,
		 gint64 kept)
{
	gint64 next = json_get_int(result, "start_line") + kept;

	json_put_int(result, "end_line", next - 1);
	json_put_bool(result, "cut", TRUE);
	return g_strdup_printf("start_line %" G_GINT64_FORMAT, next);
}
