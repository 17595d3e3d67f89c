/*
 * common/config/settings.c - every setting, as docs/configuration.md lists them
 */
#include "common/config/config.h"

#define TEXT(name, fallback)                                                   \
	{                                                                      \
		name, SETTING_TEXT, fallback, 0, 0                             \
	}
#define INT(name, fallback, min, max)                                          \
	{                                                                      \
		name, SETTING_INT, #fallback, min, max                         \
	}
#define BOOL(name, fallback)                                                   \
	{                                                                      \
		name, SETTING_BOOL, #fallback, 0, 0                            \
	}

const Setting settings[] = {
	/* Where the data is. */
	TEXT("ANNALS_DATA_DIR", NULL),
	TEXT("ANNALS_DATABASE_URL", NULL),
	TEXT("ANNALS_READER_DATABASE_URL", NULL),
	TEXT("ANNALS_POSTGRES_BIN", NULL),

	/* Answering. */
	INT("ANNALS_CACHE_MB", 640, 1, 1048576),
	TEXT("ANNALS_PAGER", NULL),
	BOOL("ANNALS_CHECK_RESULTS", false),
	INT("ANNALS_MCP_POOL", 16, 1, 127),
	INT("ANNALS_QUERY_POOL", 8, 1, 127),
	INT("ANNALS_MCP_POOL_WAIT_SECONDS", 10, 1, 3600),
	INT("ANNALS_QUERY_POOL_WAIT_SECONDS", 5, 1, 3600),
	INT("ANNALS_MCP_CALL_TIMEOUT_SECONDS", 30, 1, 3600),

	{ 0 }
};
