/*
 * indexer/publish/patchwork.c - a check on each patch of a version
 */
#include "common/error.h"
#include "indexer/publish/remote.h"
#include "indexer/publish/text.h"

const Remote patchwork_remote = { "Patchwork", "ANNALS_PATCHWORK_URL",
				  "ANNALS_PATCHWORK_API_KEY", "Token",
				  "Accept: application/json" };

static char *
compose(const Publication *item, G_GNUC_UNUSED GError **error)
{
	static const char *const states[] = { [VERDICT_CLEAN] = "success",
					      [VERDICT_WARNING] = "warning",
					      [VERDICT_PARTIAL] = "warning",
					      [VERDICT_FAILURE] = "fail" };

	return remote_status_body(item, states[review_verdict(item->review)]);
}

/* Before version 1.2 the API ignores the filter, and lists every patch. */
static gboolean
find_patch(Publication *item, GError **error)
{
	g_autofree char *project = g_uri_escape_string(
		item->policy->channels[CHANNEL_PATCHWORK], NULL, FALSE);
	g_autofree char *id = g_uri_escape_string(item->post, NULL, FALSE);
	g_autofree char *bracketed = g_strconcat("<", item->post, ">", NULL);
	g_autofree char *route =
		g_strdup_printf("/patches/?project=%s&msgid=%s", project, id);
	g_autoptr(json_t) patches = remote_get(&patchwork_remote, route, error);
	const json_t *patch = json_array_get(patches, 0);

	if (!patches)
		return FALSE;
	if (!json_has_text(patch, "msgid", bracketed))
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "Patchwork does not have the patch yet");
	g_free(item->target);
	item->target = g_strdup_printf("/patches/%" G_GINT64_FORMAT "/checks/",
				       json_get_int(patch, "id"));
	return TRUE;
}

static Outcome
post_check(Publication *item, GError **error)
{
	return remote_post(&patchwork_remote, item->target, item->content,
			   error);
}

static Outcome
look_up(Publication *item, GError **error)
{
	if (!find_patch(item, error))
		return OUTCOME_UNKNOWN;

	g_autofree char *route =
		g_strconcat(item->target, "?context=" CHECK_NAME, NULL);

	return remote_look_up(&patchwork_remote, route, item->marker, error);
}

const Channel patchwork_channel = { compose, find_patch, post_check, look_up };
