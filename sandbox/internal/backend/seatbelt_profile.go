package backend

import (
	_ "embed" // for the fixed parts of the profile
	"fmt"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

var (
	//go:embed base.sb
	baseProfile string
	//go:embed network.sb
	networkProfile string
	//go:embed gpu.sb
	gpuProfile string
)

// read leaves out metadata. Names and sizes stay visible, so that paths resolve and git status is not misled.
const read = "file-read-data file-read-xattr file-map-executable"

// seatbeltOptions returns the options of sandbox-exec that hold a process to l. Every path is a parameter,
// so none can change the profile's meaning. The program self stays readable wherever it is.
//
// In a profile the last matching rule decides. Nothing can be shown in another's place, so a
// line may use the Source of such a mount, and is sent there by its variables and by symlinks.
func seatbeltOptions(l plan.Plan, self string) []string {
	p := &profile{}
	p.text.WriteString(baseProfile)
	if l.HostNetwork {
		p.text.WriteString(networkProfile)
	}
	if slices.Contains(l.Devices, action.GPU) {
		p.text.WriteString(gpuProfile)
	}
	var own, copies []string
	for _, m := range l.Mounts {
		switch {
		case m.Kind == plan.Writable:
			p.rule("allow "+read, subpath, m.Path)
			p.use("allow", m.Path)
		case m.Kind.Real():
			p.rule("allow "+read, subpath, m.Path)
			p.rule("deny file-write* file-link", subpath, m.Path)
		case m.Kind.Hides():
			p.forbid(m.Path)
		case m.Kind == plan.Private, m.Kind == plan.Cache:
			p.forbid(m.Path) // it may lie in the shared /tmp
			own = append(own, m.Source)
		case m.Kind == plan.Copy:
			p.forbid(m.Path)
			copies = append(copies, m.Source)
		}
	}
	p.rule("deny file-write*", pattern, regexes(l.Rules.ReadOnly)...)
	p.rule("deny file-write-unlink", literal, slices.Concat(l.Pins, plan.Outermost(l.Paths(plan.Kind.Real)))...)
	for _, glob := range l.Rules.Hidden {
		p.ruleExcept("deny file-write* file-link "+read, glob, l.Rules.Except[glob])
	}
	p.rule("allow "+read, subpath, slices.Concat(own, copies)...)
	p.use("allow", own...)
	p.rule("allow network-outbound", dials, copies...) // the shims' sockets
	p.rule("allow "+read, literal, self)

	options := []string{"-p", p.text.String()}
	for i, value := range p.values {
		options = append(options, fmt.Sprintf("-DP%d=%s", i, value))
	}
	return options
}

// The filters of a rule, around a parameter.
const (
	literal = "(literal %s)"
	subpath = "(subpath %s)"
	pattern = "(regex %s)"
	binds   = "(local unix-socket (subpath %s))"
	dials   = "(remote unix-socket (subpath %s))"
)

type profile struct {
	text   strings.Builder
	values []string
}

// use allows or denies writing under paths, and the sockets there.
func (p *profile) use(verdict string, paths ...string) {
	p.rule(verdict+" file-write*", subpath, paths...)
	p.rule(verdict+" network-bind network-inbound", binds, paths...)
	p.rule(verdict+" network-outbound", dials, paths...)
}

// forbid denies every use of what is under path.
func (p *profile) forbid(path string) {
	p.rule("deny file-link "+read, subpath, path)
	p.use("deny", path)
}

// rule adds a rule with one filter for each value. With no filter a rule would
// match everything, so there is then no rule.
func (p *profile) rule(verdict, filter string, values ...string) {
	if len(values) == 0 {
		return
	}
	p.text.WriteString("(" + verdict)
	for _, value := range values {
		fmt.Fprintf(&p.text, " "+filter, p.param(value))
	}
	p.text.WriteString(")\n")
}

// ruleExcept adds a rule for what glob covers and except does not.
func (p *profile) ruleExcept(verdict string, glob paths.Glob, except paths.Globs) {
	fmt.Fprintf(&p.text, "(%s (require-all "+pattern, verdict, p.param(regex(glob)))
	for _, value := range regexes(except) {
		fmt.Fprintf(&p.text, " (require-not "+pattern+")", p.param(value))
	}
	p.text.WriteString("))\n")
}

// param returns the expression that stands for value in the profile.
func (p *profile) param(value string) string {
	if !slices.Contains(p.values, value) {
		p.values = append(p.values, value)
	}
	return fmt.Sprintf(`(param "P%d")`, slices.Index(p.values, value))
}

func regexes(globs paths.Globs) []string {
	out := make([]string, len(globs))
	for i, glob := range globs {
		out[i] = regex(glob)
	}
	return out
}
