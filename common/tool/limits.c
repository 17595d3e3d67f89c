/*
 * common/tool/limits.c - how long a tool's arguments may be
 */
#include "common/tool/limits.h"

#include "common/error.h"

/* Room for a pasted backtrace, and for every path of a large tree. */
#define DEFAULT_TEXT_BYTES (64 << 10)
#define DEFAULT_LIST_BYTES (1 << 20)
#define DEFAULT_ITEMS 10000

typedef struct {
	gsize bytes; /* of all the strings */
	gsize items; /* of the longest array */
} Extent;

gsize
param_max_bytes(const ToolParam *param)
{
	if (param->max_bytes)
		return param->max_bytes;
	return param->type == PARAM_TEXT ? DEFAULT_TEXT_BYTES :
					   DEFAULT_LIST_BYTES;
}

gsize
param_max_items(const ToolParam *param)
{
	return param->max ? (gsize)param->max : DEFAULT_ITEMS;
}

static void
measure(json_t *value, Extent *extent)
{
	const char *key;
	json_t *member;
	gsize i;

	extent->bytes += json_string_length(value);
	extent->items = MAX(extent->items, json_array_size(value));
	json_array_foreach(value, i, member)
		measure(member, extent);
	json_object_foreach(value, key, member)
		measure(member, extent);
}

static char *
describe_size(gsize bytes)
{
	if (bytes % (1 << 20) == 0)
		return g_strdup_printf("%zu MiB", bytes >> 20);
	if (bytes % (1 << 10) == 0)
		return g_strdup_printf("%zu KiB", bytes >> 10);
	return g_strdup_printf("%zu bytes", bytes);
}

static gboolean
check_limits(const ToolParam *param, json_t *value, GError **error)
{
	/* A structure's own "max" is checked with its other problems. */
	gsize max_items = param->type == PARAM_JSON ? DEFAULT_ITEMS :
						      param_max_items(param);
	const char *hint =
		param->too_long ?
			param->too_long :
			"Shorten it, or divide it among several calls.";
	Extent extent = { 0 };

	measure(value, &extent);
	if (param->type != PARAM_TEXT && extent.items > max_items)
		return fail(error, ANNALS_ERROR_LIMIT,
			    "%s has %zu items, over the limit of %zu\nhint: %s",
			    param->name, extent.items,
			    MIN(max_items, param_max_items(param)), hint);
	if (extent.bytes <= param_max_bytes(param))
		return TRUE;

	g_autofree char *limit = describe_size(param_max_bytes(param));
	return fail(error, ANNALS_ERROR_LIMIT,
		    "%s has %zu bytes, over the limit of %s\nhint: %s",
		    param->name, extent.bytes, limit, hint);
}

gboolean
params_check_limits(const ToolParam *params, const json_t *given,
		    GError **error)
{
	for (const ToolParam *p = params; p && p->name; p++)
		if ((p->type == PARAM_TEXT || p->type == PARAM_TEXTS ||
		     p->type == PARAM_JSON) &&
		    !check_limits(p, json_object_get(given, p->name), error))
			return FALSE;
	return TRUE;
}
