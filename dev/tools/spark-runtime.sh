TITLE="Java $JAVA_VERSION and Python $PYTHON_VERSION"
PINS="openjdk=$JAVA_VERSION python=$PYTHON_VERSION"
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  # The prefix is the one in the images. Java finds its files from anywhere, so the host can run it too.
  # shellcheck disable=SC2086 # PINS is a list
  conda_install "$OUT/env" --relocate-prefix /opt/runtime $PINS
}
