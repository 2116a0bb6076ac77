# Installs what the tests use to watch for connections and to cut clients off from them.
if ! command -v strace >/dev/null || ! command -v ip >/dev/null; then
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install -y strace iproute2
fi
