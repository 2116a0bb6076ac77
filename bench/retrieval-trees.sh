#!/usr/bin/env bash
# Fetches the code bases that the ranking evaluation searches, one folder each.
#
#   bench/retrieval-trees.sh DIR
#
# Needs Go, npm and Debian 12's apt. apt runs on a private copy of its state, so
# the script needs no privileges and leaves the system alone.
set -euo pipefail

mkdir -p "${1:?usage: retrieval-trees.sh DIR}"
dest=$(cd "$1" && pwd)
sets=$(cd "$(dirname "$0")/../../shared/retrieval" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# field NAME KEY prints a key of the "source" object of one query set.
field() { sed -n "s/^  \"$2\": \"\(.*\)\",\{0,1\}\$/\1/p" "$sets/$1.json" | head -n 1; }

private_apt() {
	local options=(-qq -o "Dir::Etc::SourceList=/dev/null" -o "Dir::Etc::SourceParts=$work/apt/sources"
		-o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt/cache"
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
	if [[ ! -d $work/apt ]]; then
		mkdir -p "$work"/apt/{sources,lists/partial,cache}
		sed 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/debian.sources >"$work/apt/sources/debian.sources"
		apt-get "${options[@]}" update
	fi
	apt-get "${options[@]}" "$@"
}

verify() { echo "${2#sha256:}  $1" | sha256sum --check --quiet; }

for set in "$sets"/*.json; do
	name=$(basename "$set" .json)
	[[ -d $dest/$name ]] && continue
	package=$(field "$name" package) version=$(field "$name" version) sum=$(field "$name" checksum)
	mkdir "$work/$name" && cd "$work/$name"
	case $(field "$name" registry) in
	go)
		go mod download -json "$package@$version" >module.json
		grep -qF "\"Sum\": \"$sum\"" module.json
		cp -R "$(sed -n 's/^\t"Dir": "\(.*\)",$/\1/p' module.json)" tree
		chmod -R u+w tree && cd tree
		;;
	npm)
		verify "$(npm pack --silent "$package@$version")" "$sum"
		tar xzf ./*.tgz
		;;
	debian)
		private_apt download "$package=$version"
		verify ./*.deb "$sum"
		dpkg-deb -x ./*.deb .
		;;
	debian-source)
		private_apt source --download-only "$package" >/dev/null
		verify "${package}_$version.orig.tar.gz" "$sum"
		tar xzf "${package}_$version.orig.tar.gz"
		;;
	esac
	root=$(cd "$(field "$name" subdir)" && pwd)
	cd "$work"
	mv "$root" "$dest/$name.part" && mv "$dest/$name.part" "$dest/$name"
done
