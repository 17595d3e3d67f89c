/*
 * common/mcp/skills.h - the Agent Skills of data/skills, as MCP serves them
 *
 * Every file is a resource. A client that does not declare the skills extension
 * gets a tool for each skill as well.
 */
#pragma once

#include "common/mcp/request.h"

#define SKILLS_EXTENSION MCP_META("skills")

/* The load_skill_ tools; the list ends with NULL. */
const Tool *const *skills_tools(void);

/* Whether the service has skills that this client can only load by a tool. */
gboolean skills_need_tools(const Request *request);

/* Appends a paragraph that tells the client how to get them. */
void skills_append_instructions(GString *text, const Request *request);

/* Each answers the method of that name. */
void mcp_list_resources(const Request *request);
void mcp_read_resource(const Request *request);
void mcp_list_skills(const Request *request);
void mcp_get_skill(const Request *request);
