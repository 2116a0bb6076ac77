#!/usr/bin/env bash
# Times the repository index on GOROOT/src, and on five copies of it. Needs hyperfine.
#
# Queries are whole processes, as multiples of an empty Go program at the 95th
# percentile. Builds are CPU seconds.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
source_dir=$(go env GOROOT)/src
export CGO_ENABLED=0
go build -trimpath -ldflags='-s -w' -o "$work/ballast" ./cmd/ballast
echo 'package main; func main() {}' >"$work/empty.go"
go build -ldflags='-s -w' -o "$work/empty" "$work/empty.go"

mkdir "$work/home" "$work/large"
cp -RL "$source_dir" "$work/goroot"
chmod -R u+w "$work/goroot"
for copy in a b c d e; do
	cp -Rl "$work/goroot" "$work/large/$copy"
done
sleep 2 # a file as young as the index is read again by the next refresh

short='close idle connections when a read on the transport times out'
long="$short. $(sed -n 's|^// ||p' "$source_dir/net/http/transport.go" | tr -cs 'A-Za-z0-9.,' '\n' | sed -n '30,518p' | tr '\n' ' ')"
scratch() { env -i HOME="$work/home" PATH="$PATH" "$@"; }

cpu_seconds() {
	local TIMEFORMAT='%U %S'
	{ time scratch "$work/ballast" "$@" >/dev/null; } 2>&1 | awk '{ printf "%.2f", $1 + $2 }'
}

# p95_ms COMMAND
p95_ms() {
	scratch hyperfine --shell=none --style=none --warmup 10 --runs 200 --export-json "$work/times.json" "$1" 2>/dev/null
	sed -n '/"times"/,/]/p' "$work/times.json" | grep -Eo '[0-9][0-9.e-]+' | sort -g | awk 'NR == 190 { printf "%.2f", $1 * 1000 }'
}

# row LABEL TARGET COMMAND
row() {
	local empty ms
	empty=$(p95_ms "$work/empty") ms=$(p95_ms "$3")
	awk -v label="$1" -v target="$2" -v ms="$ms" -v empty="$empty" \
		'BEGIN { printf "  %-24s %6.1f ms  %5.1fx empty (%.2f ms), target %s\n", label, ms, ms / empty, empty, target }'
}

# measure TREE FILE_TO_EDIT SCALE
measure() {
	cd "$work/$1"
	echo "$1: $(find . -type f | wc -l) files"
	local build refresh
	build=$(cpu_seconds index)
	echo '// edited' >>"$2"
	refresh=$(cpu_seconds index)
	echo "  full build $build CPU s, refresh after one edit $refresh CPU s, check with no edit $(cpu_seconds index) CPU s"
	row 'symbol' "$((10 * $3))x" "$work/ballast find Transport.RoundTrip"
	row 'short prompt' "$((10 * $3))x" "$work/ballast find '$short'"
	row '500-word prompt' "$((25 * $3))x" "$work/ballast find '$long'"
	row '500-word prompt, gated' "$((25 * $3))x" "$work/ballast find --gate '$long'"
}

echo "Targets for goroot: full build 5 CPU s, refresh 0.5 CPU s."
measure goroot net/http/server.go 1
measure large a/net/http/client.go 2
