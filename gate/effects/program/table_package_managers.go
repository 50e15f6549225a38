package program

import "loopsh/gate/action"

// packageManagers fetch other people's code, and most also run the project's scripts.
var packageManagers = []entry{
	// Node.
	{names: "npm pnpm yarn", registry: "npm", globals: installsByDefault, canonical: canonicalGlobal,
		values: "-w --workspace --filter -F --registry --loglevel", chdir: "--prefix -C --dir --cwd",
		offline: "--offline", noNeeds: "global:list global:dir global:bin", synonyms: nodeSynonyms, sub: nodeCommands},
	{names: "bun", registry: "npm", globals: nodeGlobal,
		values: "--filter -F", code: "-e -p --eval --print", chdir: "--cwd", synonyms: nodeSynonyms, sub: nodeCommands},
	{names: "npx bunx pnpx", kind: Checker, registry: "npm", wraps: &asRunner, refine: npx,
		flags: npxFlags, values: "-p --package", runs: "-c --call", synonyms: "--yes|-y --package|-p --call|-c"},
	{names: "corepack", needs: action.Host, ruleOperands: 1},
	{names: "deno", exactRule: true, sub: []entry{
		{names: "test lint check", kind: Checker},
		{names: "install add cache outdated upgrade", needs: action.Network},
		{names: "publish", needs: action.Host},
	}},

	// Python.
	{names: "pip", registry: "pypi", synonyms: pipSynonyms, sub: pipCommands},
	{names: "pipx", registry: "pypi", sub: []entry{
		{names: "run", needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: "--spec --python"},
		{names: "list environment completions help"},
		{names: "*", needs: action.Host},
	}},
	{names: "uvx", needs: action.Network, registry: "pypi", installs: true, wraps: &asRunner,
		flags: "*", values: uvValues, offline: "--offline"},
	{names: "uv", registry: "pypi", chdir: "--directory", offline: "--offline", sub: []entry{
		{names: "run", kind: Checker, wraps: &asRunner, refine: uvRun,
			flags: "-q -m --quiet --no-sync --frozen --locked --offline --active --all-extras", values: uvValues,
			reads: "--env-file"},
		{names: "sync add remove lock build", needs: action.Network, installs: true, offline: "--offline"},
		{names: "pip", synonyms: pipSynonyms, sub: pipCommands},
		{names: "tool python self", sub: []entry{
			{names: "list dir find version"},
			{names: "run", needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: uvValues},
			{names: "*", needs: action.Host},
		}},
		{names: "publish", needs: action.Host},
	}},
	{names: "poetry", registry: "pypi", chdir: "-C --directory",
		noNeeds: "config:--list self:show",
		sub: []entry{
			{names: "run", kind: Checker, wraps: &asRunner, flags: "-q"},
			{names: "show", online: "-o -l --outdated --latest"},
			{names: "install add update lock sync remove search", needs: action.Network, installs: true},
			{names: "publish self config", needs: action.Host},
		}},
	{names: "conda mamba micromamba", noNeeds: "env:list env:export", synonyms: "--yes|-y --name|-n", sub: []entry{
		{names: "run", wraps: &asRunner, flags: "*", values: "-n -p --name --prefix"},
		{names: "search", needs: action.Network},
		{names: "install create update remove env clean init", needs: action.Host},
	}},
	{names: "pip-compile pip-sync pip-audit ncu npm-check-updates govulncheck", needs: action.Network},
	{names: "twine", ruleOperands: 1, sub: []entry{{names: "upload register", needs: action.Host}}},

	// Rust.
	{names: "cargo", registry: "crates", parser: cargo,
		noNeeds: "install:--list", synonyms: "--help|-h --force|-f"},
	{names: "rustup", sub: []entry{
		{names: "run", wraps: &asRunner, skip: 1, flags: "*"},
		{names: "show which doc help"},
		{names: "toolchain target component override", sub: []entry{
			{names: "list"},
			{names: "*", needs: action.Host},
		}},
		{names: "*", needs: action.Host},
	}},

	// Go.
	{names: "go", registry: "golang", singleDash: true, chdir: "-C", sub: []entry{
		{names: "test vet", kind: Checker,
			data: "-run -skip -bench", writes: "-trace", chdir: "-C", runs: "-exec -toolexec -vettool",
			unsafe: "-ldflags= -gcflags= -overlay= -modfile="},
		{names: "build", chdir: "-C", runs: "-toolexec"},
		{names: "run", optionsFirst: true, exactRule: true, refine: goRun, runs: "-exec -toolexec"},
		{names: "get", needs: action.Network},
		{names: "install", needs: action.Host},
		{names: "mod work", sub: []entry{{names: "download tidy vendor sync", needs: action.Network}}},
		{names: "list", online: "-u -versions"},
		{names: "env", refine: goEnv},
		{names: "tool", wraps: &asRunner, flags: "*"},
	}},

	// Other languages.
	{names: "bundle bundler", registry: "rubygems", globals: installsByDefault, sub: []entry{
		{names: "exec", kind: Checker, wraps: &asRunner, flags: "--keep-file-descriptors"},
		{names: "install update add outdated lock cache", needs: action.Network, installs: true, offline: "--local"},
	}},
	{names: "gem", registry: "rubygems", sub: []entry{
		{names: "search fetch outdated", needs: action.Network},
		{names: "install update uninstall push yank owner signin", needs: action.Host},
	}},
	{names: "composer", registry: "packagist", noNeeds: "global:show", sub: []entry{
		{names: "install update require remove outdated create-project", needs: action.Network, installs: true},
		{names: "global self-update", needs: action.Host},
	}},
	{names: "mvn mvnw gradle gradlew", registry: "maven", ruleOperands: 1, refine: mavenOrGradle,
		values: "-pl -P -T -x --tests", offline: "-o --offline", online: "-U --refresh-dependencies"},
	{names: "dotnet", noNeeds: "tool:list tool:run nuget:list workload:list", sub: []entry{
		{names: "test", kind: Checker},
		{names: "restore add", needs: action.Network},
		{names: "tool nuget workload", needs: action.Host, ruleOperands: 1},
	}},
	{names: "pod cabal", ruleOperands: 1, sub: []entry{{names: "install update outdated", needs: action.Network}}},
	{names: "mix", ruleOperands: 1, sub: []entry{
		{names: "deps.get deps.update hex.outdated", needs: action.Network},
		{names: "hex.publish", needs: action.Host},
	}},
	{names: "flutter", ruleOperands: 1, sub: []entry{
		{names: "pub", sub: []entry{
			{names: "get add upgrade outdated", needs: action.Network},
			{names: "publish", needs: action.Host},
		}},
	}},

	// Release tools, which commit, tag or publish.
	{names: "bumpversion bump2version standard-version commit-and-tag-version", refine: bumpVersion},
	{names: "semantic-release release-it np", needs: action.Host},
	{names: "lerna changeset goreleaser", ruleOperands: 1, sub: []entry{
		{names: "publish release", needs: action.Host},
		{names: "tag", refine: commitsOrTags},
	}},

	// Version managers, and the system's package managers.
	{names: "mise rtx", chdir: "-C --cd", sub: []entry{
		{names: "run", aliases: "r", ruleOperands: 1, refine: runTask},
		{names: "exec", aliases: "x", refine: miseExec, runs: "-c --command"},
		{names: "ls-remote latest outdated search", needs: action.Network},
		{names: "install i use u upgrade up uninstall self-update prune trust", needs: action.Host},
	}},
	{names: "nvm fnm pyenv rbenv asdf volta sdk", sub: []entry{
		{names: "exec", wraps: &asRunner, flags: "*"},
		{names: "install uninstall", needs: action.Host},
		{names: "global alias default", needs: action.Host, operands: []Access{Value}, refine: defaultVersion},
		{names: "ls-remote list-remote", needs: action.Network},
	}},
	{names: "apt apt-get dnf yum zypper apk brew port snap flatpak", synonyms: "--yes|-y --force|-f", sub: []entry{
		{names: "list ls show policy config help deps depends rdepends leaves uses repolist version"},
		{names: "search info outdated", needs: action.Network},
		{names: "*", needs: action.Host},
	}},
	{names: "pacman", needs: action.Host, ruleOperands: 1, refine: pacman, flags: "*"},
	{names: "nix nix-env nix-build", needs: action.Host, ruleOperands: 1},
}

