TITLE="the JMX exporter $JMX_EXPORTER_VERSION"
PINS=io.prometheus.jmx:jmx_prometheus_javaagent:$JMX_EXPORTER_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  if ! has mvn; then
    conda_install "$SCRATCH/maven" maven "openjdk=$JAVA_VERSION"
    export PATH=$SCRATCH/maven/bin:$PATH JAVA_HOME=$SCRATCH/maven/lib/jvm
  fi
  mvn --batch-mode "-Dmaven.repo.local=$SCRATCH/repository" "-Dartifact=$PINS" "-DoutputDirectory=$OUT" \
    -Dmdep.stripVersion org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy
}
