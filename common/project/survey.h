/*
 * common/project/survey.h - putting one question to several projects at once
 *
 * Each is asked on a thread of its own, and none is waited for long, so a
 * project that is down or busy does not hold up the others.
 */
#pragma once

#include "common/project/project.h"

/* Returns a new value, or NULL for no answer. It leaves "db" idle. */
typedef json_t *SurveyQuestion(const Project *project, Db *db,
			       const json_t *data);

/*
 * A new object with the answers that came in time, by the project's name.
 * "data" may be NULL. The caller must not change it afterwards, since a late
 * project may still be reading it.
 */
json_t *projects_survey(const GPtrArray *projects, SurveyQuestion *question,
			json_t *data, GTimeSpan max_wait);

/*
 * A new array of {name, kind}. A sentence is added to "notes" for each project
 * whose database could not be asked for its kind.
 */
json_t *projects_describe(const GPtrArray *projects, json_t *notes);
