# Paths, messages, locks and prerequisites. `dev/start --context` runs on macOS too, so this keeps to bash 3.2.

DEV=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
PROJECT=$(dirname "$DEV")
CACHE=${SPARK_OPERATOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pulumi-spark-operator}
[[ $CACHE == /* ]] || CACHE=$PWD/$CACHE
# Scripts change directory before they call each other.
export SPARK_OPERATOR_CACHE=$CACHE

# shellcheck source=../versions.sh
source "$DEV/versions.sh"

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

show_log() {
  say "--- the end of $1"
  tail -n "${2:-25}" "$1" >&2
}

# A short hash of standard input.
digest() { if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -c1-12; }

# lock NAME [WAIT_MESSAGE]: takes a lock on descriptor 9. It is free once this shell and its children have closed that.
lock() {
  mkdir -p "$CACHE/locks"
  exec 9>"$CACHE/locks/$1"
  if has flock; then
    flock --nonblock 9 && return
    [[ -z ${2-} ]] || say "$2"
    flock 9
  else
    perl -e 'open(my $file, ">&=", 9) or die $!; flock($file, 2) or die $!'
  fi
}

how_to_get() {
  case $1 in
    micromamba) echo "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" ;;
    go) echo "install Go 1.24 or later, see https://go.dev/doc/install" ;;
    kubectl) echo "see https://kubernetes.io/docs/tasks/tools/" ;;
    apt-get | dpkg-deb) echo "use Debian or Ubuntu, or your own cluster: npm start -- --context NAME" ;;
    flock | unshare | nsenter | setsid | findmnt) echo "apt-get install util-linux" ;;
    *) echo "apt-get install $1" ;;
  esac
}

# require COMMAND...: names all that are missing, then fails.
require() {
  local name missing=0
  for name in "$@"; do
    has "$name" && continue
    say "error: $name is missing: $(how_to_get "$name")"
    missing=1
  done
  ((missing == 0)) || exit 1
}
