/*
 * query/commands/worktree.h - the project that a git work tree belongs to
 */
#pragma once

#include "common/tool/tool.h"

/*
 * The project that has the newest commit of the work tree in which the command
 * runs. NULL if none has any, or if there is no choice to make.
 */
const Project *worktree_project(ToolCall *call);
