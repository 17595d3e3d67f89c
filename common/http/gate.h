/*
 * common/http/gate.h - the limits that stand between a request and a project
 *
 * Each project has a gate of its own on each listener, with the project's
 * limits. So the requests that wait for one project use up nothing of another.
 */
#pragma once

#include "common/http/clients.h"
#include "common/http/listener.h"
#include "common/project/project.h"

typedef struct Gate Gate;

/* For NULL, with the shared settings. An internal gate limits only the rate. */
Gate *gate_new(const Project *project, gboolean internal);
void gate_free(Gate *gate);

/*
 * Counts the request against its client's limits; client_leave() must follow.
 * This and the next function refuse the request when they fail.
 */
Client *gate_enter(Gate *gate, HttpRequest *request);

/* Waits for the request's turn. "has_sql" is whether it may run its own SQL. */
gboolean gate_admit(Gate *gate, Client *client, gboolean has_sql,
		    HttpRequest *request);
void gate_release(Gate *gate, Client *client, gboolean has_sql);

/* Adds the requests that have their turn, and those that wait for it. */
void gate_count(Gate *gate, int *running, int *waiting);

/* How many of a project's requests the public listener runs at once. */
int gate_max_calls(const Project *project);
