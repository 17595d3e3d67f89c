/*
 * query/tools/list_series.c - the list_series tool
 */
#include "common/error.h"
#include "common/text/utf8.h"
#include "query/review/queue.h"
#include "query/tools/shared/states.h"

#define TABLE_WIDTH 100
#define AUTHOR_WIDTH 13
#define REVIEW_WIDTH 10 /* with the space after it */

static const char *const all_states[] = { SERIES_STATES, NULL };
static const char *const open_states[] = { OPEN_STATES, NULL };

static gboolean
add_states(GPtrArray *states, const char *name, GError **error)
{
	gboolean is_open = g_ascii_strcasecmp(name, "open") == 0;
	guint before = states->len;

	for (const char *const *state = is_open ? open_states : all_states;
	     *state; state++)
		if (is_open || g_ascii_strcasecmp(name, *state) == 0)
			g_ptr_array_add(states, (gpointer)*state);
	if (states->len > before)
		return TRUE;

	g_autofree char *known = g_strjoinv(", ", (GStrv)all_states);

	return fail(error, ANNALS_ERROR_INVALID,
		    "invalid state \"%.100s\": must be open, or one of %s",
		    name, known);
}

/* Leaves "states" empty for all, and otherwise ends it with NULL. */
static gboolean
read_states(const ToolCall *call, GPtrArray *states, GError **error)
{
	g_auto(GStrv) given = tool_arg_texts(call, "state");
	g_autofree char *joined = g_strjoinv(",", given);
	g_auto(GStrv) names = g_strsplit(
		!*joined && tool_has_arg(call, "applies") ? "open" : joined,
		",", 0);

	for (char **name = names; *name; name++)
		if (!add_states(states, g_strstrip(*name), error))
			return FALSE;
	if (states->len > 0)
		g_ptr_array_add(states, NULL);
	return TRUE;
}

static gboolean
read_quiet_since(const ToolCall *call, gint64 *time, GError **error)
{
	const char *text = tool_arg_text(call, "quiet_since");

	if (!text || time_parse(text, FALSE, time, error))
		return TRUE;
	g_prefix_error(error, "quiet_since: ");
	return FALSE;
}

/* The page's series, and one more if a page follows. */
static Ids *
find_page(ToolCall *call, const MailScope *scope, const QueueFilter *filter,
	  GError **error)
{
	gint64 offset = tool_arg_int(call, "offset");
	gint64 needed = page_items_needed(call);

	if (!tool_has_arg(call, "applies"))
		return queue_find(call->db, scope, filter, offset,
				  needed - offset, error);

	g_autoptr(Ids) series =
		queue_find(call->db, scope, filter, 0, G_MAXINT, error);

	if (!series ||
	    !queue_keep_applying(call, scope, tool_arg_bool(call, "applies"),
				 series, needed, error))
		return NULL;
	g_array_remove_range(series, 0, (guint)MIN(offset, series->len));
	return g_steal_pointer(&series);
}

static json_t *
list_series_run(ToolCall *call, GError **error)
{
	QueueFilter filter = { .only_ours = tool_arg_bool(call, "ours"),
			       .subject = tool_arg_text(call, "subject") };
	g_autoptr(GPtrArray) states = g_ptr_array_new();
	g_auto(GStrv) paths = NULL;
	MailScope scope;

	if (!read_states(call, states, error) ||
	    !read_quiet_since(call, &filter.quiet_since, error) ||
	    !mail_scope_read(&scope, call, error) ||
	    !roster_read_author(call, &scope, "author", &filter.author,
				error) ||
	    !roster_read_author(call, &scope, "reviewer", &filter.reviewer,
				error) ||
	    !patched_paths(call, &paths, error))
		return NULL;
	filter.states = states->len ? (const char *const *)states->pdata : NULL;
	filter.paths = paths;

	g_autoptr(Ids) series = find_page(call, &scope, &filter, error);
	if (!series)
		return NULL;

	g_autoptr(json_t) result = json_object();
	Page page = page_of(call, tool_arg_int(call, "offset") + series->len);

	page_put(call, result, page);
	g_array_set_size(series, (guint)page.count);
	if (!result_push_states(json_put_array(result, "series"), call->db,
				scope.until, series, error) ||
	    !note_unlinked_mail(call, error))
		return NULL;
	return g_steal_pointer(&result);
}

/* Prints as much as fits in so many columns, and returns how many are left. */
static int
print_fitted(Printer *out, const char *text, int width)
{
	gsize size = strlen(text), before_ellipsis = 0;
	int used = 0, used_before = 0;

	for (gsize at = 0; at < size && used <= width;) {
		gsize length = utf8_char_size(text + at, size - at);

		used += utf8_char_columns(text + at, length);
		at += MAX(length, 1);
		if (used < width) {
			before_ellipsis = at;
			used_before = used;
		}
	}
	if (used <= width) {
		print_bytes(out, STYLE_PLAIN, text, size);
		return width - used;
	}
	print_format(out, STYLE_PLAIN, "%.*s…", (int)before_ellipsis, text);
	return width - used_before - 1;
}

/* The other columns say what "[PATCH v2 0/3]" does. */
static const char *
without_prefix(const char *subject)
{
	const char *end;

	while (*subject == '[' && (end = strchr(subject, ']')) && end[1])
		subject = end + 1 + strspn(end + 1, " ");
	return subject;
}

