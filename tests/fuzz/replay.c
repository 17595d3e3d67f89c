/*
 * tests/fuzz/replay.c - gives a target each file named, without libFuzzer
 */
#include "tests/fuzz/fuzz.h"

int
main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *contents = NULL;
		gsize size;

		g_file_get_contents(argv[i], &contents, &size, &error);
		g_assert_no_error(error);

		/* A final NUL would hide a read past the end. */
		g_autofree char *exact = g_memdup2(contents, MAX(size, 1));

		fuzz_target((Span){ exact, size });
	}
	return 0;
}
