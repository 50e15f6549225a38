package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// installsOutsideWith records the operands as Named. If the call has one of the options, which write outside the
// project, it needs the host, and an allow rule has to name the option.
func (c *call) installsOutsideWith(options string) {
	if c.hasInAnySpelling(options) {
		c.Needs |= action.Host
		c.guard(options)
	}
	c.addOperands(c.operands, Named)
}

func nodeGlobal(c *call) { c.installsOutsideWith("-g --global --location") }
func pipInstall(c *call) { c.installsOutsideWith("--user --system --break-system-packages") }
func goEnv(c *call)      { c.installsOutsideWith("-w -u") }

// installsByDefault is for yarn and bundle, which install when they are given no subcommand.
func installsByDefault(c *call) {
	nodeGlobal(c)
	if listed("yarn bundle", c.Name) && c.next == len(c.args) && len(c.operands) == 0 && !c.has("-v") {
		c.fetchesPackages()
	}
}

// nodeInit fetches the initializer that it is given, as "npm init vite" does.
func nodeInit(c *call) {
	if len(c.operands) > 0 && c.program == "npm" {
		c.fetchesPackages()
	}
	c.addOperands(c.operands, Named)
}

// nodeVersion commits and tags when it is given a new version. With none it only prints.
func nodeVersion(c *call) {
	bumps := len(c.operands) > 0 || c.has("--new-version --major --minor --patch")
	untagged := c.has("--no-git-tag-version") || slices.Contains(c.valuesOf("--git-tag-version"), Lit("false"))
	if bumps && !untagged {
		commitsOrTags(c)
	}
}

func bumpVersion(c *call) {
	if !c.has("--dry-run -n") {
		commitsOrTags(c)
	}
}

// commitsOrTags is for a tool that runs git commit or git tag.
func commitsOrTags(c *call) {
	c.Git = &GitUse{Writes: true, Commits: true}
	c.Needs |= action.Repo
}

// projectTools are the build and test tools that a project installs for itself, so npx does not fetch them.
const projectTools = `tsc tsgo vue-tsc tsx ts-node jest vitest mocha ava playwright cypress eslint stylelint oxlint
	markdownlint prettier biome nx turbo prisma husky lefthook vite next`

// npx needs the network when it is told to fetch. Otherwise that depends on whether the package is installed.
func npx(c *call) {
	name := c.firstOperand()
	if c.has("-y --yes -p --package") || withoutVersion(name) != name {
		c.fetchesPackages()
		c.doubt("a package to fetch")
	}
	neverFetches := c.Name == "pnpm exec" || c.Name == "yarn exec" || c.has("--no --no-install --offline")
	if !neverFetches && !looksLikePath(name) && !listed(projectTools, name) {
		c.Fetches = name
	}
	for _, l := range c.Launches {
		if len(l.Args) > 0 {
			l.Args[0].Text = withoutVersion(l.Args[0].Text)
		}
	}
}

// withoutVersion turns "@scope/tool@1" into "@scope/tool".
func withoutVersion(name string) string {
	if at := strings.LastIndex(name, "@"); at > 0 {
		return name[:at]
	}
	return name
}

// looksLikePath tells a local path from the name of a package.
func looksLikePath(name string) bool { return hasAnyPrefix(name, ".", "/") }

// npmPack needs the network to pack anything but a directory.
func npmPack(c *call) {
	if slices.ContainsFunc(c.operands, func(o operand) bool { return !looksLikePath(o.Text) }) {
		c.Needs |= action.Network
	}
}

// nodeScript is for "yarn lint" and "bun main.ts", where the subcommand is a script of the project or a file to run.
func nodeScript(c *call) {
	command := c.args[c.Prefix-1:]
	if c.program != "npm" {
		c.Spellings = append(c.Spellings, command) // it may also be a package's program
	}
	if name := command[0]; strings.ContainsAny(name.Text, "/.") {
		c.addFile(name, Named)
		c.Prefix = 0
	} else {
		c.classifyTask(name.Text)
	}
	taskArguments(c)
}

// uvRun fetches the packages that --with names.
func uvRun(c *call) {
	if c.has("--with") {
		c.fetchesPackages()
		c.doubt("--with")
	}
}

// cargo skips a toolchain, as in "cargo +nightly test".
func cargo(c *call) {
	c.Prefix = 1
	if strings.HasPrefix(c.argText(1), "+") {
		c.next++
	}
	c.describe(&cargoCommands)
}

// cargoFmt is a Checker whether --check goes to cargo or, after "--", to rustfmt.
func cargoFmt(c *call) {
	c.formatter("--check", "")
	if !c.Unsure && c.hasOperand("--check") {
		c.Kind = Checker
	}
}

// goRun needs the network for a module at a version, as in "go run example.com/tool@latest".
func goRun(c *call) {
	if strings.Contains(c.firstOperand(), "@") {
		c.Needs |= action.Network
	}
	c.addOperands(c.operands, Named)
}

// mavenOrGradle takes its needs from the goals that it is given.
func mavenOrGradle(c *call) {
	for _, goal := range c.operands {
		if strings.HasPrefix(goal.Text, "dependency:") {
			c.Needs |= action.Network
		}
		if goal.Text == "deploy" || hasAnyPrefix(goal.Text, "publish", "release:") {
			c.Needs |= action.Host
		}
	}
	buildTargets(c)
}

// miseExec runs what follows "--", as in "mise exec node@22 -- npm test".
func miseExec(c *call) {
	if c.dashes >= 0 {
		c.wrap(Runner, c.dashes)
	} else {
		c.Prefix = 0
	}
}

// defaultVersion is for "pyenv global" and the like, which only print the setting when they are given no new one.
func defaultVersion(c *call) {
	if len(c.operands) == 0 {
		c.Needs = 0
	}
}

// pacman needs nothing to query the installed packages.
func pacman(c *call) {
	if c.has("-Q --query") {
		c.Needs = 0
	}
	c.addOperands(c.operands, Named)
}
