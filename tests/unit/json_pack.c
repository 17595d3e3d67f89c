/*
 * tests/unit/json_pack.c - a packed value comes back whole, or not at all
 */
#include "common/json/pack.h"

static json_t *
every_kind(void)
{
	json_t *value = json_pack(
		"{s:[I,I,i,f,f],s:{s:b,s:b,s:n},s:[],s:{}}", "numbers",
		(json_int_t)G_MININT64, (json_int_t)G_MAXINT64, 1, 1.0, -0.1,
		"words", "yes", TRUE, "no", FALSE, "none", "", "empty");

	json_put_bytes(value, "caf\351", "a\0\377\r\n", 5);
	return value;
}

static void
comes_back_whole(void)
{
	g_autoptr(json_t) value = every_kind();
	g_autoptr(GString) bytes = g_string_new(NULL);

	json_pack_bytes(bytes, value);
	g_autoptr(json_t) got = json_unpack_bytes(bytes->str, bytes->len);
	g_assert_true(json_equal(value, got));
}

static void
cut_is_refused(void)
{
	g_autoptr(json_t) value = every_kind();
	g_autoptr(GString) bytes = g_string_new(NULL);

	json_pack_bytes(bytes, value);
	for (gsize size = 0; size < bytes->len; size++)
		g_assert_null(json_unpack_bytes(bytes->str, size));
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/json-pack/whole", comes_back_whole);
	g_test_add_func("/json-pack/cut", cut_is_refused);
	return g_test_run();
}
