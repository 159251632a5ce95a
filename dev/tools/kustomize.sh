TITLE="kustomize $KUSTOMIZE_VERSION"
PINS=kustomize=$KUSTOMIZE_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() { conda_install "$OUT/env" "$PINS"; }
