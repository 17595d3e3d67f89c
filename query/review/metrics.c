#include "query/review/metrics.h"

#include "common/mail/reviews.h"
#include "common/project/registry.h"
#include "common/tool/metrics.h"

/* Each is a column of SQL_REVIEWER_STATUS. */
static const struct {
	const char *column, *name, *type, *help;
} metrics[] = {
	{ "queued", "annals_reviews_queued", "gauge",
	  "The reviewer's tasks that wait." },
	{ "running", "annals_reviews_running", "gauge",
	  "The tasks that it is at." },
	{ "partial", "annals_reviews_partial", "gauge",
	  "The reviews that lack a pass." },
	{ "failed", "annals_reviews_failed", "gauge",
	  "The tasks that failed." },
	{ "longest_wait_seconds", "annals_review_wait_seconds", "gauge",
	  "The age of the oldest unfinished task." },
	{ "tokens", "annals_review_tokens_total", "counter",
	  "The tokens that the reviewer has used." },
	{ "seconds", "annals_review_seconds_total", "counter",
	  "The time that it has taken." },
};

static void
clear_result(gpointer result)
{
	PQclear(result);
}

static PGresult *
read_status(const Project *project)
{
	DbPool *pool = project_pool(project, POOL_PROBE);
	Db *db = config_is_true(project_text(project, "ANNALS_REVIEW")) ?
			 db_pool_take(pool, NULL) :
			 NULL;
	PGresult *row =
		db ? db_query(db, SQL_REVIEWER_STATUS, NULL, NULL) : NULL;

	if (row)
		db_pool_return(pool, db);
	else if (db)
		db_pool_discard(pool, db);
	return row;
}

void
review_write_metrics(GString *out, Project *only)
{
	g_autoptr(GPtrArray) projects =
		projects_list(&(ProjectAccess){ .only = only }, NULL);
	g_autoptr(GPtrArray) rows =
		g_ptr_array_new_with_free_func(clear_result);

	for (guint i = 0; i < projects->len; i++)
		g_ptr_array_add(rows, read_status(projects->pdata[i]));
	for (gsize m = 0; m < G_N_ELEMENTS(metrics); m++) {
		metrics_write_heading(out, metrics[m].name, metrics[m].type,
				      metrics[m].help);
		for (guint i = 0; i < projects->len; i++) {
			const PGresult *row = rows->pdata[i];

			if (row)
				g_string_append_printf(
					out,
					"%s{project=\"%s\"} %" G_GINT64_FORMAT
					"\n",
					metrics[m].name,
					project_name(projects->pdata[i]),
					db_get_int(
						row, 0,
						PQfnumber(row,
							  metrics[m].column)));
		}
	}
}
