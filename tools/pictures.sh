#!/usr/bin/env bash
# Makes the README's two pictures in docs/images, from the demo.
#
# Needs Debian's chromium, and looks best with fonts-inter and fonts-jetbrains-mono.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/ballast" ./cmd/ballast
go build -C test/browser -o "$work/shoot" ./shoot
ballast() { env -i HOME="$work" CLICOLOR_FORCE=1 COLUMNS=80 "$work/ballast" "$@"; }
mkdir -p docs/images

ballast report --demo -o "$work/report.html"
# The first screen, with the flame graph moved up to follow it.
"$work/shoot" -scale 1.5 -only body -run '
	document.querySelectorAll("main > :not(.notices, #summary, #content)").forEach((e) => e.remove());
	document.querySelector("main").style.paddingBottom = "20px"' "$work/report.html" docs/images/report.png

{ printf '\033[2m$\033[m \033[1mballast --demo --top 1\033[m\n'; ballast --demo --top 1; } >"$work/terminal.txt"
"$work/shoot" -scale 1.5 "$work/terminal.txt" docs/images/terminal.png
