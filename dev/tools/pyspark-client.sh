TITLE="the Spark Connect client $SPARK_4_VERSION"
PINS="python=$PYTHON_VERSION pyspark-client==$SPARK_4_VERSION"
FILES="lib/conda.sh tools/pyspark-client"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  conda_install "$OUT/env" "python=$PYTHON_VERSION" pip
  "$OUT/env/bin/python" -m pip install --no-deps --no-compile --no-cache-dir "pyspark-client==$SPARK_4_VERSION" \
    --requirement "$DEV/tools/pyspark-client/requirements.txt"
}
