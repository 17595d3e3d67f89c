/*
 * query/web/feeds.h - Atom feeds, whose entries link to the web reader
 */
#pragma once

#include "common/http/site.h"

extern const SiteFolder web_feeds;
