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
	".terraformrc", ".pulumi/credentials.json", ".databrickscfg", ".fly/config.yml", ".config/.wrangler/config",
	".config/netlify", ".config/stripe", ".config/helm/registry", ".config/helm/repositories.yaml", ".kaggle",
	".cache/huggingface/stored_tokens", ".huggingface/token", ".sentryclirc", ".config/age",
	".sbt/.credentials", ".ivy2/.credentials", ".nuget/NuGet/NuGet.Config", ".config/NuGet/NuGet.Config",
	".hex/hex.config", ".config/dart/pub-credentials.json",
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
}

// RegistryFiles are the files in which package managers keep credentials. A View shows the settings among them
// without those.
var RegistryFiles = []RegistryFile{
	{".npmrc", "npm"}, {".yarnrc.yml", "npm"}, {".bunfig.toml", "npm"}, {".config/pnpm/auth.ini", "npm"},
	{".config/pip/pip.conf", "pypi"}, {".pip/pip.conf", "pypi"}, {".config/pypoetry/auth.toml", "pypi"},
	{".config/uv/uv.toml", "pypi"}, {".local/share/uv/credentials", "pypi"}, {".pypirc", ""},
	{".cargo/credentials", "crates"}, {".cargo/credentials.toml", "crates"},
	{".bundle/config", "rubygems"}, {".gem/credentials", ""}, {".local/share/gem/credentials", ""},
	{".m2/settings.xml", "maven"}, {".m2/settings-security.xml", "maven"}, {".gradle/gradle.properties", "maven"},
	{".config/composer/auth.json", "packagist"}, {".composer/auth.json", "packagist"},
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

// Sensitive reports whether path may hold secrets, going by its name and place. secrets.Checker looks inside.
func (p Places) Sensitive(path string) bool {
	return SensitiveName(path) || p.InSecretsFolder(path) || p.Credential(path)
}

// InSecretsFolder reports whether path is, or lies in, a folder with a name such as "secrets".
func (p Places) InSecretsFolder(path string) bool {
	return slices.ContainsFunc(p.names(path), func(name string) bool {
		return name == "secrets" || name == ".secrets" || name == ".ssh"
	})
}

// SensitiveName reports whether path has one of the usual names for a file of secrets.
func SensitiveName(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	for _, backup := range []string{"~", ".bak", ".backup", ".old", ".orig"} {
		name = strings.TrimSuffix(name, backup)
	}
	switch name {
	case ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".pypirc", ".netrc", "_netrc",
		".git-credentials", ".pgpass",
		".my.cnf", ".s3cfg", ".boto", ".vault-token", ".vault_pass", ".htpasswd", ".dockercfg", ".dockerconfigjson",
		".terraformrc", ".sentryclirc", ".secret", "local.settings.json", "key.properties", "keystore.properties",
		"local.properties", "pip.conf", ".token", "token.txt", ".credentials", "env.local":
		return true
	case "config", "config.json", "credentials":
		folder := strings.ToLower(filepath.Base(filepath.Dir(path)))
		return slices.Contains([]string{".aws", ".kube", ".docker", ".gem", ".bundle"}, folder)
	case "environ":
		return Within("/proc", path)
	}
	if privateKey(name) {
		return !Within("/etc/ssl/certs", path)
	}
	return (envFile(name) || credentialsFile(name) || MaybeGoogleKey(name)) &&
		!containsAny(name, "example", "sample", "template", "tmpl", ".dist", "defaults", "schema")
}

// names splits path into its components. It leaves out the folders above the workspace, so that a
// workspace under ~/secrets is not all secret. They are in lower case, because macOS ignores case.
func (p Places) names(path string) []string {
	return strings.Split(strings.ToLower(path[len(p.TreeOf(path)):]), "/")
}

func envFile(name string) bool {
	for _, stem := range []string{".env", ".envrc", ".dev.vars", ".flaskenv", ".renviron"} {
		if rest, ok := strings.CutPrefix(name, stem); ok && (rest == "" || strings.IndexByte(".-_", rest[0]) >= 0) {
			return true
		}
	}
	return strings.HasSuffix(name, ".env")
}

// credentialsFile knows the data files of Terraform, Kubernetes and cloud accounts, but not source code about them.
func credentialsFile(name string) bool {
	extension := filepath.Ext(name)
	switch extension {
	case ".tfstate", ".tfvars", ".kubeconfig":
		return true
	case "":
		return name == "kubeconfig" || strings.HasPrefix(name, "kubeconfig-")
	case ".json", ".yml", ".yaml", ".toml", ".ini", ".properties", ".txt", ".csv":
		isAccount := containsAny(name, "service-account", "service_account", "serviceaccount", "client_secret",
			"-adminsdk-", "sa-key", "gcp-key", ".tfvars") || name == "auth.json" || name == "token.json"
		return (isAccount && extension == ".json") ||
			containsAny(name, "secret.", "secrets.", "credentials.", "accesskeys.", "kubeconfig")
	}
	return strings.Contains(name, ".tfstate.") // a backup with the time in its name
}

// MaybeGoogleKey reports whether path is named like the key of a Google service account: PROJECT-0123456789ab.json.
func MaybeGoogleKey(path string) bool {
	stem, isJSON := strings.CutSuffix(path, ".json")
	dash := strings.LastIndexByte(stem, '-')
	return isJSON && dash > 0 && len(stem)-dash == 13 && strings.Trim(stem[dash+1:], "0123456789abcdef") == ""
}

func privateKey(name string) bool {
	switch filepath.Ext(name) {
	case ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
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
