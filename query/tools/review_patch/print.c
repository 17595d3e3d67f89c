/*
 * query/tools/review_patch/print.c - the review_patch tool's answer, for people
 */
#include "query/tools/review_patch/review_patch.h"

static void
print_attempt(Printer *out, const json_t *attempt)
{
	const char *fate = json_get_text(attempt, "fate");
	const json_t *reply;
	gsize i;

	print_format(out, STYLE_PLAIN, "  Tried:     %s %s: %s",
		     json_get_text(attempt, "date"),
		     json_get_text(attempt, "author"),
		     json_get_text(attempt, "subject"));
	if (fate)
		print_format(out, STYLE_FAINT, " (%s)", fate);
	print_format(out, STYLE_ID, "\n             %s",
		     json_get_text(attempt, "message_id"));
	print_format(out, STYLE_PLAIN, "\n");
	json_array_foreach(json_object_get(attempt, "replies"), i, reply) {
		print_format(out, STYLE_PLAIN, "             %s replied in ",
			     json_get_text(reply, "author"));
		print_field(out, STYLE_ID, reply, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
		print_indented(out, STYLE_FAINT, "               ",
			       json_get_text(reply, "text"));
	}
}

/* "shown" has what earlier hunks said, which is then only named. */
static void
print_hunk(Printer *out, const json_t *hunk, gboolean has_parts,
	   GHashTable *shown)
{
	g_autofree char *status =
		g_strdelimit(g_strdup(json_get_text(hunk, "status")), "_", ' ');
	const json_t *item, *thread;
	gsize i, k;

	print_format(out, STYLE_PLAIN, "\n");
	if (has_parts)
		print_format(out, STYLE_FAINT, "[%" G_GINT64_FORMAT "] ",
			     json_get_int(hunk, "part"));
	print_format(out, STYLE_PATH, "%s:%" G_GINT64_FORMAT,
		     json_get_text(hunk, "path"),
		     json_get_int(hunk, json_get_int(hunk, "line") ?
						"line" :
						"old_start"));
	if (json_get_text(hunk, "function"))
		print_format(out, STYLE_HUNK, " in %s",
			     json_get_text(hunk, "function"));
	print_format(out,
		     json_get_bool(hunk, "applies") ? STYLE_ADDED :
						      STYLE_REMOVED,
		     " %s", status);
	print_format(out, STYLE_PLAIN, "\n");
	if (json_object_get(hunk, "broken_by")) {
		print_format(out, STYLE_PLAIN, "  Since:     ");
		print_commit_line(out, json_object_get(hunk, "broken_by"));
	}
	if (json_get_text(hunk, "origins_on"))
		print_format(out, STYLE_PLAIN,
			     "  No recent version here fits it. On %s:\n",
			     json_get_text(hunk, "origins_on"));
	json_array_foreach(json_object_get(hunk, "origins"), i, item) {
		print_format(out, STYLE_PLAIN, "  Written:   %s, ",
			     json_get_text(item, "author"));
		print_commit_line(out, item);
		if (g_hash_table_add(shown,
				     (gpointer)json_get_text(item, "sha")))
			json_array_foreach(json_object_get(item, "threads"), k,
					   thread)
				print_discussion(out, "  ", thread);
	}
	json_array_foreach(json_object_get(hunk, "earlier_attempts"), i, item) {
		const char *id = json_get_text(item, "message_id");

		if (g_hash_table_add(shown, (gpointer)id))
			print_attempt(out, item);
		else
			print_format(out, STYLE_PLAIN,
				     "  Tried:     %s, as above\n", id);
	}
}

static void
print_reviewer(Printer *out, const json_t *reviewer)
{
	const json_t *best =
		json_array_get(json_object_get(reviewer, "evidence"), 0);
	const char *why = json_get_text(best, "why");
	gint64 reviews = json_get_int(best, "reviews");

	print_format(out, STYLE_PLAIN,
		     "Reviewer:  %s, with %" G_GINT64_FORMAT
		     " review%s %s, as ",
		     json_get_text(reviewer, "name"), reviews,
		     reviews == 1 ? "" : "s",
		     g_str_equal(why, "series") ? "of this series" :
		     g_str_equal(why, "files")	? "of these files" :
		     g_str_equal(why, "author") ? "of this author's work" :
						  "lately");
	print_field(out, STYLE_ID, best, "message_id");
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_evidence(Printer *out, const json_t *evidence)
{
	print_format(out, STYLE_PLAIN, "    ");
	if (json_get_text(evidence, "sha")) {
		print_format(out, STYLE_ID, "%.12s",
			     json_get_text(evidence, "sha"));
		print_format(out, STYLE_FAINT, " %s",
			     json_get_text(evidence, "subject"));
	} else if (json_get_text(evidence, "message_id")) {
		print_field(out, STYLE_ID, evidence, "message_id");
	} else {
		print_format(out, STYLE_PATH, "%s:%" G_GINT64_FORMAT,
			     json_get_text(evidence, "path"),
			     json_get_int(evidence, "line"));
	}
	print_format(out, STYLE_PLAIN, "\n");
}

void
review_print_evidence(Printer *out, const json_t *owner)
{
	const json_t *evidence;
	gsize i;

	json_array_foreach(json_object_get(owner, "evidence"), i, evidence)
		print_evidence(out, evidence);
}

/* As a compiler does, so that an editor can jump to the line. */
void
review_print_finding(Printer *out, const json_t *finding)
{
	const char *severity = json_get_text(finding, "severity");

	if (json_get_text(finding, "path")) {
		print_field(out, STYLE_PATH, finding, "path");
		if (json_get_int(finding, "line"))
			print_format(out, STYLE_PATH, ":%" G_GINT64_FORMAT,
				     json_get_int(finding, "line"));
		print_format(out, STYLE_PLAIN, ": ");
	}
	print_format(out,
		     g_str_equal(severity, "error") ? STYLE_REMOVED :
						      STYLE_HEADING,
		     "%s:", severity);
	print_format(out, STYLE_PLAIN, " %s", json_get_text(finding, "text"));
	print_format(out, STYLE_FAINT, " [%s]", json_get_text(finding, "kind"));
	print_format(out, STYLE_PLAIN, "\n");
	review_print_evidence(out, finding);
}

void
review_print(Printer *out, G_GNUC_UNUSED const json_t *args,
	     const json_t *result)
{
	g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
	const json_t *item;
	gsize i;

	print_format(out, STYLE_HEADING,
		     "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
		     " hunks apply to %s (%.12s)%s\n",
		     json_get_int(result, "total_hunks") -
			     json_get_int(result, "failing_hunks"),
		     json_get_int(result, "total_hunks"),
		     json_get_text(result, "ref"), json_get_text(result, "sha"),
		     json_get_int(result, "prerequisites") ?
			     ", after the prerequisites" :
			     "");
	json_array_foreach(json_object_get(result, "findings"), i, item)
		review_print_finding(out, item);
	json_array_foreach(json_object_get(result, "branches"), i, item) {
		print_format(out, STYLE_PLAIN, "Branch:    %s: %s",
			     json_get_text(item, "branch"),
			     json_get_bool(item, "applies") ? "applies" :
							      "fails in ");
		print_names(out, STYLE_PATH,
			    json_object_get(item, "failing_files"));
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(result, "reviewers"), i, item)
		print_reviewer(out, item);
	json_array_foreach(json_object_get(result, "missing_files"), i, item)
		print_format(
			out, STYLE_PLAIN,
			"Missing:   %s, changed in %" G_GINT64_FORMAT
			" of the last %" G_GINT64_FORMAT " commits to %s\n",
			json_get_text(item, "path"),
			json_get_int(item, "together"),
			json_get_int(item, "of"), json_get_text(item, "with"));
	json_array_foreach(json_object_get(result, "hunks"), i, item)
		print_hunk(out, item, json_get_int(result, "parts") > 1, shown);
	print_next_page(out, result);
}
