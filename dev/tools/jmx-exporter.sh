TITLE="the JMX exporter $JMX_EXPORTER_VERSION"
PINS=io.prometheus.jmx:jmx_prometheus_javaagent:$JMX_EXPORTER_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  maven_dependency copy "-Dartifact=$PINS" "-DoutputDirectory=$OUT" -Dmdep.stripVersion
}
