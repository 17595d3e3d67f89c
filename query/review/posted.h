/*
 * query/review/posted.h - a posted series, applied
 */
#pragma once

#include "query/code/draft.h"
#include "query/code/overlay.h"
#include "query/review/base.h"

/*
 * Applies a loaded stack to "onto"; or if that is 0, to the first of its
 * possible bases that takes it. Fails with ANNALS_ERROR_INVALID if none does,
 * and names the hunk and the commit that broke it.
 */
Draft *stack_apply(Stack *stack, Store *store, CommitId onto, Base *base,
		   GError **error);

/* The same from a Message-ID. It is cached until the mail or history changes.
 */
OverlayFunc overlay_of_post;
