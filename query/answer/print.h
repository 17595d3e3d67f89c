/*
 * query/answer/print.h - plain fields of an answer, for people
 */
#pragma once

#include "common/tool/printer.h"

/* The day of a time field. */
void print_day(Printer *out, const json_t *object, const char *key);

/* The strings of an array, with commas between. */
void print_names(Printer *out, Style style, const json_t *names);

/* Each line of a text, which may be NULL. Empty lines are not indented. */
void print_indented(Printer *out, Style style, const char *indent,
		    const char *text);
