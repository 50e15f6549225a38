#!/bin/sh
# Installs this system's archive, its .deb and "make install" into scratch folders,
# uses each as a person would, and takes it out again. It needs Debian's tools and a working sandbox.
set -eu

checkout=$PWD
arch=$(go env GOHOSTARCH)
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT

fail() {
	echo "make distcheck: $1" >&2
	exit 1
}

# prints TEXT COMMAND… runs a command that must succeed and print the text.
prints() {
	want=$1
	shift
	got=$("$@" 2>&1) || fail "$* failed: $got"
	case $got in *"$want"*) ;; *) fail "$* did not print \"$want\": $got" ;; esac
}

# use PREFIX tries what is installed there, in a home of its own.
use() (
	unset XDG_STATE_HOME XDG_CONFIG_HOME LOOPSH_MODE LOOPSH_SETTINGS LOOPSH_WORKSPACE LOOPSH_SESSION
	HOME=$(mktemp -d "$scratch/home.XXXXXX")
	git init -q "$HOME/project"
	cd "$HOME/project"
	for program in loopsh loopcode; do
		prints "$program version $VERSION" "$1/bin/$program" --version
		! grep -qF -e "$checkout/cmd/" -e "$modules/" "$1/bin/$program" || fail "$program holds a path of this machine"
	done
	# loopcode looks for its loopsh before its model, and this one is not yet on PATH.
	"$1/bin/loopcode" -p hello 2>&1 </dev/null | grep -q 'no model is configured' || fail "loopcode did not get as far as its model"

	PATH=$1/bin:$PATH
	sh "$1/share/doc/loopsh/docs/demo.sh" "$1/bin/loopsh" >"$HOME/demo"
	for outcome in 'wrote out.txt' 'could not read ~/.ssh' "the user's own home did not change" 'TOKEN=[secret:TOKEN]' \
		'matches Bash(git push:*)' '+built'; do
		prints "$outcome" cat "$HOME/demo"
	done
	prints 42 loopsh run -- env sh -c 'echo $((6 * 7)) | tee answer'
	prints '"sandboxed":true' loopsh audit tail -n 1 --json
	prints Done loopsh install
	prints sandbox loopsh doctor
	if sh "$checkout/packaging/install.sh" --uninstall "$1" 2>/dev/null; then
		fail "loopsh was removed from under its shims"
	fi
	prints Done loopsh uninstall
	for page in loopsh loopcode loopsh-settings; do
		prints "$1/share/man" man -w "$page"
	done
)

left_nothing() {
	left=$(find "$1" ! -type d)
	[ -z "$left" ] || fail "uninstalling left $left"
}

modules=$(go env GOMODCACHE)
make -s dist TARGETS="linux/$arch"
(cd dist && sha256sum --check --strict SHA256SUMS)

echo "installing the archive"
tar -xzf dist/*.tar.gz -C "$scratch"
sh "$scratch"/loopsh-*/install.sh "$scratch/from the archive"
use "$scratch/from the archive"

echo "installing the package"
root=$scratch/root
mkdir -p "$root/var/lib/dpkg"
# A slim system tells dpkg to leave out documentation.
in_root() { dpkg --path-include='*' --root="$root" --log="$scratch/dpkg.log" --force-not-root --force-bad-path "$@"; }
prints bubblewrap dpkg-deb --field dist/*.deb Recommends
in_root --install dist/*.deb
[ -z "$(in_root --verify loopsh)" ] || fail "the package's files do not match its checksums"
use "$root/usr"
in_root --purge loopsh
mkdir -p "$root/usr"
left_nothing "$root/usr"

echo "installing from the checkout"
make -s install DESTDIR="$scratch/dest dir" PREFIX="/it's here"
prefix="$scratch/dest dir/it's here"
use "$prefix"
[ -z "$(cd dist/tree && find bin share -type f ! -exec cmp -s {} "$prefix/{}" \; -print)" ] || fail "install.sh does not copy all that is staged"
for program in loopsh loopcode; do
	cmp "$prefix/bin/$program" "$scratch/from the archive/bin/$program" || fail "two builds of $program differ"
done

echo "installing over a loopsh that is running a line"
mkdir -p "$scratch/busy/project"
(cd "$scratch/busy/project" && exec env -i HOME="$scratch/busy" PATH="$PATH" timeout 120 \
	"$prefix/bin/loopsh" -c 'touch started; until [ -e replaced ]; do sleep 0.1; done') &
line=$!
until [ -e "$scratch/busy/project/started" ]; do
	kill -0 $line || fail "the line did not start"
	sleep 0.1
done
sh dist/tree/install.sh "$prefix"
touch "$scratch/busy/project/replaced"
wait $line || fail "the line did not survive"

make -s uninstall DESTDIR="$scratch/dest dir" PREFIX="/it's here"
left_nothing "$scratch/dest dir"
echo "all three install, work and uninstall"
