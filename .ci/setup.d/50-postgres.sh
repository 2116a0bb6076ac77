#!/usr/bin/env bash
# Starts a throwaway PostgreSQL on loopback, and stops it when the sourcing shell exits.
# Sourced by .ci/run and bench/team.sh. It never touches the system's own cluster.
# POSTGRES_SETTINGS replaces the server's settings, which by default skip fsync.

start_postgres() {
	local bin port as=() settings=${POSTGRES_SETTINGS--c fsync=off}
	if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
		[ "$(id -u)" = 0 ] || as=(sudo)
		# Without this setting, the package would make and start a cluster of its own.
		"${as[@]}" mkdir -p /etc/postgresql-common/createcluster.d
		echo 'create_main_cluster = false' | "${as[@]}" tee /etc/postgresql-common/createcluster.d/no-main.conf >/dev/null
		"${as[@]}" apt-get update -qq
		"${as[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql >/dev/null
		as=()
	fi
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
	POSTGRES_DIR=$(mktemp -d /tmp/ballast-postgres.XXXXXX)
	if [ "$(id -u)" = 0 ]; then # the server refuses to run as root
		chown postgres "$POSTGRES_DIR"
		as=(runuser -u postgres --)
	fi
	postgres_tool=("${as[@]}" env -i -C "$POSTGRES_DIR")
	postgres_ctl=("${postgres_tool[@]}" "$bin/pg_ctl" -s -w -D data)
	trap stop_postgres EXIT

	local password=test-$RANDOM$RANDOM$RANDOM
	echo "$password" | "${postgres_tool[@]}" tee password >/dev/null
	"${postgres_tool[@]}" "$bin/initdb" -D data -U admin --pwfile=password -A scram-sha-256 -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
	for _ in 1 2 3 4 5; do # the port may be taken
		port=$((20000 + RANDOM % 10000))
		if "${postgres_ctl[@]}" -l log -o "-h 127.0.0.1 -p $port -k '' $settings" start; then
			export BALLAST_TEST_POSTGRES="postgres://admin:$password@127.0.0.1:$port/postgres?sslmode=disable"
			return
		fi
	done
	cat "$POSTGRES_DIR/log" >&2
	return 1
}

stop_postgres() {
	"${postgres_ctl[@]}" -m immediate stop || true
	rm -rf "$POSTGRES_DIR"
}

[ -n "${BALLAST_TEST_POSTGRES:-}" ] || start_postgres
