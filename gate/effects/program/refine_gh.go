package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// gh describes a call of GitHub's client. Any that uses a server has the Host need here. The gate takes that away if
// the call has a GHCall, and the proxy can serve it.
func gh(c *call) {
	c.Prefix = 1
	command, nameAt := findGHCommand(c.args)
	if command == nil {
		c.describe(&forgeClient)
		if len(c.args) == 1 || (len(c.args) == 2 && isGHGroup(c.argText(1)+" ")) {
			c.Needs = 0 // gh lists the commands
		}
		return
	}
	p := parseGH(c, command, nameAt)
	g := &p.parsed
	g.Target = g.findTarget()
	addGHOperands(c, g)
	if command.name == "api" || strings.HasPrefix(command.name, "auth ") {
		c.Prefix = 0 // a prefix would also cover changes, or printing the token where there is no sandbox
	}
	if g.Has("--help") && !g.Unsure { // an unknown word could be an option that takes "--help" for its value
		return
	}
	c.Needs = action.Host
	c.findIrreversible()
	addGHRepositoryUse(c, g)
	addGHDownloads(c, g)
	if !g.classify() || (p.unfamiliar && !g.Reads) {
		return
	}
	// gh starts nothing but git, whatever its words turn out to be. Its --jq and --template run no program.
	c.GH, c.Utility, c.Doubt = g, true, ""
	changesFiles := slices.ContainsFunc(c.Files, func(o Operand) bool { return o.Access.Changes() })
	if g.Reads && !changesFiles && c.Git == nil && !p.unfamiliar && !g.NeedsHost() {
		c.Kind = Inspector
	}
}

// classify sets Reads, and Request for "api". It reports whether the call goes to GitHub's API.
func (g *GHCall) classify() bool {
	if g.Command != "api" {
		g.Reads = g.effect != ghWrites
		return true
	}
	isAPI := g.findRequest()
	if r := g.Request; r.GraphQL {
		g.Reads = listed("GET POST", r.Method.Text) && g.onlyQueries()
	} else {
		g.Reads = listed("GET HEAD", r.Method.Text)
	}
	return isAPI
}

// NeedsHost reports whether the call opens a browser or an editor, or uses git in a way that no grant describes.
func (g *GHCall) NeedsHost() bool {
	return g.Has("--web --editor --recurse-submodules --worktree") || (g.Command == "issue develop" && !g.Has("--list"))
}

// addGHOperands records the files that the operands and the fields name.
func addGHOperands(c *call, g *GHCall) {
	addFieldFiles(c, g.Values("--field"))
	uploads := g.Values("--attach")
	switch {
	case g.Command == "api":
		markDeletion(c)
		c.addOperands(c.operands, Value)
	case strings.HasPrefix(g.Command, "search "):
		c.addOperands(c.operands, Data)
	case g.Command == "release create" || g.Command == "release upload":
		c.addOperands(c.operands, Value, Read)
		uploads = g.Operands[min(1, len(g.Operands)):]
	default:
		for _, o := range g.Operands {
			c.checkValue(o)
			if o.Known() {
				c.addFile(o, Named)
			}
		}
	}
	for _, upload := range uploads {
		if file, _, labelled := strings.Cut(upload.Text, "#"); labelled {
			c.addFile(upload.withText(file), Read)
		}
	}
}

// addGHDownloads records a download into the working directory. The parser has recorded any other.
func addGHDownloads(c *call, g *GHCall) {
	if strings.HasSuffix(g.Command, " download") && !g.Has("--dir --output") {
		c.addFile(Lit("."), Write)
	}
}

// addGHRepositoryUse records how the call changes a local repository.
func addGHRepositoryUse(c *call, g *GHCall) {
	switch {
	case g.Command == "pr checkout":
		c.Needs |= action.Repo
		c.Git = &GitUse{Writes: true}
		c.guard("--force")
	case g.Has("--delete-branch --cleanup-tag") && !g.Has("--repo"):
		c.Needs |= action.Repo
		c.MayWriteRepository = true
	case g.Command == "issue develop":
		c.MayWriteRepository = !g.Has("--list")
	}
}

// Fetches reports whether the call may have git fetch from the repository's remotes.
func (g *GHCall) Fetches() bool {
	return g.Command == "pr checkout" || (g.Command == "pr merge" && g.Has("--delete-branch") && !g.Has("--repo"))
}

// forgeCommand marks the commands of gh and glab that change the local repository.
func forgeCommand(c *call) {
	switch c.subcommand {
	case "pr checkout", "mr checkout", "repo sync":
		c.Git = &GitUse{Writes: true}
		c.guard("--force")
	case "pr create", "pr merge", "pr close", "mr create", "mr merge", "issue develop",
		"repo create", "repo fork", "repo rename", "repo set-default":
		c.MayWriteRepository = true
	}
	if len(c.operands) > 1 {
		c.addOperands(c.operands[1:], Named)
	}
}
