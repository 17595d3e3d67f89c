/*
 * tests/unit/declarations.c - flags, arguments and results, from a declaration
 */
#include "common/cli/flags.h"
#include "common/json/write.h"
#include "common/tool/params.h"
#include "common/tool/shape.h"

static const char *const orders[] = { "path", "size", NULL };

static const ToolParam params[] = {
	{ .name = "query",
	  .type = PARAM_TEXTS,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "What." },
	{ .name = "max_rows",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 9,
	  .fallback = 5,
	  .letter = 'n' },
	{ .name = "context",
	  .type = PARAM_INT,
	  .max = 2,
	  .strict = TRUE,
	  .no_fallback = TRUE },
	{ .name = "whole",
	  .type = PARAM_BOOL,
	  .no_fallback = TRUE,
	  .letter = 'w' },
	{ .name = "order",
	  .type = PARAM_CHOICE,
	  .choices = orders,
	  .no_fallback = TRUE },
	{ .name = "share",
	  .type = PARAM_REAL,
	  .real = { .min = 0.5, .max = 1 } },
	{ .name = "items",
	  .type = PARAM_JSON,
	  .max = 2,
	  .shape = "[{id:int kind:(new|old) note?:str}]" },
	{ .name = "raw",
	  .type = PARAM_BOOL,
	  .no_fallback = TRUE,
	  .print_only = TRUE },
	{ 0 }
};

/* JSON is written with ' for ". */
typedef struct {
	const char *name, *input;
	const char *want; /* the outcome, or part of the error */
} Case;

static const Case flag_cases[] = {
	{ "/flags/defaults", "a b", "{'query':['a','b'],'max_rows':5}" },
	{ "/flags/long", "--max-rows 2 a --order=SIZE",
	  "{'query':['a'],'max_rows':2,'order':'size'}" },
	{ "/flags/bundled", "-wn3 a",
	  "{'query':['a'],'max_rows':3,'whole':true}" },
	{ "/flags/negated", "--no-whole a",
	  "{'query':['a'],'max_rows':5,'whole':false}" },
	{ "/flags/operands", "- -- -w", "{'query':['-','-w'],'max_rows':5}" },
	{ "/flags/real", "a --share 0.75", "'share':0.75}" },
	{ "/flags/not-real", "a --share nan",
	  "must be a number from 0.5 to 1" },
	{ "/flags/json", "a --items [{\"id\":1,\"kind\":\"NEW\"}]",
	  "'items':[{'id':1,'kind':'new'}]}" },
	{ "/flags/not-json", "a --items [", "it must be of type array" },
	{ "/flags/print-only", "a --raw", "'raw':true}" },
	{ "/flags/no-value", "a -n", "option --max-rows needs a value" },
	{ "/flags/negated-number", "a --no-context",
	  "unknown option '--no-context'" },
	{ "/flags/bad-switch", "a --whole=maybe", "must be true or false" },
};

static const Case argument_cases[] = {
	{ "/arguments/one-text", "{'query':'a','whole':null}",
	  "{'query':['a'],'max_rows':5}" },
	{ "/arguments/whole-real", "{'query':'a','max_rows':2.0}",
	  "{'query':['a'],'max_rows':2}" },
	{ "/arguments/huge", "{'query':'a','max_rows':1e300}",
	  "{'query':['a'],'max_rows':9}" },
	{ "/arguments/low", "{'query':'a','max_rows':-4}",
	  "{'query':['a'],'max_rows':1}" },
	{ "/arguments/strict", "{'query':'a','context':3}",
	  "invalid context 3: must be a whole number from 0 to 2" },
	{ "/arguments/fraction", "{'query':'a','max_rows':1.5}",
	  "invalid max_rows 1.5" },
	{ "/arguments/mixed-array", "{'query':['a',1]}", "invalid query 1" },
	{ "/arguments/empty-array", "{'query':[]}", "at least one string" },
	{ "/arguments/choice", "{'query':'a','order':'x'}",
	  "one of path, size" },
	{ "/arguments/real", "{'query':'a','share':0}", "'share':0.5}" },
	{ "/arguments/optional-null",
	  "{'query':'a','items':[{'id':1,'kind':'old','note':null}]}",
	  "'note':null}]}" },
	{ "/arguments/every-problem",
	  "{'query':'a','items':[{'kind':'x'},{'id':null,'kind':'old','notes':''},1]}",
	  "invalid arguments:\n"
	  "  items has 3 items, and must have at most 2\n"
	  "  items[0].id is missing\n"
	  "  items[0].kind must be one of new, old\n"
	  "  items[1].id is null: it must be of type integer\n"
	  "  items[1].notes is not declared; the nearest field is 'note'\n"
	  "  items[2] has another type: it must be of type object" },
	{ "/arguments/print-only", "{'query':'a','raw':true}",
	  "unknown argument 'raw'" },
	{ "/arguments/missing", "{}", "missing argument query" },
	{ "/arguments/near", "{'rows':1}", "nearest one is 'max_rows'" },
};

