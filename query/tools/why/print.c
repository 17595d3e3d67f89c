/*
 * query/tools/why/print.c - the why tool's answer, for people
 */
#include "query/tools/shared/aftermath.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/why/why.h"

/* The lines of all the origins, in order. */
static void
print_lines(Printer *out, const GPtrArray *origins)
{
	g_autoptr(Ids) lines = ids_new();
	const json_t *range;
	gsize i;

	for (guint n = 0; n < origins->len; n++)
		json_array_foreach(json_object_get(origins->pdata[n], "lines"),
				   i, range)
			for (gint64 line = json_get_int(range, "start");
			     line <= json_get_int(range, "end"); line++)
				ids_add(lines, (guint32)line);
	ids_sort(lines);

	const guint32 *all = ids_data(lines);

	print_format(out, STYLE_PLAIN, "Lines:     ");
	for (i = 0; i < lines->len; i++)
		if (i == 0 || all[i - 1] + 1 != all[i])
			print_format(out, STYLE_LINE_NUMBER, "%s%u",
				     i ? ", " : "", all[i]);
		else if (i + 1 == lines->len || all[i] + 1 != all[i + 1])
			print_format(out, STYLE_LINE_NUMBER, "-%u", all[i]);
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_posts(Printer *out, const json_t *origin)
{
	const char *first = json_get_text(
		json_object_get(origin, "first_appeared"), "message_id");
	const json_t *item;
	gsize i;

	json_array_foreach(json_object_get(origin, "versions"), i, item) {
		print_format(out, STYLE_PLAIN, "%-11s", i ? "" : "Posted:");
		print_version(out, item);
		print_format(out, STYLE_PLAIN, " %s ",
			     json_get_text(item, "date"));
		print_field(out, STYLE_ID, item, "message_id");
		if (g_strcmp0(first, json_get_text(item, "message_id")) == 0)
			print_format(out, STYLE_FAINT, " (first appears)");
		if (json_get_bool(item, "applied"))
			print_format(out, STYLE_FAINT, " (applied)");
		print_format(out, STYLE_PLAIN, "\n");
	}
}

static void
print_comments(Printer *out, const json_t *origin)
{
	const json_t *item;
	gsize i;

	json_array_foreach(json_object_get(origin, "comments"), i, item) {
		print_format(out, STYLE_PLAIN, "Review:    %s on ",
			     json_get_text(item, "author"));
		print_version(out, item);
		print_format(out, STYLE_PLAIN, ", ");
		print_field(out, STYLE_ID, item, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
		print_indented(out, STYLE_FAINT, "           > ",
			       json_get_text(item, "line_text"));
		print_indented(out, STYLE_PLAIN, "           ",
			       json_get_text(item, "comment"));
	}
}

/*
 * One line, which ends with the kind of sweep if the commit is or may be one.
 */
static void
print_step(Printer *out, const char *label, const json_t *commit)
{
	const char *sweep = json_get_text(commit, "sweep");

	print_format(out, STYLE_PLAIN, "%-11s", label);
	print_format(out, STYLE_ID, "%.12s", json_get_text(commit, "sha"));
	print_format(out, STYLE_FAINT, " %s ", json_get_text(commit, "date"));
	print_field(out, STYLE_PLAIN, commit, "subject");
	if (sweep)
		print_format(out, STYLE_FAINT, " (%s%s)", sweep,
			     json_get_bool(commit, "mechanical") ? "" : "?");
	print_format(out, STYLE_PLAIN, "\n");
}

/* One commit in full, with the origins that it explains. */
typedef struct {
	Printer *out;
	const json_t *result, *commit;
	GPtrArray *origins; /* the commit itself among them, if it is one */
	GHashTable *listed; /* the SHAs that have had their line */
} Section;

static gboolean
is_same_commit(const json_t *a, const json_t *b)
{
	return json_equal(json_object_get(a, "sha"), json_object_get(b, "sha"));
}

static void
list_step(const Section *section, const char *label, const json_t *commit)
{
	if (g_hash_table_add(section->listed,
			     (gpointer)json_get_text(commit, "sha")))
		print_step(section->out, label, commit);
}

/* The commits that came after the section's own, or those before it. */
static void
list_steps(const Section *section, const json_t *origin, gboolean later)
{
	gboolean is_later = !is_same_commit(origin, section->commit);
	const json_t *item;
	gsize i;

	if (later && (is_later || origin == section->commit))
		json_array_foreach(json_object_get(origin, "through"), i, item)
			list_step(section, "Through:", item);
	if (later && is_later)
		list_step(section, "Through:", origin);
	json_array_foreach(json_object_get(origin, "earlier"), i, item)
		if (is_same_commit(item, section->commit))
			is_later = FALSE;
		else if (is_later == later)
			list_step(section,
				  !later ? "Earlier:" :
				  json_get_bool(item, "mechanical") ?
					   "Through:" :
					   "Later:",
				  item);
}

/* What an origin has of the section's commit: itself, or its explanation. */
static const json_t *
part_of(const Section *section, guint index)
{
	const json_t *origin = section->origins->pdata[index];

	return is_same_commit(origin, section->commit) ?
		       origin :
		       origin_explanation(origin);
}

static void
print_head(const Section *section)
{
	Printer *out = section->out;
	const json_t *commit = section->commit, *result = section->result;
	const char *sweep = json_get_text(commit, "sweep");

	print_format(out, STYLE_PLAIN, "\n");
	print_commit_line(out, commit);
	print_format(out, STYLE_PLAIN, "Author:    %s\n",
		     json_get_text(commit, "author"));
	if (json_get_int(result, "total_origins") > 1)
		print_lines(out, section->origins);
	if (!json_equal(json_object_get(commit, "path"),
			json_object_get(result, "path")))
		print_format(out, STYLE_PLAIN, "Then in:   %s\n",
			     json_get_text(commit, "path"));
	if (sweep && !json_get_bool(commit, "mechanical"))
		print_format(out, STYLE_PLAIN,
			     "Unsure:    this may be just a sweep (%s)\n",
			     sweep);
}

static void
print_section(const Section *section)
{
	Printer *out = section->out;
	const json_t *commit = section->commit, *item;
	const char *message = json_get_text(commit, "message");
	const char *body = message ? strstr(message, "\n\n") : NULL;
	gsize i;

	print_head(section);
	if (body) {
		print_indented(out, STYLE_PLAIN, "    ", body + 1);
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(commit, "threads"), i, item)
		print_discussion(out, "", item);
	print_indented(out, STYLE_FAINT, "", json_get_text(commit, "note"));
	print_posts(out, commit);
	for (guint n = 0; n < section->origins->len; n++)
		print_comments(out, part_of(section, n));
	print_aftermath(out, json_object_get(commit, "since"));
	for (int later = TRUE; later >= FALSE; later--)
		for (guint n = 0; n < section->origins->len; n++)
			list_steps(section, section->origins->pdata[n], later);
	if (json_object_get(commit, "omitted"))
		print_format(out, STYLE_FAINT,
			     "More:      annals get-commit %.12s\n",
			     json_get_text(commit, "sha"));
}

/* Whether an origin is told under that commit. A sweep has no section. */
static gboolean
belongs_to(const json_t *origin, const json_t *commit)
{
	const json_t *explanation = origin_explanation(origin);

	return explanation && is_same_commit(explanation, commit) ?
		       TRUE :
		       is_same_commit(origin, commit) &&
			       !json_get_bool(origin, "mechanical");
}

static void
print_commit(Printer *out, const json_t *result, const json_t *commit,
	     GHashTable *printed)
{
	g_autoptr(GPtrArray) origins = g_ptr_array_new();
	g_autoptr(GHashTable) listed =
		g_hash_table_new(g_str_hash, g_str_equal);
	Section section = { out, result, commit, origins, listed };
	json_t *origin;
	gsize i;

	if (!g_hash_table_add(printed, (gpointer)json_get_text(commit, "sha")))
		return;

	/* Of the objects for one commit, only one has its message. */
	json_array_foreach(json_object_get(result, "origins"), i, origin) {
		if (origin == commit || belongs_to(origin, commit))
			g_ptr_array_add(origins, origin);
		if (is_same_commit(origin, commit) &&
		    !json_object_get(section.commit, "message"))
			section.commit = origin;
	}
	print_section(&section);
}

static void
print_origins(Printer *out, const json_t *result)
{
	g_autoptr(GHashTable) printed =
		g_hash_table_new(g_str_hash, g_str_equal);
	const json_t *origin;
	gsize i;

	json_array_foreach(json_object_get(result, "origins"), i, origin) {
		const json_t *explanation = origin_explanation(origin);
		const char *sweep = json_get_text(origin, "sweep");

		if (explanation &&
		    g_strcmp0(sweep, sweep_name(SWEEP_ADAPTATION)) == 0)
			print_commit(out, result, explanation, printed);
		if (!explanation || !json_get_bool(origin, "mechanical"))
			print_commit(out, result, origin, printed);
		if (explanation)
			print_commit(out, result, explanation, printed);
	}
}

static void
print_patch(Printer *out, const json_t *patch)
{
	g_autoptr(GPtrArray) alone = g_ptr_array_new();
	const json_t *comment;
	gsize i;

	print_format(out, STYLE_ID, "\npatch %" G_GINT64_FORMAT,
		     json_get_int(patch, "part"));
	print_format(out, STYLE_FAINT, " %s ", json_get_text(patch, "date"));
	print_field(out, STYLE_PLAIN, patch, "subject");
	print_format(out, STYLE_PLAIN, "\nAuthor:    %s\nPosted:    ",
		     json_get_text(patch, "author"));
	print_field(out, STYLE_ID, patch, "message_id");
	print_format(out, STYLE_PLAIN, "\n");
	g_ptr_array_add(alone, (gpointer)patch);
	print_lines(out, alone);
	print_format(out, STYLE_PLAIN, "\n");
	print_indented(out, STYLE_PLAIN, "    ",
		       json_get_text(patch, "message"));
	json_array_foreach(json_object_get(patch, "comments"), i, comment) {
		print_format(out, STYLE_PLAIN, "\n");
		print_comment(out, comment);
	}
}

void
why_print(Printer *out, G_GNUC_UNUSED const json_t *args, const json_t *result)
{
	gint64 start = json_get_int(result, "start_line");
	const json_t *item;
	gsize i;

	print_field(out, STYLE_PATH, result, "path");
	print_format(out, STYLE_LINE_NUMBER, ":%" G_GINT64_FORMAT, start);
	if (json_get_int(result, "end_line") > start)
		print_format(out, STYLE_LINE_NUMBER, "-%" G_GINT64_FORMAT,
			     json_get_int(result, "end_line"));
	print_format(out, STYLE_FAINT, " at %s", json_get_text(result, "ref"));
	if (json_object_get(result, "patch"))
		print_format(out, STYLE_FAINT, "+patch:%s",
			     json_get_text(json_object_get(result, "patch"),
					   "message_id"));
	print_format(out, STYLE_PLAIN, "\n");
	json_array_foreach(json_object_get(result, "text"), i, item)
		print_format(out, STYLE_PLAIN, "    %s\n",
			     json_string_value(item));
	json_array_foreach(json_object_get(result, "patches"), i, item)
		print_patch(out, item);
	print_origins(out, result);
	print_next_page(out, result);
	print_next_lines(out, result);
}
