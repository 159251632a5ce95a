# Traefik and socat in $OUT/bin, and the standard CRDs of the Gateway API in $OUT/gateway-crds.
TITLE="Traefik $TRAEFIK_VERSION and the Gateway API"
PINS="$TRAEFIK_VERSION $SOCAT_VERSION $GATEWAY_API_VERSION"
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  conda_install "$OUT/env" "traefik=$TRAEFIK_VERSION" "socat=$SOCAT_VERSION"
  mkdir "$OUT/bin" "$OUT/gateway-crds"
  ln -s ../env/bin/{socat,traefik} "$OUT/bin"

  if ! has go; then
    conda_install "$SCRATCH/go" go-nocgo
    PATH=$SCRATCH/go/bin:$PATH
  fi
  local module=sigs.k8s.io/gateway-api@v$GATEWAY_API_VERSION
  GOMODCACHE=$SCRATCH/modules GOWORK=off go mod download -modcacherw "$module"
  # The directory also holds an admission policy, which only guards upgrades.
  grep --files-with-matches '^kind: CustomResourceDefinition' "modules/$module"/config/crd/standard/*.yaml |
    xargs cp --target-directory "$OUT/gateway-crds"
}
