# Prints the path of the machine's own Pulumi, if it has one.
installed_pulumi() {
  local path
  type -a -p pulumi | while read -r path; do
    [[ $path == "$CACHE"/* ]] || echo "$path"
  done | sed -n 1p || true
}

# use_pulumi PART_DIR DATA_DIR: points Pulumi at state and settings in DATA_DIR, away from the user's own.
use_pulumi() {
  export PATH=$1/bin:$PATH
  # Pulumi rewrites each file's .attrs companion in place, and cannot load a stack whose companion a kill left empty.
  export PULUMI_HOME=$2/home PULUMI_BACKEND_URL="file://$2/state?metadata=skip"
  export PULUMI_CONFIG_PASSPHRASE='' PULUMI_SKIP_UPDATE_CHECK=true
  unset PULUMI_STACK PULUMI_CONFIG_PASSPHRASE_FILE
  [[ $PULUMI_HOME/plugins -ef $1/plugins ]] && return
  mkdir -p "$PULUMI_HOME" "$2/state"
  ln -sfn "$1/plugins" "$PULUMI_HOME/plugins"
}
