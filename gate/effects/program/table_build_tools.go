package program

import "loopsh/gate/action"

// buildTools are the build systems, test runners, linters and formatters. They run the project's own code.
var buildTools = []entry{
	{names: "make gmake", ruleOperands: 1, refine: buildTargets,
		flags: "* -j? -l?", reads: "-f --file --makefile", chdir: "-C --directory", unsafe: "-E= --eval="},
	{names: "just task rake ninja bazel nx turbo tox nox", ruleOperands: 1, refine: buildTargets},
	{names: "cmake", exactRule: true, writes: "-B"},
	{names: "pytest py.test unittest", kind: Checker, refine: pytest,
		values: "-o", data: "-k -m", unsafe: "--basetemp= -p= -c= --rootdir= --pastebin="},
	{names: "jest vitest mocha ava rspec phpunit bats", kind: Checker, operands: []Access{Named},
		data: "-t --testNamePattern", unsafe: "-u --update --updateSnapshot"},
	// ctest's -D submits the results to a dashboard.
	{names: "ctest", kind: Checker, operands: []Access{Named}, data: "-R -E", unsafe: "-D="},
	{names: "mypy pyright flake8 pylint staticcheck shellcheck actionlint hadolint yamllint", kind: Checker,
		unsafe: "--install-types"},
	{names: "eslint stylelint oxlint markdownlint rubocop", kind: Checker,
		unsafe: "--fix --init -a -A -x -f --autocorrect"},
	{names: "tsc tsgo vue-tsc", refine: tsc},
	{names: "prettier black isort rustfmt", refine: prettier},
	{names: "gofmt goimports gofumpt", refine: gofmt},
	{names: "ruff biome golangci-lint", sub: []entry{
		{names: "check lint ci run", kind: Checker, unsafe: "--fix --write --apply --fix-only --add-noqa"},
		{names: "format fmt", refine: ruffFormat},
	}},
	{names: "playwright cypress", sub: []entry{{names: "install install-deps", needs: action.Host}}},
	{names: "pre-commit hk lefthook husky", sub: []entry{
		{names: "install uninstall", needs: action.Repo, refine: installsHooks},
		{names: "autoupdate install-hooks", needs: action.Network},
	}},
	{names: "prisma alembic django-admin rails", ruleOperands: 2},
}
