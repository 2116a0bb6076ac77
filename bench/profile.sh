#!/usr/bin/env bash
# Times profile, whatif and advise on one made-up session of 2,000 calls and of 20,000,
# reading the transcript included. A ratio near 10 or below means that time is linear.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
CGO_ENABLED=0 go build -trimpath -o "$work/ballast" ./cmd/ballast

# session CALLS writes a transcript in which each call reads one more file.
session() {
	awk -v calls="$1" 'BEGIN {
		text = sprintf("%80s", "")
		for (i = 0; i < calls; i++) {
			row = sprintf("\"parentUuid\":null,\"sessionId\":\"s\",\"timestamp\":\"2026-12-01T%02d:%02d:%02dZ\"", i / 3600, i / 60 % 60, i % 60)
			printf "{%s,\"type\":\"assistant\",\"uuid\":\"a%d\",\"requestId\":\"r%d\",\"message\":{\"id\":\"m%d\",\"model\":\"claude-opus-5-5\",", row, i, i, i
			printf "\"content\":[{\"type\":\"tool_use\",\"id\":\"t%d\",\"name\":\"Read\",\"input\":{\"file_path\":\"/p/%d.go\"}}],", i, i
			printf "\"usage\":{\"input_tokens\":1,\"cache_read_input_tokens\":%d,\"cache_creation_input_tokens\":48,\"output_tokens\":20}}}\n", 20000 + 48 * i
			printf "{%s,\"type\":\"user\",\"uuid\":\"u%d\",\"message\":{\"content\":[{\"type\":\"tool_result\",\"tool_use_id\":\"t%d\",\"content\":\"%s\"}]}}\n", row, i, i, text
		}
	}' >"$work/$1.jsonl"
}

# fastest CALLS ARGS... prints the best of five runs, in milliseconds.
fastest() {
	local file=$work/$1.jsonl start
	shift
	for _ in 1 2 3 4 5; do
		start=${EPOCHREALTIME/[.,]/}
		env -i HOME="$work/home" "$work/ballast" "$@" "$file" >/dev/null
		echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
	done | sort -n | sed -n 1p
}

session 2000
session 20000
for command in "profile" "profile --by file" "whatif --compact-at 200k --mask-after 20" "advise"; do
	read -ra args <<<"$command"
	small=$(fastest 2000 "${args[@]}")
	large=$(fastest 20000 "${args[@]}")
	printf '%-42s 2,000 calls %4d ms   20,000 calls %4d ms   ratio %s\n' "$command" "$small" "$large" "$(awk "BEGIN {printf \"%.1f\", $large / $small}")"
done
