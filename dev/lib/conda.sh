# conda_install PREFIX ARGUMENT...
conda_install() {
  local prefix=$1
  shift
  # With a package cache each, parts do not wait for each other's lock, and an interrupted download spoils nothing.
  CONDA_PKGS_DIRS=$SCRATCH/packages MAMBA_REGISTER_ENVS=false micromamba create --yes --no-pyc \
    --root-prefix "$SCRATCH/mamba" --prefix "$prefix" --override-channels --channel conda-forge "$@"
  # An interrupted micromamba undoes its work and then reports success.
  compgen -G "$prefix/conda-meta/*.json" >/dev/null || die "micromamba installed nothing"
}

# install_spark VERSION: makes $OUT/spark a SPARK_HOME. pyspark holds all of Spark but R and the examples' jar.
install_spark() {
  conda_install "$SCRATCH/env" --no-deps "pyspark=$1"
  mv "$(dirname "$(find "$SCRATCH/env" -type d -path '*/pyspark/jars')")" "$OUT/spark"
  chmod +x "$OUT"/spark/bin/* "$OUT"/spark/sbin/*
  # Without this file Spark's scripts look for a source tree.
  echo "Spark $1" >"$OUT/spark/RELEASE"
}

# install_python PIP_ARGUMENT...: makes $OUT/env a Python with those packages. Each list is complete, so nothing is
# resolved. The tests import few of the modules, so none is compiled ahead.
install_python() {
  conda_install "$OUT/env" "python=$PYTHON_VERSION" pip
  "$OUT/env/bin/python" -m pip install --no-deps --no-compile --no-cache-dir "$@"
}

# maven_dependency GOAL ARGUMENT...: runs a goal of Maven's dependency plugin, with the machine's Maven if it has one.
maven_dependency() {
  if ! has mvn; then
    conda_install "$SCRATCH/maven" maven "openjdk=$JAVA_VERSION"
    export PATH=$SCRATCH/maven/bin:$PATH JAVA_HOME=$SCRATCH/maven/lib/jvm
  fi
  mvn --batch-mode "-Dmaven.repo.local=$SCRATCH/repository" "${@:2}" \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1"
}
