/*
 * indexer/publish/github.c - reviews, check runs and statuses of pull requests
 *
 * What text.h indents is a block of code in Markdown, where no mention, link or
 * image works.
 */
#include "common/config/config.h"
#include "indexer/publish/parts.h"
#include "indexer/publish/remote.h"
#include "indexer/publish/text.h"

/* GitHub takes 65,535 characters. */
#define MAX_TEXT_BYTES 60000

const Remote github_remote = { "GitHub", "ANNALS_GITHUB_URL",
			       "ANNALS_GITHUB_API_KEY", "Bearer",
			       "Accept: application/vnd.github+json" };

static char *route_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

static char *
route_of(const char *format, ...)
{
	GString *route = g_string_new(NULL);
	va_list args;

	g_string_printf(route, "/repos/%s/",
			config_text("ANNALS_GITHUB_REPOSITORY"));
	va_start(args, format);
	g_string_append_vprintf(route, format, args);
	va_end(args);
	return g_string_free(route, FALSE);
}

static const char *
head_of(const Publication *item)
{
	return json_get_text(item->posting, "head");
}

static void
limit_size(GString *text)
{
	if (text->len <= MAX_TEXT_BYTES)
		return;

	const char *end = memrchr(text->str, '\n', MAX_TEXT_BYTES);

	g_string_truncate(text, end - text->str);
	g_string_append(text, "\n\nThe rest is left out.\n\n");
}

static void
add_lines(GString *out, const char *text)
{
	for (Span rest = span_of(text); rest.size;) {
		g_autofree char *line = span_dup(span_take_line(&rest));

		text_add_paragraph(out, line);
	}
}

/* The cause of a failure may name the operator's servers, so it is not given.
 */
static void
add_opening(GString *body, const json_t *review)
{
	const char *question = json_get_text(review, "question");
	const char *text = json_get_text(review, "text");

	if (question) {
		g_string_append(body, "You asked:\n\n");
		add_lines(body, question);
		g_string_append_c(body, '\n');
	}
	if (json_has_text(review, "state", "failed")) {
		g_string_append_printf(
			body,
			"Annals has no answer to `/%s`. Its operator can see why with `annals get-review`.\n",
			json_get_text(review, "task"));
	} else if (text &&
		   (question || json_has_text(review, "task", "describe"))) {
		g_string_append(body,
				question ? "The answer:\n\n" :
					   "What this pull request does:\n\n");
		add_lines(body, text);
		text_add_evidence(body, review);
	} else {
		g_autofree char *summary = review_summary(review);

		g_string_append_printf(body, "%s\n", summary);
	}
	g_string_append_c(body, '\n');
}

static void
add_comment(json_t *comments, const json_t *finding)
{
	g_autoptr(GString) body = g_string_new(NULL);
	json_t *comment = json_push_object(comments);

	text_add_finding(body, finding);
	limit_size(body);
	json_put_text(comment, "path", json_get_text(finding, "path"));
	json_put_int(comment, "line", json_get_int(finding, "line"));
	json_put_text(comment, "side", "RIGHT");
	json_put_text(comment, "body", body->str);
}

/* With "parts", the open findings on lines of the diff go to "comments". */
static char *
markdown(const Publication *item, const Parts *parts, json_t *comments)
{
	GString *body = g_string_new(NULL);
	const json_t *finding;
	gsize i;

	add_opening(body, item->review);
	json_array_foreach(json_object_get(item->review, "findings"), i,
			   finding) {
		if (parts && parts_locate(parts, finding).hunk &&
		    json_has_text(finding, "status", "open")) {
			add_comment(comments, finding);
		} else if (finding_is_shown(finding)) {
			text_add_finding(body, finding);
			g_string_append_c(body, '\n');
		}
	}
	limit_size(body);
	if (!json_has_text(item->review, "state", "failed"))
		text_add_footer(body, item);
	g_string_append_printf(body, "\n<!-- annals %s -->\n", item->marker);
	return g_string_free(body, FALSE);
}

