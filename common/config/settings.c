/*
 * common/config/settings.c - every setting, as docs/configuration.md lists them
 */
#include "common/config/config.h"

#define TEXT(name, fallback)                                                   \
	{                                                                      \
		name, SETTING_TEXT, fallback, 0, 0                             \
	}
#define PATH(name)                                                             \
	{                                                                      \
		name, SETTING_PATH, NULL, 0, 0                                 \
	}
#define INT(name, fallback, min, max)                                          \
	{                                                                      \
		name, SETTING_INT, #fallback, min, max                         \
	}
#define BOOL(name, fallback)                                                   \
	{                                                                      \
		name, SETTING_BOOL, #fallback, 0, 0                            \
	}

#define LOOPBACK "localhost,127.0.0.1,[::1]"

const Setting settings[] = {
	/* Where the data is. */
	PATH("ANNALS_DATA_DIR"),
	TEXT("ANNALS_PROJECT", NULL),
	TEXT("ANNALS_DATABASE_URL", NULL),
	TEXT("ANNALS_READER_DATABASE_URL", NULL),
	TEXT("ANNALS_MAIL_DATABASE_URL", NULL),
	PATH("ANNALS_POSTGRES_BIN"),

	/* Models. */
	TEXT("ANNALS_EMBED_URL", NULL),
	TEXT("ANNALS_EMBED_MODEL", NULL),
	INT("ANNALS_EMBED_DIM", 0, 0, 4000),
	TEXT("ANNALS_EMBED_API_KEY", NULL),
	TEXT("ANNALS_EMBED_API_KEY_HEADER", NULL),
	TEXT("ANNALS_CHAT_URL", NULL),
	TEXT("ANNALS_CHAT_MODEL", NULL),
	TEXT("ANNALS_CHAT_API_KEY", NULL),
	TEXT("ANNALS_CHAT_API_KEY_HEADER", NULL),
	INT("ANNALS_MODEL_TIMEOUT_SECONDS", 120, 1, 3600),
	BOOL("ANNALS_EXTRACT_LARGEST_FIRST", false),
	TEXT("ANNALS_INDEXER_ADDR", "127.0.0.1:3101"),
	TEXT("ANNALS_INDEXER_KEY", NULL),

	/* Fetching. */
	INT("ANNALS_HTTP_RATE", 2, 1, 10000),
	TEXT("ANNALS_HTTP_USER_AGENT", "annals-index"),
	INT("ANNALS_FETCH_RETRIES", 3, 0, 10),
	INT("ANNALS_FETCH_TIMEOUT_SECONDS", 60, 1, 3600),
	TEXT("ANNALS_ARCHIVE_USER", "archives"),
	TEXT("ANNALS_ARCHIVE_PASSWORD", "antispam"),
	BOOL("ANNALS_KEEP_DOWNLOADS", true),
	TEXT("ANNALS_MAIN_BRANCH", NULL),

	/* Answering. */
	INT("ANNALS_CACHE_MB", 640, 1, 1048576),
	BOOL("ANNALS_DAEMON", true),
	INT("ANNALS_DAEMON_IDLE_SECONDS", 900, 1, 604800),
	TEXT("ANNALS_PAGER", NULL),
	BOOL("ANNALS_CHECK_RESULTS", false),
	PATH("ANNALS_MASK_RULES"),
	INT("ANNALS_MCP_POOL", 16, 1, 127),
	INT("ANNALS_QUERY_POOL", 8, 1, 127),
	INT("ANNALS_MAX_CONNECTIONS", 0, 0, 10000),
	INT("ANNALS_MCP_POOL_WAIT_SECONDS", 10, 1, 3600),
	INT("ANNALS_QUERY_POOL_WAIT_SECONDS", 5, 1, 3600),
	INT("ANNALS_MCP_CALL_TIMEOUT_SECONDS", 30, 1, 3600),

	/* Asking someone's server. */
	TEXT("ANNALS_SERVER", NULL),
	TEXT("ANNALS_SERVER_KEY", NULL),

	/* Serving. */
	TEXT("ANNALS_MCP_ADDR", "127.0.0.1:3102"),
	TEXT("ANNALS_MCP_KEY", NULL),
	TEXT("ANNALS_ALLOWED_HOSTS", LOOPBACK),
	TEXT("ANNALS_ALLOWED_ORIGINS", LOOPBACK),
	TEXT("ANNALS_CLIENT_IP_HEADER", NULL),
	BOOL("ANNALS_TRUST_FORWARDED", false),
	INT("ANNALS_RATE_PER_MINUTE", 120, 1, G_MAXINT),
	INT("ANNALS_RATE_BURST", 40, 1, G_MAXINT),
	INT("ANNALS_MCP_CALLS", 0, 0, G_MAXINT),
	INT("ANNALS_MCP_CALLS_PER_CLIENT", 10, 1, 1000000),
	INT("ANNALS_MCP_MAX_MESSAGE_KB", 16384, 1, 65536),
	INT("ANNALS_HTTP_CONNECTIONS", 1024, 1, 60000),
	INT("ANNALS_HTTP_CONNECTIONS_PER_CLIENT", 128, 1, 60000),
	INT("ANNALS_HTTP_TIMEOUT_SECONDS", 20, 1, 3600),
	TEXT("ANNALS_MCP_INTERNAL_ADDR", NULL),
	TEXT("ANNALS_INTERNAL_ALLOWED_HOSTS", LOOPBACK),
	INT("ANNALS_INTERNAL_RATE_PER_MINUTE", 300, 1, G_MAXINT),
	INT("ANNALS_INTERNAL_RATE_BURST", 60, 1, G_MAXINT),
	TEXT("ANNALS_LOG_LEVEL", "info"),
	PATH("ANNALS_AUDIT_LOG"),

	/* The web reader. */
	BOOL("ANNALS_WEB", true),
	TEXT("ANNALS_PRIVACY_URL", NULL),
	TEXT("ANNALS_CONTACT_URL", NULL),
	TEXT("ANNALS_COPYRIGHT_URL", NULL),
	TEXT("ANNALS_COPYRIGHT_TEXT", "Copyright"),

	{ 0 }
};

/* clang-format off */
const char *const process_settings[] = {
	"ANNALS_DATA_DIR", "ANNALS_PROJECT", "ANNALS_POSTGRES_BIN",
	"ANNALS_CACHE_MB", "ANNALS_MAX_CONNECTIONS", "ANNALS_DAEMON*",
	"ANNALS_PAGER", "ANNALS_CHECK_RESULTS", "ANNALS_SERVER",
	"ANNALS_MCP_*ADDR", "ANNALS_*ALLOWED_*", "ANNALS_CLIENT_IP_HEADER",
	"ANNALS_TRUST_FORWARDED", "ANNALS_MCP_MAX_MESSAGE_KB",
	"ANNALS_HTTP_CONNECTIONS*", "ANNALS_HTTP_TIMEOUT_SECONDS",
	"ANNALS_LOG_LEVEL", "ANNALS_WEB", "ANNALS_PRIVACY_URL",
	"ANNALS_CONTACT_URL", "ANNALS_COPYRIGHT_*", NULL
};
/* clang-format on */
