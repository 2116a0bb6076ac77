#!/usr/bin/env bash
# Holds each language's outlines to eval/outline/floors.tsv, against tree-sitter.
set -euo pipefail
apt-cache show php-twig >/dev/null 2>&1 || apt-get -qq update
"$(dirname "$0")/../../eval/outline/run.sh" -limit 400
