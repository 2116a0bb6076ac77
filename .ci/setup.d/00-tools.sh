# Installs the linters and the release tool: conda-forge's builds where micromamba is
# at hand, and otherwise from source, which takes some minutes.
install_tools() {
	local lint=2.12.2 release=2.11.2 actions=1.7.12
	local stamp="$CI_TOOLS/tools-$lint-$release-$actions"
	[ -e "$stamp" ] && return
	if command -v micromamba >/dev/null; then
		micromamba create -y -q -p "$CI_TOOLS/conda" -c conda-forge "golangci-lint=$lint" "goreleaser=$release" "actionlint=$actions"
		ln -sf "$CI_TOOLS"/conda/bin/{golangci-lint,goreleaser,actionlint} "$CI_TOOLS/bin/"
	else
		GOBIN=$CI_TOOLS/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint"
		GOBIN=$CI_TOOLS/bin go install "github.com/goreleaser/goreleaser/v2@v$release"
		GOBIN=$CI_TOOLS/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$actions"
	fi
	touch "$stamp"
}
install_tools
