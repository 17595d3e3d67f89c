#include "query/tools/shared/symbol.h"

#include "common/error.h"
#include "query/answer/old_ways.h"
#include "query/answer/print.h"
#include "query/code/presence.h"
#include "query/code/symbol_history.h"
#include "query/code/warm.h"
#include "query/tools/shared/functions.h"

static gboolean
check_name(const char *name, GError **error)
{
	const char *at = name;

	while (is_name_byte(*at) || (guchar)*at >= 0x80 || byte_in(*at, ":.~"))
		at++;
	if (strspn(name, ":.~") < strlen(name) &&
	    (!*at || span_ends(span_between(name, at), "operator")))
		return TRUE;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"invalid name \"%.200s\": must be one identifier\n"
		"hint: Give it without \"struct\" or parentheses. For a pattern, use search with definitions.",
		name);
}

/* A folder asks nothing, so it can only be meant as where to look. */
static gboolean
resolve_path(SymbolCall *in, const char *path, GError **error)
{
	const ToolCall *call = in->search.call;
	Store *store = in->search.store;
	gboolean has_paths = !filter_takes_all(in->filter);
	Revision of_paths = in->place.revision;

	place_clear(&in->place);
	if (!place_resolve(store, tool_arg_text(call, "version"), path,
			   &in->place, error))
		return FALSE;
	if (has_paths && !revisions_equal(&in->place.revision, &of_paths))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"\"path\" and \"paths\" are of different revisions\n"
			"hint: Name the revision once, as version.");
	if (!has_paths && !tree_find(in->place.tree, in->place.path) &&
	    tree_has(in->place.tree, in->place.path)) {
		filter_free(in->filter);
		in->filter = filter_for_folder(in->place.path);
		return TRUE;
	}
	in->asking = place_file(store, &in->place, error);
	return in->asking != NULL;
}

gboolean
symbol_call_open(SymbolCall *in, ToolCall *call, GError **error)
{
	g_auto(GStrv) paths = tool_arg_texts(call, "paths");
	const char *path = tool_arg_text(call, "path");
	SourceSearch *search = &in->search;

	in->name = tool_arg_text(call, "name");
	search->call = call;
	if (!check_name(in->name, error) ||
	    !(search->store = store_open_with_series(call, error)) ||
	    !(in->filter = filter_for_tree(search->store,
					   tool_arg_text(call, "version"),
					   paths, &in->place, error)) ||
	    (path && *path && !resolve_path(in, path, error)))
		return FALSE;
	search->tree = in->place.tree;
	search->filter = in->filter;
	if (call->keeps_cache)
		warm_revision(search->store, &in->place.revision);
	return TRUE;
}

void
symbol_call_clear(SymbolCall *in)
{
	place_clear(&in->place);
	g_clear_pointer(&in->filter, filter_free);
	g_clear_pointer(&in->search.store, store_close);
}

json_t *
symbol_push(json_t *definitions, const Symbol *symbol)
{
	const Definition *definition = symbol->definition;
	g_autofree char *signature =
		definition_signature(&symbol->source->outline, definition);
	json_t *object = json_push_object(definitions);

	json_put_text(object, "path", symbol->entry->name);
	json_put_int(object, "start_line", definition->start + 1);
	json_put_int(object, "end_line", definition->end);
	json_put_text(object, "kind", definition_kind_names[definition->kind]);
	if (definition->scope.size > 0)
		json_put_bytes(object, "scope", definition->scope.data,
			       definition->scope.size);
	if (definition->is_static)
		json_put_bool(object, "static", TRUE);
	json_put_text(object, "signature", signature);
	return object;
}

static gboolean
push_event(json_t *events, Store *store, Presence *presence,
	   const SymbolEvent *event, GError **error)
{
	g_autoptr(Commit) commit = store_commit(store, event->commit, error);

	if (!commit)
		return FALSE;

	json_t *object = answer_commit_by(commit);
	Releases releases =
		releases_among(store_refs(store, NULL),
			       presence_of_commit(presence, commit->id));

	if (releases.first)
		json_put_text(object, "release", releases.first->name);
	definition_change_put(object, &event->change);
	json_array_append_new(events, object);
	return TRUE;
}

