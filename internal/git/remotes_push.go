package git

// This file predicts which refs of a remote a push changes.

import (
	"cmp"
	"slices"
	"strings"
)

// A RefUpdate is a change to a remote's ref: a deletion, or else a move, which only Force lets lose commits.
type RefUpdate struct {
	// Ref is a full name. A "*" in it stands for any text.
	Ref           string
	Force, Delete bool
}

// A PushPlan is what a push does to one remote.
type PushPlan struct {
	Updates []RefUpdate
	// Unknown is set if run time decides further refs.
	Unknown bool
	// ForcedBySettings is set if the settings, and not the words, make an update force or delete.
	ForcedBySettings bool
}

// Push returns what t does to the remote with a name, which is empty for an address.
func (s RemoteState) Push(t Transfer, remote string) PushPlan {
	p := pushPlanner{state: s, words: t, configured: s.Settings.values("remote." + remote + ".push")}
	specs := t.Refspecs
	switch mirrors := s.isTrue("remote." + remote + ".mirror"); {
	case t.Mirror || mirrors:
		specs, p.words.Prune, p.ForcedBySettings = []string{"+refs/*"}, true, !t.Mirror
	case t.All:
		specs = []string{BranchPrefix + "*"}
	case len(specs) > 0 || t.Tags:
	case len(p.configured) > 0:
		specs = p.configured
		p.ForcedBySettings = slices.ContainsFunc(specs, func(spec string) bool {
			return spec[0] == '+' || (spec[0] == ':' && spec != ":")
		})
	default:
		specs = s.defaultRefspecs()
	}
	for i := 0; i < len(specs); i++ {
		spec := specs[i]
		if spec == "tag" && i+1 < len(specs) {
			i++
			spec = TagPrefix + specs[i]
		}
		p.add(spec)
	}
	if t.Tags {
		p.add(TagPrefix + "*")
	}
	if t.FollowTags || s.isTrue("push.followtags") {
		p.Updates = append(p.Updates, RefUpdate{Ref: TagPrefix + "*"})
	}
	return p.PushPlan
}

// defaultRefspecs returns what push.default stands for.
func (s RemoteState) defaultRefspecs() []string {
	switch s.value("push.default") {
	case "nothing":
		return nil
	case "matching":
		return []string{":"}
	case "upstream", "tracking":
		return []string{"HEAD:" + cmp.Or(s.value("branch."+s.Branch+".merge"), BranchPrefix+cmp.Or(s.Branch, "\x00"))}
	}
	return []string{"HEAD"}
}

type pushPlanner struct {
	PushPlan
	state RemoteState
	words Transfer
	// configured are the refspecs of remote.NAME.push.
	configured []string
}

func (p *pushPlanner) add(spec string) {
	spec, force := strings.CutPrefix(spec, "+")
	source, destination, renames := strings.Cut(spec, ":")
	if p.words.Delete {
		source, destination, renames = "", spec, true
	}
	var refs []string
	switch {
	case strings.HasPrefix(spec, "^"): // it only leaves refs out
		return
	case spec == ":":
		source, refs = BranchPrefix+"*", []string{BranchPrefix + "*"}
	case strings.Contains(destination, "\x00"):
	case source == "":
		refs = p.state.fullNames(destination, true)
	case renames:
		refs = []string{p.state.qualify(destination, source)}
	default:
		for _, local := range p.state.fullNames(source, p.state.UnknownRefs) {
			ref, forced := p.destinationOf(local, source)
			refs, force = append(refs, ref), force || forced
		}
	}
	p.Unknown = p.Unknown || len(refs) == 0
	for _, ref := range refs {
		leased := slices.ContainsFunc(p.words.Leases, func(name string) bool {
			return name == ref || name == ShortName(ref)
		})
		if source != "" {
			p.Updates = append(p.Updates, RefUpdate{Ref: ref, Force: force || p.words.Force || leased})
		}
		if source == "" || (p.words.Prune && strings.Contains(ref, "*")) {
			p.Updates = append(p.Updates, RefUpdate{Ref: ref, Delete: true})
		}
	}
}

// destinationOf returns where a local ref goes when its refspec, which is written, names no destination.
func (p *pushPlanner) destinationOf(local, written string) (ref string, force bool) {
	if written == "HEAD" || written == "@" || strings.Contains(local, "*") {
		return local, false
	}
	for _, spec := range p.configured {
		spec, force := strings.CutPrefix(spec, "+")
		from, to, renames := strings.Cut(spec, ":")
		before, after, isPattern := strings.Cut(from, "*")
		middle, starts := strings.CutPrefix(local, before)
		middle, ends := strings.CutSuffix(middle, after)
		if renames && starts && ends && (isPattern || middle == "") {
			p.ForcedBySettings = p.ForcedBySettings || force
			return p.state.qualify(strings.Replace(to, "*", middle, 1), local), force
		}
	}
	branch, isBranch := strings.CutPrefix(local, BranchPrefix)
	if mode := p.state.value("push.default"); isBranch && (mode == "upstream" || mode == "tracking") {
		return cmp.Or(p.state.value("branch."+branch+".merge"), local), false
	}
	return local, false
}

// fullNames returns the refs that a name may stand for, or none if only run time can tell.
// If no local ref has the name, it is a branch's, and with mayBeTag also a tag's.
func (s RemoteState) fullNames(name string, mayBeTag bool) []string {
	switch {
	case strings.Contains(name, "\x00"), (name == "HEAD" || name == "@") && s.Branch == "":
		return nil
	case name == "HEAD" || name == "@":
		return []string{BranchPrefix + s.Branch}
	case strings.HasPrefix(name, "refs/"):
		return []string{name}
	}
	for _, ref := range []string{BranchPrefix + name, TagPrefix + name, "refs/" + name} {
		if s.hasRef(func(existing string) bool { return existing == ref }) {
			return []string{ref}
		}
	}
	if mayBeTag && !s.HasBranch(name) {
		return []string{BranchPrefix + name, TagPrefix + name}
	}
	return []string{BranchPrefix + name}
}

// qualify returns the full name of a destination, which git takes to be of its source's kind.
func (s RemoteState) qualify(destination, source string) string {
	if strings.HasPrefix(destination, "refs/") {
		return destination
	}
	if refs := s.fullNames(source, false); len(refs) > 0 && strings.HasPrefix(refs[0], TagPrefix) {
		return TagPrefix + destination
	}
	return BranchPrefix + destination
}

func (s RemoteState) hasRef(matches func(ref string) bool) bool {
	if matches(BranchPrefix+s.Branch) || slices.ContainsFunc(s.NewRefs, matches) {
		return true
	}
	return s.refs != nil && slices.ContainsFunc(s.refs(), matches)
}

// HasBranch reports whether the repository or one of its remotes is known to have a branch.
func (s RemoteState) HasBranch(name string) bool {
	return s.hasRef(func(ref string) bool {
		_, onRemote, _ := strings.Cut(strings.TrimPrefix(ref, RemotePrefix), "/")
		return ref == BranchPrefix+name || (strings.HasPrefix(ref, RemotePrefix) && onRemote == name && name != "HEAD")
	})
}
