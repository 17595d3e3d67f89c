/*
 * query/tools/grep/print.h - grep's output, in grep's colours
 */
#pragma once

#include "common/tool/printer.h"

void grep_print(Printer *out, const json_t *args, const json_t *result);
