# For the recipes of this project's releases, which the upgrade tests and the benchmark deploy.
# shellcheck source=node.sh
source "$DEV/lib/node.sh"

# build_release COMMIT: $OUT/checkout gets its packages installed, and $OUT/library.tgz is its tarball.
build_release() {
  git -C "$PROJECT" cat-file -e "$1^{commit}" || die "this clone lacks the commit $1: run \`git fetch --unshallow\`"
  PATH=$(node_bin_dir):$PATH
  mkdir "$OUT/checkout"
  git -C "$PROJECT" archive "$1" | tar -x -C "$OUT/checkout"
  cd "$OUT/checkout" || exit
  npm ci --ignore-scripts --include=dev --no-audit --no-fund
  npm pack --pack-destination "$SCRATCH"
  mv "$SCRATCH"/*.tgz "$OUT/library.tgz"
}
