/*
 * query/web/archive.h - raw mail over HTTP, as public-inbox serves it to b4
 *
 *	GET /all/ID/raw			one message, as an mbox
 *	GET /all/ID/t.mbox.gz		its thread
 *	POST /all/?x=m&q=QUERY[&t=1]	what matches, or its threads
 */
#pragma once

#include "common/http/site.h"

extern const SiteFolder web_archive;
