#!/usr/bin/env bash
# Unpacks each package of corpus.tsv into DIR, unless it is there already.
# Usage: [SET=ci] fetch.sh DIR. Needs go, npm and a Debian system's apt-get.
set -euo pipefail

fetch() {
	local registry=$1 package=$2 target=$cache/${2//\//_} work
	[[ -e $target ]] && return
	work=$(mktemp -d "$cache/.partial.XXXXXX")
	cd "$work"
	case $registry in
	go) cp -R "$(go mod download -json "$package" | sed -n 's/.*"Dir": "\(.*\)",/\1/p')" tree && chmod -R u+w tree ;;
	npm) npm pack --silent "$package" >/dev/null && mkdir tree && tar xzf ./*.tgz -C tree ;;
	deb) apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg-deb -x ./*.deb tree ;;
	esac || { echo "cannot fetch $package ($registry)" >&2 && return 1; }
	mv tree "$target"
	rm -rf "$work"
}

mkdir -p "${1:?usage: fetch.sh DIR}"
cache=$(cd "$1" && pwd)
export cache
export -f fetch
grep "^${SET:-[a-z]}" "$(dirname "$0")/corpus.tsv" | cut -f3,4 | sort -u | xargs -P4 -L1 bash -c 'fetch "$@"' fetch
