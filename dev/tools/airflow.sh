TITLE=Airflow
PINS=python=$PYTHON_VERSION
FILES="lib/conda.sh tools/airflow"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  conda_install "$OUT/env" "$PINS" pip
  # The list is complete, so nothing is resolved. The tests import few of the modules, so none is compiled ahead.
  "$OUT/env/bin/python" -m pip install --no-deps --no-compile --no-cache-dir \
    --requirement "$DEV/tools/airflow/requirements.txt"
}
