package plan

import (
	_ "embed" // for the fixed parts of the profile
	"fmt"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

var (
	//go:embed base.sb
	baseProfile string
	//go:embed network.sb
	networkProfile string
)

// Seatbelt returns the options of sandbox-exec that hold a process to l. Every
// path is a parameter, so none can change the profile's meaning. The program
// self stays readable wherever it is.
//
// In a profile the last matching rule decides.
func (l Layout) Seatbelt(self string) []string {
	p := &profile{}
	p.text.WriteString(baseProfile)
	if l.HostNetwork {
		p.text.WriteString(networkProfile)
	}
	const read = "file-read-data file-read-xattr"
	own := slices.DeleteFunc([]string{l.Tmp, l.Cache}, func(dir string) bool { return dir == "" })

	// macOS has no private /tmp. A home or a workspace in it is not scratch.
	p.rule("allow file-write*", subpath, macTmp)
	p.rule("deny file-write*", subpath, l.Shown...)
	for _, path := range sorted(slices.Concat(l.Writable, l.ReadOnly)) {
		if l.opens(path) {
			p.use("allow", path)
		} else {
			p.rule("deny file-write*", subpath, path)
		}
	}
	p.rule("deny file-write*", pattern, regexes(l.Frozen)...)
	p.rule("deny file-write-unlink", literal, slices.Concat(l.pins(), l.Anchors, Outermost(l.Writable))...)
	// Names and sizes stay visible, so git status is not misled.
	p.rule("deny "+read, subpath, l.Masked()...)
	partly := func(glob paths.Glob) bool { return len(l.Except[glob]) > 0 }
	p.rule("deny "+read, pattern, regexes(slices.DeleteFunc(slices.Clone(l.Unreadable), partly))...)
	for _, glob := range l.Unreadable {
		if partly(glob) {
			p.ruleExcept("deny file-write* file-link "+read, glob, l.Except[glob])
		}
	}
	p.use("deny", l.Masked()...)
	p.rule("deny file-link", subpath, slices.Concat(l.ReadOnly, l.Masked())...)
	p.rule("allow "+read, subpath, own...)
	p.use("allow", own...)
	p.rule("allow file-read-data", literal, self)
	if l.ShimDir != "" {
		p.rule("allow "+read, subpath, l.ShimDir)
		p.rule("allow network-outbound", dials, l.ShimDir)
	}

	args := []string{"-p", p.text.String()}
	for i, value := range p.values {
		args = append(args, fmt.Sprintf("-DP%d=%s", i, value))
	}
	return args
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
