package gitview

import (
	"path"
	"slices"
	"strings"
)

// checkSwitches refuses the merge if the line or the person has switched to a branch that the other has moved or
// deleted. No ref has changed on both sides then, but the working tree would not match the branch,
// and its next commit would take back the difference.
func (m *merge) checkSwitches(changed []string) error {
	if !m.changesRefs(changed) || !m.changesRefs(differences(m.base, m.real)) {
		return nil
	}
	for _, sides := range [][2]snapshot{{m.real, m.next}, {m.next, m.real}} {
		switcher, other := sides[0], sides[1]
		for _, branch := range m.switchedTo(switcher, other) {
			value := m.refsWithStash(other, m.repo)[branch]
			moved := value != m.refsWithStash(m.base, m.repo)[branch]
			if moved && value != m.refsWithStash(switcher, m.repo)[branch] {
				return refuse("one git switched to %s while another changed that branch",
					strings.TrimPrefix(branch, "refs/heads/"))
			}
		}
	}
	return nil
}

func (m *merge) changesRefs(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return path.Base(name) == "HEAD" || m.dirs.kindOf(name) == refFile || m.dirs.kindOf(name) == tableFile
	})
}

// switchedTo returns the branches that a working tree is on in switcher, and neither in the base nor in other.
func (m *merge) switchedTo(switcher, other snapshot) (branches []string) {
	for _, dir := range gitDirsIn(switcher).of(m.repo) {
		head := m.headOf(switcher, dir)
		branch, onBranch := strings.CutPrefix(head, symbolic)
		if onBranch && head != m.headOf(m.base, dir) && head != m.headOf(other, dir) {
			branches = append(branches, branch)
		}
	}
	return branches
}

// headOf returns the value of a git folder's HEAD, or "" if the snapshot lacks that folder.
func (m *merge) headOf(files snapshot, dir string) string {
	head := files[path.Join(dir, "HEAD")]
	if m.reftable && head != nil {
		return m.refsWithStash(files, dir)["HEAD"]
	}
	return strings.TrimSpace(head.text())
}
