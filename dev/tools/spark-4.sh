TITLE="Spark $SPARK_4_VERSION"
PINS=$SPARK_4_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() { install_spark "$SPARK_4_VERSION"; }