/* It never approves, and never asks for changes. */
static char *
review_body(const Publication *item, const Parts *parts)
{
	json_t *review = json_object();
	g_autofree char *body =
		markdown(item, parts, json_put_array(review, "comments"));

	json_put_text(review, "commit_id", head_of(item));
	json_put_text(review, "event", "COMMENT");
	json_put_text(review, "body", body);
	return remote_body(review);
}

static char *
compose_review(const Publication *item, GError **error)
{
	g_auto(Parts) parts = { 0 };

	return parts_load(&parts, item, error) ? review_body(item, &parts) :
						 NULL;
}

/* GitHub refuses it all if one line is in a commit but not in the whole diff.
 */
static Outcome
post_review(Publication *item, GError **error)
{
	g_autofree char *route = route_of("pulls/%" G_GINT64_FORMAT "/reviews",
					  json_get_int(item->posting, "pull"));
	Outcome outcome =
		remote_post(&github_remote, route, item->content, error);

	if (outcome != OUTCOME_REFUSED)
		return outcome;

	g_autofree char *plain = review_body(item, NULL);

	g_clear_error(error);
	return remote_post(&github_remote, route, plain, error);
}

static Outcome
look_up_review(Publication *item, GError **error)
{
	g_autofree char *route =
		route_of("pulls/%" G_GINT64_FORMAT "/reviews?per_page=100",
			 json_get_int(item->posting, "pull"));

	return remote_look_up(&github_remote, route, item->marker, error);
}

const Channel github_review_channel = { compose_review, NULL, post_review,
					look_up_review };

static char *
compose_check(const Publication *item, G_GNUC_UNUSED GError **error)
{
	static const char *const conclusions[] = {
		[VERDICT_CLEAN] = "success",
		[VERDICT_WARNING] = "neutral",
		[VERDICT_PARTIAL] = "neutral",
		[VERDICT_FAILURE] = "failure"
	};
	g_autofree char *title = review_summary(item->review);
	g_autofree char *summary = markdown(item, NULL, NULL);
	g_autofree char *url = publication_url(item);

	return remote_body(json_pack(
		"{s:s,s:s,s:s,s:s,s:s,s:s*,s:{s:s,s:s}}", "name", CHECK_NAME,
		"head_sha", head_of(item), "external_id", item->marker,
		"status", "completed", "conclusion",
		conclusions[review_verdict(item->review)], "details_url", url,
		"output", "title", title, "summary", summary));
}

static Outcome
post_check(Publication *item, GError **error)
{
	g_autofree char *route = route_of("check-runs");

	return remote_post(&github_remote, route, item->content, error);
}

static Outcome
look_up_check(Publication *item, GError **error)
{
	g_autofree char *route = route_of(
		"commits/%s/check-runs?check_name=" CHECK_NAME "&filter=all",
		head_of(item));

	return remote_look_up(&github_remote, route, item->marker, error);
}

const Channel github_check_channel = { compose_check, NULL, post_check,
				       look_up_check };

/* A status has no neutral state. */
static char *
compose_status(const Publication *item, G_GNUC_UNUSED GError **error)
{
	static const char *const states[] = { [VERDICT_CLEAN] = "success",
					      [VERDICT_WARNING] = "success",
					      [VERDICT_PARTIAL] = "error",
					      [VERDICT_FAILURE] = "failure" };

	return remote_status_body(item, states[review_verdict(item->review)]);
}

static Outcome
post_status(Publication *item, GError **error)
{
	g_autofree char *route = route_of("statuses/%s", head_of(item));

	return remote_post(&github_remote, route, item->content, error);
}

static Outcome
look_up_status(Publication *item, GError **error)
{
	g_autofree char *route =
		route_of("commits/%s/statuses?per_page=100", head_of(item));

	return remote_look_up(&github_remote, route, item->marker, error);
}

const Channel github_status_channel = { compose_status, NULL, post_status,
					look_up_status };
