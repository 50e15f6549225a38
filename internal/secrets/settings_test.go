package secrets_test

import (
	"os/exec"
	"strings"
	"testing"

	"loopsh/internal/secrets"
)

// What stands between « and » goes.
var settingsFiles = [][2]string{
	{".gitconfig", `[user]
	name = Ada O'Neil
	signingKey = ` + commit + `
[http "https://example.com/"]
«	extraHeader = X-Custom: abc
»	sslKey = /home/ada/key.pem
	proxy = http://«ada:pw@»proxy.test:3128
[url "https://«` + githubToken + `@»example.com/"]
	insteadOf = https://example.com/
[url "ssh://git@example.com/"]
	insteadOf = https://«ada:pw@»example.com/
[github]
	user = ada
«	token = abc
	# token = old
»[sendemail]
«	smtppass = "a b\
c"
»	smtpUser = ada
[credential]
	helper = !gh auth git-credential
	helper = "!f() { echo password=«pw»; }; f"
[alias]
	lg = log --format='%h %s' \
		--graph
	say = "!echo \"it's\""
	auth = shortlog -sn
[core]
	autocrlf
	# The token is kept elsewhere.
`},
	{"work.inc", "# Work\n[github]\n«token=abc\n»user=ada"},
	{".npmrc", "«//npm.example.com/:_authToken=abc\n»registry=https://npm.example.com/\n@auth:registry=https://«me:pw@»npm.example.com/\n«_auth=YQ==\n//b.test/:_password=\"YQ==\"\n//c.test/:_authToken=${NPM_TOKEN}\n; //d.test/:_authToken=abc\n»always-auth=true\n//auth.test/:username=me\n"},
	{".config/pnpm/rc", "store-dir=/home/ada/store\n«//a.test/:_authToken=abc»"}, {".yarnrc", "registry \"https://a.test\"\n«\"//a.test/:_authToken\" \"abc\"\n_authToken abc\n»lastUpdateCheck 1700000000000\n"},
	{".yarnrc.yml", "«npmAuthToken: abc\n»npmRegistries:\n  \"//auth.test\":\n    npmAlwaysAuth: true\n«    npmAuthIdent: >-\n      me:pw\n»npmScopes:\n  acme:\n    npmRegistryServer: https://a.test\n  b: {npmAuthToken: \"«abc»\"}\n"},
	{".bunfig.toml", "[install]\nregistry = { url = \"https://a.test\", token = \"«abc»\" }\n[install.scopes]\nacme = \"https://«me:pw@»a.test/\"\n\"@b\" = { username = \"me\", password = \"«pw»\" }\n"},
	{".config/pip/pip.conf", "[global]\nindex-url = https://«me:pw@»a.test/simple\nextra-index-url =\n    https://«me:p%40w@»b.test/simple\n    https://c.test/«" + token + "»/simple\ntimeout: 60\n"},
	{".config/uv/uv.toml", "«publish-token = \"abc\"\n»[[index]]\nurl = \"https://«me:pw@»a.test/simple\"\ndefault = true\n"},
	{".config/pypoetry/config.toml", "[virtualenvs]\nin-project = true\n[http-basic.a]\nusername = \"me\"\n«password = '''\npw\n'''\n»[pypi-token]\n«pypi = \"abc\"\n»[keyring]\nenabled = false\n"},
	{".cargo/config.toml", "[registry]\nglobal-credential-providers = [\n  \"cargo:token\",\n]\n«token = \"abc\"\n»[registries.auth]\nindex = \"sparse+https://a.test/\"\n[build]\nrustflags = [\"-C\", \"target-cpu=native\"]\n"},
	{".config/go/env", "GOPROXY=https://«me:pw@»a.test,https://«me:pw@»b.test|direct\nGOPRIVATE=example.com/*\nGOAUTH=netrc\n"},
	{".gradle/gradle.properties", "org.gradle.jvmargs=-Xmx2g -Dhttp.proxyPassword=«pw»\nrepoUser=me\nmotto='tis\n«repoPassword=p\\\n  w\ngpr.key : abc\nsigning.password pw\nnexusToken:abc\nacme=" + token + "\n»org.gradle.caching=true\n"},
	{".gradle/init.gradle", "maven {\n  url 'https://«me:pw@»a.test/'\n  credentials { username 'me'; password '«pw»' }\n}\nSystem.setProperty(\"http.proxyPassword\", \"«pw»\")\n"},
	{".gradle/init.d/a.gradle.kts", "credentials {\n  username = \"me\"\n  password = System.getenv(\"REPO_PASSWORD\") ?: \"«pw»\"\n}\nvalue = \"Bearer «abcdef123456»\"\n"},
	{".gemrc", "---\n:sources:\n- https://«me:pw@»a.test/\n«:rubygems_api_key: abc\n»gem: --no-document\n"},
	{".bundle/config", "---\nBUNDLE_JOBS: \"4\"\n«BUNDLE_GEMS__EXAMPLE__COM: \"me:pw\"\nBUNDLE_GEM__FURY__IO: \"abc\"\n»BUNDLE_BUILD__PG: \"--with-pg\"\nBUNDLE_GEM__TEST: \"rspec\"\n"},
	{".condarc", "channels:\n  - https://a.test/t/«ad-8b5f2e1a-7c3d-4e9f-a1b2-c3d4e5f60718»/main\n  - conda-forge\nproxy_servers:\n  https: http://«me:pw@»proxy.test\n"},
	{".m2/settings.xml", `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <!-- Ada's, caf` + "\xe9" + ` -->«<!-- <password>old</password> -->»
  <servers><server><id>auth</id><username>me</username>«<password><![CDATA[p<w]]></password>»«<passphrase>
    pw</passphrase>»<configuration>«<httpHeaders><property><name>X</name><value>abc</value></property></httpHeaders>»</configuration></server></servers>
  <mirrors><mirror><url>https://«me:pw@»a.test/?a=1&amp;b=2</url><blocked/></mirror></mirrors>
  <properties>«<sonar.token>abc</sonar.token>»<sonar.login>«` + commit + `»</sonar.login></properties>
</settings>
`},
	{".m2/toolchains.xml", "<toolchains><toolchain><jdkHome>/usr/lib/jvm/17</jdkHome></toolchain></toolchains>\n"},
	{".nuget/NuGet/NuGet.Config", `<configuration><packageSources><add key="globalPackagesFolderAuth" value="https://«me:pw@»a.test/"/></packageSources>«<packageSourceCredentials><a><add key="ClearTextPassword" value="pw"/></a></packageSourceCredentials>»
<config>«<add key="http_proxy.password" value="pw" />»</config>«<apikeys><add key="https://a.test" value="abc"/></apikeys>»</configuration>`},
	{".bazelrc", "build --jobs=4\n«build --remote_header=x-team=abc\n»build --remote_cache=https://«me:pw@»a.test\n"}, {".mambarc", "channels:\n- https://«me:pw@»a.test\n- «token: abc»\n"},
	{".config/composer/config.json", `{"config": {«"github-oauth": {"github.com": "abc"},»"lock": true«, "bearer": {"a.test": "abc"}»}, "repositories": [{"url": "https://«me:pw@»a.test"}]}`},
	{".tool-versions", "gopass 1.15.0\n"}, {".config/mise/config.toml", "[tools]\ngopass = \"latest\"\n[env]\n«A_TOKEN = \"abc\"\n»"}, {".ripgreprc", "--smart-case\n--glob=!*.key\n"},
	{".claude/skills/a/.env", "PORT=3000\n«export API_KEY=abc\n»"},
	{".config/git/ignore", "*.key\nsecret token\n\"odd\n"}, {".gitattributes", "secrets/** filter=crypt key=a\n"},
}

