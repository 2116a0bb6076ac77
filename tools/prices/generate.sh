#!/usr/bin/env bash
# Rewrites internal/price/others.tsv from two public price lists. Needs go, npm and jq.
# To refresh the prices, raise the versions here and Date in internal/price/table.go.
set -euo pipefail
genai=@pydantic/genai-prices@0.1.13
catwalk=charm.land/catwalk@v0.52.86

cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(
  cd "$scratch"
  tar xzf "$(npm pack --silent "$genai")"
  node --input-type=module -e '
    const { waitForUpdate } = await import("./package/dist/index.js")
    console.log(JSON.stringify(await waitForUpdate()))' >genai.json
)
# Only catwalk's data is read, so it does not matter if its code asks for a newer Go.
archive=$({ go mod download -json "$catwalk" || true; } | jq -er .Zip)

date=$(sed -n 's/^const Date = "\(.*\)"$/\1/p' ../../internal/price/table.go)
go run . -date "$date" -genai "$genai=$scratch/genai.json" -catwalk "$catwalk=$archive" >"$scratch/others.tsv"
cp "$scratch/others.tsv" ../../internal/price/others.tsv
