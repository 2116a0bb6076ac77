#!/usr/bin/env bash
# Fetches the seven code bases that file ranking is evaluated on. Sourced by .ci/run.

export BALLAST_TEST_TREES=${BALLAST_TEST_TREES:-$CI_TOOLS/retrieval-trees}
"$(dirname "${BASH_SOURCE[0]}")/../../bench/retrieval-trees.sh" "$BALLAST_TEST_TREES"
