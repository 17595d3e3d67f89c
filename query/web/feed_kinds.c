#include "query/web/feed_kinds.h"

/* Takes over a string, for as long as the feed lives. */
static const char *
keep(Feed *feed, char *string)
{
	g_ptr_array_add(feed->strings, string);
	return string;
}

#define keep_printf(feed, ...) keep(feed, g_strdup_printf(__VA_ARGS__))

static const char *
escaped(Feed *feed, const char *text, const char *allowed)
{
	return keep(feed, g_uri_escape_string(text, allowed, FALSE));
}

/* A page of the web reader, as data/web/urls.js spells it. */
static const char *
page_of(Feed *feed, const char *view, const char *name)
{
	return keep_printf(feed, "%s/%s/%s", feed->base, view,
			   escaped(feed, name, "@"));
}

static const char *
page_of_path(Feed *feed, const char *view, const char *path,
	     const char *revision)
{
	return keep_printf(feed, "%s/%s/%s%s%s", feed->base, view,
			   escaped(feed, path, "@/"), revision ? "?rev=" : "",
			   revision ? escaped(feed, revision, NULL) : "");
}

static const char *
subject_of(const json_t *item)
{
	const char *subject = json_get_text(item, "subject");

	return *subject ? subject : "(no subject)";
}

/*
 * Ids come from SHAs and Message-IDs, so they outlast the database. Both have a
 * registered URI scheme: Software Heritage's, and that of RFC 2392.
 */
static AtomEntry
commit_entry(Feed *feed, const json_t *commit)
{
	const char *sha = json_get_text(commit, "sha");

	return (AtomEntry){ .id = keep_printf(feed, "swh:1:rev:%s", sha),
			    .title = subject_of(commit),
			    .author = json_get_text(commit, "author"),
			    .updated = json_get_text(commit, "committed_at"),
			    .page = page_of(feed, "commit", sha) };
}

static AtomEntry
message_entry(Feed *feed, const json_t *message, const char *title)
{
	const char *id = json_get_text(message, "message_id");

	return (AtomEntry){
		.id = keep_printf(feed, "mid:%s", escaped(feed, id, "@")),
		.title = title,
		.author = json_get_text(message, "author"),
		.updated = json_get_text(message, "sent_at"),
		.page = page_of(feed, "thread", id),
	};
}

static const char *
describe_commit(Feed *feed, const json_t *commit)
{
	GString *text = g_string_new(NULL);
	gint64 files = json_get_int(commit, "files");
	const json_t *line;
	gsize i;

	g_string_printf(
		text,
		"%.12s on %s: %" G_GINT64_FORMAT " file%s, +%" G_GINT64_FORMAT
		" -%" G_GINT64_FORMAT "\n",
		json_get_text(commit, "sha"), json_get_text(commit, "branch"),
		files, files == 1 ? "" : "s", json_get_int(commit, "added"),
		json_get_int(commit, "removed"));
	json_array_foreach(json_object_get(commit, "lines"), i, line)
		g_string_append_printf(text, "%s: %s%s\n",
				       json_get_text(line, "path"),
				       json_get_text(line, "sign"),
				       json_get_text(line, "text"));
	return keep(feed, g_string_free(text, FALSE));
}

static void
fill_commits(Feed *feed)
{
	g_auto(GStrv) paths = json_get_texts(feed->args, "paths");
	const char *joined = keep(feed, g_strjoinv(", ", paths));
	const json_t *commit;
	gsize i;

	feed->atom.title = keep_printf(feed, "%s: commits%s%s",
				       json_get_text(feed->result, "repo"),
				       *paths ? " to " : "", joined);
	feed->atom.page = page_of_path(feed, "commits", *paths ? *paths : "",
				       json_get_text(feed->args, "range"));
	json_array_foreach(json_object_get(feed->result, "commits"), i,
			   commit) {
		AtomEntry entry = commit_entry(feed, commit);
		const json_t *best =
			json_array_get(json_object_get(commit, "links"), 0);

		entry.text = describe_commit(feed, commit);
		if (json_has_text(best, "kind", "discussion"))
			entry.related =
				page_of(feed, "thread",
					json_get_text(best, "message_id"));
		g_array_append_val(feed->atom.entries, entry);
	}
}

static void
fill_function(Feed *feed)
{
	const json_t *commit;
	gsize i;

	feed->atom.title = keep_printf(feed, "%s: changes to %s",
				       json_get_text(feed->result, "repo"),
				       json_get_text(feed->args, "function"));
	feed->atom.page =
		page_of_path(feed, "file", json_get_text(feed->result, "path"),
			     json_get_text(feed->args, "version"));
	json_array_foreach(json_object_get(feed->result, "commits"), i,
			   commit) {
		AtomEntry entry = commit_entry(feed, commit);

		entry.text =
			keep_printf(feed, "%s%s", json_get_text(commit, "diff"),
				    json_get_bool(commit, "cut") ? "[…]" : "");
		g_array_append_val(feed->atom.entries, entry);
	}
}

