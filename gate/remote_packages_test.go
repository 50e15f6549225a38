package gate_test

import (
	"slices"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

var readsPackages = setting{sandbox: true, user: `{"sandbox": {"network": {"allowReads": ["packages"]}}}`}

func TestDownloadsOfPackagesHaveNoNeed(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("../.npmrc", "//registry.example/:_authToken=abc123def456\n")
	g := readsPackages.gate(t, h)
	for manager, lines := range map[action.PackageManager][]string{
		action.NPM: {
			"npm install", "npm ci 2>&1 | tail -3", "npm i -D @types/node left-pad@1 ./vendor/a", "npm view react version",
			"npm outdated", "npm audit fix", "npm install -w packages/a zod", "npx -y cowsay src/main.js", "npm init vite",
			"HUSKY=0 npm install", `npx -y prettier --config x "$file"`,
		},
		action.PNPM: {"pnpm add zod", "pnpm --filter apps/web add zod", "pnpm dlx cowsay"},
		action.Yarn: {"yarn", "yarn add zod"},
		action.Bun:  {"bun install", "bunx cowsay"},
		action.Pip: {
			"pip install -r requirements.txt", "python3 -m pip install -e .", "pip3.12 download a/b", "pip list -o",
			". .venv/bin/activate && pip install six", ".venv/bin/pip install six",
		},
		action.UV:        {"uv sync", "uv add six", "uvx ruff check", "uv pip install six", "uv run --with six a.py"},
		action.Cargo:     {"cargo fetch", "cargo +nightly add serde", "cargo update", "cargo search serde"},
		action.GoModules: {"go get github.com/google/uuid", "go mod download", "go mod tidy"},
	} {
		for _, line := range lines {
			v := judge(t, g, line)
			if v.Decision != allow || v.Needs != 0 || !slices.Equal(v.Remote.Packages, []action.PackageManager{manager}) {
				t.Errorf("%q: %s (%s), needs %q, grant %q", line, v.Decision, v.Reason, v.Needs, v.Remote)
			}
			if len(v.Grants) > 0 || !slices.Contains(v.Reach.HideSecretsIn, h.Root) {
				t.Errorf("%q can read secrets: %v, %v", line, v.Grants, v.Reach.HideSecretsIn)
			}
		}
	}
}

func TestOtherUsesOfPackageManagersKeepTheirNeeds(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	g := readsPackages.gate(t, h)
	for want, lines := range map[action.Needs][]string{
		action.Network: {
			"npm install --registry=https://a.example zod", "npm --registry x install", "npm i acme/app#main",
			"npm i github:acme/app", "npm i git@a.example:b.git", "npm i https://a.example/b.tgz", "npx -y acme/tool",
			"npm_config_registry=x npm ci", "export PIP_INDEX_URL=x; pip install six", "pip install -i http://a.example six",
			"pip install 'a @ git+https://a.example/b'", "uv add --index corp six", "cargo add --git x a", "cargo audit",
			"GOPROXY=direct go get a.example/b", `npm install "$name"`, "npm audit signatures", "npm install &",
			"LOOPSH_NEEDS=network npm ci", "poetry install", "bundle install", "mvn dependency:resolve",
		},
		action.Host: {"npm publish", "npm login", "npm install -g zod", "pip install --user six", "cargo install a"},
	} {
		for _, line := range lines {
			if v := judge(t, g, line); v.Decision == allow || v.Needs != want {
				t.Errorf("%q: %s (%s), needs %q, want %q", line, v.Decision, v.Reason, v.Needs, want)
			}
		}
	}
	for _, line := range []string{"npm test", "npm ci --offline", "LOOPSH_NEEDS=secrets true; npm ci"} {
		if v := judge(t, g, line); !v.Remote.IsZero() {
			t.Errorf("%q has the grant %q", line, v.Remote)
		}
	}
	if v := judge(t, confined.gate(t, h), "npm ci"); v.Needs != action.Network || !v.Remote.IsZero() {
		t.Errorf("with no settings, an install needs %q and has the grant %q", v.Needs, v.Remote)
	}
}
