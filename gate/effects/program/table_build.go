package program

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/action"
)

// buildTools run the project's own code.
var buildTools = []entry{
	{names: "make gmake", verbs: 1, flags: "* -j? -l?", reads: "-f --file --makefile", chdir: "-C --directory", unsafe: "-E= --eval=", refine: targets},
	{names: "just task rake ninja bazel nx turbo tox nox", verbs: 1, refine: targets},
	{names: "cmake", writes: "-B", exact: true},
	{names: "pytest py.test unittest", kind: Checker, data: "-k -m", unsafe: "--basetemp= -p= -c= --rootdir= --pastebin=", values: "-o", refine: pytest},
	{names: "jest vitest mocha ava rspec phpunit bats", kind: Checker, data: "-t --testNamePattern", unsafe: "-u --update --updateSnapshot", operands: []Access{Named}},
	{names: "ctest", kind: Checker, data: "-R -E", unsafe: "-D=", operands: []Access{Named}}, // -D submits to a dashboard
	{names: "mypy pyright flake8 pylint staticcheck shellcheck actionlint hadolint yamllint", kind: Checker, unsafe: "--install-types"},
	{names: "eslint stylelint oxlint markdownlint rubocop", kind: Checker, unsafe: "--fix --init -a -A -x -f --autocorrect"},
	{names: "tsc tsgo vue-tsc", refine: typeChecks},
	{names: "prettier black isort rustfmt", refine: func(c *call) { c.formats("--check -c --check-only --diff --list-different", "--write -w") }},
	{names: "gofmt goimports gofumpt", refine: func(c *call) { c.formats("-l -d", "-w") }},
	{names: "ruff biome golangci-lint", sub: []entry{
		{names: "check lint ci run", kind: Checker, unsafe: "--fix --write --apply --fix-only --add-noqa"},
		{names: "format fmt", refine: func(c *call) { c.formats("--check --diff", "") }},
	}},
	{names: "playwright cypress", sub: []entry{{names: "install install-deps", needs: action.Host}}},
	{names: "pre-commit hk lefthook husky", sub: []entry{
		{names: "install uninstall", needs: action.Host},
		{names: "autoupdate install-hooks", needs: action.Network},
	}},
	{names: "prisma alembic django-admin rails", verbs: 2},
}

// checkName reports whether a script or target is called what projects call their checks.
func checkName(name string) bool {
	first, rest, _ := strings.Cut(name, ":")
	return listed("test tests lint check typecheck type-check vet", first) &&
		(rest == "" || listed("unit integration ci all types coverage check", rest))
}

// task is "npm run NAME" and its like.
func task(c *call) {
	if len(c.operands) == 0 {
		return
	}
	if name := c.operands[0]; strings.ContainsAny(name.Text, "/") || strings.HasSuffix(name.Text, "s") && strings.Contains(name.Text, ".") {
		c.Prefix = 0 // "bun run main.ts" is an interpreter
	} else if checkName(name.Text) && !c.Unsure && c.Doubt == "" {
		c.Kind = Checker
	}
	checkArguments(c)
}

// checkArguments doubts the arguments that turn a check into something else on their way to its tool.
func checkArguments(c *call) {
	for _, arg := range c.args[1:] {
		if name, _, _ := strings.Cut(arg.Text, "="); listed("--fix --write -u --update --updateSnapshot --script-shell --node-options :::", name) {
			c.doubt(name)
		}
	}
	if c.dashes >= 0 && c.dashes < len(c.operands) {
		// What follows "--" holds the tool's own options.
		c.assign(c.operands[:c.dashes], Named)
		c.next = c.operands[c.dashes].at
		script(c)
		return
	}
	c.assign(c.operands, Named)
}

// targets is make and its like, a check when all that it builds are checks.
func targets(c *call) {
	plainOptions := !slices.ContainsFunc(c.options, func(o option) bool {
		return !listed("-j -k -s -q -B -C -o --offline --quiet --silent --tests -pl", o.name) && !strings.HasPrefix(o.name, "-Dtest")
	})
	others := slices.ContainsFunc(c.operands, func(o operand) bool {
		return !checkName(o.Text) && strings.Trim(o.Text, "0123456789") != "" && !listed("V=1 VERBOSE=1", o.Text)
	})
	if len(c.operands) > 0 && plainOptions && !others && !c.Unsure {
		c.Kind = Checker
	}
	c.Acts = c.has("-E --eval")
	for _, o := range c.operands {
		if strings.ContainsAny(o.Text, "=/.") || !o.Known() {
			c.file(o.Word, Named)
		}
		if name, _, ok := strings.Cut(o.Text, "="); ok {
			c.Controls = c.Controls || OwnVariable(name)
			c.Acts = c.Acts || listed("SHELL .SHELLFLAGS MAKE MAKEFLAGS", strings.TrimRight(name, ":+?")) ||
				strings.HasSuffix(name, "!") || strings.Contains(o.Text, "$(shell")
		}
		// Each target is a command of its own to a rule: "make lint deploy" does "make deploy".
		if len(c.Spellings) < 32 {
			c.Spellings = append(c.Spellings, append([]Word{Lit(path.Base(c.args[0].Text))}, c.args[o.at:]...))
		}
	}
}

// OwnVariable reports whether setting the variable would operate loopsh's own controls.
func OwnVariable(name string) bool {
	return strings.HasPrefix(name, "LOOPSH_") && name != "LOOPSH_NEEDS"
}

// pytest empties the folder that --basetemp names.
func pytest(c *call) {
	for _, folder := range c.valuesOf("--basetemp") {
		c.touch(Operand{Word: folder, Access: Delete, Tree: true})
	}
	c.assign(c.operands, Named)
}

// formats makes a check of a tool that is told, by one of the options, to change
// nothing. Under the others it rewrites its operands.
func (c *call) formats(checks, writes string) {
	if c.has(writes) {
		c.assign(c.operands, Write)
		return
	}
	if !c.Unsure && slices.ContainsFunc(c.options, func(o option) bool { return listed(checks, o.name) && o.value.Text == "" }) {
		c.Kind = Checker
	}
	c.assign(c.operands, Named)
}

// typeChecks is tsc, whose switches take "false" from the next word.
func typeChecks(c *call) {
	if c.formats("--noEmit", ""); slices.ContainsFunc(c.operands, func(o operand) bool { return listed("false null", o.Text) }) {
		c.Kind = Other
	}
}
