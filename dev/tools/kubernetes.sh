TITLE="Kubernetes $KUBERNETES_VERSION"
PINS="kubernetes-server=$KUBERNETES_VERSION kubernetes-client=$KUBERNETES_VERSION etcd=$ETCD_VERSION
  coredns=$COREDNS_VERSION runc=$RUNC_VERSION cni-plugins=$CNI_PLUGINS_VERSION jq=$JQ_VERSION"
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  # shellcheck disable=SC2086 # PINS is a list
  conda_install "$OUT/env" $PINS
  mkdir "$OUT/bin"
  ln -s ../env/bin/kubectl "$OUT/bin"
}
