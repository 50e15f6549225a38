package workspace

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/internal/secrets"
	"loopsh/sandbox/internal/plan"
)

// knownSettings is a tool's settings file as it was last read.
type knownSettings struct {
	stamp string
	// copy has its text without credentials. It is empty if they could not be told apart.
	copy string
}

// settings returns the mounts that show the tools' settings without their credentials. It keeps the
// copies in dir. It also returns the files that could not be cleaned, which have to stay out of view.
func (v *Survey) settings(dir string) (mounts []plan.Mount, unclean []string, err error) {
	for _, name := range v.by.view.Settings {
		path := paths.Resolve(name)
		if v.Places.InWorkspace(path) || v.Places.InTmp(path) || v.Revealed(name) || v.Revealed(path) {
			mounts = append(mounts, v.symlinks(paths.Symlinks(name))...) // the line sees the real one, or none
			continue
		}
		stamp := fsutil.Stamp(path)
		if stamp == "" || v.Hides(name) {
			continue
		}
		known := v.by.settings[name]
		if known.stamp != stamp {
			known.stamp = stamp
			known.copy, err = cleanCopy(name, filepath.Join(dir, "settings"))
			if err != nil {
				return nil, nil, err
			}
			v.by.settings[name] = known
		}
		if known.copy == "" {
			unclean = append(unclean, path)
			continue
		}
		mounts = append(mounts, plan.Mount{Path: path, Kind: plan.Copy, Source: known.copy})
		if path != name {
			mounts = append(mounts, v.symlinks(paths.Symlinks(name))...)
		}
	}
	mounts, err = v.withAdditions(mounts, filepath.Join(dir, "settings"))
	return mounts, unclean, err
}

// cleanGitSettings returns the mounts that keep a remote's password from a line with a way out, and records the
// files in l. A view of a repository leaves the password out by itself.
func (v *Survey) cleanGitSettings(l *Layout, dir string) ([]plan.Mount, error) {
	if !plan.Under(v.Reach.HideSecretsIn, v.Places.Root) {
		return nil, nil
	}
	var mounts []plan.Mount
	for _, r := range v.repositories() {
		config := filepath.Join(r.Common, "config")
		kind := l.At(r.Common).Kind
		readOnly := kind == plan.Protected || kind == plan.ReadOnly
		if len(v.gitSecrets(r)) == 0 || isLink(config) || slices.Contains(l.Secrets, config) {
			continue
		}
		if kind == plan.GitView {
			l.Secrets = append(l.Secrets, config)
		}
		if !readOnly {
			continue
		}
		clean, err := cleanCopy(config, filepath.Join(dir, "settings"))
		if err != nil {
			return nil, err
		}
		m := plan.Mount{Path: config, Kind: plan.Copy, Source: clean}
		if clean == "" {
			m.Kind = plan.HiddenFile
		}
		mounts, l.Secrets = append(mounts, m), append(l.Secrets, config)
	}
	return mounts, nil
}

// cleaned returns the settings files that the line names, and that p shows with something left out.
func (v *Survey) cleaned(p plan.Plan) []string {
	return keep(v.Reach.Reads, func(path string) bool {
		m := p.At(path)
		if m.Kind != plan.Copy || m.Path != path {
			return false
		}
		original, _ := os.ReadFile(path) // a missing file has lost nothing
		shown, _ := os.ReadFile(m.Source)
		return !bytes.HasPrefix(shown, original)
	})
}

// withAdditions returns mounts, followed by those of the files that the view empties or adds text to.
func (v *Survey) withAdditions(mounts []plan.Mount, dir string) ([]plan.Mount, error) {
	for _, path := range v.by.view.Emptied {
		source, err := saveCopy(nil, dir)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, plan.Mount{Path: path, Kind: plan.Copy, Source: source})
	}
	for _, addition := range v.by.view.Additions {
		path := paths.Resolve(addition.Path)
		var text []byte
		if i := slices.IndexFunc(mounts, func(m plan.Mount) bool { return m.Path == path }); i >= 0 {
			text, _ = os.ReadFile(mounts[i].Source) // without it, the addition stands alone
		} else if mayExist(addition.Path) {
			continue // the line sees the real one, or none
		}
		source, err := saveCopy(append(text, addition.Text...), dir)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, plan.Mount{Path: path, Kind: plan.Copy, Source: source})
	}
	return mounts, nil
}

// cleanCopy writes a settings file without its credentials to dir, and returns the copy's path, or "".
func cleanCopy(name, dir string) (string, error) {
	text, err := os.ReadFile(name)
	clean, understood := secrets.WithoutCredentials(name, text)
	if err != nil || !understood {
		return "", nil //nolint:nilerr // what this user cannot read, a line does without
	}
	return saveCopy(clean, dir)
}

// saveCopy writes text to a file in dir. The name comes from the text, so that a changed file gives a changed plan.
func saveCopy(text []byte, dir string) (string, error) {
	path := filepath.Join(dir, fmt.Sprintf("%.12x", sha256.Sum256(text)))
	if mayExist(path) {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, text, 0o600)
}
