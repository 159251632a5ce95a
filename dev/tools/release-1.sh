# The first release, for the upgrade tests: $OUT/checkout has its packages installed, and $OUT/library.tgz is its tarball.
TITLE="release 1 ($RELEASE_1_COMMIT)"
PINS=$RELEASE_1_COMMIT
COMMANDS=git
# shellcheck source=../lib/node.sh
source "$DEV/lib/node.sh"

build() {
  git -C "$PROJECT" cat-file -e "$RELEASE_1_COMMIT^{commit}" ||
    die "this clone lacks the commit $RELEASE_1_COMMIT: run \`git fetch --unshallow\`"
  PATH=$(node_bin_dir):$PATH
  mkdir "$OUT/checkout"
  git -C "$PROJECT" archive "$RELEASE_1_COMMIT" | tar -x -C "$OUT/checkout"
  cd "$OUT/checkout" || exit
  npm ci --ignore-scripts --include=dev --no-audit --no-fund
  npm pack --pack-destination "$SCRATCH"
  mv "$SCRATCH"/*.tgz "$OUT/library.tgz"
}
