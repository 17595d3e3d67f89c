/*
 * query/sql/loaded.h - how much mail and history the database holds
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

#define LOADED_FIELDS                                                                           \
	"{mail:{lists:[{name:str enabled:bool follow:bool}] "                                   \
	"messages:int threads:int authors:int from:str? to:str? "                               \
	"months:{first:str? last:str? count:int missing:[str]}} "                               \
	"extraction:{threads_extracted:int features:int decisions:int positions:int} "          \
	"embeddings:{chunks_embedded:int chunks:int} "                                          \
	"code:{repo:str url:str? paths:[str] master:str? head:str? built_at:str synced_at:str " \
	"commits:int branches:[str] tags:int default:{ref:str? sha:str?}}? "                    \
	"code_note:str}"

/* Adds "loaded", which has those fields. Months go by the session's zone. */
gboolean loaded_put(json_t *result, Db *db, GError **error);

/* A new such object for a plain SQL database, in which nothing is loaded. */
json_t *loaded_describe_nothing(void);
