TITLE="SeaweedFS $SEAWEEDFS_VERSION"
PINS=seaweedfs=$SEAWEEDFS_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() { conda_install "$OUT/env" "$PINS"; }
