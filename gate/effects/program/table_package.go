package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

var (
	nodePackages   = manager{"npm", ".npmrc .yarnrc.yml .bunfig.toml"}
	pythonPackages = manager{"pypi", ".config/pypoetry/auth.toml"}
	rustPackages   = manager{"crates", ""}
	goPackages     = manager{"golang", ""}
	rubyPackages   = manager{"rubygems", ""}
	javaPackages   = manager{"maven", ".m2/settings-security.xml"}
	phpPackages    = manager{"packagist", ".config/composer/auth.json"}
)

// packageManagers fetch other people's code, and most also run the project's scripts.
var packageManagers = []entry{
	{
		names: "npm pnpm yarn", packages: &nodePackages, chdir: "--prefix -C --dir --cwd", values: "-w --workspace --filter -F --registry --loglevel",
		offline: "--offline", globals: bareInstalls, sub: nodeCommands,
		synonyms: nodeSynonyms, canonical: globalInstall, local: "global:list global:dir global:bin",
	},
	{
		names: "bun", packages: &nodePackages, chdir: "--cwd", values: "--filter -F", code: "-e -p --eval --print",
		globals: global, sub: nodeCommands, synonyms: nodeSynonyms,
	},
	{
		names: "npx bunx pnpx", kind: Checker, packages: &nodePackages, wraps: &asRunner, refine: npx,
		flags: npxFlags, values: "-p --package", runs: "-c --call", synonyms: "--yes|-y --package|-p --call|-c",
	},
	{names: "corepack", needs: action.Host, verbs: 1},
	{names: "deno", exact: true, sub: []entry{
		{names: "test lint check", kind: Checker},
		{names: "install add cache outdated upgrade", needs: action.Network},
		{names: "publish", needs: action.Host},
	}},

	{names: "pip", packages: &pythonPackages, sub: pipCommands, synonyms: pipSynonyms},
	{names: "pipx", packages: &pythonPackages, sub: []entry{
		{names: "run", needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: "--spec --python"},
		{names: "list environment completions help"},
		{names: "*", needs: action.Host},
	}},
	{names: "uvx", packages: &pythonPackages, needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: uvValues, offline: "--offline"},
	{names: "uv", packages: &pythonPackages, chdir: "--directory", offline: "--offline", sub: []entry{
		{names: "run", kind: Checker, wraps: &asRunner, flags: "-q -m --quiet --no-sync --frozen --locked --offline --active --all-extras", values: uvValues, reads: "--env-file", refine: uvRun},
		{names: "sync add remove lock build", needs: action.Network, installs: true, offline: "--offline"},
		{names: "pip", sub: pipCommands, synonyms: pipSynonyms},
		{names: "tool python self", sub: []entry{
			{names: "list dir find version"},
			{names: "run", needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: uvValues},
			{names: "*", needs: action.Host},
		}},
		{names: "publish", needs: action.Host},
	}},
	{names: "poetry", packages: &pythonPackages, chdir: "-C --directory", local: "config:--list self:show", sub: []entry{
		{names: "run", kind: Checker, wraps: &asRunner, flags: "-q"},
		{names: "show", online: "-o -l --outdated --latest"},
		{names: "install add update lock sync remove search", needs: action.Network, installs: true},
		{names: "publish self config", needs: action.Host},
	}},
	{names: "conda mamba micromamba", local: "env:list env:export", synonyms: "--yes|-y --name|-n", sub: []entry{
		{names: "run", wraps: &asRunner, flags: "*", values: "-n -p --name --prefix"},
		{names: "search", needs: action.Network},
		{names: "install create update remove env clean init", needs: action.Host},
	}},
	{names: "pip-compile pip-sync pip-audit ncu npm-check-updates govulncheck", needs: action.Network},
	{names: "twine", verbs: 1, sub: []entry{{names: "upload register", needs: action.Host}}},

	{names: "cargo", packages: &rustPackages, raw: cargo, local: "install:--list", synonyms: "--help|-h --force|-f"},
	{names: "rustup", sub: []entry{
		{names: "run", wraps: &asRunner, skip: 1, flags: "*"},
		{names: "show which doc help"},
		{names: "toolchain target component override", sub: []entry{{names: "list"}, {names: "*", needs: action.Host}}},
		{names: "*", needs: action.Host},
	}},

	{names: "go", packages: &goPackages, chdir: "-C", wordOptions: true, sub: []entry{
		{names: "test vet", kind: Checker, data: "-run -skip -bench", runs: "-exec -toolexec -vettool", unsafe: "-ldflags= -gcflags= -overlay= -modfile=", writes: "-trace", chdir: "-C"},
		{names: "build", runs: "-toolexec", chdir: "-C"},
		{names: "run", exact: true, stops: true, runs: "-exec -toolexec", refine: versioned},
		{names: "get", needs: action.Network},
		{names: "install", needs: action.Host},
		{names: "mod work", sub: []entry{{names: "download tidy vendor sync", needs: action.Network}}},
		{names: "list", online: "-u -versions"},
		{names: "env", refine: func(c *call) { c.hostWith("-w -u") }},
		{names: "tool", wraps: &asRunner, flags: "*"},
	}},

	{names: "bundle bundler", packages: &rubyPackages, globals: bareInstalls, sub: []entry{
		{names: "exec", kind: Checker, wraps: &asRunner, flags: "--keep-file-descriptors"},
		{names: "install update add outdated lock cache", needs: action.Network, installs: true, offline: "--local"},
	}},
	{names: "gem", packages: &rubyPackages, sub: []entry{
		{names: "search fetch outdated", needs: action.Network},
		{names: "install update uninstall push yank owner signin", needs: action.Host},
	}},
	{names: "composer", packages: &phpPackages, local: "global:show", sub: []entry{
		{names: "install update require remove outdated create-project", needs: action.Network, installs: true},
		{names: "global self-update", needs: action.Host},
	}},
	{names: "mvn mvnw gradle gradlew", packages: &javaPackages, verbs: 1, values: "-pl -P -T -x --tests", online: "-U --refresh-dependencies", offline: "-o --offline", refine: jvmBuild},
	{names: "dotnet", local: "tool:list tool:run nuget:list workload:list", sub: []entry{
		{names: "test", kind: Checker},
		{names: "restore add", needs: action.Network},
		{names: "tool nuget workload", verbs: 1, needs: action.Host},
	}},
	{names: "pod cabal", verbs: 1, sub: []entry{{names: "install update outdated", needs: action.Network}}},
	{names: "mix", verbs: 1, sub: []entry{
		{names: "deps.get deps.update hex.outdated", needs: action.Network},
		{names: "hex.publish", needs: action.Host},
	}},
	{names: "flutter", verbs: 1, sub: []entry{{names: "pub", sub: []entry{
		{names: "get add upgrade outdated", needs: action.Network},
		{names: "publish", needs: action.Host},
	}}}},

	// Release tools, which commit, tag or publish.
	{names: "bumpversion bump2version standard-version commit-and-tag-version", refine: commitsUnless("--dry-run -n")},
	{names: "semantic-release release-it np", needs: action.Host},
	{names: "lerna changeset goreleaser", verbs: 1, sub: []entry{
		{names: "publish release", needs: action.Host},
		{names: "tag", refine: commitsUnless("")},
	}},

	// Version managers, and the system's own.
	{names: "mise rtx", chdir: "-C --cd", sub: []entry{
		{names: "run", aliases: "r", verbs: 1, refine: task},
		{names: "exec", aliases: "x", runs: "-c --command", refine: afterDashes},
		{names: "ls-remote latest outdated search", needs: action.Network},
		{names: "install i use u upgrade up uninstall self-update prune trust", needs: action.Host},
	}},
	{names: "nvm fnm pyenv rbenv asdf volta sdk", sub: []entry{
		{names: "exec", wraps: &asRunner, flags: "*"},
		{names: "install uninstall", needs: action.Host},
		{names: "global alias default", needs: action.Host, operands: plain, refine: localWithoutOperands},
		{names: "ls-remote list-remote", needs: action.Network},
	}},
	{names: "apt apt-get dnf yum zypper apk brew port snap flatpak", synonyms: "--yes|-y --force|-f", sub: []entry{
		{names: "list ls show policy config help deps depends rdepends leaves uses repolist version"},
		{names: "search info outdated", needs: action.Network},
		{names: "*", needs: action.Host},
	}},
	{names: "pacman", needs: action.Host, verbs: 1, flags: "*", refine: localWith("-Q --query")},
	{names: "nix nix-env nix-build", needs: action.Host, verbs: 1},
}

