#!/bin/sh
# stage.sh FOLDER [OS/ARCH] lays out all that is installed, with the script that installs it.
set -eu
umask 022

tree=$1
target=${2:-$(go env GOOS)/$(go env GOARCH)}
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
docs=$tree/share/doc/loopsh

# on OS/ARCH COMMAND… runs a command with the go command set to that system.
on() (
	export GOOS="${1%/*}" GOARCH="${1#*/}"
	shift
	"$@"
)

rm -rf "$tree"
mkdir -p "$docs" "$tree/share/loopsh"
on "$target" sh packaging/build.sh "$tree/bin"

date=$(git log -1 --format=%cs 2>/dev/null) || date=$(date -u +%F)
for program in loopsh loopcode; do
	on "$host" go run -tags manual,urfave_cli_no_docs "./cmd/$program" "$tree/share" "$VERSION" "$date"
done
cp gate/settings/settings.schema.json "$tree/share/loopsh"
cp -R README.md CHANGELOG.md docs "$docs"
cp packaging/install.sh "$tree"

# The programs are static, so they carry other people's code, whose notices go with it.
{
	echo "Go $(go env GOROOT)"
	on "$target" go list -deps -tags urfave_cli_no_docs -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/loopsh ./cmd/loopcode | LC_ALL=C sort -u
} | while read -r module folder; do
	find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | LC_ALL=C sort | while read -r notice; do
		printf '\n==== %s: %s\n\n' "$module" "${notice##*/}"
		cat "$notice"
	done
done >"$docs/third-party-notices.txt"

chmod -R u=rwX,go=rX "$tree"
