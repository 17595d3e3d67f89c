#include "query/code/symbol_changes.h"

#include "common/error.h"
#include "query/code/source.h"

#define CHANGES_PER_BATCH 32

static gboolean
is_wanted(const FileChange *change, const PathFilter *filter)
{
	return !change->is_binary &&
	       (path_may_be_source(change->path) ||
		path_may_be_source(change->old_path)) &&
	       (!filter || filter_matches(filter, change->path) ||
		filter_matches(filter, change->old_path));
}

/* A file without an ending may prove to be prose. */
static const Outline *
outline_if_code(const Source *source)
{
	return source->outline.language == LANGUAGE_UNKNOWN ? NULL :
							      &source->outline;
}

gboolean
definition_diff_add_files(DefinitionDiff *diff, const ToolCall *call,
			  Store *store, const GArray *changes,
			  const PathFilter *filter, GError **error)
{
	for (guint next = 0; next < changes->len;) {
		SourceId ids[2 * CHANGES_PER_BATCH];
		guint count = 0;

		if (!tool_check_overtime(call, NULL))
			return fail(
				error, ANNALS_ERROR_LIMIT,
				"ran out of time after comparing the definitions of %u of %u files\n"
				"hint: Narrow the call with paths.",
				next, changes->len);
		while (next < changes->len && count < G_N_ELEMENTS(ids)) {
			const FileChange *change =
				&g_array_index(changes, FileChange, next++);

			if (!is_wanted(change, filter))
				continue;
			ids[count++] = (SourceId){ change->old_version,
						   change->old_path };
			ids[count++] =
				(SourceId){ change->version, change->path };
		}

		g_autoptr(GPtrArray) sources =
			sources_load(store, ids, count, error);
		if (!sources)
			return FALSE;
		for (guint i = 0; i < count; i += 2)
			definition_diff_add(
				diff, ids[i].path,
				outline_if_code(sources->pdata[i]),
				ids[i + 1].path,
				outline_if_code(sources->pdata[i + 1]));
	}
	return TRUE;
}