static void
fill_search(Feed *feed)
{
	const char *query = json_get_text(feed->args, "query");
	const json_t *thread, *match;
	gsize t, m;

	feed->atom.title = keep_printf(feed, "Mail with %s", query);
	feed->atom.page = keep_printf(feed, "%s/search?q=%s&in=threads",
				      feed->base, escaped(feed, query, NULL));
	json_array_foreach(json_object_get(feed->result, "threads"), t, thread)
		json_array_foreach(json_object_get(thread, "matches"), m,
				   match) {
			AtomEntry entry =
				message_entry(feed, match, subject_of(thread));

			entry.text = json_get_text(match, "passage");
			g_array_append_val(feed->atom.entries, entry);
		}
}

static const char *
describe_message(Feed *feed, const json_t *message)
{
	GString *text = g_string_new(json_get_text(message, "text"));
	const json_t *patch;
	gsize i;

	if (json_get_bool(message, "text_truncated"))
		g_string_append(text, " […]");
	json_array_foreach(json_object_get(message, "patches"), i, patch)
		g_string_append_printf(
			text,
			"%sPatch: %s, +%" G_GINT64_FORMAT " -%" G_GINT64_FORMAT,
			i ? "\n" : "\n\n", json_get_text(patch, "filename"),
			json_get_int(patch, "added"),
			json_get_int(patch, "removed"));
	return keep(feed, g_string_free(text, FALSE));
}

static void
fill_thread(Feed *feed)
{
	const json_t *messages = json_object_get(feed->result, "messages");

	feed->atom.title = subject_of(feed->result);
	feed->atom.page = page_of(
		feed, "thread", json_get_text(feed->result, "root_message_id"));

	/* From the last, for the parts of a series that share one second. */
	for (gsize i = json_array_size(messages); i-- > 0;) {
		const json_t *message = json_array_get(messages, i);
		AtomEntry entry =
			message_entry(feed, message, subject_of(message));

		entry.text = describe_message(feed, message);
		g_array_append_val(feed->atom.entries, entry);
	}
}

static const char *
describe_series(Feed *feed, const json_t *series)
{
	GString *text = g_string_new(NULL);
	const json_t *item;
	gsize i;

	g_string_printf(text,
			"State: %s\nParts: %" G_GINT64_FORMAT
			"\nOpen comments: %" G_GINT64_FORMAT "\n",
			json_get_text(series, "state"),
			json_get_int(series, "parts"),
			json_get_int(series, "open_comments"));
	json_array_foreach(json_object_get(series, "tags"), i, item)
		g_string_append_printf(
			text, "%s: %s%s\n", json_get_text(item, "tag"),
			json_get_text(item, "name"),
			json_get_bool(item, "conditional") ? " (conditional)" :
							     "");
	json_array_foreach(json_object_get(series, "commits"), i, item)
		g_string_append_printf(text, "Commit: %.12s\n",
				       json_string_value(item));
	return keep(feed, g_string_free(text, FALSE));
}

/* Each version is an entry, which a new state updates. */
static void
fill_queue(Feed *feed)
{
	g_auto(GStrv) states = json_get_texts(feed->args, "state");
	const json_t *series;
	gsize i;

	feed->atom.title = keep_printf(feed, "Series%s%s", *states ? ": " : "",
				       keep(feed, g_strjoinv(", ", states)));
	json_array_foreach(json_object_get(feed->result, "series"), i, series) {
		AtomEntry entry =
			message_entry(feed, series, subject_of(series));

		/* A reader may follow its thread too, and must keep both. */
		entry.id = keep_printf(feed, "%s#series", entry.id);
		entry.updated = json_get_text(series, "changed_at");
		entry.related = entry.page;
		entry.page = page_of(feed, "series",
				     json_get_text(series, "message_id"));
		entry.text = describe_series(feed, series);
		g_array_append_val(feed->atom.entries, entry);
	}
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

const FeedKind feed_kinds[] = {
	{ .name = "commits",
	  .tool = "search_commits",
	  .operand = "paths",
	  .arguments = NAMES("paths", "range", "message", "author",
			     "exact_author", "occurrences", "changed_lines",
			     "ignore_case", "follow", "since", "limit"),
	  .fill = fill_commits },
	{ .name = "function",
	  .tool = "line_history",
	  .operand = "function",
	  .missing = "no function is named\nhint: Use /feed/function/NAME.",
	  .arguments = NAMES("path", "version", "follow", "limit"),
	  .fill = fill_function },
	{ .name = "queue",
	  .tool = "list_series",
	  .arguments = NAMES("state", "author", "reviewer", "paths", "subject",
			     "list", "since", "quiet_since", "applies", "ours",
			     "limit"),
	  .presets = "{\"limit\": 100}",
	  .fill = fill_queue },
	{ .name = "search",
	  .tool = "search_threads",
	  .arguments = NAMES("query", "author", "list", "since", "limit"),
	  .presets = "{\"order\": \"newest\", \"limit\": 30}",
	  .fill = fill_search },
	{ .name = "thread",
	  .tool = "get_thread",
	  .operand = "message_id",
	  .missing = "no thread is named\nhint: Use /feed/thread/MESSAGE-ID.",
	  .arguments = NAMES("full_text", "limit"),
	  .presets = "{\"offset\": 0, \"limit\": 100}",
	  .total = "message_count",
	  .fill = fill_thread },
	{ 0 }
};
