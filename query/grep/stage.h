/*
 * query/grep/stage.h - the commands of a pipeline, as filters of a stream
 *
 * Bytes are pushed through as they are made, so that only sort, and tail, hold
 * on to them, and head can end a search early.
 */
#pragma once

#include "common/span.h"
#include "common/tool/tool.h"
#include "query/grep/options.h"

/* What the stages of one pipeline share. */
typedef struct {
	GError *error; /* the first failure; it closes every stage */
	const ToolCall *call;
	gsize held; /* bytes, in all stages */
} Flow;

/* Fails the flow if it is past its deadline. Returns whether it goes on. */
gboolean flow_check_time(Flow *flow);

typedef struct Stage Stage;

/* A kind of stage embeds this first in a larger structure. */
struct Stage {
	/* Only the last line can lack its newline. */
	void (*take_line)(Stage *stage, Span line);
	void (*finish)(Stage *stage); /* at the end of input; or NULL */
	void (*clear)(Stage *stage);  /* or NULL */

	Flow *flow;
	Stage *next;
	gboolean closed; /* it wants no more input */
	int status;	 /* its exit status */
	GString *partial;
	gsize writes;
};

/* Makes the stage that a command's words name; they must outlive it. */
Stage *stage_new(char *const *words, Flow *flow, GError **error);

/* Frees the stages after it too. */
void stage_free(Stage *stage);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

void stage_write(Stage *stage, Span bytes);
void stage_format(Stage *stage, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the input of the stage and of those after it. */
void stage_end(Stage *stage);

/* Whether nothing more that is written to it can reach the pipeline's end. */
gboolean stage_is_closed(const Stage *stage);

/*
 * The end of a pipeline. It appends to "text", unless that is NULL, and closes
 * one byte past "limit".
 */
Stage *stage_collector(GString *text, gsize limit, Flow *flow);

/* For the kinds of stage: */

/* A zeroed structure of "size" bytes that starts with a Stage. */
gpointer stage_alloc(gsize size, void (*take_line)(Stage *stage, Span line));

/* Passes the options to "func" with the stage, and returns or frees it. */
Stage *stage_configure(Stage *stage, char *const *words, const Option *table,
		       OptionFunc func, GError **error);

/* A stage reads no files. */
gboolean stage_check_operands(const char *program, const GPtrArray *operands,
			      GError **error);

/* Counts bytes that a stage keeps, or lets go of. FALSE past the limit. */
gboolean stage_hold(Stage *stage, gssize bytes);

/* Writes a line, and a newline after it. */
void stage_write_line(Stage *stage, Span line);

static inline Span
without_newline(Span line)
{
	return span_head(line, line.size - (span_last(line) == '\n'));
}

/* To sort and uniq, a field is blanks and then anything else. */
Span skip_blanks(Span text);
Span skip_field(Span text);

/* In the order of C.UTF-8, which is that of the bytes. */
int compare_text(Span a, Span b, gboolean ignore_case);

Stage *cat_new(char *const *words, GError **error);
Stage *cut_new(char *const *words, GError **error);
Stage *head_new(char *const *words, GError **error);
Stage *tail_new(char *const *words, GError **error);
Stage *sort_new(char *const *words, GError **error);
Stage *uniq_new(char *const *words, GError **error);
Stage *wc_new(char *const *words, GError **error);
Stage *grep_stage_new(char *const *words, gint64 deadline, GError **error);
