#include "indexer/publish/text.h"

#include "common/text/utf8.h"

#define INDENT "    "
#define COLUMNS 72

/* A line of mail may have 998 bytes. */
#define MAX_LINE_BYTES 900

/* Of any severity, for NULL. */
static guint
count_findings(const json_t *review, const char *status, const char *severity)
{
	const json_t *finding;
	guint count = 0;
	gsize i;

	json_array_foreach(json_object_get(review, "findings"), i, finding)
		count += json_has_text(finding, "status", status) &&
			 (!severity ||
			  json_has_text(finding, "severity", severity));
	return count;
}

gboolean
review_has_faults(const json_t *review)
{
	return count_findings(review, "open", NULL) >
	       count_findings(review, "open", "note");
}

Verdict
review_verdict(const json_t *review)
{
	const json_t *finding;
	gsize i;

	json_array_foreach(json_object_get(review, "findings"), i, finding)
		if (json_has_text(finding, "status", "open") &&
		    json_has_text(finding, "severity", "error") &&
		    !json_get_bool(finding, "by_model"))
			return VERDICT_FAILURE;
	if (!json_has_text(review, "state", "complete"))
		return VERDICT_PARTIAL;
	return review_has_faults(review) ? VERDICT_WARNING : VERDICT_CLEAN;
}

char *
review_summary(const json_t *review)
{
	static const char *const severities[] = { "error", "warning", "note" };
	g_autoptr(GString) counts = g_string_new(NULL);

	for (gsize i = 0; i < G_N_ELEMENTS(severities); i++) {
		guint count = count_findings(review, "open", severities[i]);

		if (count)
			g_string_append_printf(
				counts, "%s%u %s%s", counts->len ? ", " : "",
				count, severities[i], count == 1 ? "" : "s");
	}
	if (!json_has_text(review, "state", "complete"))
		return g_strconcat("The review is incomplete",
				   counts->len ? ", with " : "", counts->str,
				   ".", NULL);
	if (json_has_text(review, "task", "verify"))
		return g_strdup_printf(
			"Checked again: %u fixed, %u still open.",
			count_findings(review, "fixed", NULL),
			count_findings(review, "open", NULL));
	return counts->len ? g_strdup_printf("Found %s.", counts->str) :
			     g_strdup("No open findings.");
}

char *
publication_url(const Publication *item)
{
	return item->policy->web_url ?
		       g_strdup_printf(
			       "%s/series/%" G_GINT64_FORMAT,
			       item->policy->web_url,
			       json_get_int(item->posting, "series_id")) :
		       NULL;
}

gboolean
finding_is_shown(const json_t *finding)
{
	return !json_has_text(finding, "status", "dismissed");
}

/* b4 reads a trailer also where it is indented, so no line begins with one. */
void
text_add_paragraph(GString *out, const char *text)
{
	g_autoptr(GString) clean = g_string_new(NULL);
	gsize width = 0;

	utf8_append_filtered(clean, text, strlen(text));
	g_string_append(out, INDENT);
	for (Span rest = span_trim(span_of_string(clean)); rest.size;) {
		Span word = span_take_word(&rest);
		gboolean may_break = !span_ends(word, ":");

		if (width > 0 && may_break &&
		    strlen(INDENT) + width + 1 + word.size > COLUMNS) {
			g_string_append(out, "\n" INDENT);
			width = 0;
		} else if (width > 0 && width < MAX_LINE_BYTES) {
			g_string_append_c(out, ' ');
			width++;
		}
		word.size = utf8_prefix_bytes(word.data, word.size,
					      MAX_LINE_BYTES - width);
		g_string_append_len(out, word.data, (gssize)word.size);
		width += word.size;
	}
	g_string_append_c(out, '\n');
}

static void
add_place(GString *text, const json_t *object)
{
	if (json_get_text(object, "path"))
		g_string_append_printf(text, " %s",
				       json_get_text(object, "path"));
	if (json_get_int(object, "line"))
		g_string_append_printf(text, ":%" G_GINT64_FORMAT,
				       json_get_int(object, "line"));
}

/* A commit that the text has named already is left out. */
void
text_add_evidence(GString *out, const json_t *owner)
{
	const char *said = json_get_text(owner, "text");
	const json_t *evidence;
	gsize i;

	json_array_foreach(json_object_get(owner, "evidence"), i, evidence) {
		g_autoptr(GString) text = g_string_new("See");
		const char *sha = json_get_text(evidence, "sha");
		const char *subject = json_get_text(evidence, "subject");
		const char *message = json_get_text(evidence, "message_id");
		const char *quote = json_get_text(evidence, "quote");

		if (sha && subject && !quote && said && strstr(said, subject))
			continue;
		if (sha)
			g_string_append_printf(text, " commit %.12s", sha);
		if (message)
			g_string_append_printf(text, " message <%s>", message);
		if (subject)
			g_string_append_printf(text, " (\"%s\")", subject);
		add_place(text, evidence);
		if (quote)
			g_string_append_printf(text, ", \"%s\"", quote);
		text_add_paragraph(out, text->str);
	}
}

void
text_add_finding(GString *out, const json_t *finding)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "[%s%s%s]", json_get_text(finding, "severity"),
			json_get_bool(finding, "by_model") ? ", by a model" :
							     "",
			json_has_text(finding, "status", "fixed") ?
				", now fixed" :
			json_has_text(finding, "status", "preexisting") ?
				", there before this series" :
				"");
	add_place(text, finding);
	g_string_append_printf(text, " %s", json_get_text(finding, "text"));
	text_add_paragraph(out, text->str);
	text_add_evidence(out, finding);
}

void
text_add_footer(GString *out, const Publication *item)
{
	g_autofree char *url = publication_url(item);

	g_string_append(
		out,
		json_get_text(item->review, "model") ?
			"Annals wrote this with a language model, and it may be wrong.\n" :
			"Annals wrote this from its own checks. No model has read the code.\n");
	if (url)
		g_string_append_printf(out, "%s\n", url);
}
