# Version 0.2.0 of this project.
TITLE="release 2 ($RELEASE_2_COMMIT)"
PINS=$RELEASE_2_COMMIT
FILES=lib/release.sh
COMMANDS=git
# shellcheck source=../lib/release.sh
source "$DEV/lib/release.sh"

build() { build_release "$RELEASE_2_COMMIT"; }
