#!/usr/bin/env bash
# Installs Debian's Chromium, in which the report page is tested. Sourced by .ci/run.

if ! command -v chromium >/dev/null; then
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium fonts-liberation >/dev/null
fi
