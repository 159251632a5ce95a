TITLE=Keystone
PINS=python=$PYTHON_VERSION
FILES="lib/conda.sh tools/keystone"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  conda_install "$OUT/env" "$PINS" pip
  # The list is complete, so nothing is resolved.
  "$OUT/env/bin/python" -m pip install --no-deps --no-compile --no-cache-dir \
    --requirement "$DEV/tools/keystone/requirements.txt"
  # Compiles just the modules that Keystone loads, which a test would otherwise wait for.
  env -u PYTHONDONTWRITEBYTECODE "$OUT/env/bin/python" -c 'import keystone.cmd.cli, keystone.server.flask.application'
}
