package gate

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
)

func (c *trial) deniedByRule() *ruling { return c.deniedBy(c.Settings.Deny) }

func (c *trial) deniedBy(list rules.List) *ruling {
	r := c.restrictedBy(list, action.Deny)
	if r != nil {
		r.hint = "the user has ruled this out: take another approach, and do not try to get round the rule"
	}
	return r
}

// askedByRule is step 6. A denied file that a search would reach belongs here
// too, when there is no sandbox to hide it.
func (c *trial) askedByRule() *ruling {
	if r := c.restrictedBy(c.Settings.Ask, action.Ask); r != nil {
		return r
	}
	lists := []rules.List{c.Settings.Ask}
	if !c.confined {
		lists = append(lists, c.Settings.Deny)
	}
	for _, list := range lists {
		fresh := freshTrees()
		for _, f := range c.files {
			if len(list) == 0 || !f.Tree || (f.Access.Changes() && !f.Filter.Tracked) || !fresh(f) {
				continue
			}
			if path, rule := c.ruleReached(governing(list, f), f); rule != nil {
				reason := fmt.Sprintf("going through %s would reach %s, which matches %s", c.show(f), c.places.Display(path), cite(rule))
				return &ruling{decision: action.Ask, stage: action.ByRule, reason: reason, rule: rule, once: true, hint: "name narrower folders or file patterns"}
			}
		}
	}
	return nil
}

// restrictedBy finds the first command, file or host that a deny or ask rule matches.
func (c *trial) restrictedBy(list rules.List, decision action.Decision) *ruling {
	if len(list) == 0 {
		return nil
	}
	matched := func(what string, rule *rules.Rule) *ruling {
		return &ruling{decision: decision, stage: action.ByRule, reason: what + " matches " + cite(rule), rule: rule, once: true}
	}
	own := list.For(c.Tool)
	if rule := own.Hostname(c.host); c.Tool == action.WebFetch && rule != nil {
		return matched(c.host, rule)
	}
	if c.Tool == action.Bash {
		commands := own.Index()
		for _, cmd := range c.commands {
			if rule, _ := commands.NearCommand(cmd).Command(cmd); rule != nil {
				return matched(brief(cmd.Words), rule)
			}
		}
		if rule := own.Line(c.Input, c.fx); rule != nil {
			return matched("the line", rule)
		}
	}
	reads, edits := list.For(action.Read), list.For(action.Read, action.Edit)
	if decision == action.Ask {
		edits = list.For(action.Edit)
	}
	readIndex, editIndex, fresh := reads.Index(), edits.Index(), freshTrees()
	for _, f := range c.files {
		paths, index := reads, readIndex
		if f.Access.Changes() {
			paths, index = edits, editIndex
		}
		if len(paths) == 0 || f.Access == program.Stat || (f.Access == program.List && !isFolder(f.Path)) {
			continue
		}
		for _, path := range append(known(f), f.Sweeps) {
			if rule := index.NearPaths(path).Path(path); rule != nil && path != "" {
				return matched(c.places.Display(path), rule)
			}
		}
		if f.Tree && f.Access.Changes() && !f.Filter.Tracked && fresh(f) {
			if path, rule := c.ruleReached(paths, f); rule != nil {
				return matched(c.places.Display(path), rule)
			}
		}
	}
	return nil
}

// freshTrees returns a test of whether an access has a tree to walk, and is the
// first to go through it in that way. Only those are worth trying every rule on.
func freshTrees() func(effects.File) bool {
	seen := map[string]bool{}
	return func(f effects.File) bool {
		key := fmt.Sprintf("%d %q %q %#v", f.Access, f.Path, f.From, f.Filter)
		if f.Unknown || seen[key] {
			return false
		}
		seen[key] = true
		return f.From != "" || isFolder(f.Path)
	}
}

// governing returns the rules in a list that bear on an access. One that
// restricts reading a file restricts changing it too.
func governing(list rules.List, f effects.File) rules.List {
	if f.Access.Changes() {
		return list.For(action.Read, action.Edit)
	}
	return list.For(action.Read)
}

func cite(rule *rules.Rule) string { return rule.Text + " in " + rule.Source }