// nodeCommands are the subcommands of npm, pnpm, yarn and bun.
var nodeCommands = []entry{
	{names: "test", aliases: "t tst", kind: Checker, refine: taskArguments},
	{names: "run", aliases: "run-script rum urn", ruleOperands: 1, refine: runTask,
		values: "-w --workspace --filter -F", chdir: "--prefix --cwd"},
	{names: "exec", aliases: "x", kind: Checker, wraps: &asRunner, refine: npx,
		flags: npxFlags, values: "-p --package -w --workspace", runs: "-c --call"},
	{names: "dlx create", needs: action.Network, installs: true, wraps: &asRunner, flags: "*", values: "-p --package"},
	{names: "install", aliases: "i in add isntall", needs: action.Network, installs: true, refine: nodeGlobal,
		writes: "--prefix", offline: "--offline"},
	{names: "uninstall", aliases: "remove rm un r", installs: true, refine: nodeGlobal, writes: "--prefix"},
	{names: "update", aliases: "up upgrade", needs: action.Network, installs: true, refine: nodeGlobal,
		offline: "--offline"},
	{names: "ci", aliases: "clean-install ic", needs: action.Network, installs: true, offline: "--offline"},
	{names: "dedupe install-test it install-ci-test cit upgrade-interactive", needs: action.Network, installs: true},
	{names: "init", refine: nodeInit},
	{names: "version", refine: nodeVersion},
	{names: "view", aliases: "info show v", needs: action.Network, operands: []Access{Value}},
	{names: "search", needs: action.Network, operands: []Access{Data}},
	{names: "outdated ping doctor", needs: action.Network},
	{names: "audit", needs: action.Network, installs: true},
	{names: "pack", refine: npmPack, writes: "--pack-destination"},
	{names: "config", aliases: "c", ruleOperands: 1, sub: []entry{{names: "set delete edit", needs: action.Host}}},
	{names: "publish", needs: action.Host},
	{names: "unpublish deprecate dist-tag owner access login adduser logout whoami token", needs: action.Host},
	{names: "link global set npm self-update", needs: action.Host},
	{names: "*", refine: nodeScript},
}

