# $OUT/ticks, which prints the ticks that Kubeflow's cron parser gives an expression.
TITLE="robfig/cron $ROBFIG_CRON_VERSION"
PINS=$ROBFIG_CRON_VERSION
FILES="lib/conda.sh tools/robfig-cron"
has go || COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  if ! has go; then
    conda_install "$SCRATCH/go" go-nocgo
    PATH=$SCRATCH/go/bin:$PATH
  fi
  export CGO_ENABLED=0 GOWORK=off GOTMPDIR=$SCRATCH
  cp -r "$DEV/tools/robfig-cron" module
  cd module || exit
  go mod init ticks
  go get "github.com/robfig/cron/v3@v$PINS"
  go build -buildvcs=false -o "$OUT/ticks" .
}
