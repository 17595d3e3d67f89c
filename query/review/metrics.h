/*
 * query/review/metrics.h - the reviewer's backlog and cost, for Prometheus
 */
#pragma once

#include "common/project/project.h"

/*
 * Of each project that has ANNALS_REVIEW, or of "only" if that is not NULL. One
 * whose database does not answer is left out.
 */
void review_write_metrics(GString *out, Project *only);
