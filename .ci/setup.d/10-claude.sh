#!/usr/bin/env bash
# Installs the pinned Claude Code client, which tests run against a mock on loopback.
# Sourced by .ci/run. The platform package holds a native program that needs no Node.

if [ -z "${BALLAST_TEST_CLAUDE:-}" ]; then
  claude_version=2.1.328
  claude_package=@anthropic-ai/claude-code-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  claude_dir=$CI_TOOLS/claude-$claude_version
  if [ ! -e "$claude_dir/installed" ]; then
    mkdir -p "$claude_dir"
    npm install --prefix "$claude_dir" --ignore-scripts --no-audit --no-fund --loglevel=error \
      "$claude_package@$claude_version" && touch "$claude_dir/installed"
  fi
  export BALLAST_TEST_CLAUDE=$claude_dir/node_modules/$claude_package/claude
  unset claude_version claude_package claude_dir
fi
