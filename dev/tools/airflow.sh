TITLE=Airflow
PINS=python=$PYTHON_VERSION
FILES="lib/conda.sh tools/airflow"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  install_python --requirement "$DEV/tools/airflow/requirements.txt"
}
