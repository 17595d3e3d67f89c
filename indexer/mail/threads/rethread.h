/*
 * indexer/mail/threads/rethread.h - threading all stored mail afresh
 *
 * An import keeps the threads right, so this finds something only after the
 * rules or the rows have changed.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

/*
 * Both return {plan?, changes: [{threads: [id], becomes: [{subject_key, root,
 * messages}], applied?}]}, where a change is some threads and what their
 * messages make instead. They run inside mail_transaction(), and begin a step
 * of progress that the caller finishes.
 */

/* Changes nothing, but records the plan if there is anything to do. */
json_t *rethread_plan(Db *db, GError **error);

/*
 * Makes the changes that are still as the plan found them, or all if "plan" is
 * NULL. Adds "outdated", how many of the plan's no longer apply.
 */
json_t *rethread_apply(Db *db, const char *plan, GError **error);
