# Version 0.1.0 of this project.
TITLE="release 1 ($RELEASE_1_COMMIT)"
PINS=$RELEASE_1_COMMIT
FILES=lib/release.sh
COMMANDS=git
# shellcheck source=../lib/release.sh
source "$DEV/lib/release.sh"

build() { build_release "$RELEASE_1_COMMIT"; }
