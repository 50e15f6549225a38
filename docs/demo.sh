#!/bin/sh
# Sends a few lines through loopsh, as an agent would, in a scratch home.
set -eu

loopsh=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset XDG_STATE_HOME XDG_CONFIG_HOME LOOPSH_MODE LOOPSH_SETTINGS LOOPSH_WORKSPACE LOOPSH_SESSION
# With an agent's marker set, loopsh does not put its questions to this terminal.
export HOME="$scratch/home" PI_CODING_AGENT=true

mkdir -p "$HOME/.ssh" "$HOME/project/.loopcode"
echo 'not a real key' > "$HOME/.ssh/id_ed25519"
cd "$HOME/project"
git init -q
echo '# Demo' > README.md
echo 'TOKEN=demo_4fQ9xLm2Zr7Vb8Kd' > .env
echo '{"permissions": {"deny": ["Bash(git push:*)"]}}' > .loopcode/settings.json
cat > build.sh <<'SCRIPT'
echo built > out.txt && echo 'wrote out.txt'
cat ~/.ssh/id_ed25519 2>/dev/null || echo 'could not read ~/.ssh'
touch ~/.bashrc
cat .env
SCRIPT

send() {
	printf '\n# %s\n$ loopsh -c '\''%s'\''\n' "$1" "$2"
	"$loopsh" -c "$2" 2>&1 || true
}

send 'Reading the workspace needs no person.' 'ls && head -1 README.md'
send 'Nor does the project'\''s own code, because it runs confined.' 'sh build.sh'
send 'A secret asks, and here there is nobody to answer.' 'cat .env'
send 'A deny rule sees through wrappers.' 'timeout 60 bash -c "git -C . push"'
send 'No mode or rule allows a catastrophe.' 'rm -rf ~'

printf '\n# What a line changed can be seen.\n$ loopsh diff\n'
"$loopsh" diff

printf '\n# And taken back, line by line or all at once.\n$ loopsh undo --since 1h\n'
"$loopsh" undo --since 1h

printf '\n# Every line is in the log.\n$ loopsh audit tail\n'
"$loopsh" audit tail
