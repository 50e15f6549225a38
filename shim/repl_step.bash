# Runs $1 as one line of an interactive shell. The line's bash first gets the state that the earlier lines
# left, and reports its own at the end. loopsh puts the reporter's path in LOOPSH_REPORTER, and joins these
# lines into one. Every command is behind "builtin", since the line may define functions of the same names.

# Prints each record's kind, name and text, each followed by a NUL. The kinds are those of nested.RecordKind.
LOOPSH_records() {
  builtin printf 'options\0\0'; builtin set +o; builtin shopt -p; builtin set +euvx;
  builtin printf '\0exit-trap\0\0'; builtin trap -p EXIT;
  builtin printf '\0traps-and-aliases\0\0'; builtin trap -p; builtin alias -p;
  builtin printf '\0dir-stack\0\0'; builtin dirs -l -p;
  builtin printf '\0job\0\0%s\0' "$!";
  for LOOPSH_NAME in "$@"; do builtin printf 'argument\0\0%s\0' "$LOOPSH_NAME"; done;
  # The list of names lacks an associative array that has no element yet.
  { builtin printf '. . %s\n' ALL_NAMES; builtin declare -A; } |
  while IFS=' =' builtin read -r _ _ LOOPSH_NAME _; do
    builtin printf 'variable\0%s\0' "$LOOPSH_NAME"; builtin declare -p -- "$LOOPSH_NAME"; builtin printf '\0';
  done;
  builtin declare -F |
  while IFS=' ' builtin read -r _ _ LOOPSH_NAME; do
    builtin printf 'function\0%s\0' "$LOOPSH_NAME"; builtin declare -f -- "$LOOPSH_NAME"; builtin printf '\0';
  done;
};

LOOPSH_TEXT=$(LOOPSH_records 2>/dev/null | "$LOOPSH_REPORTER" begun) || exit 126;
LOOPSH_TEXT=$LOOPSH_TEXT$'\n'$1;
shift;
trap '{ LOOPSH_records "$@" | "$LOOPSH_REPORTER" exited; } >/dev/null 2>&1' EXIT;
builtin eval -- "$LOOPSH_TEXT";
{
  LOOPSH_STATUS=${LOOPSH_STATUS-$?};
  LOOPSH_records "$@" | "$LOOPSH_REPORTER" finished || builtin :;
  builtin set +x;
  builtin trap - EXIT;
} >/dev/null 2>&1;
builtin exit "$LOOPSH_STATUS"
