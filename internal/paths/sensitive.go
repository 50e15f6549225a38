package paths

import (
	"path/filepath"
	"slices"
	"strings"
)

// homeCredentials are the credential stores in a home folder.
var homeCredentials = []string{
	".ssh", ".aws", ".azure", ".gnupg", ".kube", ".netrc", ".git-credentials", ".password-store", ".pgpass", ".my.cnf",
	".vault-token", ".docker/config.json", ".oci", ".terraform.d/credentials.tfrc.json", ".s3cfg", ".boto", ".Xauthority",
	".config/gh", ".config/glab-cli", ".config/hub", ".config/gcloud", ".config/git/credentials", ".config/op",
	".config/doctl", ".config/rclone", ".config/sops", ".config/containers/auth.json", ".local/share/keyrings",
	".cache/huggingface/token", "Library/Keychains",
	// Package managers.
	".npmrc", ".yarnrc.yml", ".bunfig.toml", ".pypirc", ".config/pypoetry/auth.toml", ".cargo/credentials",
	".cargo/credentials.toml", ".gem/credentials", ".m2/settings-security.xml", ".config/composer/auth.json",
	// Browsers.
	".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge",
	"Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
	"Library/Application Support/BraveSoftware", "Library/Safari", "Library/Cookies",
	// Shell history.
	".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".history", ".local/share/fish/fish_history",
	".local/share/atuin", ".python_history", ".node_repl_history", ".psql_history", ".mysql_history",
	// Agents' own tokens, and their snapshots of exported secrets.
	".claude/.credentials.json", ".claude.json", ".claude/shell-snapshots", ".codex/auth.json", ".codex/shell_snapshots",
	".gemini/oauth_creds.json", ".qwen/oauth_creds.json", ".pi/agent/auth.json", ".local/share/opencode/auth.json",
	".config/github-copilot",
}

// systemCredentials matter when the agent runs as root.
var systemCredentials = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private",
	"/etc/ssh/ssh_host_rsa_key", "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_ed25519_key",
}

// Credentials lists the stores that no confined command may see, whether or not
// they exist. loopsh's own state is one of them.
func (p Places) Credentials() []string {
	stores := append([]string{p.State}, systemCredentials...)
	for _, name := range homeCredentials {
		stores = append(stores, filepath.Join(p.Home, name))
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
	return slices.ContainsFunc(homeCredentials, func(store string) bool {
		n := len(store)
		return (len(inHome) == n || (len(inHome) > n && inHome[n] == '/')) && strings.EqualFold(inHome[:n], store)
	})
}

// Sensitive reports whether path holds secrets, going by its name and place.
func (p Places) Sensitive(path string) bool {
	names := p.names(path)
	name := names[len(names)-1]
	return slices.Contains(names, "secrets") || slices.Contains(names, ".ssh") || envFile(name) ||
		(privateKey(name) && !Within("/etc/ssl/certs", path)) ||
		(name == "environ" && Within("/proc", path)) || p.Credential(path)
}

// names splits path into the names that say what it is: the folders above the
// workspace say nothing. They are in lower case, as macOS ignores case.
func (p Places) names(path string) []string {
	if Within(p.Root, path) {
		path = path[len(p.Root):]
	}
	return strings.Split(strings.ToLower(path), "/")
}

func envFile(name string) bool {
	kind, ok := strings.CutPrefix(name, ".env.")
	return name == ".env" || (ok && !containsAny(kind, "example", "sample", "template", "tmpl", "dist", "defaults", "schema"))
}

func privateKey(name string) bool {
	switch filepath.Ext(name) {
	case ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
		return true
	case ".pem":
		return strings.Contains(name, "priv") ||
			(!strings.Contains(name, "pub") && (strings.Contains(name, "key") || !containsAny(name, "cert", "chain", "bundle")))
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
	return (strings.HasSuffix(name, "_PWD") && name != "OLD_PWD") ||
		containsAny(name, "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY")
}
