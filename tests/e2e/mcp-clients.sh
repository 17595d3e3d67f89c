#!/bin/sh
# The official TypeScript clients, and the conformance suite.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

node=${ANNALS_TEST_NODE:-}
if [ -z "$node" ]; then
	skip 'the official clients' 'needs Node 20 and npm, through scripts/test'
	skip 'the conformance suite' 'needs Node 22 and npm, through scripts/test'
	exit
fi
load_sample
# Node would otherwise compile the same modules for every scenario.
export NODE_COMPILE_CACHE="$scratch/node-cache"

drives() {
	"$node" "$root/tests/mcp/clients.mjs" "$1" stdio
	start_server
	"$node" "$root/tests/mcp/clients.mjs" "$1" "$url"
}
check 'sdk 1.x, on both transports' drives sdk
check 'client 2.x, on both transports' drives client
check 'client 2.x with 2026-07-28, on both transports' drives modern

# A scenario that is skipped exits 0 too, so its count is read.
conforms() {
	revision=$1
	shift
	start_server
	for scenario; do
		"$node" "$root/tests/mcp/node_modules/.bin/conformance" server \
			--url "$url" --scenario "$scenario" ${revision:+--spec-version "$revision"} \
			--expected-failures "$root/tests/mcp/expected-failures.yml" >out ||
			fail "$(cat out)"
		grep -q 'Passed: [1-9]' out || fail "$(cat out)"
	done
}
if [ "$("$node" -p 'parseInt(process.versions.node)')" -lt 22 ]; then
	skip 'the conformance suite' 'needs Node 22, or micromamba'
	exit
fi
check 'the conformance suite, 2025-11-25' conforms 2025-11-25 \
	server-initialize ping tools-list resources-list dns-rebinding-protection
check 'the conformance suite, 2026-07-28' conforms 2026-07-28 \
	tools-list resources-list dns-rebinding-protection http-header-validation \
	sep-2164-resource-not-found server-stateless caching
check 'the conformance suite, skills' conforms '' \
	sep-2640-skills-enumeration sep-2640-skills-manifest
