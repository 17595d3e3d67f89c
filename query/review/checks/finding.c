#include "query/review/checks/finding.h"

const char *const severity_names[] = {
	[SEVERITY_ERROR] = "error",
	[SEVERITY_WARNING] = "warning",
	[SEVERITY_NOTE] = "note",
};

static void
evidence_clear(gpointer data)
{
	Evidence *evidence = data;

	g_free(evidence->message_id);
	g_free(evidence->path);
}

static void
finding_free(gpointer data)
{
	Finding *finding = data;

	g_array_unref(finding->evidence);
	g_free(finding->path);
	g_free(finding->text);
	g_free(finding);
}

Findings *
findings_new(void)
{
	return g_ptr_array_new_with_free_func(finding_free);
}

Finding *
findings_add(Findings *findings, const char *kind, Severity severity,
	     FileLine place, const char *format, ...)
{
	Finding *finding = g_new(Finding, 1);
	va_list args;

	va_start(args, format);
	*finding = (Finding){
		.kind = kind,
		.severity = severity,
		.path = g_strdup(place.path),
		.line = place.line,
		.text = g_strdup_vprintf(format, args),
		.evidence = g_array_new(FALSE, FALSE, sizeof(Evidence)),
	};
	va_end(args);
	g_array_set_clear_func(finding->evidence, evidence_clear);
	g_ptr_array_add(findings, finding);
	return finding;
}

static void
cite(Finding *finding, Evidence evidence)
{
	g_array_append_val(finding->evidence, evidence);
}

void
finding_cite_commit(Finding *finding, CommitId commit)
{
	if (commit)
		cite(finding, (Evidence){ .commit = commit });
}

void
finding_cite_message(Finding *finding, const char *message_id)
{
	if (message_id)
		cite(finding, (Evidence){ .message_id = g_strdup(message_id) });
}

void
finding_cite_line(Finding *finding, FileLine place)
{
	cite(finding,
	     (Evidence){ .path = g_strdup(place.path), .line = place.line });
}
