package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
)

// lfsPointer matches the line of a pointer file that names the real contents.
var lfsPointer = lazy.Regexp(`(?m)^oid sha256:([0-9a-f]{64})$`)

// maxPointer is the size that a pointer file stays under.
const maxPointer = 1024

// saveLFS saves the files that some objects point to. Once no ref reaches those, git lfs prune deletes them.
func (p *pair) saveLFS(ctx context.Context, db scratch, ids []string) ([]Step, error) {
	folders := slices.DeleteFunc([]string{string(p.old.Dir), p.rest}, func(folder string) bool {
		return folder == "" || !isPresent(filepath.Join(folder, "lfs/objects"))
	})
	if len(folders) == 0 {
		return nil, nil
	}
	objects, err := db.lookUp(ctx, ids)
	if err != nil {
		return nil, err
	}
	var small []string
	for _, o := range objects {
		if o.kind == "blob" && o.size < maxPointer {
			small = append(small, o.id)
		}
	}
	out, err := db.run(ctx, git.Command{Args: []string{"cat-file", "--batch"}, Stdin: terminated(small, "\n")})
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, match := range lfsPointer().FindAllStringSubmatch(out, -1) {
		name := filepath.Join("lfs/objects", match[1][:2], match[1][2:4], match[1])
		saved, err := p.old.job.addFirst(folders, name)
		if err != nil {
			return steps, err
		}
		if saved != (blob{}) {
			steps = append(steps, Step{gitDir: p.old.common(), Kind: kindLFS, Name: text(name), Saved: saved})
		}
	}
	return steps, nil
}

// addFirst stores the regular file with a name in the first of some folders that has it. It need not exist.
func (g Git) addFirst(folders []string, name string) (blob, error) {
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		source, err := os.Open(path)
		if err != nil {
			return blob{}, err
		}
		defer source.Close()
		return g.add(source)
	}
	return blob{}, nil
}

// restoreLFS puts back those of the saved files that are missing.
func (g Git) restoreLFS(carriers []Step) error {
	for _, s := range ofKind(carriers, kindLFS) {
		if isPresent(s.path(string(s.Name))) {
			continue
		}
		if err := g.swapFile(s.gitDir, s.Name, Value{}, Value{Mode: unix.S_IFREG | 0o644, Blob: s.Saved}); err != nil {
			return err
		}
	}
	return nil
}
