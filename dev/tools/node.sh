TITLE="Node $NODE_VERSION"
PINS=$NODE_VERSION
FILES=lib/conda.sh
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  conda_install "$OUT/env" "nodejs=$NODE_VERSION"
  # The environment's own bin would shadow the machine's openssl and more.
  mkdir "$OUT/bin"
  ln -s ../env/bin/{node,npm,npx} "$OUT/bin"
}