gboolean
symbol_history_put(json_t *result, SymbolCall *in, const Symbols *known,
		   GError **error)
{
	Store *store = in->search.store;
	gboolean is_narrowed = in->asking || !filter_takes_all(in->filter);
	g_autoptr(Presence) presence = presence_new(store, error);
	g_auto(SymbolHistory) history = { 0 };

	if (!presence ||
	    !symbol_history_find(&history, in->search.call, store,
				 &in->place.revision, in->name, known,
				 is_narrowed && known->list->len > 0, error))
		return FALSE;

	json_t *events = json_put_array(result, "history");
	for (guint i = 0; i < history.events->len; i++) {
		if (!tool_check_overtime(in->search.call, NULL)) {
			history.is_cut = TRUE;
			break;
		}
		if (!push_event(events, store, presence,
				&g_array_index(history.events, SymbolEvent, i),
				error))
			return FALSE;
	}
	answer_put_refs(result, store_refs(store, NULL), history.refs);
	in->is_history_cut = history.is_cut;
	return TRUE;
}

gboolean
symbol_put_unknown(json_t *result, SymbolCall *in, const Symbols *known,
		   GError **error)
{
	const char *names[] = { name_without_scope(in->name), NULL };
	ToolCall *call = in->search.call;

	if (!similar_put(result, &in->search, names, error) ||
	    !symbol_history_put(result, in, known, error))
		return FALSE;

	const json_t *last =
		json_array_get(json_object_get(result, "history"), 0);
	const char *where = filter_takes_all(in->filter) ? "at this revision" :
							   "in those paths";

	if (!last)
		tool_note(call, "\"%s\" is not defined %s%s.", in->name, where,
			  in->is_history_cut ? "" : ", nor at any other time");
	else
		tool_note(
			call,
			"\"%s\" is not defined %s, but it has a history: the last change is %.12s, of %s.",
			in->name, where, json_get_text(last, "sha"),
			json_get_text(last, "date"));
	return TRUE;
}

void
symbol_put_complete(json_t *result, const SymbolCall *in)
{
	ToolCall *call = in->search.call;

	put_complete(call, result,
		     !in->search.cut_short && !in->is_history_cut);
	if (in->search.cut_short)
		tool_note(
			call,
			"The time ran out with files unread. Ask again, which goes on from those that were read, or raise budget_ms.");
	else if (in->is_history_cut && tool_out_of_time(call))
		tool_note(
			call,
			"The time ran out, so the history may lack some commits. Ask again, or raise budget_ms.");
	else if (in->is_history_cut)
		tool_note(
			call,
			"The name is too common to follow everywhere, so its history may lack some definitions. Give the path of the one that you mean.");
}

static void
print_event(Printer *out, const json_t *event)
{
	const char *status = json_get_text(event, "status");
	const char *old_path = json_get_text(event, "old_path");
	const char *old_signature = json_get_text(event, "old_signature");
	gboolean is_removed = g_str_equal(status, "removed");

	print_commit_line(out, event);
	print_format(out, STYLE_PLAIN, "  %s %s ", status,
		     g_str_equal(status, "moved") ? "to" : "in");
	print_field(out, STYLE_PATH, event, "path");
	if (old_path)
		print_format(out, STYLE_PLAIN, " from %s", old_path);
	if (json_get_text(event, "release"))
		print_format(out, STYLE_FAINT, ", for %s",
			     json_get_text(event, "release"));
	print_format(out, STYLE_PLAIN, "\n");
	if (old_signature)
		print_format(out, STYLE_REMOVED, "  - %s\n", old_signature);
	if (old_signature || !old_path)
		print_format(out, is_removed ? STYLE_REMOVED : STYLE_ADDED,
			     "  %c %s\n", is_removed ? '-' : '+',
			     json_get_text(event, "signature"));
}

void
print_symbol_history(Printer *out, const json_t *result)
{
	const json_t *releases = json_object_get(result, "releases");
	const json_t *branches = json_object_get(result, "branches"), *event;
	gsize i;

	json_array_foreach(json_object_get(result, "history"), i, event)
		print_event(out, event);
	if (releases)
		print_format(out, STYLE_PLAIN,
			     "Releases: %s to %s (%" G_GINT64_FORMAT ")\n",
			     json_get_text(releases, "first"),
			     json_get_text(releases, "last"),
			     json_get_int(releases, "count"));
	if (branches) {
		print_format(out, STYLE_PLAIN, "Branches: ");
		print_names(out, STYLE_PLAIN, branches);
		print_format(out, STYLE_PLAIN, "\n");
	}
}
