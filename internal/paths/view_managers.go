package paths

import "path/filepath"

// A ManagerFiles lists, in the syntax of view_tables.go, where a package manager has its registries and their tokens.
// Of two files with the same setting, the later one usually wins.
type ManagerFiles string

// The lists.
const (
	NPMFiles   ManagerFiles = "/etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc $NPM_CONFIG_USERCONFIG"
	PNPMFiles  ManagerFiles = "$prefs/pnpm/{rc,auth.ini,config.yaml}"
	YarnFiles  ManagerFiles = "~/{.yarnrc,.yarnrc.yml}"
	BunFiles   ManagerFiles = "~/.bunfig.toml $XDG_CONFIG_HOME/.bunfig.toml"
	PipFiles   ManagerFiles = pipSettings
	UVFiles    ManagerFiles = "/etc/uv/uv.toml $UV_CONFIG_FILE"
	CargoFiles ManagerFiles = "$CARGO_HOME/{config.toml,config,credentials.toml,credentials}"
	GoFiles    ManagerFiles = "$GOENV"
)

// Locate returns where the files are for a person with the environment env. They need not exist.
func (p Places) Locate(files ManagerFiles, env []string) []string {
	b := p.newViewBuilder(env)
	b.readSavedVariables()
	return b.expandAll(string(files))
}

// AgentsLocations returns the variables that move those of the tools' folders and files which an agent can write.
func (p Places) AgentsLocations(env []string) (variables []string) {
	b := p.newViewBuilder(env)
	b.readSavedVariables()
	for _, l := range locations {
		if path := b.locate(l.variable); filepath.IsAbs(path) && b.follow(path).untrusted {
			variables = append(variables, l.variable)
		}
	}
	return variables
}
