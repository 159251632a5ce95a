# The sandbox lives in a cgroup of its own, which it sees as the root. That is how `down` finds every process of it,
# and what keeps the pods' cgroups from spreading over the host.

CGROUP_ROOT=/sys/fs/cgroup

has_cgroup_v2() { [[ -e $CGROUP_ROOT/cgroup.controllers ]]; }

# Prints "CONTROLLERS PATH" for each v1 hierarchy. systemd's has only a name, but `runc exec` fails without it.
v1_hierarchies() { awk -F: '$2 != "" { print $2, $3 }' /proc/self/cgroup; }

# plan_cgroups NAME: prints the directories that the sandbox's cgroup will have.
plan_cgroups() {
  local controllers path mount_root mount_point
  if has_cgroup_v2; then
    # The caller's cgroup holds processes, so v2 does not let it hand controllers on to a child.
    echo "$CGROUP_ROOT/$1"
    return
  fi
  v1_hierarchies | while read -r controllers path; do
    read -r mount_root mount_point < <(findmnt -n -r -t cgroup -O "$controllers" -o FSROOT,TARGET) || continue
    path=${path#"${mount_root%/}"}
    echo "$mount_point${path%/}/$1"
  done
}

# join_cgroups LIST_FILE
join_cgroups() {
  local dir file
  while read -r dir; do
    mkdir -p "$dir"
    if ! has_cgroup_v2 && [[ -e $dir/cpuset.cpus ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$dir/../$file" >"$dir/$file"; done
    fi
    echo $$ >"$dir/cgroup.procs"
  done <"$1"
}

# mount_cgroups v1|v2: inside the cgroup namespace, on a fresh /sys.
mount_cgroups() {
  local controllers controller dir
  if [[ $1 == v2 ]]; then
    mount -t cgroup2 cgroup2 "$CGROUP_ROOT"
    for controller in $(<"$CGROUP_ROOT/cgroup.controllers"); do
      echo "+$controller" >"$CGROUP_ROOT/cgroup.subtree_control"
    done
    return
  fi
  mount -t tmpfs tmpfs "$CGROUP_ROOT"
  for controllers in $(v1_hierarchies | cut -d' ' -f1); do
    dir=${controllers#name=}
    mkdir "$CGROUP_ROOT/$dir"
    mount -t cgroup -o "$controllers" cgroup "$CGROUP_ROOT/$dir"
    for controller in ${dir//,/ }; do
      [[ -e $CGROUP_ROOT/$controller ]] || ln -s "$dir" "$CGROUP_ROOT/$controller"
    done
  done
}

# remove_cgroups LIST_FILE: ends the processes in them first. Fails while any is still dying.
remove_cgroups() {
  local dir status=0
  while read -r dir; do
    [[ -d $dir ]] || continue
    find "$dir" -name cgroup.procs -exec cat {} + | grep -vx 0 | xargs --no-run-if-empty kill -KILL || true
    find "$dir" -depth -type d -delete || status=1
  done <"$1" 2>/dev/null
  return "$status"
}
