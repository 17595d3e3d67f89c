/*
 * indexer/commands/models.c - annals-index embed and extract
 */
#include "common/cli/command.h"
#include "common/model/embeddings.h"
#include "indexer/db/writer.h"
#include "indexer/embed/embed.h"
#include "indexer/extracts/extracts.h"

static gboolean
embed_command_run(const json_t *args, GError **error)
{
	g_autoptr(Endpoint) endpoint = endpoint_new(
		project_in_use(), EMBED_SETTINGS, "embeddings", error);
	g_autoptr(Db) db = endpoint ? writer_open_existing(error) : NULL;

	return db && embed_run(db, json_get_bool(args, "reset"), error);
}

const Command embed_command = {
	.name = "embed",
	.summary = "Embed the mail and the extracts, for searching by meaning.",
	.description =
		"It needs pgvector, and ANNALS_EMBED_URL and ANNALS_EMBED_MODEL; \"sync\" runs it if those are set. It goes on from where it stopped.",
	.example = "annals-index embed",
	.params =
		(const ToolParam[]){
			{ .name = "reset",
			  .type = PARAM_BOOL,
			  .help = "First discard all embeddings, as for another model." },
			{ 0 } },
	.run = embed_command_run,
};

static gboolean
extract_command_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);
	const ExtractOptions options = {
		.concurrency = (guint)json_get_int(args, "concurrency"),
		.max_threads = json_get_int(args, "limit"),
		.max_tokens = json_get_int(args, "max_tokens"),
		.window = json_get_int(args, "window"),
	};

	return db && extract_run(db, &options, error);
}

const Command extract_command = {
	.name = "extract",
	.summary =
		"Have a chat model find features, decisions and positions in threads.",
	.description =
		"It needs ANNALS_CHAT_URL and ANNALS_CHAT_MODEL. A thread is saved whole or not at all, and the next run takes up what is left.",
	.example = "annals-index extract --limit 100 --max-tokens 2000000",
	.params =
		(const ToolParam[]){
			{ .name = "concurrency",
			  .type = PARAM_INT,
			  .letter = 'j',
			  .min = 1,
			  .max = 64,
			  .fallback = 4,
			  .help = "Most requests to the model at once." },
			{ .name = "limit",
			  .type = PARAM_INT,
			  .letter = 'n',
			  .min = 1,
			  .no_fallback = TRUE,
			  .help = "Most threads to take." },
			{ .name = "max_tokens",
			  .type = PARAM_INT,
			  .min = 1,
			  .no_fallback = TRUE,
			  .help = "Begin no request that would take the run past so many tokens." },
			{ .name = "window",
			  .type = PARAM_INT,
			  .min = 4000,
			  .max = 10000000,
			  .fallback = 32000,
			  .help = "The model's context, in tokens. A longer thread is read in parts." },
			{ 0 } },
	.run = extract_command_run,
};
