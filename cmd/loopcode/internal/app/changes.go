package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

// A changeRef names a change. An empty Workspace means the agent's.
type changeRef struct{ Workspace, ID string }

// A change is one entry in the list of changes.
type change struct {
	ID   string    `json:"id"`
	Line string    `json:"line"`
	Time time.Time `json:"time"`
	// Files counts the paths, and Names are the first few.
	Files    int      `json:"files"`
	Names    []string `json:"names"`
	Undoes   []string `json:"undoes,omitempty"`
	UndoneBy string   `json:"undoneBy,omitempty"`
	Between  bool     `json:"between,omitempty"`
}

type changeQuery struct {
	Workspace string
	Most      int
}

type changeList struct {
	Changes []change `json:"changes"`
	More    bool     `json:"more"`
}

func (s *Server) changes(ctx context.Context, in changeQuery) (changeList, error) {
	const maxNames = 3
	out := changeList{Changes: []change{}}
	shell, err := s.openShell(ctx, in.Workspace)
	if err != nil {
		return out, err
	}
	all, err := shell.Store().Changes()
	for _, c := range all {
		if len(out.Changes) >= in.Most {
			out.More = true
			break
		}
		names := []string{}
		for _, f := range c.Files[:min(maxNames, len(c.Files))] {
			names = append(names, f.Name(shell.Settings.Places))
		}
		out.Changes = append(out.Changes, change{
			ID: c.ID, Line: c.Line, Time: c.Time, Files: len(c.Files), Names: names,
			Undoes: c.Undoes, UndoneBy: c.UndoneBy, Between: c.Between,
		})
	}
	return out, err
}

type fileDiff struct {
	Name    string  `json:"name"`
	Op      undo.Op `json:"op"`
	Added   int     `json:"added"`
	Removed int     `json:"removed"`
	// Notes say what the hunks cannot.
	Notes []string `json:"notes"`
	Hunks string   `json:"hunks"`
}

type diff struct {
	// Remarks say what the files do not, such as what happened to the repository.
	Remarks []string   `json:"remarks"`
	Files   []fileDiff `json:"files"`
	// More counts the files that are left out.
	More int `json:"more"`
}

// A diff ends at the file that takes it past either limit.
const maxDiffFiles, maxDiffBytes = 300, 4 << 20

func (s *Server) diff(ctx context.Context, in changeRef) (diff, error) {
	shell, err := s.openShell(ctx, in.Workspace)
	if err != nil {
		return diff{}, err
	}
	store, places := shell.Store(), shell.Settings.Places
	c, err := store.Change(in.ID)
	files, size, more := []fileDiff{}, 0, len(c.Files)
	for d := range store.Diff(c) {
		files = append(files, fileDiff{d.Name(places), d.Op, d.Added, d.Removed, notes(d, places), d.Hunks})
		more -= d.Joins
		size += len(d.Hunks)
		if size > maxDiffBytes || len(files) == maxDiffFiles {
			break
		}
	}
	return diff{Remarks: append([]string{}, store.Remarks(c)...), Files: files, More: more}, err
}

func notes(d undo.FileDiff, places paths.Places) (all []string) {
	if d.From != "" {
		all = append(all, "It was at "+places.Display(d.From)+".")
	}
	if d.Op == undo.Modified && d.OldMode != d.NewMode {
		all = append(all, fmt.Sprintf("Its mode went from %06o to %06o.", d.OldMode, d.NewMode))
	}
	if d.Note != "" && d.Note != d.Lost {
		all = append(all, "It "+d.Note+".")
	}
	if d.Lost != "" {
		all = append(all, "Undo cannot restore it: it "+d.Lost+".")
	}
	return all
}

type undone struct {
	// Notes say what the undone line may have done beyond undo's reach.
	Notes []string `json:"notes"`
}

func (s *Server) undo(ctx context.Context, in changeRef) (undone, error) {
	if strings.TrimSpace(in.ID) == "" {
		return undone{}, errors.New("the id is empty") // to the store, that would mean whichever is newest by now
	}
	shell, err := s.openShell(ctx, in.Workspace)
	if err != nil {
		return undone{}, err
	}
	var outcome undo.Outcome
	if shell.Settings.Places.Root == s.places.Root {
		outcome, err = s.agent.Undo(ctx, in.ID) // which tells the model
	} else {
		outcome, err = shell.Undo(undo.Selection{ID: in.ID}, undo.Options{}, s.pushWarner.Check)
		err = undo.WithAdvice(err)
	}
	return undone{append(append([]string{}, outcome.Pushed...), outcome.Notes...)}, err
}

// openShell opens loopsh in a workspace, or with "" in the agent's.
func (s *Server) openShell(ctx context.Context, workspace string) (*shim.Shell, error) {
	if workspace != "" && (!filepath.IsAbs(workspace) || filepath.Clean(workspace) != workspace) {
		return nil, fmt.Errorf("%q is not the path of a workspace", workspace)
	}
	return shim.Open(ctx, s.agent.ShimOptions(workspace))
}