const (
	nodeSynonyms = "--global|-g --force|-f --yes|-y --save-dev|-D|--dev --save-exact|-E --help|-h"
	pipSynonyms  = "--upgrade|-U --requirement|-r --editable|-e --index-url|-i --yes|-y --help|-h"
	projectTools = "tsc tsgo vue-tsc tsx ts-node jest vitest mocha ava playwright cypress eslint stylelint oxlint " +
		"markdownlint prettier biome nx turbo prisma husky lefthook vite next"
	npxFlags = "-q --quiet --no --no-install --bun --offline"
	uvValues = "-p --python --with --from --extra --group --package --project --index"
)

var nodeCommands = []entry{
	{names: "test", aliases: "t tst", kind: Checker, refine: checkArguments},
	{names: "run", aliases: "run-script rum urn", verbs: 1, values: "-w --workspace --filter -F", chdir: "--prefix --cwd", refine: task},
	{names: "exec", aliases: "x", kind: Checker, wraps: &asRunner, flags: npxFlags, values: "-p --package -w --workspace", runs: "-c --call", refine: npx},
	{names: "dlx create", needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: "-p --package"},
	{names: "install", aliases: "i in add isntall", needs: action.Network, installs: true, writes: "--prefix", offline: "--offline", refine: global},
	{names: "uninstall", aliases: "remove rm un r", installs: true, writes: "--prefix", refine: global},
	{names: "update", aliases: "up upgrade", needs: action.Network, installs: true, offline: "--offline", refine: global},
	{names: "ci", aliases: "clean-install ic", needs: action.Network, installs: true, offline: "--offline"},
	{names: "dedupe install-test it install-ci-test cit upgrade-interactive", needs: action.Network, installs: true},
	{names: "init", refine: nodeInit},
	{names: "version", refine: nodeVersion},
	{names: "view", aliases: "info show v", needs: action.Network, operands: plain},
	{names: "search", needs: action.Network, operands: texts},
	{names: "outdated ping doctor", needs: action.Network},
	{names: "audit", needs: action.Network, installs: true},
	{names: "pack", writes: "--pack-destination", refine: packed},
	{names: "config", aliases: "c", verbs: 1, sub: []entry{{names: "set delete edit", needs: action.Host}}},
	{names: "publish", needs: action.Host},
	{names: "unpublish deprecate dist-tag owner access login adduser logout whoami token link global set npm self-update", needs: action.Host},
	{names: "*", refine: scriptOrFile},
}