static const char fields[] =
	"n:int at:str? list?:[{x:num}] map?:{*:[bool]} extra?:any";

static const Case result_cases[] = {
	{ "/results/least", "{'n':1,'at':null}", "fits" },
	{ "/results/most",
	  "{'n':1,'at':'a','list':[{'x':1}],'map':{'k':[true]},'extra':{},'notes':['a']}",
	  "fits" },
	{ "/results/missing", "{'n':1}", "result.at is missing" },
	{ "/results/null", "{'n':null,'at':null}", "result.n is null" },
	{ "/results/nested", "{'n':1,'at':null,'list':[{'x':1},{'x':'1'}]}",
	  "result.list[1].x has another type" },
	{ "/results/in-map", "{'n':1,'at':null,'map':{'k':[1]}}",
	  "result.map.k[0] has another type" },
	{ "/results/undeclared", "{'n':1,'at':null,'more':1}",
	  "result.more is not declared" },
};

static json_t *
parse(const char *text)
{
	g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');

	return json_loads(quoted, 0, NULL);
}

static void
expect(const Case *c, const json_t *outcome, const GError *error)
{
	g_autoptr(GString) got = g_string_new(error ? error->message : "");

	if (outcome)
		json_write(got, outcome, JSON_REPAIRED);
	if (!strstr(g_strdelimit(got->str, "\"", '\''), c->want))
		g_assert_cmpstr(got->str, ==, c->want);
}

static void
check_flags(gconstpointer data)
{
	g_auto(GStrv) words = g_strsplit(((const Case *)data)->input, " ", 0);
	g_autoptr(json_t) given = json_object();
	g_autoptr(GError) error = NULL;
	const FlagSet sets[] = { { params, given }, { 0 } };
	char **argv = words;
	g_autoptr(json_t) args =
		flags_parse(&argv, sets, FALSE, &error) ?
			params_check(params, given, NULL, TRUE, &error) :
			NULL;

	expect(data, args, error);
}

static void
check_arguments(gconstpointer data)
{
	g_autoptr(json_t) given = parse(((const Case *)data)->input);
	g_autoptr(json_t) notes = json_array();
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) args =
		params_check(params, given, notes, FALSE, &error);

	expect(data, args, error);
}

static void
check_result(gconstpointer data)
{
	g_autoptr(json_t) result = parse(((const Case *)data)->input);
	g_autoptr(json_t) fits = json_text("fits");
	g_autoptr(GError) error = NULL;
	gboolean fitted = shape_check(fields, result, SHAPE_EXACTLY, &error);

	expect(data, fitted ? fits : NULL, error);
}

static void
add_cases(const Case *cases, gsize count, GTestDataFunc check)
{
	for (gsize i = 0; i < count; i++)
		g_test_add_data_func(cases[i].name, &cases[i], check);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_cases(flag_cases, G_N_ELEMENTS(flag_cases), check_flags);
	add_cases(argument_cases, G_N_ELEMENTS(argument_cases),
		  check_arguments);
	add_cases(result_cases, G_N_ELEMENTS(result_cases), check_result);
	return g_test_run();
}
