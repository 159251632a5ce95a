# A part is a directory of the cache, made by the recipe dev/tools/NAME.sh. A recipe sets:
#   TITLE     what the progress lines call it
#   PINS      the versions that it depends on
#   FILES     other files and directories under dev/ that it depends on
#   NEEDS     the parts that it is made from
#   COMMANDS  what the machine must have to make it
# and defines `build`, which fills $OUT and may use $SCRATCH.

load_recipe() {
  [[ -f $DEV/tools/$1.sh ]] || die "dev/tools has no recipe named $1"
  TITLE=$1 PINS='' FILES='' NEEDS='' COMMANDS=''
  # shellcheck source=/dev/null
  source "$DEV/tools/$1.sh"
}

part_key() (
  load_recipe "$1"
  cd "$DEV" || exit
  {
    echo "$PINS"
    # shellcheck disable=SC2086 # FILES is a list
    find "tools/$1.sh" $FILES -type f | LC_ALL=C sort | xargs cat
    for need in $NEEDS; do part_key "$need"; done
  } | digest
)

part_dir() { echo "$CACHE/parts/$1-$(part_key "$1")"; }

# conda records absolute paths, so a part is built in place and marked at the end, not renamed into place.
is_complete() { [[ -e $1/.complete ]]; }

# Prints the commands needed to make those of the given parts that are missing.
commands_for_parts() (
  for part in "$@"; do
    is_complete "$(part_dir "$part")" && continue
    load_recipe "$part"
    # shellcheck disable=SC2086 # both are lists
    printf '%s\n' $COMMANDS && commands_for_parts $NEEDS
  done
)

require_for_parts() {
  # shellcheck disable=SC2046 # one command a word
  require $(commands_for_parts "$@" | sort -u)
}

# get_in_background PART...: the caller waits for $GETTER, and calls stop_getter when it exits.
get_in_background() {
  # A process group of its own lets one signal reach the compilers and downloads too.
  set -m
  "$DEV/tools/get" "$@" </dev/null &
  GETTER=$!
  set +m
}

await_getter() {
  local status=0
  wait "$GETTER" || status=$?
  GETTER=''
  return "$status"
}

stop_getter() {
  [[ -n ${GETTER-} ]] || return 0
  kill -- "-$GETTER" 2>/dev/null || true
  await_getter 2>/dev/null || true
}
