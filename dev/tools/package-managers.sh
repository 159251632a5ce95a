TITLE="npm $NPM_VERSION and pnpm $PNPM_VERSION"
PINS="npm@$NPM_VERSION pnpm@$PNPM_VERSION"
# shellcheck source=../lib/node.sh
source "$DEV/lib/node.sh"

build() {
  PATH=$(node_bin_dir):$PATH
  # shellcheck disable=SC2086 # PINS is a list
  npm install --prefix "$OUT" --no-audit --no-fund $PINS
}
