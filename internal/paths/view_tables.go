package paths

// A location is a file or folder that a variable can move. Anywhere but in its usual place, it must have one
// of the names or hold one of the marks, unless there is nothing there to show.
type location struct{ variable, usual, names, marks string }

var locations = []location{
	{"XDG_CACHE_HOME", "~/.cache", "*cache*", "go-build/trim.txt */CACHEDIR.TAG"},
	{"XDG_CONFIG_HOME", "~/.config", "*config*", "git/config"},
	{"XDG_DATA_HOME", "~/.local/share", "*share *data*", ""},
	{"XDG_STATE_HOME", "~/.local/state", "*state*", ""},
	{"GIT_CONFIG_GLOBAL", "~/.gitconfig", "*gitconfig*", "../../git/config"},
	{"GIT_CONFIG_SYSTEM", "/etc/gitconfig", "*gitconfig*", ""},
	{"RIPGREP_CONFIG_PATH", "", "*ripgrep* *rgrc", "../../ripgrep/config"},

	{"GOENV", "$config/go/env", "go.env goenv", "../../go/env"},
	{"GOPATH", "~/go", "go gopath", "pkg/mod/cache"},
	{"GOMODCACHE", "$GOPATH/pkg/mod", "", "cache/download cache/lock"},
	{"GOCACHE", "$cache/go-build", "", "trim.txt ff/*-a"},

	{"NPM_CONFIG_USERCONFIG", "~/.npmrc", "*npmrc*", ""},
	{"NPM_CONFIG_CACHE", "~/.npm", "", "_cacache _logs"},
	{"PNPM_HOME", "$pnpm", "*pnpm*", "store/v[0-9]*/files"},
	{"PNPM_CONFIG_STORE_DIR", "$PNPM_HOME/store", "", "v[0-9]*/files"},
	{"YARN_CACHE_FOLDER", "$yarn", "", "v6/.tmp *-npm-*.zip"},
	{"YARN_GLOBAL_FOLDER", "~/.yarn/berry", "", "cache/*-npm-*.zip metadata/npm"},
	{"BUN_INSTALL", "~/.bun", "", "bin/bun install/cache"},
	{"BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache", "", "*@@@[0-9]*"},
	{"COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack", "", "lastKnownGood.json v1/*/*/.corepack"},
	{"DENO_DIR", "$cache/deno", "", "dep_analysis_cache_v*"},
	{"NVM_DIR", "~/.nvm", "", "nvm.sh"},
	{"FNM_DIR", "$data/fnm", "", "node-versions"},
	{"VOLTA_HOME", "~/.volta", "", "tools/image"},
	{"PLAYWRIGHT_BROWSERS_PATH", "$cache/ms-playwright", "", "*/INSTALLATION_COMPLETE"},
	{"CYPRESS_CACHE_FOLDER", "$cache/Cypress", "", "*/Cypress/Cypress */Cypress.app"},
	{"PUPPETEER_CACHE_DIR", "~/.cache/puppeteer", "", "chrome*/*/chrome-*"},

	{"PYTHONUSERBASE", "~/.local", "", "lib/python*/site-packages"},
	{"PIP_CONFIG_FILE", "", "*pip*.conf *pip*.ini", ""},
	{"PIP_CACHE_DIR", "$cache/pip", "", "http-v2 selfcheck"},
	{"PIPX_HOME", "$data/pipx", "", "venvs/*/pipx_metadata.json"},
	{"UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml", "uv*.toml", ""},
	{"UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "", "sdists-v[0-9]* interpreter-v[0-9]*"},
	{"UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python", "", "cpython-3*/bin/python3"},
	{"UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools", "", "*/uv-receipt.toml"},
	{"POETRY_CACHE_DIR", "$cache/pypoetry", "", "cache/repositories virtualenvs/envs.toml"},
	{"PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit", "", "repo*/.pre-commit-hooks.yaml"},
	{"PYENV_ROOT", "~/.pyenv", "", "shims/python*"},

	{"CARGO_HOME", "~/.cargo", "*cargo*", ".package-cache bin/cargo"},
	{"RUSTUP_HOME", "~/.rustup", "", "toolchains/*/bin/rustc"},
	{"CCACHE_DIR", "$cache/ccache", "", "[0-9a-f]/stats [0-9a-f]/[0-9a-f]/stats"},
	{"SCCACHE_DIR", "$sccache", "", "[0-9a-f]/[0-9a-f]/????????????????????????????????*"},

	// Maven's two are Java properties.
	{"user.home", "~/", "*", ".m2 .gradle"},
	{"maven.repo.local", "${user.home}/.m2/repository", "", "org/apache/maven/plugins"},
	{"GRADLE_USER_HOME", "${user.home}/.gradle", "*gradle*", "caches/modules-2 wrapper/dists"},
	{"SDKMAN_DIR", "~/.sdkman", "", "bin/sdkman-init.sh"},

	{"ASDF_DATA_DIR", "~/.asdf", "", "plugins/*/bin/list-all"},
	{"MISE_DATA_DIR", "$XDG_DATA_HOME/mise", "*mise*", ""},
	{"RBENV_ROOT", "~/.rbenv", "", "shims/ruby"},
	{"GEM_HOME", "", "", "specifications/*.gemspec"},
	{"NUGET_PACKAGES", "~/.nuget/packages", "", "*/*/.nupkg.metadata"},
	{"COMPOSER_CACHE_DIR", "$cache/composer", "", "repo/https---*"},
	{"PUB_CACHE", "~/.pub-cache", "", "hosted-hashes"},

	{"CLAUDE_CONFIG_DIR", "~/.claude", "*claude*", ".claude.json"},
	{"CODEX_HOME", "~/.codex", "*codex*", "skills/.system"},
	{"PI_CODING_AGENT_DIR", "~/.pi/agent", "", "skills/*/SKILL.md"},
}

// Patterns for the names of variables that may point at libraries, an SDK or a Python, and certificate authorities.
const (
	libraryVariables = "*library_path cpath *_include_path pkg_config_path " +
		"pythonpath node_path perl5lib rubylib classpath"
	runtimeVariables     = "*_home *root *_prefix virtual_env"
	certificateVariables = "*cert* *ca_bundle *cainfo *cafile *ssl_roots*"
)

// platformFolders are the locations that differ on macOS.
var platformFolders = map[string]struct{ mac, other string }{
	"cache":   {"~/Library/Caches", "$XDG_CACHE_HOME"},
	"config":  {"~/Library/Application Support", "$XDG_CONFIG_HOME"},
	"data":    {"~/Library/Application Support", "$XDG_DATA_HOME"},
	"prefs":   {"~/Library/Preferences", "$XDG_CONFIG_HOME"},
	"pnpm":    {"~/Library/pnpm", "$XDG_DATA_HOME/pnpm"},
	"yarn":    {"$cache/Yarn", "$cache/yarn"},
	"sccache": {"$cache/Mozilla.sccache", "$cache/sccache"},
}

// savedVariables are the keys in settings files that do what a variable does.
var savedVariables = []struct{ files, key, variable string }{
	{"$GOENV", "gopath", "GOPATH"},
	{"$GOENV", "gomodcache", "GOMODCACHE"},
	{"$GOENV", "gocache", "GOCACHE"},
	{"$NPM_CONFIG_USERCONFIG", "cache", "NPM_CONFIG_CACHE"},
	{"$NPM_CONFIG_USERCONFIG", "cafile", "NPM_CONFIG_CAFILE"},
	{"$NPM_CONFIG_USERCONFIG $prefs/pnpm/rc", "store-dir", "PNPM_CONFIG_STORE_DIR"},
	{"$prefs/pnpm/config.yaml", "storedir", "PNPM_CONFIG_STORE_DIR"},
	{"~/.yarnrc.yml", "globalfolder", "YARN_GLOBAL_FOLDER"},
	{pipSettings, "global.cache-dir", "PIP_CACHE_DIR"},
	{pipSettings, "global.cert", "PIP_CERT"},
	{"$UV_CONFIG_FILE", "cache-dir", "UV_CACHE_DIR"},
}

const pipSettings = "$PIP_CONFIG_FILE $config/pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf ~/.pip/pip.conf /etc/pip.conf"

// toolPaths are what programs load and PATH does not lead to, such as a version manager's other versions.
// Where a tool keeps tokens or takes locks in its folder, only parts are named, and the rest is the private home's.
const toolPaths = `
	$XDG_CONFIG_HOME/git/{ignore,attributes} ~/.local/{lib,libexec,include} $PYTHONUSERBASE/lib ~/Library/Python
	$XDG_DATA_HOME/fonts ~/.fonts ~/Library/Fonts ~/.terminfo
	$NVM_DIR/{versions,alias,nvm.sh,nvm-exec} $FNM_DIR/{node-versions,aliases} $VOLTA_HOME/{bin,tools}
	$PNPM_HOME/{global,nodejs} $BUN_INSTALL/install/global
	$PYENV_ROOT/{versions,version} $PIPX_HOME/{venvs,shared} ~/.local/pipx/{venvs,shared} ~/.conda/envs
	$RUSTUP_HOME/{toolchains/*,settings.toml} $CARGO_HOME/env
	$SDKMAN_DIR/{bin,src,libexec,candidates} ~/.jdks ~/Library/Java/JavaVirtualMachines
	$ASDF_DATA_DIR/{installs,plugins} $MISE_DATA_DIR/{installs,plugins} $XDG_STATE_HOME/mise/trusted-configs
	$RBENV_ROOT/{versions,version} ~/.rvm/{rubies,gems} ~/.rubies ~/.ghcup ~/.opam ~/.julia/juliaup`

// agentPaths are the agents' skills, plugins and commands, which may have scripts for a line to run.
const agentPaths = `
	~/.agents/skills ~/.loopcode/{skills,commands} $CLAUDE_CONFIG_DIR/{skills,plugins,commands}
	$CODEX_HOME/{skills,plugins,prompts} ~/.gemini/{skills,extensions,commands} ~/.qwen/{skills,extensions,commands}
	$XDG_CONFIG_HOME/opencode/{skill,skills,plugin,plugins,command,commands}
	$PI_CODING_AGENT_DIR/{skills,extensions,prompts}`

// settingsFiles are the tools' settings. view_git.go has git's.
const settingsFiles = pipSettings + `
	$GOENV $RIPGREP_CONFIG_PATH ~/.editorconfig ~/.tool-versions ~/.asdfrc $XDG_CONFIG_HOME/mise/config.toml
	$NPM_CONFIG_USERCONFIG /etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc $prefs/pnpm/{rc,config.yaml}
	~/{.yarnrc,.yarnrc.yml,.bunfig.toml} $XDG_CONFIG_HOME/.bunfig.toml
	$UV_CONFIG_FILE /etc/uv/uv.toml $config/pypoetry/config.toml ~/{.condarc,.mambarc}
	$XDG_CONFIG_HOME/ruff/{ruff.toml,pyproject.toml}
	$CARGO_HOME/{config,config.toml} $prefs/ccache/ccache.conf
	${user.home}/.m2/{settings.xml,toolchains.xml} /etc/maven/settings.xml
	$GRADLE_USER_HOME/{gradle.properties,init.gradle,init.gradle.kts} $GRADLE_USER_HOME/init.d/*.gradle*
	~/{.gemrc,.bundle/config,.bazelrc,.nuget/NuGet/NuGet.Config} $XDG_CONFIG_HOME/composer/config.json`

// readableCaches are those whose content a tool can use without writing to them.
const readableCaches = `
	$GOMODCACHE $CARGO_HOME/{registry,git} $YARN_GLOBAL_FOLDER $XDG_DATA_HOME/yarn/berry
	$NUGET_PACKAGES $PUB_CACHE/{hosted,hosted-hashes,git}
	$RUSTUP_HOME $UV_PYTHON_INSTALL_DIR $UV_TOOL_DIR $POETRY_CACHE_DIR/virtualenvs $COREPACK_HOME
	$PLAYWRIGHT_BROWSERS_PATH $CYPRESS_CACHE_FOLDER $PUPPETEER_CACHE_DIR
	$XDG_DATA_HOME/virtualenvs $GEM_HOME ~/.gem/ruby $XDG_DATA_HOME/gem/ruby`

// buildCaches are the other caches and package stores.
const buildCaches = `
	$GOCACHE $GOPATH/pkg/sumdb $cache/{golangci-lint,staticcheck}
	$NPM_CONFIG_CACHE/{_cacache,_npx} $PNPM_CONFIG_STORE_DIR $PNPM_HOME/.tools $cache/{pnpm,node-gyp,electron}
	$YARN_CACHE_FOLDER $BUN_INSTALL_CACHE_DIR $DENO_DIR/{deps,remote,npm}
	$PIP_CACHE_DIR $UV_CACHE_DIR $POETRY_CACHE_DIR/{cache,artifacts}
	$CCACHE_DIR ~/.ccache $SCCACHE_DIR $XDG_CACHE_HOME/zig
	${maven.repo.local} ${user.home}/.m2/wrapper $GRADLE_USER_HOME/{caches,wrapper,jdks} ~/.ivy2/cache $cache/coursier
	$COMPOSER_CACHE_DIR ~/.hex/packages ~/.cabal/{packages,store}`
