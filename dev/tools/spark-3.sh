TITLE="Spark $SPARK_3_VERSION"
PINS=$SPARK_3_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() { install_spark "$SPARK_3_VERSION"; }