// pipCommands are the subcommands of pip and of uv pip.
var pipCommands = []entry{
	{names: "install", needs: action.Network, installs: true, refine: pipInstall,
		reads: "-r --requirement -c --constraint", writes: "-t --target --prefix --root", offline: "--no-index"},
	{names: "download wheel index compile sync", needs: action.Network, installs: true, writes: "-d -w"},
	{names: "list", online: "-o --outdated"},
	{names: "config", sub: []entry{{names: "set unset edit", needs: action.Host}}},
}

// cargoCommands describes what follows "cargo" and an optional toolchain.
var cargoCommands = entry{values: "--color", unsafe: "--config= -Z=", offline: "--offline --frozen", sub: []entry{
	{names: "test", aliases: "t", kind: Checker, unsafe: "--config="},
	{names: "check", aliases: "c", kind: Checker, unsafe: "--config="},
	{names: "clippy", kind: Checker, unsafe: "--fix --config="},
	{names: "nextest", sub: []entry{{names: "run list", kind: Checker, unsafe: "--config="}}},
	{names: "fmt", refine: cargoFmt},
	{names: "add update upgrade fetch search info vendor generate generate-lockfile audit deny outdated",
		needs: action.Network, offline: "--offline --frozen"},
	{names: "install uninstall binstall publish release login logout owner yank", needs: action.Host},
	{names: "*"},
}}

const (
	nodeSynonyms = "--global|-g --force|-f --yes|-y --save-dev|-D|--dev --save-exact|-E --help|-h"
	pipSynonyms  = "--upgrade|-U --requirement|-r --editable|-e --index-url|-i --yes|-y --help|-h"
	npxFlags     = "-q --quiet --no --no-install --bun --offline"
	uvValues     = "-p --python --with --from --extra --group --package --project --index"
)
