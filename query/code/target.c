#include "query/code/target.h"

#include "common/error.h"
#include "query/answer/size.h"
#include "query/code/symbol.h"

#define MAX_PAGE_LINES 2000
#define MAX_PATHS_SHOWN 10

static const TreeEntry *
pick_defining_file(const Symbols *symbols, const char *name, GError **error)
{
	g_autoptr(GString) paths = g_string_new(NULL);
	const TreeEntry *found = NULL;
	guint count = 0;

	for (guint i = 0; i < symbols->list->len; i++) {
		const Symbol *symbol = symbols_at(symbols, i);

		if (symbol->entry == found ||
		    symbol_rank(symbol, name) !=
			    symbol_rank(symbols_at(symbols, 0), name))
			continue;
		found = symbol->entry;
		if (++count <= MAX_PATHS_SHOWN)
			g_string_append_printf(paths, "%s%s",
					       count > 1 ? ", " : "",
					       found->name);
	}

	if (count > 1)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"\"%s\" is defined in %u files\nhint: Give one as the path: %s%s.",
			name, count, paths->str,
			count > MAX_PATHS_SHOWN ? " and others" : "");
	if (count == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"found no definition of \"%.200s\"\n"
			"hint: Search for the name, and give the path and lines.",
			name);
	return found;
}

static const TreeEntry *
find_defining_file(ToolCall *call, Store *store, const Place *folder,
		   const char *name, GError **error)
{
	g_autoptr(PathFilter) filter = filter_for_folder(folder->path);
	SourceSearch search = { .call = call,
				.store = store,
				.tree = folder->tree,
				.filter = filter,
				.takes_any_text = TRUE };
	g_auto(Symbols) symbols = { 0 };

	if (!symbols_find(&search, name, NULL, &symbols, error))
		return NULL;
	if (search.cut_short)
		return fail_null(
			error, ANNALS_ERROR_LIMIT,
			"ran out of time looking for the definition of \"%.200s\"\n"
			"hint: Give its file or folder as the path.",
			name);
	return pick_defining_file(&symbols, name, error);
}

static gboolean
narrow_to_function(Store *store, Target *target, const char *name,
		   gboolean with_comment, GError **error)
{
	g_autoptr(Source) source =
		source_of_file(store, source_id(target->entry), error);

	if (!source)
		return FALSE;

	const Definition *definition = outline_find(&source->outline, name);
	if (!definition)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"found no definition of \"%.200s\" in \"%s\"\n"
			"hint: Leave out the path to look in every file, or give the lines.",
			name, target->entry->name);
	target->start =
		with_comment ? definition->comment_start : definition->start;
	target->end = definition->end;
	return TRUE;
}

static gboolean
narrow_to_lines(const ToolCall *call, Target *target, GError **error)
{
	guint32 total = target->version->info.lines;
	guint32 start = tool_arg_int(call, "start_line"),
		end = tool_arg_int(call, "end_line");

	if (start > MAX(total, 1))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"start_line %u is past the end of \"%s\"\nhint: It has %u line%s.",
			start, target->entry->name, total,
			total == 1 ? "" : "s");
	if (start > 0)
		target->start = start - 1;
	if (end > 0)
		target->end = MIN(end, total);
	if (total > 0 && target->end <= target->start)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"end_line %u is before start_line %u\nhint: Give the lower number first.",
			target->end, target->start + 1);
	return TRUE;
}

static gboolean
check_is_text(const Target *target, GError **error)
{
	const FileInfo *info = &target->version->info;

	/* A patch may give only a delta, which does not show the size. */
	if (info->content == CONTENT_BINARY && info->size == 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"\"%s\" is a binary file\n"
			"hint: Only text is stored; apply the patch with git.",
			target->entry->name);
	if (info->content == CONTENT_BINARY)
		return fail(error, ANNALS_ERROR_INVALID,
			    "\"%s\" is a binary file, of %" G_GUINT64_FORMAT
			    " bytes\n"
			    "hint: Only text is stored; get it from git.",
			    target->entry->name, info->size);
	if (info->content == CONTENT_UNREADABLE)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"\"%s\" is unreadable at this revision: the indexed clone lacked it\n"
			"hint: The operator can fetch it and build the history again.",
			target->entry->name);
	return TRUE;
}

gboolean
target_resolve_file(ToolCall *call, Store *store, Target *target,
		    GError **error)
{
	const char *path = tool_arg_text(call, "path");
	const char *function = tool_arg_text(call, "function");
	Place *place = &target->place;

	if (function && !*function)
		function = NULL;
	if (!path && !function)
		return fail(
			error, ANNALS_ERROR_USAGE,
			"missing argument \"path\"\nhint: Name a file, or a function to find.");
	if (!place_resolve(store, tool_arg_text(call, "version"), path, place,
			   error))
		return FALSE;

	gboolean is_folder = !tree_find(place->tree, place->path) &&
			     tree_has(place->tree, place->path);
	target->entry = function && is_folder ?
				find_defining_file(call, store, place, function,
						   error) :
				place_file(store, place, error);
	target->version =
		target->entry ?
			store_version(store, target->entry->version, error) :
			NULL;
	if (!target->version || !check_is_text(target, error))
		return FALSE;

	target->end = target->version->info.lines;
	return !function ||
	       narrow_to_function(store, target, function,
				  tool_arg_bool(call, "comment"), error);
}

gboolean
target_resolve(ToolCall *call, Store *store, Target *target, GError **error)
{
	return target_resolve_file(call, store, target, error) &&
	       narrow_to_lines(call, target, error);
}

void
target_clear(Target *target)
{
	place_clear(&target->place);
	g_clear_pointer(&target->version, cached_unref);
}

Slice *
target_page(const ToolCall *call, Store *store, const Target *target,
	    gsize max_bytes, GError **error)
{
	if (call_is_unlimited(call))
		return store_slice(store, target->version, target->start,
				   target->end, error);

	g_autoptr(Slice) slice = store_slice(
		store, target->version, target->start,
		MIN(target->end, target->start + MAX_PAGE_LINES), error);
	if (!slice || slice->count == 0)
		return g_steal_pointer(&slice);
	if (!check_line_size(call, target->entry->name,
			     slice->lines[0].text.size, error))
		return NULL;

	gsize bytes = 0;
	for (guint32 i = 0; i < slice->count; i++) {
		bytes += slice->lines[i].text.size + sizeof "000000\t";
		if (i > 0 && bytes > max_bytes)
			slice->count = i;
	}
	return g_steal_pointer(&slice);
}
