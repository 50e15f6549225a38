package gate

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// reach returns what the sandbox has to know of the line.
func (c *trial) reach() action.Reach {
	r := action.Reach{ReadOnly: c.mode == action.Plan || c.onlyLooks(), SystemToolsOnly: c.Tool == action.Bash && !c.confined && c.onlyInstalled()}
	for _, f := range c.files {
		path := f.Path
		if f.Unknown {
			path = f.Under
		}
		switch {
		case path == "":
		case f.Access.Changes():
			r.Writes = append(r.Writes, path)
		default:
			if r.Reads = append(r.Reads, path); !f.Unknown && c.places.InTmp(f.Name) {
				r.Reads = append(r.Reads, f.Name) // a link there has to be brought along
			}
		}
		switch {
		case f.Unknown && (f.Access == program.Read || f.Access == program.Search):
			// It could be any file, so the line may see no secret that it does not name.
			r.HideSecretsIn = append(r.HideSecretsIn, c.places.Workspace()...)
			if path != "" && f.Tree {
				r.HideSecretsIn = append(r.HideSecretsIn, path)
			}
		case f.Access == program.Search && isFolder(path):
			r.HideSecretsIn = append(r.HideSecretsIn, path)
		}
		if c.secret(f) && !f.Unknown {
			r.VisibleSecrets = append(r.VisibleSecrets, path)
		}
	}
	r.Reads = append(r.Reads, scratchMentions(c.Input)...)
	for _, cmd := range c.commands {
		if name := filepath.Base(cmd.Words[0].Text); !strings.Contains(name, program.Hole) {
			r.Programs = append(r.Programs, name)
		}
		if cmd.Installs {
			r.HideSecretsIn = append(r.HideSecretsIn, c.places.Workspace()...)
		}
		if cmd.Needs.Has(action.Network) {
			for _, name := range cmd.Config {
				r.VisibleSecrets = append(r.VisibleSecrets, paths.Resolve(filepath.Join(c.places.Home, name)))
			}
		}
		switch {
		case !(cmd.Needs | cmd.Declared).Has(action.Repo):
		case cmd.Creates != nil:
			r.Repos = append(r.Repos, cmd.Creates.Path)
		case cmd.Dir == "":
			r.Repos = append(r.Repos, c.places.Root)
		default:
			r.Repos = append(r.Repos, paths.Resolve(cmd.Dir))
		}
	}
	for _, files := range []*[]string{&r.Reads, &r.Writes, &r.HideSecretsIn, &r.VisibleSecrets, &r.Repos, &r.Programs} {
		slices.Sort(*files)
		*files = slices.Compact(*files)
	}
	return r
}

// scratchMentions returns what looks like a path in /tmp anywhere in a line, such
// as in a program's text or a variable, where the walker sees no file.
func scratchMentions(line string) []string {
	const most = 32
	var paths []string
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`=:,;|&()<>{}\\", r) }) {
		if path := filepath.Clean(word); strings.HasPrefix(path, "/tmp/") && !strings.ContainsAny(word, "$*?[") && len(paths) < most {
			paths = append(paths, path)
		}
	}
	return paths
}

// onlyLooks reports whether the line is sure to change nothing, and would not notice a read-only workspace.
func (c *trial) onlyLooks() bool {
	// The text is a cheap stand-in for the tests of whether a file is writable.
	return c.fx.Unread == nil && len(c.fx.Doubts) == 0 && c.beyondReading() == "" && !strings.Contains(c.Input, "-w") &&
		!slices.ContainsFunc(c.commands, func(cmd *effects.Command) bool { return cmd.Kind != program.Reader })
}

// words returns those of each command.
func (c *trial) words() [][]string {
	all := make([][]string, len(c.commands))
	for i, cmd := range c.commands {
		all[i] = make([]string, len(cmd.Words))
		for j, word := range cmd.Words {
			all[i][j] = word.Text
		}
	}
	return all
}
