package paths

import (
	"path/filepath"
	"slices"
	"strings"
)

// homeCredentials are the credential stores in a home folder, apart from RegistryFiles.
var homeCredentials = []string{
	".ssh", ".aws", ".azure", ".gnupg", ".kube", ".netrc", ".git-credentials", ".password-store", ".pgpass",
	".my.cnf", ".vault-token", ".docker/config.json", ".oci", ".terraform.d/credentials.tfrc.json", ".s3cfg", ".boto",
	".config/gh", ".config/glab-cli", ".config/hub", ".config/gcloud", ".config/git/credentials", ".config/op",
	".config/doctl", ".config/rclone", ".config/sops", ".config/containers/auth.json", ".local/share/keyrings",
	".cache/huggingface/token", "Library/Keychains", ".Xauthority",
	// Browsers.
	".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge",
	"Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
	"Library/Application Support/BraveSoftware", "Library/Safari", "Library/Cookies",
	// Shell history.
	".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".history", ".local/share/fish/fish_history",
	".local/share/atuin", ".python_history", ".node_repl_history", ".psql_history", ".mysql_history",
	// Agents' own tokens, and their snapshots of exported secrets.
	".claude/.credentials.json", ".claude.json", ".claude/shell-snapshots", ".codex/auth.json",
	".codex/shell_snapshots", ".gemini/oauth_creds.json", ".qwen/oauth_creds.json", ".pi/agent/auth.json",
	".local/share/opencode/auth.json", ".config/github-copilot",
}

// A RegistryFile is a package manager's file of credentials, relative to home.
type RegistryFile struct {
	Name string
	// Registry is a word in the hostname of the registry whose downloads may need
	// the file. It is empty for a file that only publishing needs.
	Registry string
	// ReadAtStart is set if the manager fails even offline when it cannot open the file.
	ReadAtStart bool
}

// RegistryFiles are the credential stores of package managers.
var RegistryFiles = []RegistryFile{
	{Name: ".npmrc", Registry: "npm", ReadAtStart: true},
	{Name: ".yarnrc.yml", Registry: "npm", ReadAtStart: true},
	{Name: ".bunfig.toml", Registry: "npm", ReadAtStart: true},
	{Name: ".pypirc"},
	{Name: ".config/pypoetry/auth.toml", Registry: "pypi"},
	{Name: ".cargo/credentials", ReadAtStart: true},
	{Name: ".cargo/credentials.toml", ReadAtStart: true},
	{Name: ".gem/credentials"},
	{Name: ".m2/settings-security.xml", Registry: "maven"},
	{Name: ".config/composer/auth.json", Registry: "packagist"},
}

// DownloadCredentials returns the names of the RegistryFiles that downloads from a registry may need.
func DownloadCredentials(registry string) []string {
	var names []string
	for _, file := range RegistryFiles {
		if registry != "" && file.Registry == registry {
			names = append(names, file.Name)
		}
	}
	return names
}

// PasswordFiles hold the hashes of the system's passwords.
var PasswordFiles = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-"}

// systemCredentials matter when the agent runs as root.
var systemCredentials = slices.Concat(PasswordFiles, []string{
	"/etc/ssl/private", "/etc/ssh/ssh_host_rsa_key", "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_ed25519_key",
})

// Credentials lists the stores that no confined command may see, whether or not
// they exist. loopsh's own state is one of them.
func (p Places) Credentials() []string {
	stores := append([]string{p.State}, systemCredentials...)
	for _, name := range homeCredentials {
		stores = append(stores, filepath.Join(p.Home, name))
	}
	for _, file := range RegistryFiles {
		stores = append(stores, filepath.Join(p.Home, file.Name))
	}
	return stores
}

// Credential reports whether path is in one of the Credentials.
func (p Places) Credential(path string) bool {
	if Within(p.State, path) || withinAny(systemCredentials, path) {
		return true
	}
	if !Within(p.Home, path) {
		return false
	}
	inHome := strings.TrimPrefix(path[len(p.Home):], "/")
	holds := func(store string) bool { return withinFold(store, inHome) }
	return slices.ContainsFunc(homeCredentials, holds) ||
		slices.ContainsFunc(RegistryFiles, func(file RegistryFile) bool { return holds(file.Name) })
}

// Sensitive reports whether path holds secrets, going by its name and place.
func (p Places) Sensitive(path string) bool {
	names := p.names(path)
	name := names[len(names)-1]
	return slices.Contains(names, "secrets") || slices.Contains(names, ".ssh") || envFile(name) ||
		(privateKey(name) && !Within("/etc/ssl/certs", path)) ||
		(name == "environ" && Within("/proc", path)) || p.Credential(path)
}

// names splits path into its components. It leaves out the folders above the workspace, so that a
// workspace under ~/secrets is not all secret. They are in lower case, because macOS ignores case.
func (p Places) names(path string) []string {
	return strings.Split(strings.ToLower(path[len(p.TreeOf(path)):]), "/")
}

func envFile(name string) bool {
	kind, ok := strings.CutPrefix(name, ".env.")
	if !ok {
		return name == ".env"
	}
	return !containsAny(kind, "example", "sample", "template", "tmpl", "dist", "defaults", "schema")
}

func privateKey(name string) bool {
	switch filepath.Ext(name) {
	case ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
		return true
	case ".pem":
		certificate := containsAny(name, "cert", "chain", "bundle") && !strings.Contains(name, "key")
		public := certificate || strings.Contains(name, "pub")
		return !public || strings.Contains(name, "priv")
	case "":
		return strings.HasPrefix(name, "id_") && containsAny(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// SecretVariable reports whether an environment variable's name suggests a secret.
func SecretVariable(name string) bool {
	name = strings.ToUpper(name)
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
		switch word {
		case "KEY", "KEYS", "PASS", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "DSN", "JWT", "CREDS":
			// git numbers the settings that it takes from the environment.
			return !strings.HasPrefix(name, "GIT_CONFIG_KEY_")
		}
		if strings.HasSuffix(word, "TOKEN") {
			return true
		}
	}
	if strings.HasSuffix(name, "_PWD") && name != "OLD_PWD" {
		return true
	}
	return containsAny(name,
		"SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY")
}
