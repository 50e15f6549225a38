package secrets_test

import (
	"fmt"
	"strings"
	"testing"

	"loopsh/internal/secrets"
)

// Tokens and keys are put together so that scanners pass over these files.
const (
	githubToken = "ghp" + "_0123456789abcdefghij"
	keyLine     = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	privateKey  = "-----BEGIN PRIVATE" + " KEY-----\n" + keyLine + "\nAB==\n-----END PRIVATE" + " KEY-----\n"
	certificate = "-----BEGIN CERTIFICATE-----\n" + keyLine + "\n-----END CERTIFICATE-----\n"
	commit      = "574967665c40e8d5f012df540009482c3ed12f1b"
)

func TestVariable(t *testing.T) {
	for want, entries := range map[bool][]string{true: {
		"GH_TOKEN=a", "OPENAI_API_KEY=a", "PGPASSWORD=1234", "DB_PASSWORD_PROD=letmein", "SSHPASS=x", "MYSQL_PWD=x", "npm_config__authToken=a", "SECRET_KEY_BASE=a",
		"STRIPE_KEY=abc123", "MAPS_KEY=" + token, "AUTH=me:hunter2", "AWS_SECRET_ACCESS_KEY=/JalrXUtnF3MI/K7MDENG/bPxR9iCYzq8Lm2Kd1Tn", "PASSWORD=$ecret1", "TOKENS=" + token,
		"CHAT_WEBHOOK_URL=https://hooks.example.com/" + token, "NOTIFY=https://hooks.slack.com/services/T000/B000/XXXXXXXXXXXXXXXXXXXXXXXX",
		"RPC=https://rpc.example.com/v3/9aa3d95b3bc440fa88ea12eaa4456161", "FEED=https://example.com/a?b=c&access_token=abc", "BLOB=https://a.example.com/b?sv=1&sig=Zr7Vb8Kd1%2B",
		"DB=postgres://me:pw@db.test/a", "DB=postgres://me:a/b#c@db.test/a", "DB=postgres://me:" + token + "@localhost/a", "CACHE=redis://:pw@cache.test", "DB=me:pw@tcp(db.test:3306)/a",
		"SENTRY_DSN=https://9aa3d95b3bc440fa88ea12eaa4456161@o1.example.com/2", "GOPROXY=https://a.test,https://me:pw@b.test,direct", "DB=jdbc:mysql://db.test/a?user=me&password=pw",
		"DB=Server=db;User Id=me;Password=pw;", "DB=Server=db;Uid=me;Pwd=pw", "DB=host=db password=pw", "STORAGE=AccountName=a;AccountKey=YWJj==", "JAVA_OPTS=-Xmx1g -Dhttp.proxyPassword=pw",
		`CONFIG={"user": "me", "password": "pw"}`, "HEADERS=Authorization=Bearer abc123def", "A=" + githubToken, "A=AKIA" + "0123456789ABCDEF", "A=" + privateKey, "BW_SESSION=" + keyLine, "A=" + token,
	}, false: {
		"SORT_KEY=name", "SORT_KEY=created_at_descending", "KEY_PREFIX=app", "LOOKUP_KEY=id", "AUTH_ENABLED=true", "AUTH_METHOD=oauth2", "USE_TOKEN=false", "GH_TOKEN=", "TOKEN_TTL=3600", "MAX_TOKENS=4096",
		"TOKEN_BUDGET=1000", "PASSWORD_MIN=8", "SECRET_SCANNING=enabled", "PASSWORD_FIELD=pw",
		"PASSWORD_STORE_DIR=/h/store", "GOOGLE_APPLICATION_CREDENTIALS=/h/account.json", "SSH_ASKPASS=ksshaskpass", "AUTH_URL=https://example.com/oauth2/authorize", "GIT_CONFIG_KEY_0=url.https://example.com/.insteadOf",
		"HOME=/tmp/TestFooBar3a9Zk1Qp7123456/001/home", "ENTRY=src/Button2Large3x4K", "PWD=/w", "OLDPWD=/w", "KEYBOARD=us", "GIT_AUTHOR_NAME=Ada", "TOKENIZERS_PARALLELISM=1", "COMPASS=north", "KITTY_PUBLIC_KEY=1:" + keyLine,
		"PATH=/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-bash-5.2/bin:/usr/bin", "out=/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf", "TMPDIR=/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T/",
		"LS_COLORS=rs=0:di=01;34:*.key=01;35:*passwd=38;5;116:*.pass=1", "GIT_COMMIT=" + commit, "BUILD=" + commit, "CI_URL=https://example.com/a/commit/" + commit,
		"TERM_SESSION_ID=w0t0p0:8B5F2E1A-7C3D-4E9F-A1B2-C3D4E5F60718", "WT_SESSION=8b5f2e1a-7c3d-4e9f-a1b2-c3d4e5f60718", "STARSHIP_SESSION_KEY=2718281828459045", "ATUIN_SESSION=018f2e1a7c3d7e9fa1b2c3d4e5f60718",
		"LOOPSH_PASSED=" + token, "DB=postgres://postgres:postgres@localhost:5432/a", "DB=postgres://db.test:5432/a?sslmode=require", "REMOTE=ssh://git@host.test/a", "URL=http://host.test:3000/@scope/a",
		"JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStorePassword=changeit", "BASH_FUNC_f%%=() { local token=$1; }", "APP=MyCompanyInternalApplicationServer2", "PS1=\\u@\\h: \\w$ ",
	}} {
		for _, entry := range entries {
			if name, value, _ := strings.Cut(entry, "="); secrets.Variable(name, value) != want {
				t.Errorf("%s: want %v", entry, want)
			}
		}
	}
}

func TestName(t *testing.T) {
	for name, want := range map[string]bool{
		"GH_TOKEN": true, "STRIPE_KEY": true, "x-api-key": true, "clientSecret": true, "--password": true,
		"PATH": false, "PWD": false, "SORT_KEY": false, "TOKEN_FILE": false, "--password-stdin": false, "": false,
	} {
		if secrets.Name(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestInURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:hunter2@example.com/a.git": "[{password hunter2}]", "https://me:p%40ss1word@example.com/a": "[{password p%40ss1word} {password p@ss1word}]",
		"https://" + githubToken + "@example.com/a": "[{password " + githubToken + "}]", "https://" + commit + ":x-oauth-basic@example.com/a": "[{password " + commit + "}]",
		"https://x-access-token:" + token + "@example.com/a": "[{password " + token + "}]",
		"https://example.com/a.git":                          "[]", "https://someone@example.com/a": "[]", "git@example.com:a/b.git": "[]", "ssh://git@example.com:22/a": "[]", "": "[]",
	} {
		if got := fmt.Sprint(secrets.InURL(address)); got != want {
			t.Errorf("%s: got %s", address, got)
		}
	}
}
