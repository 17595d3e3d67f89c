/*
 * tests/fuzz/libfuzzer.c - a target, as libFuzzer calls it
 */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
	fuzz_target((Span){ (const char *)data, size });
	return 0;
}
