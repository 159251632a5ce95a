TITLE="the Spark Connect client $SPARK_4_VERSION"
PINS="python=$PYTHON_VERSION pyspark-client==$SPARK_4_VERSION"
FILES="lib/conda.sh tools/pyspark-client"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  install_python "pyspark-client==$SPARK_4_VERSION" --requirement "$DEV/tools/pyspark-client/requirements.txt"
}
