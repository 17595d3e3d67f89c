#include "indexer/publish/reply.h"

#include "common/text/utf8.h"
#include "indexer/mail/compose.h"
#include "indexer/publish/parts.h"
#include "indexer/publish/text.h"

#define QUOTED_LINES 4
#define MAX_QUOTED_BYTES 200

GStrv
reply_recipients(const Publication *item)
{
	g_autoptr(GStrvBuilder) recipients = g_strv_builder_new();
	const char *author = json_get_text(item->posting, "address");

	if (item->policy->to_author && author && is_plain_address(author) &&
	    !g_strv_contains((const char **)item->policy->to, author))
		g_strv_builder_add(recipients, author);
	g_strv_builder_addv(recipients, (const char **)item->policy->to);
	return g_strv_builder_end(recipients);
}

static void
add_quoted(GString *body, const char *prefix, Span text)
{
	g_string_append_printf(body, "> %s", prefix);
	utf8_append_filtered(
		body, text.data,
		utf8_prefix_bytes(text.data, text.size, MAX_QUOTED_BYTES));
	g_string_append_c(body, '\n');
}

static void
add_quote(GString *body, const Place *place)
{
	guint first = place->line - MIN(place->line, QUOTED_LINES - 1);
	guint last = place->line;

	/* A finding on a hunk's first line is mostly about the whole hunk. */
	if (last == 0)
		last = MIN(place->hunk->line_count, QUOTED_LINES) - 1;
	for (guint i = first; i <= last; i++) {
		const HunkLine *line = &place->hunk->lines[i];

		add_quoted(body, (char[]){ line->sign, 0 }, line->text);
	}
	g_string_append_c(body, '\n');
}

/* Those of part 0 are about lines that no patch shows, or about none. */
static void
add_findings(GString *body, const json_t *review, const Parts *parts,
	     guint part)
{
	gboolean needs_heading = part > 0 && parts->patches->len > 1;
	const json_t *finding;
	gsize i;

	json_array_foreach(json_object_get(review, "findings"), i, finding) {
		Place place = parts_locate(parts, finding);

		if (place.part != part || !finding_is_shown(finding))
			continue;
		if (needs_heading) {
			add_quoted(body, "", span_of(place.subject));
			g_string_append(body, "[...]\n");
		}
		needs_heading = FALSE;
		if (place.hunk)
			add_quote(body, &place);
		text_add_finding(body, finding);
		g_string_append_c(body, '\n');
	}
}

static char *
compose_with(const Publication *item, Span body)
{
	/* These keep other robots, and absence notices, from answering. */
	static const char *const fields[] = { "Auto-Submitted", "auto-replied",
					      "X-Auto-Response-Suppress", "All",
					      NULL };
	const Policy *policy = item->policy;
	const char *posted = json_get_text(item->posting, "subject");
	g_autofree char *subject = g_strconcat(
		span_starts_nocase(span_of(posted), "Re:") ? "" : "Re: ",
		posted, NULL);
	g_autofree char *id =
		g_strconcat("annals.", item->marker,
			    strchr(policy->from_address, '@'), NULL);
	g_auto(GStrv) references =
		json_get_texts(item->posting, "references_ids");
	g_auto(GStrv) to = reply_recipients(item);

	return mail_compose(
		&(Letter){ .from_name = policy->from_name,
			   .from_address = policy->from_address,
			   .to = (const char **)to,
			   .subject = subject,
			   .message_id = id,
			   .date = g_get_real_time() / G_USEC_PER_SEC,
			   .references = (const char **)references,
			   .fields = fields,
			   .body = body });
}

char *
reply_compose(const Publication *item, GError **error)
{
	g_autofree char *summary = review_summary(item->review);
	g_autoptr(GString) body = g_string_new(NULL);
	g_auto(Parts) parts = { 0 };

	if (!parts_load(&parts, item, error))
		return NULL;
	g_string_printf(body, "This is an automatic review. %s\n\n", summary);
	for (guint part = 0; part <= parts.patches->len; part++)
		add_findings(body, item->review, &parts, part);
	g_string_append(body, "-- \n");
	text_add_footer(body, item);
	return compose_with(item, span_of_string(body));
}
