#!/bin/sh
# Each fuzz target passes on its seeds, and on the inputs that once broke it.
. "$(dirname "$0")/../lib.sh"

for target in $(basename -s .c "$root"/tests/fuzz/targets/*.c); do
	for input in "$root/tests/fuzz/inputs/$target"/*; do
		check "$target: ${input##*/}" timeout 20 "$build/fuzz/$target" "$input"
	done
done