var pipCommands = []entry{
	{names: "install", needs: action.Network, installs: true, reads: "-r --requirement -c --constraint", writes: "-t --target --prefix --root", offline: "--no-index", refine: func(c *call) { c.hostWith("--user --system --break-system-packages") }},
	{names: "download wheel index compile sync", needs: action.Network, installs: true, writes: "-d -w"},
	{names: "list", online: "-o --outdated"},
	{names: "config", sub: []entry{{names: "set unset edit", needs: action.Host}}},
}

var cargoCommands = entry{values: "--color", unsafe: "--config= -Z=", offline: "--offline --frozen", sub: []entry{
	{names: "test", aliases: "t", kind: Checker, unsafe: "--config="},
	{names: "check", aliases: "c", kind: Checker, unsafe: "--config="},
	{names: "clippy", kind: Checker, unsafe: "--fix --config="},
	{names: "nextest", sub: []entry{{names: "run list", kind: Checker, unsafe: "--config="}}},
	{names: "fmt", refine: cargoFormat},
	{names: "add update upgrade fetch search info vendor generate generate-lockfile audit deny outdated", needs: action.Network, offline: "--offline --frozen"},
	{names: "install uninstall binstall publish release login logout owner yank", needs: action.Host},
	{names: "*"},
}}

// cargo passes over a toolchain, as in "cargo +nightly test".
func cargo(c *call) {
	if c.Prefix = 1; len(c.args) > 1 && strings.HasPrefix(c.args[1].Text, "+") {
		c.next++
	}
	c.describe(&cargoCommands)
}

// cargoFormat is a check whether --check goes to cargo or, after "--", to rustfmt.
func cargoFormat(c *call) {
	if c.formats("--check", ""); !c.Unsure && slices.ContainsFunc(c.operands, func(o operand) bool { return o.Text == "--check" }) {
		c.Kind = Checker
	}
}

// hostWith needs the host under any of the options, which write outside the project.
func (c *call) hostWith(options string) {
	if c.hasInAnySpelling(options) {
		c.Needs |= action.Host
		c.guard(options)
	}
	c.assign(c.operands, Named)
}

// global is hostWith for Node's package managers.
func global(c *call) { c.hostWith("-g --global --location") }

