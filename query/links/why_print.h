/*
 * query/links/why_print.h - the why tool's answer, for people
 */
#pragma once

#include "common/tool/printer.h"

void why_print(Printer *out, const json_t *args, const json_t *result);
