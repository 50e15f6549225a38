package paths

import (
	"path/filepath"
	"strings"
)

// systemPaths are the parts of the system that programs need, and that hold nobody's data. Files in /etc are named
// where they may be symlinks to somewhere else. All of macOS's /System would be too much: the homes are in it.
const systemPaths = `
	usr etc opt sys bin sbin lib lib32 lib64 libx32 nix gnu snap home/linuxbrew/.linuxbrew
	etc/resolv.conf etc/hosts etc/localtime etc/ssl/certs usr/local
	run/current-system run/opengl-driver
	var/cache/fontconfig var/lib/alternatives var/lib/apt/lists var/lib/ca-certificates var/lib/dpkg var/lib/gems
	var/lib/ghc var/lib/pacman/local var/lib/rpm var/lib/texmf
	Applications Library System/Applications System/Cryptexes System/Library System/Volumes/Preboot System/iOSSupport
	var/db/dyld var/db/timezone var/db/xcode_select_link var/select`

func (b *viewBuilder) addSystem() {
	for name := range strings.FieldsSeq(systemPaths) {
		b.addSystemPath("/" + name)
	}
	for _, path := range []string{"/var/run", "/var/lock"} {
		b.view.Links = append(b.view.Links, b.follow(path).links...)
	}
	b.system = sorted(b.view.ReadOnly)
	b.view.Inputs = append(b.view.Inputs, "/", "/etc/resolv.conf", Resolve("/etc/resolv.conf"), "/run/current-system")
}

// addSystemPath shows path, less any homes in it.
func (b *viewBuilder) addSystemPath(path string) {
	r := b.follow(path)
	if !exists(r.target) {
		return
	}
	b.view.Links = append(b.view.Links, r.links...)
	switch {
	case r.untrusted, r.target == b.places.Home, filepath.Base(r.target) == "home":
	case !Within(r.target, b.places.Home):
		b.view.ReadOnly = append(b.view.ReadOnly, r.target)
	case !b.seen[r.target]:
		b.seen[r.target] = true
		for _, child := range glob(r.target, "*") {
			b.addSystemPath(child)
		}
	}
}