// bareInstalls is for yarn and bundle, which install when they are given no command.
func bareInstalls(c *call) {
	if global(c); listed("yarn bundle", c.Name) && c.next == len(c.args) && len(c.operands) == 0 && !c.has("-v") {
		c.Needs, c.Installs = c.Needs|action.Network, true
	}
}

// nodeInit fetches the initializer that it is given, as "npm init vite" does.
func nodeInit(c *call) {
	if len(c.operands) > 0 && strings.HasPrefix(c.Name, "npm ") {
		c.Needs, c.Installs = c.Needs|action.Network, true
	}
	c.assign(c.operands, Named)
}

// nodeVersion commits and tags when it is given a new version. With none it only prints.
func nodeVersion(c *call) {
	untagged := slices.Contains(c.valuesOf("--git-tag-version"), Lit("false"))
	if !untagged && (len(c.operands) > 0 || c.has("--new-version --major --minor --patch")) {
		commitsUnless("--no-git-tag-version")(c)
	}
}

// commitsUnless returns the refinement for a tool that commits or tags, except under any of the options.
func commitsUnless(options string) func(*call) {
	return func(c *call) {
		if !c.has(options) {
			c.Git = &GitUse{Writes: true, Commits: true}
			c.Needs |= action.Repo
		}
	}
}

// npx needs the network when it is told to fetch. Otherwise that depends on whether the package is installed.
func npx(c *call) {
	if c.has("-y --yes -p --package") || (len(c.operands) > 0 && strings.LastIndex(c.operands[0].Text, "@") > 0) {
		c.Needs, c.Installs = c.Needs|action.Network, true
		c.doubt("a package to fetch")
	}
	// pnpm's and yarn's exec only run what is there.
	fetches := !listed("pnpm:exec yarn:exec", strings.ReplaceAll(c.Name, " ", ":"))
	if fetches && len(c.operands) > 0 && !c.has("--no --no-install --offline") && !isProjectTool(c.operands[0].Text) {
		c.Fetches = c.operands[0].Text
	}
	for _, l := range c.Launches {
		if len(l.Args) > 0 && strings.LastIndex(l.Args[0].Text, "@") > 0 {
			l.Args[0].Text = l.Args[0].Text[:strings.LastIndex(l.Args[0].Text, "@")]
		}
	}
}

// isProjectTool reports whether name is a path, or one of the build and test tools that a project installs for itself.
func isProjectTool(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "/") || listed(projectTools, name)
}

func uvRun(c *call) {
	if c.has("--with") {
		c.Needs, c.Installs = c.Needs|action.Network, true
		c.doubt("--with")
	}
}

// versioned needs the network for a module at a version, as in "go run example.com/tool@latest".
func versioned(c *call) {
	if len(c.operands) > 0 && strings.Contains(c.operands[0].Text, "@") {
		c.Needs |= action.Network
	}
	c.assign(c.operands, Named)
}

// packed needs the network to pack anything but a folder.
func packed(c *call) {
	if slices.ContainsFunc(c.operands, func(o operand) bool { return !strings.HasPrefix(o.Text, ".") && !strings.HasPrefix(o.Text, "/") }) {
		c.Needs |= action.Network
	}
}

// scriptOrFile is "yarn lint" or "bun main.ts": a script of the project's, or a file to interpret.
func scriptOrFile(c *call) {
	verb := c.args[c.Prefix-1]
	if !strings.HasPrefix(c.Name, "npm ") {
		c.Spellings = append(c.Spellings, c.args[c.Prefix-1:]) // it may also be a package's program
	}
	if strings.ContainsAny(verb.Text, "/.") {
		c.file(verb, Named)
		c.Prefix = 0
	} else if checkName(verb.Text) && !c.Unsure && c.Doubt == "" {
		c.Kind = Checker
	}
	checkArguments(c)
}

// afterDashes runs what follows "--", as in "mise exec node@22 -- npm test".
func afterDashes(c *call) {
	if c.dashes >= 0 {
		c.wrap(Runner, c.dashes)
	} else {
		c.Prefix = 0
	}
}

func jvmBuild(c *call) {
	for _, o := range c.operands {
		if strings.HasPrefix(o.Text, "dependency:") {
			c.Needs |= action.Network
		}
		if o.Text == "deploy" || strings.HasPrefix(o.Text, "publish") || strings.HasPrefix(o.Text, "release:") {
			c.Needs |= action.Host
		}
	}
	targets(c)
}
