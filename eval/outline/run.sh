#!/usr/bin/env bash
# Fetches real code and compares its outlines with tree-sitter's. Arguments go to the
# comparison: -v prints each difference, -h lists the rest. SET=ci keeps to that set of
# corpus.tsv. Needs a C compiler.
set -euo pipefail
cd "$(dirname "$0")"

corpus=${CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ballast-eval}/outline-corpus
./fetch.sh "$corpus"
# The grammars are 150 MB of tables, which optimisation only makes slow to compile.
CGO_ENABLED=1 CGO_CFLAGS='-O0 -g0' go run . -corpus "$corpus" -set "${SET:-}" "$@"
