/*
 * common/patch/pasted.h - the lines that mark a commit pasted into a mail
 */
#pragma once

#include "common/span.h"

/* git format-patch gives every mail this date in its first line. */
#define PATCH_SEPARATOR_END " Mon Sep 17 00:00:00 2001"

/* "-- >8 --", and its many variants. */
gboolean line_is_scissors(Span line);

/* The first line that git format-patch writes, perhaps escaped with ">". */
gboolean line_is_patch_separator(Span line);

/* Whether it gives a commit's author, subject or date. */
gboolean line_is_commit_field(Span line);
