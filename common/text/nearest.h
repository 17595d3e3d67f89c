/*
 * common/text/nearest.h - what a misspelt name was meant to be
 */
#pragma once

#include <glib.h>

/* Start from { .wanted = name }, offer every valid name, then read "best". */
typedef struct {
	const char *wanted;
	const char *best; /* borrowed; NULL until a name is offered */
	gsize distance;
} Nearest;

/* Case is ignored, and a hyphen equals an underscore. */
void nearest_offer(Nearest *nearest, const char *name);

/* Whether "best" is near enough to be a likely slip of the hand. */
gboolean nearest_is_close(const Nearest *nearest);
