/*
 * indexer/reviewer/evidence.h - holding a model to what is really there
 */
#pragma once

#include "indexer/reviewer/target.h"

/* clang-format off */
#define PLACE_SHAPE "path:str line:int code:str"
#define EVIDENCE_SHAPE "evidence?:[{message_id?:str sha?:str path?:str line?:int quote:str}]"
/* clang-format on */

/*
 * Looks for the claim's "code" on its "line" of its "path", or a few lines off.
 * Sets the finding's "path", "line" and "fingerprint" by where that is.
 */
gboolean evidence_locate(json_t *finding, const Target *target,
			 const json_t *claim, GError **error);

/* A new array of the claim's evidence, if every quote in it is real. */
json_t *evidence_check(const Target *target, const json_t *claim,
		       GError **error);

/*
 * Takes the failure of one of those, or NULL. Fails if it is the server's
 * fault, so that no true claim is dropped for that.
 */
gboolean evidence_check_failure(const Target *target, const GError *failure,
				GError **error);

/* A new string of a model's text, without control characters and not too long.
 */
json_t *evidence_text(const json_t *claim, const char *key, gsize max_bytes);
