#!/bin/sh
# The command line that every subcommand shares.
. "$(dirname "$0")/../lib.sh"

annals-index --quiet init

prints_version() {
	annals --version >got
	grep -Eq '^annals [0-9]+\.[0-9]+' got
}
check '--version prints the version' prints_version
check 'no command is wrong usage' fails 2 'no command given' annals
check 'a misspelt command gets the nearest' \
	fails 2 'nearest one is "status"' annals-index statsu
check 'half a command lists the other halves' \
	fails 2 'one of: start, stop, status, url' annals-index db
check 'a misspelt option gets the nearest' \
	fails 2 'nearest one is --json' annals-index status --jsno
