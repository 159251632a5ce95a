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
