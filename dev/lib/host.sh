# What the sandbox asks of the machine.

cannot_run_sandbox() {
  say "error: the sandbox $1."
  say "To use a cluster that you have (kind, k3d, Docker Desktop): npm start -- --context NAME"
  exit 1
}

require_linux_and_root() {
  [[ $(uname -sm) == "Linux x86_64" ]] || cannot_run_sandbox "needs Linux on x86-64, and this is $(uname -sm)"
  ((EUID == 0)) || cannot_run_sandbox "needs root"
}

require_sandbox_host() {
  require_linux_and_root
  require curl findmnt flock nsenter setsid unshare
  unshare --mount --net --pid --cgroup --fork true 2>/dev/null ||
    cannot_run_sandbox "needs to create namespaces, which in a container takes --privileged"
  [[ -d /proc/sys/net/bridge ]] || cannot_run_sandbox "needs a kernel module: run \`modprobe br_netfilter\`"

  local controller delegated=/sys/fs/cgroup/cgroup.subtree_control
  for controller in cpu memory pids; do
    [[ ! -e $delegated ]] || grep -qw "$controller" "$delegated" ||
      cannot_run_sandbox "needs a cgroup controller: run \`echo +$controller >$delegated\`"
  done
  case $(realpath -m "$CACHE") in
    /run/* | /var/lib/* | /var/log/*)
      die "the sandbox hides /run, /var/lib and /var/log from itself: set SPARK_OPERATOR_CACHE to a path elsewhere"
      ;;
  esac
}
