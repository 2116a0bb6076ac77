#!/usr/bin/env bash
# Writes the report page for a large history, and prints its size, what was thinned and
# how soon it is usable in Chromium.
#
# usage: bench/report.sh [COPIES]    copies of the corpus in ../shared; 10 is 1 GB
#
# CORPUS names a folder that scale-corpus has already written. Needs chromium.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CGO_ENABLED=0 go build -trimpath -o "$work/ballast" ./cmd/ballast
CGO_ENABLED=0 go build -C test/browser -trimpath -o "$work/usable" ./usable
corpus=${CORPUS:-$work/corpus}
[ -d "$corpus" ] || ../shared/bin/scale-corpus "${1:-10}" "$corpus"
ballast() { env -i HOME="$work/home" CLAUDE_CONFIG_DIR="$corpus" "$work/ballast" "$@"; }

echo "$(du -smL "$corpus" | cut -f1) MiB of transcripts, $(nproc) cores"
ballast advise --all >/dev/null # fills the ledger and the calibration
TIMEFORMAT='written from the ledger in %2R s'
time ballast report --all -o "$work/report.html"
awk "BEGIN {printf \"size                      %5.2f MB  (target under 10)\n\", $(wc -c <"$work/report.html") / 1e6}"
"$work/usable" "$work/report.html"
grep -o 'To keep this page small[^"]*' "$work/report.html"