func TestWithoutCredentials(t *testing.T) {
	for _, file := range settingsFiles {
		for _, form := range savedForms(file[1]) {
			got, ok := secrets.WithoutCredentials("/home/ada/"+file[0], []byte(unmarked(form)))
			if want := marked.ReplaceAllString(form, ""); string(got) != want || !ok {
				t.Errorf("%s, %v:\ngot  %q\nwant %q", file[0], ok, got, want)
			}
		}
	}
}

func TestGitReadsItsCleanedSettings(t *testing.T) {
	clean, _ := secrets.WithoutCredentials(".gitconfig", []byte(unmarked(settingsFiles[0][1])))
	git := exec.Command("git", "config", "--file", write(t, newChecker(t), "config", string(clean)), "--list")
	if out, err := git.CombinedOutput(); err != nil || !strings.Contains(string(out), "sendemail.smtpuser=ada") {
		t.Errorf("%s, %v", out, err)
	}
}

func TestSettingsThatAreNotUnderstood(t *testing.T) {
	for _, file := range [][2]string{
		{"auth.json", `{"token": "abc"}`}, {"notes", "abc\n"}, {".gitconfig", "[http] extraHeader = X: abc\n"}, {".npmrc", "a\x00=\x00"}, {"settings.xml", "<settings><password>pw</settings>"},
		{"settings.xml", `<!DOCTYPE a [<!ENTITY b "pw">]><a/>`}, {"config.toml", "tokens = [\n\"abc\"\n]\n"}, {"config.toml", "token = \"abc\ndef\n"},
		{"init.gradle", "password =\n  'pw'\n"}, {".npmrc", "a=" + privateKey}, {".npmrc", "# mine\r_authToken=abc\r"},
	} {
		if got, ok := secrets.WithoutCredentials(file[0], []byte(file[1])); ok {
			t.Errorf("%s gave %q", file[0], got)
		}
	}
}

func FuzzCleaningOnlyTakesAway(f *testing.F) {
	for _, file := range settingsFiles {
		f.Add(file[0], unmarked(file[1]))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		if strings.HasSuffix(strings.ToLower(name), ".json") {
			t.Skip("a string that is cut gets its escapes anew")
		}
		clean, _ := secrets.WithoutCredentials(name, []byte(text))
		for _, c := range clean {
			at := strings.IndexByte(text, c)
			if at < 0 {
				t.Fatalf("something was added to %q", clean)
			}
			text = text[at+1:]
		}
	})
}
