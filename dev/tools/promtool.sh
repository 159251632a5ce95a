# Debian's promtool as $OUT/promtool. conda-forge's Prometheus comes without it.
# shellcheck source=debian.sh
source "$DEV/tools/debian.sh"
TITLE=promtool
FILES="tools/debian tools/debian.sh"

build() {
  read_package_lists
  unpack "$SCRATCH/unpacked/root" prometheus
  cp "$SCRATCH/unpacked/root/usr/bin/promtool" "$OUT"
}
