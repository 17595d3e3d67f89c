/*
 * query/review/posted.h - a posted series, applied
 */
#pragma once

#include "query/code/draft.h"
#include "query/code/overlay.h"
#include "query/review/base.h"

/*
 * Applies a loaded stack to "onto", or if that is 0 to the first of its
 * possible bases that takes it. Sets *draft to NULL if it does not apply.
 */
gboolean stack_apply(Stack *stack, Store *store, CommitId onto, Draft **draft,
		     GError **error);

/*
 * It is cached until the mail or the history changes. Where no base takes the
 * series, the error names the hunk and the commit that broke it.
 */
OverlayFunc overlay_of_post;