static gint64
count_tags(const json_t *series)
{
	const json_t *tag;
	gint64 count = 0;
	gsize i;

	json_array_foreach(json_object_get(series, "tags"), i, tag)
		count += json_get_int(tag, "parts");
	return count;
}

/* As "1E 2W", with "?" if the review is partial; else its state. */
static char *
describe_review(const json_t *review)
{
	const char *state = json_get_text(review, "state");

	if (!state)
		return g_strdup("");
	if (!g_str_equal(state, "complete") && !g_str_equal(state, "partial"))
		return g_strdup(state);
	return g_strdup_printf("%dE %dW%s", (int)json_get_int(review, "errors"),
			       (int)json_get_int(review, "warnings"),
			       g_str_equal(state, "partial") ? " ?" : "");
}

static void
print_row(Printer *out, const json_t *series, int state_width, int review_width)
{
	g_autofree char *review =
		describe_review(json_object_get(series, "review"));
	const char *label = json_get_text(series, "label");
	g_autofree char *version =
		label && strlen(label) < 3 ?
			g_strconcat("v", label, NULL) :
			g_strdup_printf("#%d",
					(int)json_get_int(series, "version"));
	g_autofree char *id =
		g_strdup_printf("%6d", (int)json_get_int(series, "series_id"));
	g_autofree char *facts = g_strdup_printf(
		" %s %-*s %-3s %2d %4d %4d %-*s", json_get_text(series, "date"),
		state_width, json_get_text(series, "state"), version,
		(int)json_get_int(series, "parts"), (int)count_tags(series),
		(int)json_get_int(series, "open_comments"), review_width,
		review);

	print_format(out, STYLE_ID, "%s", id);
	print_format(out, STYLE_PLAIN, "%s", facts);

	int left = print_fitted(out, json_get_text(series, "author"),
				AUTHOR_WIDTH);

	print_format(out, STYLE_PLAIN, "%*s", left + 1, "");
	print_fitted(out, without_prefix(json_get_text(series, "subject")),
		     TABLE_WIDTH - (int)(strlen(id) + strlen(facts)) -
			     AUTHOR_WIDTH - 1);
	print_format(out, STYLE_PLAIN, "\n");
}

static void
list_series_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		  const json_t *result)
{
	const json_t *all = json_object_get(result, "series"), *series;
	int state_width = (int)strlen("State"), review_width = 0;
	gsize i;

	json_array_foreach(all, i, series) {
		state_width = MAX(state_width,
				  (int)strlen(json_get_text(series, "state")));
		if (json_object_get(series, "review"))
			review_width = REVIEW_WIDTH;
	}
	if (json_array_size(all) == 0)
		print_aside(out, "no series matches");
	else
		print_format(
			out, STYLE_HEADING,
			"Series Date       %-*s Ver  N Tags Open %-*s%-*s Subject\n",
			state_width, "State", review_width,
			review_width ? "Review" : "", AUTHOR_WIDTH, "Author");
	json_array_foreach(all, i, series)
		print_row(out, series, state_width, review_width);
	print_next_page(out, result);
}

static const ToolParam list_series_params[] = {
	{ .name = "state",
	  .type = PARAM_TEXTS,
	  .letter = 's',
	  .placeholder = "STATE",
	  .help = "Only series in these states: new, needs_review, waiting_on_author, reviewed and partly_landed, or open for all five; accepted, landed, reverted, superseded, withdrawn, rejected, deferred." },
	AUTHOR_PARAM(
		"author",
		"Only series whose newest version this author, by name or id, sent."),
	AUTHOR_PARAM(
		"reviewer",
		"Only series that this author has replied to in any version, or is the delegate of."),
	MAIL_PATHS_PARAM("Only series whose newest version changes"),
	{ .name = "subject",
	  .type = PARAM_TEXT,
	  .help = "Only series with this text in their subject, in any case." },
	MAIL_LIST_PARAM,
	TIME_PARAM("since", "Only series whose newest version is from then on"),
	MAIL_UNTIL_PARAM,
	TIME_PARAM("quiet_since",
		   "Only series without a version or a reply from then on"),
	{ .name = "applies",
	  .type = PARAM_BOOL,
	  .no_fallback = TRUE,
	  .help = "Only series whose waiting parts apply to the development branch; if false, only those that do not." },
	{ .name = "ours",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Leave out the series for other repositories that share the list." },
	PAGE_PARAMS("series", 30, 500),
	{ 0 }
};

const Tool list_series_tool = {
	.name = "list_series",
	.summary = "List the queue of patch series, each with its state.",
	.description =
		"A row for each series, as of its newest version, the latest first. What waits for review is new or needs_review, and what is ready to apply is reviewed. Add reviewer for what waits for one person, quiet_since for what has gone quiet, and applies false for what needs a rebase. rests_on names the message or commit behind each state.",
	.example = "annals list-series --state new,needs_review --since 30d",
	.params = list_series_params,
	.result = PAGE_FIELDS "series:[{" STATE_FIELDS "}]",
	.lists = (const ToolList[]){ { "series.commits", LIST_PAGE_SIZE },
				     { 0 } },
	.paging = PAGED("series"),
	.run = list_series_run,
	.print = list_series_print,
};
