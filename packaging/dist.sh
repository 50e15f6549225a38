#!/bin/sh
# dist.sh OS/ARCH… fills dist with an archive for each system, a .deb for each Linux, and their checksums.
# One commit and one version of Go give the same bytes.
set -eu
umask 022

fail() {
	echo "make dist: $1" >&2
	exit 1
}

tar=$(command -v gtar || echo tar)
"$tar" --version | grep -q GNU || fail "it needs GNU tar"
case $* in *linux/*) command -v dpkg-deb >/dev/null || fail "the packages for Linux need dpkg-deb" ;; esac
case $VERSION in [!0-9]* | *[!0-9A-Za-z.+-]* | '') fail "VERSION is \"$VERSION\", and must look like 1.2.0 or 1.2.0-rc1" ;; esac
for target in "$@"; do
	go tool dist list | grep -qxF "$target" || fail "TARGETS has $target, and takes the likes of linux/amd64"
done
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
mkdir dist

# deb TREE ARCH packs a tree where Debian has such things.
deb() {
	root=$work/deb
	sh "$1/install.sh" --destdir "$root" /usr >/dev/null
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	gzip -9n "$root"/usr/share/man/man*/*
	size=$(find "$root" -type f -exec cat {} + | wc -c)
	mkdir "$root/DEBIAN"
	# To dpkg it is a tilde that puts 1.2.0-rc1 before 1.2.0.
	sed "s/@VERSION@/$(echo "$VERSION" | tr - '~')/; s/@ARCH@/$2/; s/@SIZE@/$((size / 1024))/" packaging/control >"$root/DEBIAN/control"
	(cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "dist/loopsh_${VERSION}_$2.deb" >/dev/null
	rm -rf "$root"
}

for target in "$@"; do
	name=loopsh-$VERSION-${target%/*}-${target#*/}
	sh packaging/stage.sh "$work/$name" "$target"
	"$tar" -C "$work" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner --format=ustar -I 'gzip -n' -cf "dist/$name.tar.gz" "$name"
	case $target in linux/amd64 | linux/arm64) deb "$work/$name" "${target#*/}" ;; esac
	rm -rf "${work:?}/$name"
done

cd dist
sha256sum loopsh* >SHA256SUMS
ls -1
