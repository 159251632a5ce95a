# Debian's Chromium as $OUT/chromium, unpacked and not installed. For a machine that has none on PATH.
# shellcheck source=debian.sh
source "$DEV/tools/debian.sh"
TITLE=Chromium
FILES="tools/debian tools/debian.sh tools/chromium"

build() {
  read_package_lists
  unpack "$OUT/root" chromium fonts-liberation
  # The C library must be the one that belongs to the machine's loader.
  dpkg-deb --fsys-tarfile root/libc6_*.deb | tar --list | grep '\.so' | grep -v '/$' | (cd "$OUT/root" && xargs rm -f)
  cp "$DEV"/tools/chromium/* "$OUT"
}
