#!/usr/bin/env bash
# Lints the main module, tests included, and the workflows.
set -euo pipefail
cd "$(dirname "$0")/../.."

golangci-lint run --allow-serial-runners ./...
actionlint .github/workflows/*.yml
