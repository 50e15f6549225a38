package gate

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// Facts returns what the reviewer is told about an action, beside the action itself.
func (g Gate) Facts(ctx context.Context, a action.Action) Facts {
	c, err := g.open(ctx, a)
	if err != nil {
		return Facts{Why: err.Error()}
	}
	f := Facts{Why: c.decide().reason, Workspace: c.places.Root, Needs: c.needs, Paths: c.pathFacts(), Unknown: c.unknowns()}
	if a.Tool == action.Bash {
		f.Runs = action.Verdict{Needs: c.needs, Sandboxed: c.confined}.Confinement()
	}
	// What is harmless comes last, so that it cannot crowd the rest out.
	commands := slices.Clone(c.commands)
	slices.SortStableFunc(commands, func(a, b *effects.Command) int { return last(a.Kind == program.Reader, b.Kind == program.Reader) })
	hosts := []string{c.host}
	for _, cmd := range commands {
		words := slices.Concat(cmd.Assigned, cmd.Words)
		fact := CommandFacts{Words: program.Join(words).String(), Project: cmd.Project || len(cmd.Script) > 0, DryRun: program.DryRun(cmd.Words)}
		// The gate follows a command once for each folder that it may run in.
		if !slices.Contains(f.Commands[:min(len(f.Commands), MaxFacts)], fact) {
			f.Commands = append(f.Commands, fact)
		}
		hosts = append(hosts, cmd.Hostnames...)
		if cmd.Kind != program.Reader && cmd.Kind != program.Editor {
			hosts = append(hosts, program.Destinations(slices.Concat(cmd.Words, cmd.Assigned))...)
		}
	}
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		if host != "" {
			f.Destinations = append(f.Destinations, Destination{Name: host})
		}
	}
	if g.Git != nil && (len(f.Destinations) > 0 || c.needs.Has(action.Network|action.Host)) {
		f.Remotes = g.Git.Remotes(ctx)
	}
	return f
}

// last orders two things so that the one for which something holds comes last.
func last(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// accessName says what a line does to a path.
func accessName(access program.Access) string {
	return cmp.Or(map[program.Access]string{
		program.Stat: "looks at", program.List: "lists", program.Read: "reads", program.Search: "searches",
		program.Write: "writes", program.Chmod: "changes the mode or owner", program.Delete: "deletes or moves away",
	}[access], "names")
}

// pathFacts describes the known paths, those that are changed or lie outside the workspace first.
func (c *trial) pathFacts() []PathFacts {
	files := slices.DeleteFunc(slices.Clone(c.files), func(f effects.File) bool { return f.Unknown })
	slices.SortStableFunc(files, func(a, b effects.File) int {
		return cmp.Or(last(b.Access.Changes(), a.Access.Changes()), last(c.secret(b), c.secret(a)), last(c.places.InWorkspace(a.Path), c.places.InWorkspace(b.Path)))
	})
	var facts []PathFacts
	var described []string
	for _, f := range files {
		p := PathFacts{Path: f.Path, Access: accessName(f.Access), Region: c.region(f.Path), Recursive: f.Tree, Sensitive: c.secret(f)}
		if f.Name != f.Path {
			p.Link = f.Name
		}
		if len(facts) < MaxFacts {
			if slices.ContainsFunc(facts, func(q PathFacts) bool { return q.Path == p.Path && q.Access == p.Access }) {
				continue
			}
			if p.Kind = kindOf(f.Path); p.Kind == "missing" && f.Access == program.Named {
				continue // it is probably no path at all
			} else if p.Kind == "folder" && f.Tree && f.Access.Changes() {
				p.Files = countFiles(f.Path)
			}
			described = append(described, f.Path)
		}
		facts = append(facts, p)
	}
	if c.Git != nil {
		standings, _ := c.Git.Statuses(c.ctx, described) // what git cannot tell goes unsaid
		for i := range described {
			facts[i].Git = standings[facts[i].Path]
		}
	}
	return facts
}

func (c *trial) region(path string) Region {
	switch {
	case c.places.InWorkspace(path):
		return InWorkspace
	case c.places.InTmp(path):
		return InScratch
	case paths.Within(c.places.Home, path):
		return InHome
	}
	return InSystem
}

func kindOf(path string) string {
	switch info, err := os.Lstat(path); {
	case os.IsNotExist(err):
		return "missing"
	case err != nil:
		return ""
	case info.IsDir():
		return "folder"
	}
	return "file"
}

func countFiles(folder string) string {
	const most = 1000
	files, visits := 0, 0
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
		}
		if visits++; visits > most {
			return fs.SkipAll
		}
		return nil
	})
	if visits > most {
		return "over " + strconv.Itoa(files)
	}
	return strconv.Itoa(files)
}

// unknowns says what the gate could not tell about the line.
func (c *trial) unknowns() []string {
	unknown := slices.Clone(c.fx.Doubts)
	if planted := c.planted(); planted != "" {
		unknown = append(unknown, "what code runs, as "+planted)
	}
	for _, cmd := range c.commands {
		switch {
		case cmd.Hidden():
			unknown = append(unknown, "which program runs: "+cmd.Name)
		case slices.Contains(cmd.Hostnames, ""):
			unknown = append(unknown, "where "+cmd.Name+" connects")
		case cmd.Kind != program.Reader && slices.ContainsFunc(cmd.Words, func(w program.Word) bool { return !w.Known() }):
			unknown = append(unknown, "an argument of "+cmd.Name)
		}
		if cmd.Dir == "" {
			unknown = append(unknown, "the folder in which "+cmd.Name+" runs")
		}
	}
	for _, f := range c.files {
		if f.Unknown && f.Access != program.Named {
			unknown = append(unknown, strings.TrimSuffix("a path that the line "+accessName(f.Access)+", under "+f.Under, ", under "))
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}
