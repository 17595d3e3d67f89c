/*
 * query/sql/page.h - as many of a result's rows as may be returned
 */
#pragma once

#include "common/json/fields.h"
#include "query/sql/session.h"

#define PAGE_MAX_SIZE (1 << 20)
#define PAGE_MAX_OFFSET 1000000

typedef enum {
	PAGE_CSV,
	PAGE_JSON,
	PAGE_TEXTS, /* as PAGE_JSON, but each cell is its exact text */
} PageFormat;

typedef struct {
	PageFormat format;
	gint64 offset, max_rows;
	gsize max_bytes; /* PAGE_MAX_SIZE applies too */
} PageRequest;

/*
 * Runs a statement, which it does not check, and returns the tool's result:
 * text for CSV, else an object.
 */
json_t *page_fetch(ToolCall *call, const Statement *statement,
		   const PageRequest *request, GError **error);

/* Why the object is cut and how to go on, for the caller to free; or NULL. */
char *page_notice(const json_t *page, const char *offset_argument);
