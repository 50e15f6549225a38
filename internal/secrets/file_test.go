package secrets_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"loopsh/internal/paths"
	"loopsh/internal/secrets"
)

func newChecker(t testing.TB) secrets.Checker {
	home := paths.Resolve(t.TempDir())
	return secrets.Checker{Places: paths.Places{Home: home, Root: home + "/w", State: home + "/state"}}
}

func write(t testing.TB, c secrets.Checker, name, text string) string {
	t.Helper()
	path := filepath.Join(c.Places.Root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// savedForms returns text as it is, and as an editor on Windows saves it.
func savedForms(text string) []string {
	return []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")}
}

// In these tests, what stands between « and » is secret.
var marked = regexp.MustCompile(`(?s)«.*?»`)

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

var secretFiles = [][2]string{
	{".env", "PORT=3000\nAPI_TOKEN=«" + token + "»\nDEBUG=true\nHOST=localhost\nNODE_ENV=development\nSITE=https://example.com/docs\nDATA=/var/lib/app\nGIT_COMMIT=" + commit + "\n"},
	{".env", "DB_PASSWORD=«hunter2»"}, {".env", "SECRET=1\n"}, {".env", "STRIPE_KEY=abc\n"}, {".env", "DB_PASSWORD=postgres\nAPI_KEY=your_api_key_here\n"},
	{".env", "DB_USER=bookshop\nDB_PASSWORD=bookshop\n"}, {".env", "MAPS=«" + token + "»\nOTHER=«9aa3d95b3bc440fa88ea12eaa4456161»\n"},
	{".env", "# Keys\nexport A_TOKEN='«a b#c d1»' # note\nB_TOKEN = \"«it's x9z»\"\nC_TOKEN=«swordfish» # note\n# OLD_TOKEN=«hunter22»\n"},
	{".env", "A_SECRET=\"«first line 1»\n«second line 2»\"\nPORT=3000\n"}, {".env", "A_SECRET=\"«hunter22»\nPORT=3000\n"},
	{".env", "DATABASE_URL=postgres://app:«hunter2»@localhost:5432/shop\nSQL=Server=db;Password=«hunter33»;Database=shop\nHOOK=https://hooks.example.com/«" + token + "»\n"},
	{".env", "KEY=\"" + strings.Replace(privateKey, keyLine, "«"+keyLine+"»", 1) + "\"\n"}, {".env", "KEY=\"" + strings.ReplaceAll(strings.Replace(privateKey, keyLine, "«"+keyLine+"»", 1), "\n", `\n`) + "\"\n"},
	{".env", "something else\nentirely\n"}, {"prod.env", "«hunter2»\n"}, {".dev.vars", "API_TOKEN=«" + token + "»\n"},
	{".envrc", "use flake\nexport PORT=3000 API_TOKEN=«hunter22»\nif true; then export B_TOKEN=«hunter33»; fi\nlogin --password «hunter44»\nexport C_TOKEN=${C_TOKEN:-«hunter55»}\n"},
	{".npmrc", "registry=https://npm.example.com/\n//npm.example.com/:_authToken=«" + token + "»\n_auth=«bWU6aHVudGVyMg==»\n"},
	{".yarnrc.yml", "npmScopes:\n  acme:\n    npmAlwaysAuth: true\n    npmAuthToken: \"«hunter22»\"\n"},
	{".pypirc", "[pypi]\nusername = __token__\npassword = «hunter22»\n"}, {".netrc", "machine example.com login someone password «hunter22»\nmachine b.test\n  password\n «hunter33»\n"},
	{".git-credentials", "https://someone:«hunter22»@example.com\n"}, {".pgpass", "db.test:5432:shop:someone:«hunter22»\n"},
	{"prod.tfvars", "region = \"eu-west-1\"\ndb_password = \"«hunter22»\"\ntags = { team = \"payments\", token = \"«hunter33»\" }\nsecret = <<-EOT\n  «hunter44»\n  EOT\napi_keys = [\n  \"«hunter55»\",\n]\n"},
	{"terraform.tfstate", `{"version": 4, "lineage": "8b5f2e1a-7c3d-4e9f-a1b2-c3d4e5f60718", "outputs": {"db": {"value": "«hunter22»", "type": "string", "sensitive": true}},
		"resources": [{"attributes": {"id": "vpc-0a1b2c3d4e5f67890", "password": "«hunter33»", "region": "eu-west-1"}}]}`},
	{"terraform.tfstate", "API_TOKEN=«" + token + "»\n"}, {"credentials.json", `{"password": "«hunter22»", `},
	{"service-account.json", `{"type": "service_account", "project_id": "shop-1234", "private_key": "` + strings.ReplaceAll(strings.Replace(privateKey, keyLine, "«"+keyLine+"»", 1), "\n", `\n`) + `", "token_uri": "https://oauth2.example.com/token"}`},
	{"client_secret.json", `{"web": {"client_id": "12-4fq9xlm2zr7vb8kd1tn6.example.com", "client_secret": "«hunter22»"}}`},
	{"shop-1234-0a1b2c3d4e5f.json", `{"private_key": "` + strings.ReplaceAll(strings.Replace(privateKey, keyLine, "«"+keyLine+"»", 1), "\n", `\n`) + `"}`},
	{".netrc", "API_TOKEN=«" + token + "»\n"}, {".pgpass", "PGPASSWORD=«hunter22»\n"}, {".Renviron", "GITHUB_PAT=«" + token + "»\n"},
	{"local.properties", "sdk.dir=/opt/android\nstorePassword=«hunter22»\n"}, {"token.txt", "«" + token + "»\n"},
	{"kubeconfig", "users:\n- name: production\n  user:\n    token: «hunter22»\n    client-key-data: «" + keyLine + "»\n"},
	{"secrets.yml", "production:\n  secret_key_base: «hunter22»\n  passwords:\n    - «hunter33»\n  token: |\n    «hunter44»\n  host: db.example.com\n"},
	{"secret.yaml", "kind: Secret\nmetadata:\n  name: database\ndata:\n  db: «aHVudGVyMg==»\n"},
	{"tls.pem", certificate[:28] + "QUJD\n" + certificate[93:] + strings.Replace(privateKey, keyLine, "«"+keyLine+"»", 1)}, {"master.key", "«9aa3d95b3bc440fa88ea12eaa4456161»\n"},
	{"a.key", "«" + keyLine + "»==\n"}, {"a.p12", "0\x82\x00\x01"}, {"secrets/db.txt", "«correct horse battery»\n"}, {"secrets/new.js", "this.token = options.token\nconst key = '«" + githubToken + "»'\n"},
}

func TestSecretFilesAndTheirValues(t *testing.T) {
	c := newChecker(t)
	for _, file := range secretFiles {
		for _, form := range savedForms(file[1]) {
			path := write(t, c, file[0], unmarked(form))
			got := regexp.MustCompile(`(\[secret[^]]*\])+`).ReplaceAllString(mask(secrets.NewMasker(secrets.Values(path)), unmarked(form)), "…")
			if want := marked.ReplaceAllString(form, "…"); got != want || !c.Holds(path) {
				t.Errorf("%s holds a secret: %v\ngot  %q\nwant %q", file[0], c.Holds(path), got, want)
			}
		}
	}
}

func TestOrdinaryFiles(t *testing.T) {
	c := newChecker(t)
	for _, file := range [][2]string{
		{".env", ""}, {".env", "# The token: see the docs\nPORT=3000\nSORT_KEY=name\nAPI_TOKEN=\nAUTH_ENABLED=true\nDB=postgres://localhost/shop\nTITLE=\"Ada's shop\"\nGIT_COMMIT=" + commit + "\n"},
		{".envrc", "use flake\n"}, {".envrc", "#!/bin/bash\nlayout python3\nPATH_add bin\ndotenv_if_exists .env.local\nif has nix; then\n  use nix\nfi\nexport API_TOKEN=$(pass show api)\n"},
		{".npmrc", "registry=https://npm.example.com/\n@acme:registry=https://npm.example.com/acme/\nalways-auth=true\n//npm.example.com/:_authToken=${NPM_TOKEN}\npublic-hoist-pattern[]=*eslint*\n"},
		{".yarnrc.yml", "nodeLinker: node-modules\nyarnPath: .yarn/releases/yarn-4.5.0.cjs\nnpmAuthToken: \"${NPM_TOKEN:-}\"\nplugins:\n  - path: .yarn/plugins/a.cjs\n    checksum: " + commit + "\npackageExtensions:\n  \"next-auth@*\":\n    dependencies:\n      jsonwebtoken: ^9.0.0\n"},
		{".yarnrc", "# yarn lockfile v1\nregistry \"https://npm.example.com\"\n--install.frozen-lockfile true\n"}, {"bunfig.toml", "[test]\npreload = [\n  \"./setup.ts\",\n]\n"},
		{".pypirc", "[distutils]\nindex-servers =\n    pypi\n\n[pypi]\nusername = __token__\n"}, {"dev.tfvars", "region = \"eu-west-1\"\nzones = [\"a\", \"b\"]\nkey_name = \"deploy\"\ntags = {\n  team = \"shop\"\n}\n"},
		{"terraform.tfstate", `{"version": 4, "lineage": "8b5f2e1a-7c3d-4e9f-a1b2-c3d4e5f60718", "resources": []}`}, {"secrets.yml", "---\nproduction:\n  secret_key_base: <%= ENV[\"SECRET_KEY_BASE\"] %>\n"},
		{"ca.pem", "subject=CN = Example\nBag Attributes\n" + certificate}, {"main.go", "password = \"hunter2\"\n"}, {".env.example", "API_TOKEN=abc\n"},
		{"manifest-0a1b2c3d4e5f.json", `{"chunk": "` + token + `"}`}, {"local.properties", "sdk.dir=/opt/android\n"},
	} {
		for _, form := range savedForms(file[1]) {
			if path := write(t, c, file[0], form); c.Holds(path) {
				t.Errorf("%s is secret, with %q, in %q", file[0], secrets.Values(path), form)
			}
		}
	}
}

func TestValuesAreAlsoAsAProgramSeesThem(t *testing.T) {
	c := newChecker(t)
	for text, want := range map[string]string{
		`A_TOKEN="hun\"ter\\22"`: `hun"ter\22`, "DB=postgres://me:hun%40ter22@db.test": "hun@ter22", `{"token": "hun\u0074er22"}`: "hunter22",
		"# mine\rA_TOKEN=hunter22\r": "hunter22",
		"\xff\xfe" + strings.Join(strings.Split("A_TOKEN=hunter22\r\n", ""), "\x00") + "\x00": "hunter22",
		"\xfe\xff\x00" + strings.Join(strings.Split("A_TOKEN=hunter22\r\n", ""), "\x00"):      "hunter22",
	} {
		values := secrets.Values(write(t, c, ".env", text))
		if !slices.ContainsFunc(values, func(v secrets.Value) bool { return v.Text == want }) {
			t.Errorf("%q gave %q", text, values)
		}
	}
}

func TestDoubtIsSecret(t *testing.T) {
	c := newChecker(t)
	huge := write(t, c, "huge.env", strings.Repeat("PORT=3000\n", 120_000)+"A_TOKEN=hunter22\n")
	pipe := c.Places.Root + "/pipe.env"
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{huge, pipe, c.Places.Root + "/.env", write(t, c, "../.npmrc", "registry=https://example.com\n"), "/proc/self/environ"} {
		if !c.Holds(path) {
			t.Errorf("%s is not secret", path)
		}
	}
	if len(secrets.Values(huge)) != 1 || len(secrets.Values(pipe)) != 0 {
		t.Errorf("got %q and %q", secrets.Values(huge), secrets.Values(pipe))
	}
	if write(t, c, ".env/bin/python", ""); c.Holds(c.Places.Root + "/.env") {
		t.Error("a Python environment is secret")
	}
}

func TestAFolderOfSecrets(t *testing.T) {
	c := newChecker(t)
	c.Tracked = func(path string) bool {
		if !strings.Contains(path, "/w/src/secrets") {
			t.Errorf("git was asked about %s", path)
		}
		return !strings.Contains(path, "new")
	}
	for name, file := range map[string]struct {
		text   string
		secret bool
	}{
		"src/secrets/index.js": {"const password = 'hunter2'\n", false}, "src/secrets/package.json": {`{"dependencies": {"jsonwebtoken": "^9.0.2"}}`, false},
		"src/secrets/new.js": {"export {}\n", true}, "src/secrets/.env": {"A_TOKEN=a\n", true}, "src/secrets/db.txt": {token, true}, "main.go": {"", false}, ".env": {"PORT=1", false},
	} {
		if c.Holds(write(t, c, name, file.text)) != file.secret {
			t.Errorf("%s: want %v", name, file.secret)
		}
	}
	if c.Holds(c.Places.Root + "/src/secrets") {
		t.Error("a tracked folder is secret")
	}
}

func FuzzAFileWithValuesIsSecret(f *testing.F) {
	for _, file := range secretFiles {
		f.Add(unmarked(file[1]))
	}
	c := newChecker(f)
	f.Fuzz(func(t *testing.T, text string) {
		path := write(t, c, ".env", text)
		values := secrets.Values(path)
		if len(values) > 0 && !c.Holds(path) {
			t.Errorf("an ordinary file has %q", values)
		}
		mask(secrets.NewMasker(values), text)
	})
}
