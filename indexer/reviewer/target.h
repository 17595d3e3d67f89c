/*
 * indexer/reviewer/target.h - the change under review, read as an agent would
 *
 * All that the reviewer knows of code and mail comes from the tools of "annals
 * serve --stdio". Once a Target is open, any thread may read it.
 */
#pragma once

#include "common/mcp/client.h"

typedef struct {
	McpClient *server;
	const char *post;    /* a Message-ID of the series; or else */
	const char *diff;    /* a diff */
	const char *version; /* what to apply it to, or NULL */

	/* target_open() sets these. */
	json_t *outline; /* of a post: get_patch's answer, without diffs */
	char *branch;	 /* what the checks apply it to; NULL for the default */
	char *base;	 /* a SHA; NULL if it applies nowhere */
	char *revision;	 /* the patched code, or for a diff its base */
	char *problem;	 /* without a base, why there is none */
} Target;

/* Starts a server for the project in use, which shows nothing from "until". */
McpClient *target_start_server(const char *until, GError **error);

gboolean target_open(Target *target, GError **error);
void target_close(Target *target);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_close)

/* The result of review_patch, with all of its findings. */
json_t *target_check(const Target *target, GError **error);

/* The others need a base. */

/* Appends the project's own rules, if the base has that file. */
gboolean target_append_rules(GString *out, const Target *target,
			     GError **error);

/* Appends the messages and diffs, as far as they fit a prompt. */
gboolean target_append_text(GString *out, const Target *target, GError **error);

/*
 * The lines "first" to "last" of a file with the change applied, or as many as
 * it has. Fails with ANNALS_ERROR_INVALID if it has not even the first.
 */
GStrv target_read_lines(const Target *target, const char *path, gint64 first,
			gint64 last, GError **error);
