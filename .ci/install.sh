# shellcheck shell=bash
# Installs what the steps of .ci/run need, each thing when it is first needed.

readonly tools=${ARCGP_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/arcgp/ci}
readonly golangci_version=2.12.2
readonly conda_linters=("golangci-lint=$golangci_version" ruff=0.16 mypy=2.3 shellcheck=0.11 numpy=2)

die() {
	printf '.ci/run: %s\n' "$*" >&2
	exit 1
}

# debian PACKAGE... installs those that are missing. On other systems it leaves
# them to the user.
debian() {
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
	if ! command -v apt-get >/dev/null; then
		echo "This step needs what Debian calls: $*"
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || die "please run: sudo apt-get install --no-install-recommends ${missing[*]}"
	"${apt[@]}" update
	"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

open_mpi() { debian gcc libc6-dev openmpi-bin libopenmpi-dev pkgconf; }

# linter NAME puts a linter on PATH. With micromamba it is the pinned build from
# conda-forge. Without, one that is already installed will do, and golangci-lint
# and shellcheck can be had from the Go module proxy and from Debian.
linter() {
	if command -v micromamba >/dev/null; then
		local prefix
		prefix=$tools/linters-$(cksum <<<"${conda_linters[*]}" | cut -d' ' -f1)
		if [[ ! -e $prefix/complete ]]; then
			rm -rf "$prefix"
			micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${conda_linters[@]}"
			touch "$prefix/complete"
		fi
		mkdir -p "$tools/bin"
		ln -sf "$prefix/bin/$1" "$tools/bin/"
	fi
	PATH=$tools/bin:$PATH
	command -v "$1" >/dev/null && return
	case $1 in
	golangci-lint) GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version" ;;
	shellcheck) debian shellcheck ;;
	*) die "$1 is missing: install it, or install micromamba and this script will" ;;
	esac
}
