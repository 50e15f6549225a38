package gate

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// Facts returns what the reviewer is told about an action, beside the action itself.
// The lists have the riskiest items first, since the reviewer sees only MaxFacts of each.
func (g Gate) Facts(ctx context.Context, act action.Action) Facts {
	j, a, err := g.analyze(ctx, act)
	if err != nil {
		return Facts{Why: err.Error()}
	}
	f := Facts{
		Why: j.decide(a).reason, Workspace: a.places.Root, Needs: a.needs, Commands: commandFacts(a),
		Paths: pathFacts(a, j.policy.git), Destinations: destinations(a), Unknown: unknowns(a),
		Loss: describeLoss(a, j.policy.git),
	}
	if a.Tool == action.Bash {
		f.Runs = action.Verdict{Needs: a.needs, Sandboxed: a.confined, Remote: a.remoteGrant(false)}.Confinement()
		f.Grants = slices.Clone(a.grants)
		slices.SortStableFunc(f.Grants, func(x, y action.Grant) int {
			return trueFirst(x.Access == action.WriteAccess, y.Access == action.WriteAccess)
		})
	}
	if g.Git != nil && (len(f.Destinations) > 0 || a.needs.Has(action.Network|action.Host|action.Remote)) {
		f.Remotes = g.Git.Remotes(ctx)
	}
	return f
}

// trueFirst is a comparison for sorting that puts true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func commandFacts(a *analysis) []CommandFacts {
	commands := slices.Clone(a.commands)
	slices.SortStableFunc(commands, func(x, y *effects.Command) int {
		return trueFirst(x.Kind != program.Reader, y.Kind != program.Reader)
	})
	var facts []CommandFacts
	for _, cmd := range commands {
		fact := CommandFacts{
			Words:   program.Join(slices.Concat(cmd.Assigned, cmd.Words)).String(),
			Project: cmd.ProjectCode || len(cmd.Script) > 0,
			DryRun:  program.DryRun(cmd.Words),
		}
		// A command appears once for each folder that it may run in.
		if !slices.Contains(facts[:min(len(facts), MaxFacts)], fact) {
			facts = append(facts, fact)
		}
	}
	return facts
}

func destinations(a *analysis) []Destination {
	names := append(a.hostnames(), a.hostname)
	for _, cmd := range a.commands {
		if cmd.Kind != program.Reader && cmd.Kind != program.Editor {
			names = append(names, program.Destinations(slices.Concat(cmd.Words, cmd.Assigned))...)
		}
	}
	var found []Destination
	for _, name := range sortedSet(names) {
		if name != "" {
			found = append(found, Destination{Name: name})
		}
	}
	return found
}

// pathFacts describes the known paths. It looks on disk, and asks git, only about those that will be shown.
func pathFacts(a *analysis, git *gitCache) []PathFacts {
	files := slices.DeleteFunc(slices.Clone(a.files), func(f effects.File) bool { return f.Unknown })
	slices.SortStableFunc(files, func(x, y effects.File) int {
		return cmp.Or(
			trueFirst(x.Access.Changes(), y.Access.Changes()),
			trueFirst(a.secrets.accessedBy(x), a.secrets.accessedBy(y)),
			trueFirst(!a.places.InWorkspace(x.Path), !a.places.InWorkspace(y.Path)),
		)
	})
	var facts []PathFacts
	var shown []string
	for _, f := range files {
		p := PathFacts{
			Path: f.Path, Access: accessName(f.Access), Region: regionOf(a.places, f.Path),
			Recursive: f.Tree, Sensitive: a.secrets.accessedBy(f),
		}
		if f.Name != f.Path {
			p.Link = f.Name
		}
		if len(facts) < MaxFacts {
			if slices.ContainsFunc(facts, func(q PathFacts) bool { return q.Path == p.Path && q.Access == p.Access }) {
				continue
			}
			p.Kind = kindOf(f.Path)
			if p.Kind == Missing && f.Access == program.Named {
				continue // it is probably no path at all
			}
			if p.Kind == Folder && f.Tree && f.Access.Changes() {
				p.Files = countFiles(f.Path)
			}
			shown = append(shown, f.Path)
		}
		facts = append(facts, p)
	}
	statuses := git.statuses(shown...)
	for i, path := range shown {
		facts[i].Git = statuses[path]
	}
	return facts
}

// accessName says what a line does to a path.
func accessName(access program.Access) string {
	names := map[program.Access]string{
		program.Stat: "looks at", program.List: "lists", program.Read: "reads", program.Search: "searches",
		program.Write: "writes", program.Chmod: "changes the mode or owner", program.Delete: "deletes or moves away",
	}
	return cmp.Or(names[access], "names")
}

func regionOf(places paths.Places, path string) Region {
	switch {
	case places.InWorkspace(path):
		return InWorkspace
	case places.InTmp(path):
		return InTmp
	case paths.Within(places.Home, path):
		return InHome
	}
	return InSystem
}

func countFiles(folder string) string {
	const maxEntries = 1000
	var files, entries int
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
		}
		entries++
		if entries > maxEntries {
			return fs.SkipAll
		}
		return nil
	})
	if entries > maxEntries {
		return "over " + strconv.Itoa(files)
	}
	return strconv.Itoa(files)
}

// unknowns says what the gate could not tell about the line.
func unknowns(a *analysis) []string {
	unknown := slices.Clone(a.fx.Doubts)
	if code := agentCode(a); code != "" {
		unknown = append(unknown, "what code runs, as "+code)
	}
	isUnknown := func(w program.Word) bool { return !w.Known() }
	for _, cmd := range a.commands {
		switch {
		case cmd.NameUnknown():
			unknown = append(unknown, "which program runs: "+cmd.Name)
		case slices.Contains(cmd.Hostnames, ""):
			unknown = append(unknown, "where "+cmd.Name+" connects")
		case cmd.Kind != program.Reader && slices.ContainsFunc(cmd.Words, isUnknown):
			unknown = append(unknown, "an argument of "+cmd.Name)
		}
		if cmd.Dir == "" {
			unknown = append(unknown, "the folder in which "+cmd.Name+" runs")
		}
	}
	for _, f := range a.files {
		if !f.Unknown || f.Access == program.Named {
			continue
		}
		text := "a path that the line " + accessName(f.Access)
		if f.Under != "" {
			text += ", under " + f.Under
		}
		unknown = append(unknown, text)
	}
	return sortedSet(unknown)
}