// unreadable is step 4: what cannot be seen cannot be checked against the rules.
func (c *trial) unreadable() *ruling {
	ask := func(reason, hint string) *ruling {
		return &ruling{decision: action.Ask, stage: action.ByInput, reason: reason, hint: hint, once: true}
	}
	if err := c.Settings.Broken; err != nil {
		return ask("the settings cannot be read: "+err.Error(), "the user has to mend the settings; until then nothing is allowed unasked")
	}
	if err := c.fx.Unread; err != nil {
		return ask(err.Error(), "correct or simplify the line, and send it again")
	}
	// What step 5 denies is not asked about here, or adding a deny rule would loosen it.
	if c.confined || c.forbidden() != nil {
		return nil
	}
	const spellOut = "write the words out, so that they can be checked"
	restricting := slices.Concat(c.Settings.Deny, c.Settings.Ask)
	commands := restricting.For(action.Bash)
	for _, cmd := range c.commands {
		if rule := commands.Possible(cmd); rule != nil {
			what := brief(cmd.Words)
			if cmd.Hidden() {
				what = cmd.Name
			}
			return ask(what+" would run unconfined, and could turn out to match "+cite(rule), spellOut)
		}
	}
	reads, changes := restricting.For(action.Read), restricting.For(action.Read, action.Edit)
	for _, f := range c.files {
		if !f.Unknown || f.Access <= program.List {
			continue
		}
		if ruin := c.ruinous(f); ruin != "" {
			return ask("if a variable is empty, the line "+ruin, spellOut)
		}
		paths := reads
		if f.Access.Changes() {
			paths = changes
		}
		if len(paths) > 0 {
			return ask("a path that is decided at run time would be opened unconfined, and could turn out to match "+cite(&paths[0]), spellOut)
		}
	}
	return nil
}

// forbidden is step 5.
func (c *trial) forbidden() *ruling {
	sandbox := c.Settings.Sandbox
	if why := c.beyondReading(); c.mode == action.Plan && why != "" {
		return &ruling{decision: action.Deny, stage: action.ByMode, reason: "plan mode only reads, and " + why, hint: "finish the plan first; the user can then change the mode"}
	}
	if !sandbox.AllowUnsandboxed && c.needs.Has(action.Host|action.Network) {
		return &ruling{decision: action.Deny, stage: action.BySandbox, reason: c.need + ", which allowUnsandboxedCommands: false forbids", hint: "do the work inside the sandbox"}
	}
	if c.Tool == action.Bash && sandbox.Enabled && sandbox.FailIfUnavailable && !c.Sandbox {
		return &ruling{decision: action.Deny, stage: action.BySandbox, reason: "the sandbox is unavailable, and failIfUnavailable is set", hint: "the user has to make the sandbox work"}
	}
	return nil
}

// lostSandbox keeps a line that has broken the sandbox from having the next one run without it.
func (c *trial) lostSandbox() *ruling {
	if !c.SandboxLost || c.Tool != action.Bash || c.knownSafe() != nil {
		return nil
	}
	const reason = "the session's sandbox has stopped working, so this would run unconfined"
	return &ruling{decision: action.Ask, stage: action.BySandbox, reason: reason, once: true, hint: "the user can look into it with loopsh doctor, or start a new session"}
}

// beyondReading says what the action does other than read, or returns "".
func (c *trial) beyondReading() string {
	for _, f := range c.files {
		if f.Access.Changes() {
			return "this writes to " + c.show(f)
		}
	}
	for _, cmd := range c.commands {
		if cmd.Kind != program.Reader && cmd.Kind != program.Inspector {
			return doubtOf(cmd)
		}
		if len(cmd.Variables) > 0 {
			return variableDoubt(cmd)
		}
	}
	return ""
}

// writesProtected is step 7.
func (c *trial) writesProtected() *ruling {
	ask := func(reason string) *ruling {
		return &ruling{decision: action.Ask, stage: action.ByPolicy, reason: reason, once: true}
	}
	for _, f := range c.files {
		if !f.Access.Changes() {
			continue
		}
		if path := c.protectedIn(f); path != "" {
			return ask(c.places.Display(path) + " is protected: a change there can widen permissions or make a program run code")
		}
	}
	for _, cmd := range c.commands {
		if cmd.Git != nil && cmd.Git.Configures {
			return ask(cmd.Name + " changes git's settings, which are protected: they can make git run any program")
		}
	}
	return nil
}

// writesRepository is step 9.
func (c *trial) writesRepository() *ruling {
	for _, cmd := range c.commands {
		if (cmd.Git != nil && cmd.Git.Writes) || cmd.Declared.Has(action.Repo) {
			reason := cmd.Name + " writes to the repository"
			if rest, same := strings.CutPrefix(c.need, cmd.Name); c.needs.Has(action.Host) && same {
				reason += " and" + rest
			} else if c.needs.Has(action.Host) {
				reason += ", and " + c.need
			}
			return &ruling{decision: action.Ask, stage: action.ByPolicy, reason: reason}
		}
	}
	return nil
}
