package gate

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// A trial is one action before the gate, with what has been found out about it.
type trial struct {
	Gate
	action.Action
	ctx    context.Context
	places paths.Places
	mode   action.Mode
	// allow is the settings' allow rules, and those being tried out.
	allow *allowance
	// each is matchEachCommand.
	each bool

	fx *effects.Effects
	// commands and files are all that fx runs and touches.
	commands []*effects.Command
	files    []effects.File
	// host is that of a WebFetch.
	host string

	// needs is the least that serves, need says why, and pathNeed is set when a path is among the causes.
	needs    action.Needs
	need     string
	pathNeed bool
	// sandbox is set when there is one to use, and confined when this line will run in it.
	sandbox, confined bool

	// walked holds the outcome of each walk so far, and visits counts the names that they looked at.
	walked map[string]finding
	visits *int
	// wording is filled in by asWritten, for all the trials of a line.
	wording *wording
}

// A ruling is the outcome of one step.
type ruling struct {
	decision     action.Decision
	stage        action.Stage
	reason, hint string
	rule         *rules.Rule
	// once is set when no saved rule could lift it.
	once bool
}

func (g Gate) newTrial(ctx context.Context, a action.Action) *trial {
	s := g.Settings
	if g.Git != nil {
		g.Git = newInquiry(g.Git)
	}
	c := &trial{Gate: g, Action: a, ctx: ctx, places: s.Places, mode: s.Mode, allow: newAllowance(s.Allow, s.Places), each: s.MatchEachCommand}
	c.walked, c.visits, c.wording = map[string]finding{}, new(0), &wording{}
	return c
}

func (g Gate) open(ctx context.Context, a action.Action) (*trial, error) {
	s, c := g.Settings, g.newTrial(ctx, a)
	if !filepath.IsAbs(a.Dir) && a.Tool != action.WebFetch {
		return nil, fmt.Errorf("the working folder %q is not an absolute path", a.Dir)
	}
	if a.Tool != action.Bash && (a.Input == "" || len(a.Input) > effects.MaxBytes || strings.Contains(a.Input, "\x00")) {
		return nil, errors.New("the path or address is empty, too long or has a NUL in it")
	}
	fx := &effects.Effects{}
	switch a.Tool {
	case action.Bash:
		var err error
		start := effects.Start{Places: s.Places, Dir: a.Dir, Environ: g.Environ, Args: a.Args, Options: a.ShellOptions, Exported: a.Exported}
		start.Declarations, start.OpenInput = a.Declarations, a.OpenInput
		if fx, err = effects.Of(a.Input, start); err != nil {
			return nil, err
		}
		c.sandbox = g.Sandbox && s.Sandbox.Enabled
	case action.Read:
		fx.Files = []effects.File{effects.Touch(a.Dir, c.places.Absolute(a.Dir, a.Input), program.Read)}
	case action.Edit:
		fx.Files = []effects.File{effects.Touch(a.Dir, c.places.Absolute(a.Dir, a.Input), program.Write)}
	case action.WebFetch:
		address, err := url.Parse(a.Input)
		if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "" || strings.Contains(address.Host, "*") {
			return nil, fmt.Errorf("%q is not an http or https address", a.Input)
		}
		c.host = strings.ToLower(strings.TrimSuffix(address.Hostname(), "."))
	default:
		return nil, fmt.Errorf("there is no tool called %q", a.Tool)
	}
	c.places.Git = c.gitControls(fx)
	return c.about(fx), nil
}

// about returns the trial of other effects in the same circumstances.
func (c trial) about(fx *effects.Effects) *trial {
	c.fx, c.commands, c.files = fx, slices.Collect(fx.All()), slices.Collect(fx.Touched())
	c.needs, c.need, c.pathNeed = 0, "", false
	if c.Tool == action.Bash {
		c.findNeeds()
	}
	c.confined = c.sandbox && !c.needs.Has(action.Host)
	return &c
}

// show names a file for a person.
func (c *trial) show(f effects.File) string {
	switch name := c.places.Display(f.Name); {
	case f.Unknown && !c.places.Sensitive(f.Name):
		return "a path that is decided at run time"
	case f.Path != f.Name && c.places.Display(f.Path) != name:
		return fmt.Sprintf("%s (a link to %s)", name, c.places.Display(f.Path))
	default:
		return name
	}
}

// known returns the paths that a file is certain to be, or to be under.
func known(f effects.File) []string {
	switch {
	case !f.Unknown && f.Name != f.Path:
		return []string{f.Name, f.Path}
	case !f.Unknown:
		return []string{f.Path}
	case f.Under != "":
		return []string{f.Under}
	}
	return nil
}

// brief shortens a command for a reason. It drops whole words, as the log could
// not recognise half of a secret.
func brief(words []program.Word) string {
	const most = 60
	length := 0
	for i, word := range words {
		if length += len(word.Text) + 1; length > most && i > 0 {
			return program.Join(words[:i]).String() + " …"
		}
	}
	return program.Join(words).String()
}

func limitHint(tool action.Tool) string {
	if tool != action.Bash {
		return ""
	}
	return "send it as several shorter lines, or put it in a script"
}
