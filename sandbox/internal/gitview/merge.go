package gitview

import (
	"context"
	"crypto"
	"os"
	"path"
	"slices"

	"loopsh/internal/git"
	"loopsh/sandbox/internal/workspace"
)

// A merge works out and makes the changes to one repository and its linked working trees.
type merge struct {
	*application
	repo string
	// next is the application's, less what is not to be applied.
	next snapshot
	// real is the real git folder, as it was last read.
	real snapshot
	// edits are what is to become of real. A nil file is removed.
	edits map[string]*file
	held  workspace.Held
	// tips are the objects that the edits name, and known those that the real refs name already.
	tips  []string
	known map[string]bool
	// awaited has the types that new objects state for those that have not been imported.
	awaited map[string]string

	// The rest is the repository's format. hash is 0 until that has been read.
	hash              crypto.Hash
	reftable, partial bool
}

func (a *application) newMerge(repo string, next snapshot) *merge {
	return &merge{application: a, repo: repo, next: next, awaited: map[string]string{}}
}

// in returns the name of a file of the repository.
func (m *merge) in(rest string) string { return path.Join(m.repo, rest) }

// merged returns what the real repository is going to have.
func (m *merge) merged(name string) *file {
	if f, edited := m.edits[name]; edited {
		return f
	}
	return m.real[name]
}

// isNew and isRemoved tell what the line has done to a git folder.
func (m *merge) isNew(dir string) bool     { return m.base[path.Join(dir, "HEAD")] == nil }
func (m *merge) isRemoved(dir string) bool { return m.next[path.Join(dir, "HEAD")] == nil }

func (m *merge) run(changed []string) error {
	m.noteCompaction()
	objects := m.newObjects()
	if len(changed)+len(objects) == 0 {
		return nil
	}
	if err := m.readFormat(); err != nil {
		return err
	}
	if err := m.importObjects(objects); err != nil {
		return err
	}
	if err := m.checkWhole(); err != nil {
		return err
	}
	changed, err := m.screen(changed)
	if err != nil || len(changed) == 0 {
		return err
	}
	return m.commit(changed)
}

// planEdits reads the real repository, and finds and checks the edits.
func (m *merge) planEdits(changed []string) (err error) {
	m.edits, m.known, m.tips = map[string]*file{}, map[string]bool{}, nil
	m.real, _, err = m.view.readReal()
	if err != nil {
		return err
	}
	for _, name := range changed {
		if err := m.mergeFile(name); err != nil {
			return err
		}
	}
	for _, dir := range m.dirs.of(m.repo) {
		if err := m.mergeRefs(dir, changed); err != nil {
			return err
		}
	}
	if err := m.checkSwitches(changed); err != nil {
		return err
	}
	if slices.Contains(changed, m.in("shallow")) {
		m.needWholeHistory()
	}
	return m.checkEdits()
}

// readFormat finds out how the repository is stored, which no line may change.
func (m *merge) readFormat() error {
	config := m.base[m.in("config")]
	if config == nil {
		config = m.next[m.in("config")]
	} else if !config.isRegular() {
		data, _ := os.ReadFile(m.view.real(m.in("config"))) // it is the person's symlink
		config = newFile(string(data))
	}
	settings, err := m.parseSettings(m.in("config"), config)
	if err != nil {
		return err
	}
	m.hash, m.reftable = settings.ObjectHash(), settings.Get("extensions.refstorage").Value == "reftable"
	m.partial = slices.ContainsFunc(settings, func(s git.Setting) bool {
		return s.Key == "extensions.partialclone" || s.Pattern() == "remote.*.promisor"
	})
	if m.isNew(m.repo) {
		return m.tx.makeFolder(m.in("objects/pack"))
	}
	return nil
}

func (m *merge) parseSettings(name string, config *file) (git.Settings, error) {
	if config.text() == "" {
		return nil, nil
	}
	settings, err := m.view.git.ParseSettings(context.Background(), config.text())
	if git.Refused(err) {
		return nil, refuse("%s cannot be read (%v)", m.view.display(name), err)
	}
	return settings, err
}

// newScratch returns a scratch repository whose objects are named as the real one's are.
func (m *merge) newScratch(settings ...git.Setting) (git.Scratch, error) {
	return m.view.newScratch(m.hash, settings...)
}

func (v *View) newScratch(hash crypto.Hash, settings ...git.Setting) (git.Scratch, error) {
	settings = append(settings, git.Setting{Key: "core.repositoryformatversion", Value: "1"})
	if hash == crypto.SHA256 {
		settings = append(settings, git.Setting{Key: "extensions.objectformat", Value: "sha256"})
	}
	return v.git.NewScratch(v.scratch(), settings)
}

// noteCompaction tells a line that has run git gc or git repack, which write this file, what they could not do.
func (m *merge) noteCompaction() {
	name := m.in("objects/info/packs")
	err := m.liveRoot.Remove(name)
	if err == nil && !m.isNew(m.repo) {
		m.note("%s was not compacted or pruned, as a confined line cannot remove objects; "+
			"the user's own git gc does that", m.view.display(m.repo))
	}
}

// isFile reports whether name was or is something other than a folder.
func (m *merge) isFile(name string) bool {
	was, is := m.base[name], m.next[name]
	return (was != nil && !was.isDir()) || (is != nil && !is.isDir())
}

func (m *merge) mergeFile(name string) error {
	base, next, current := m.base[name], m.next[name], m.real[name]
	dir, _ := m.dirs.split(name)
	kind := m.dirs.kindOf(name)
	switch {
	case !m.isNew(dir) && !m.isRemoved(dir) && m.real[path.Join(dir, "HEAD")] == nil:
		return conflict(m.view.display(dir))
	case m.isRemoved(dir):
		return m.mergeRemoved(name)
	case !m.isFile(name):
		if current == nil || current.isDir() {
			m.edits[name] = next
		}
	case kind == refFile, kind == tableFile: // see mergeRefs
	case kind == settingsFile:
		return m.mergeSettings(name)
	case kind == indexFile && next != nil:
		return m.mergeIndex(name)
	case kind == sharedIndexFile && (next == nil || current != nil): // git removes the old ones by itself
	case kind == logFile:
		return m.mergeLog(name)
	case kind == listFile:
		m.edits[name] = mergeLines(base, next, current, wholeLine)
	case kind == lastWriterFile, same(base, current), same(next, current):
		m.edits[name] = next
	default:
		return conflict(m.view.display(name))
	}
	return nil
}

// mergeRemoved removes a file of a linked working tree, unless the person has moved that tree on.
func (m *merge) mergeRemoved(name string) error {
	kind, current := m.dirs.kindOf(name), m.real[name]
	if current != nil && (kind == refFile || kind == tableFile) && !same(m.base[name], current) {
		return conflict(m.view.display(name))
	}
	m.edits[name] = nil
	return nil
}
