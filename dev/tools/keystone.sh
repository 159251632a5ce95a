TITLE=Keystone
PINS=python=$PYTHON_VERSION
FILES="lib/conda.sh tools/keystone"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  install_python --requirement "$DEV/tools/keystone/requirements.txt"
  # Compiles just the modules that Keystone loads, which a test would otherwise wait for.
  env -u PYTHONDONTWRITEBYTECODE "$OUT/env/bin/python" -c 'import keystone.cmd.cli, keystone.server.flask.application'
}
