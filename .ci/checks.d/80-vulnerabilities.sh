#!/usr/bin/env bash
# Runs govulncheck. Unless VULNDB names a database, it uses the reports in the
# golang.org/x/vulndb module at the version below, which needs only the module proxy.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ -z "${VULNDB:-}" ]; then
	reports=golang.org/x/vulndb@v0.0.0-20261105234957-e22db6528018
	(cd / && go mod download "$reports")
	VULNDB=file://$(go env GOMODCACHE)/$reports/data/osv
fi
go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db "$VULNDB" ./cmd/ballast
