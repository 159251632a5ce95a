# Prints the directory of a Node that is new enough: the machine's, or else the cache's, which it fetches if need be.
node_bin_dir() {
  local version
  version=$(node --version 2>/dev/null) || version=v0
  version=${version#v}
  if ((${version%%.*} >= ${NODE_VERSION%%.*})); then
    dirname "$(command -v node)"
  else
    "$DEV/tools/get" node && echo "$(part_dir node)/bin"
  fi
}
