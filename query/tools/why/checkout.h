/*
 * query/tools/why/checkout.h - lines as they are numbered in the caller's
 * checkout
 */
#pragma once

#include "query/code/target.h"

/* A file of 4 MiB, whose every byte became U+FFFD, and the SHAs. */
#define CHECKOUT_MAX_BYTES (13 << 20)

#define CHECKOUT_PARAM                                                                                                                                      \
	{                                                                                                                                                   \
		.name = "checkout", .type = PARAM_JSON,                                                                                                     \
		.max_bytes = CHECKOUT_MAX_BYTES,                                                                                                            \
		.shape = "{text:str commits?:[str]}",                                                                                                       \
		.help = "The caller's own copy of the file, in which the lines are counted, and the SHAs behind it, newest first. The command fills it in." \
	}

/*
 * On the caller's machine: if "path" is a file in a git work tree, makes it
 * start at the top of that tree and adds the argument "checkout".
 */
void checkout_describe(json_t *args);

/* Like target_resolve(), but follows that argument if the call has it. */
gboolean checkout_resolve(ToolCall *call, Store *store, Target *target,
			  GError **error);
