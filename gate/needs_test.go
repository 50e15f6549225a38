package gate_test

import (
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func TestLocalReadsDoNotAsk(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), confined, allow,
		"git push -h", "git lfs ls-files", "git lfs track", "git-lfs env",
		"git sparse-checkout list", "git bisect log",
		"git rerere status", "git bundle verify a.bundle", "git submodule summary", "git replace -l", "git remote show",
		"git remote show -n origin", "git apply --check --cached a.patch", "git interpret-trailers --parse", "git lfs --help",
		"gh pr --help", "gh pr checkout -h", "gh repo deploy-key add --help", "gh auth login --help", "gh help pr",
		"docker run --help", "docker compose up --help", "docker compose version", "docker -v", "aws s3 cp help",
		"gcloud compute instances list --help", "kubectl version --client", "kubectl kustomize .", "kubectl get -h",
		"helm lint ./chart", "helm template web ./chart", "helm show values ./chart", "helm dependency list",
		"terraform plan -help", "terraform -v", "pulumi version", "tmux -V", "ssh -V", "sysctl -n hw.ncpu",
		"npm version", "npm version patch --no-git-tag-version", "npm init -y", "npm install --help", "yarn global list",
		"uv tool list", "uv python list", "poetry config --list", "conda env list", "cargo install --list", "pyenv global",
		"dotnet tool list", "brew leaves", "brew --prefix", "pacman -Qi bash",
	)
}

func TestNeedsAreSeen(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("node_modules/.bin/installed", "#!/bin/sh\n")
	h.Write("node_modules/@scope/tool/package.json", "{}")
	g := confined.gate(t, h)
	for want, lines := range map[action.Needs][]string{
		0: {"npx installed", "cd src && bunx installed", "npx @scope/tool", "npx tsc", "npx --no-install semver", "pnpm exec semver"},
		action.Network: {
			"bunx semver 1.2.3", "npx cowsay", "npm exec cowsay", "bun x cowsay", "npm init vite", "npm ping", "npm it",
			"uv tool run ruff", "poetry show --outdated", "pip-compile", "pre-commit autoupdate", "pod install", "mix deps.get",
			"flutter pub get",
		},
		action.Repo: {"npm version patch", "yarn version --minor", "bump2version patch", "git apply --index a.patch", "git replace a b", "pre-commit install"},
		action.Host: {
			"git lfs locks", "pre-commit install --install-hooks", "helm install a ./chart",
			"helm template a repo/chart", "helm template a ./chart --validate", "docker run image --help",
			"docker compose run web --help", "kubectl version", "sysctl -w a=1", "sysctl a=1", "pyenv global 3.12",
			"uv tool install ruff", "pacman -Syu", "wrangler deploy", "lerna publish", "aws s3 cp a help --quiet",
		},
	} {
		for _, line := range lines {
			if v := judge(t, g, line); v.Needs != want || (v.Decision == allow) != (want == 0) {
				t.Errorf("%q: %s (%s), needs %q, want %q", line, v.Decision, v.Reason, v.Needs, want)
			}
		}
	}
}
