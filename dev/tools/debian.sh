# Packages of the machine's own distribution, unpacked and never installed: installing containerd would start a service
# and can remove Docker's. $OUT/bin runs the node's programs, and $OUT/base is the root file system of the images.
TITLE="containerd, iptables and a base system"
PINS=$(grep -s -E '^(ID|VERSION_ID)=' /etc/os-release || true)
FILES=tools/debian
COMMANDS="apt-get dpkg-deb"

private_apt() {
  apt-get --yes --config-file "$DEV/tools/debian/apt.conf" -o "Dir::State::Lists=$SCRATCH/lists" \
    -o "Dir::State::status=$SCRATCH/status" -o "Dir::State::extended_states=$SCRATCH/extended-states" \
    -o "Dir::Cache=$SCRATCH" "$@"
}

read_package_lists() {
  mkdir -p "$SCRATCH/lists/partial"
  touch "$SCRATCH/status"
  # One unreachable source should not matter: a package that is really missing fails later.
  private_apt update || true
}

# unpack ROOT PACKAGE...: apt sees nothing as installed, so it brings every dependency.
unpack() {
  local root=$1 archives dir package
  shift
  archives=$SCRATCH/$(basename "$root")
  mkdir -p "$archives/partial"
  private_apt -o "Dir::Cache::Archives=$archives" install --download-only --no-install-recommends "$@"
  for dir in bin sbin lib lib64; do
    mkdir -p "$root/usr/$dir"
    ln -s "usr/$dir" "$root/$dir"
  done
  for package in "$archives"/*.deb; do
    dpkg-deb --fsys-tarfile "$package" |
      tar -x -C "$root" --keep-directory-symlink --exclude='./usr/share/'{doc,info,locale,man}
  done
}

build() {
  mkdir "$OUT/bin"
  read_package_lists
  unpack "$OUT/node" containerd iptables busybox-static
  unpack "$OUT/base" base-files bash coreutils dash findutils grep gzip hostname libc-bin libnss-wrapper libstdc++6 \
    mawk procps sed tar tini
  ln -s mawk "$OUT/base/usr/bin/awk"

  local name
  ln -s ../node/usr/bin/{busybox,containerd,containerd-shim-runc-v2,ctr} "$OUT/bin"
  for name in ip{,6}tables{,-save,-restore}; do install "$DEV/tools/debian/iptables" "$OUT/bin/$name"; done
}
