#!/bin/sh
# Copies the bin and share beside this script into a prefix, or takes them out of it.
set -eu
umask 022

usage() {
	echo "usage: install.sh [--uninstall] [--destdir FOLDER] PREFIX, such as ~/.local or /usr/local" >&2
	exit 2
}

fail() {
	echo "install.sh: $1" >&2
	exit 1
}

job=install destdir=
while [ $# -gt 1 ]; do
	case $1 in
	--uninstall) job=uninstall ;;
	--destdir) shift && destdir=$1 ;;
	*) usage ;;
	esac
	shift
done
case ${1:-} in
'' | -*) usage ;;
\~ | \~/*) prefix=$HOME${1#\~} ;; # zsh and sh leave the tilde in PREFIX=~/.local
/*) prefix=$1 ;;
*) fail "the prefix must be an absolute path, and is $1" ;;
esac
root=$destdir${prefix%/}

# The last two are folders that hold nothing but loopsh's.
parts='bin/loopsh bin/loopcode
share/man/man1/loopsh.1 share/man/man1/loopcode.1 share/man/man5/loopsh-settings.5
share/bash-completion/completions/loopsh share/bash-completion/completions/loopcode
share/zsh/site-functions/_loopsh share/zsh/site-functions/_loopcode
share/fish/vendor_completions.d/loopsh.fish share/fish/vendor_completions.d/loopcode.fish
share/loopsh share/doc/loopsh'

install() {
	from=$(dirname "$0")
	[ -f "$from/bin/loopsh" ] || fail "there is no bin/loopsh beside this script: in a checkout, run make install"
	# All is copied before anything is replaced, so a full disk leaves the old version whole.
	trap 'for part in $parts; do rm -rf "$root/$part.new$$"; done' EXIT
	for part in $parts; do
		{ mkdir -p "$root/${part%/*}" && cp -R "$from/$part" "$root/$part.new$$"; } ||
			fail "nothing was installed, as $root/$part cannot be written: choose another prefix, such as ~/.local, or use sudo"
		chmod -R u=rwX,go=rX "$root/$part.new$$"
	done
	# A rename leaves a running program its old file, and the next line finds a whole new one.
	for part in $parts; do
		[ ! -d "$root/$part" ] || rm -rf "${root:?}/$part"
		mv -f "$root/$part.new$$" "$root/$part"
	done
	echo "installed loopsh and loopcode in $root/bin"
	case $destdir:$PATH: in
	[!:]* | *:"${prefix%/}/bin":*) ;;
	*) echo "that folder is not on your PATH yet" ;;
	esac
}

uninstall() {
	[ -e "$root/bin/loopsh" ] || [ -e "$root/share/loopsh" ] || fail "loopsh is not installed in $root"
	state=${XDG_STATE_HOME:-$HOME/.local/state}/loopsh
	if grep -qsF "${root##*\'}/bin/loopsh" "$state"/shims/* "$state"/launchers/*; then # they quote an apostrophe
		fail "agents are set up with this loopsh, and would be left with no shell: first run loopsh uninstall"
	fi
	for part in $parts; do
		rm -rf "${root:?}/$part"
	done
	echo "removed loopsh and loopcode from $root; settings and state stay"
}

$job
