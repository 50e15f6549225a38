package rules_test

import (
	"errors"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/rules"
)

func TestSoundRulesNeedNoRepair(t *testing.T) {
	for _, text := range []string{
		"Bash", "bash", "Read", "*", "mcp__*", "mcp__srv__tool", "WebSearch", "Agent(Explore)", "Task(a, b)",
		"Grep", "Web*", "Bash(echo hello, world)", "Bash(cat secrets.*)", "Bash(*)",
		"Bash(rm:*)", " bash( go  test:* ) ", "Bash (rm -rf *)", "Bash(npm run test:*)", "Bash(npm run db:reset)",
		"Bash(npm run db:reset:*)", "Bash(curl * | sh)", "Bash(rm .*)", "Bash(rm -rf .*)", `Bash(rm \*.log)`,
		"Bash(mkfs.*)", "Bash(:(){ :|:& };:)", `Bash(python -c "f(x), read(y)")`, "Bash(echo $(date))",
		"Bash(cut -d, -f1:*)", "Bash(git push origin :main)", "Bash(scp * host:/srv)",
		"Bash(curl http://localhost:*/admin)", "Bash(command:*)", "Bash(timeout:*)",
		"Bash(run_in_background:true)", "Bash(dd if=*)", "Bash(chmod u+x,g+x *)", "Bash(go test ./...)",
		"Bash(git commit -m 'a, b')", "Bash((cd a) && rm b)", "Bash(*DROP TABLE*)", "Bash(> /dev/sda:*)",
		"Bash(cat .env.*)", "Read(./.env)", "Read(.env.*)", "Read(**/*.{key,pem})", "Read(~/.ssh/**)",
		"Read($HOME/.aws/**)", "Read(//etc/**)", "Edit(/src/**)", "Edit(app/(auth)/**)", "Edit(routes/$id/**)",
		`Edit(app/\[id\]/**)`, "Write(My Documents/**)", "Read(*)", "Read(~)", "Read(~$*)",
		"WebFetch(domain:*.example.com)", "WebFetch(domain:localhost)", "WebFetch(*)",
		"WebFetch(domain: Example.com)", "WebFetch(domain:*)",
		"Bash(git push origin :)", "Bash(format C:)", "Bash(npm run deploy:* --prod)", "Bash(chown root:* *)",
		"Bash(`*`)", `Bash("/opt/my tool/run":*)`, `Read(**/*\.pem)`, `Read(**/.env\.local)`, "Read(%APPDATA%/**)",
	} {
		if meant, err := rules.Repair(text, anchors); meant != nil || err != nil {
			t.Errorf("%s: %q, %v", text, meant, err)
		}
	}
}

var repairs = map[string]string{
	"Bash(touch:*": "Bash(touch:*)", "Bash(git push": "Bash(git push:*)", "Bash(rm:*))": "Bash(rm:*)",
	"Bash(rm:*]": "Bash(rm:*)", "Bash[rm:*]": "Bash(rm:*)", "Bash rm:*)": "Bash(rm:*)",
	"Bash: rm -rf": "Bash(rm -rf:*)", "Bash(rm):*": "Bash(rm:*)", "Bash:(rm:*)": "Bash(rm:*)",
	"Bash(rm:*),": "Bash(rm:*)", "'Bash(rm:*)'": "Bash(rm:*)", "Bash（rm：*）": "Bash(rm:*)",
	"Bash(r\u200bm:*)": "Bash(rm:*)", "Read(.env": "Read(.env)", "Bash:*": "Bash(*)",

	"Bash(curl:*), Bash(touch:*)": "Bash(curl:*) Bash(touch:*)",
	"Bash(a)Read(b) Edit(c)":      "Bash(a) Read(b) Edit(c)", "Bash(a:*, Bash(b:*)": "Bash(a:*) Bash(b:*)",
	"'Bash(a)', 'Bash(b)'": "Bash(a) Bash(b)", "Edit|Write": "Edit Write",
	"Bash(a), WebFetch": "Bash(a) WebFetch", "WebFetch, Bash(a)": "WebFetch Bash(a)",

	"Bsah(rm:*)": "Bash(rm:*)", "Shell(rm:*)": "Bash(rm:*)", "run_shell_command(rm)": "Bash(rm)",
	"Raed(x)": "Read(x)", "MultiEdit(x)": "Edit(x)", "Grep(.env)": "Read(.env)", "Web_Fetch": "WebFetch",
	"Bsh": "Bash", "Glob(*)": "Glob",

	"Bash(touch: *)": "Bash(touch:*)", "Bash(git push:)": "Bash(git push:*)", "Bash(rm:**)": "Bash(rm:*)",
	"Bash(rm;*)": "Bash(rm:*)", "Bash(git:push:*)": "Bash(git push:*)", "Bash(rm:-rf *)": "Bash(rm -rf *)",
	"Bash(git push:* --force)": "Bash(git push * --force)", "Bash(git push:--force*)": "Bash(git push --force*)",
	"Bash(command:rm *)": "Bash(rm *)", `Bash("rm -rf *")`: "Bash(rm -rf *)",
	"Bash('git push':*)": "Bash(git push:*)", "Bash(git push.*)": "Bash(git push*)",
	"Bash(rm –rf:*)": "Bash(rm -rf:*)", "Bash(git push —force)": "Bash(git push --force)",
	"Bash(curl:*, wget:*)": "Bash(curl:*) Bash(wget:*)", "Bash(curl,wget)": "Bash(curl:*) Bash(wget:*)",
	"Bash({curl,wget}:*)": "Bash(curl:*) Bash(wget:*)", "Bash(curl:*|sh)": "Bash(curl *|sh)",
	"Bash(cat:*.env)": "Bash(cat *.env)", "Bash(git:*push*)": "Bash(git *push*)", "Bash(rm:/*)": "Bash(rm /*)",
	"Bash(Bash(rm:*))": "Bash(rm:*)", "- Bash(rm:*)": "Bash(rm:*)", "Bash($ rm *)": "Bash(rm *)",
	"Bash(rm <file>)": "Bash(rm *)", "Bash(rm -r ...)": "Bash(rm -r *)",
	"Bash(sudo.*)": "Bash(sudo:*)", "Bash(.*rm -rf.*)": "Bash(*rm -rf*)",

	"Read(x:*)": "Read(x)", "Edit(src/**:*)": "Edit(src/**)", "Read(.env, *.pem)": "Read(.env) Read(*.pem)",
	`Read(.\secrets\**)`: "Read(./secrets/**)", "Read(path:.env)": "Read(.env)", `Read("a b")`: "Read(a b)",
	"Read($PWD/x)": "Read(./x)", "Read(~.ssh/**)": "Read(~/.ssh/**)", "Search(.env)": "Read(.env)",
	"Read(*.(pem|key))": "Read(*.{pem,key})", "Read(*.@(pem|key))": "Read(*.{pem,key})",
	`Read(**\*.pem)`: "Read(**/*.pem)", `Read(%USERPROFILE%\.ssh\*)`: "Read(~/.ssh/*)",

	"WebFetch(localhost)":                  "WebFetch(domain:localhost)",
	"WebFetch(a.example)":                  "WebFetch(domain:a.example)",
	"WebFetch(https://a.example/*)":        "WebFetch(domain:a.example)",
	"WebFetch(domain:http://a.example:80)": "WebFetch(domain:a.example)",
	"WebFetch(host=a.example)":             "WebFetch(domain:a.example)",
	"WebFetch(domain:a.example:*)":         "WebFetch(domain:a.example)",
	"WebFetch(domain:.a.example)":          "WebFetch(domain:a.example) WebFetch(domain:*.a.example)",
	"WebFetch(domain:a.example,b.example)": "WebFetch(domain:a.example) WebFetch(domain:b.example)",
}

func TestRepair(t *testing.T) {
	for text, want := range repairs {
		if meant, err := rules.Repair(text, anchors); strings.Join(meant, " ") != want || err != nil {
			t.Errorf("%s: %q, %v, want %s", text, meant, err, want)
		}
	}
}

func TestRulesWithNoPlainMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"rm -rf": "did you mean Bash(rm -rf:*)?", "curl": "did you mean Bash(curl:*)?", "head": "Bash(head:*)",
		"rm:*": "did you mean Bash(rm:*)?", "sudo *": "Bash(sudo *)", "sudo*": "Bash(sudo*)",
		"bash -c": "Bash(bash -c:*)", ".env": "did you mean Read(.env)?", "*.pem": "Read(*.pem)",
		"Git(push:*)": "Bash(git push:*)", "Delete(*.db)": "Edit(*.db)", "Bash()": "did you mean Bash,",
		"Bash(rm:*) # careful": "did you mean Bash(rm:*)?", "Bash(^rm.*)": "regular expression",
		"Read([a)": "unclosed bracket", "Read($XDG_CONFIG_HOME/x)": "not expanded", "Read(~me/x)": "not expanded",
		"WebFetch(internal)": "must name a host", "Read|Edit(x)": "names no tool",
		"Bash(a), oops": "did you mean", "WebFetch(file://*)": "whole hosts", "WebFetch(http://*)": "whole hosts",
		"WebFetch(https://a.example/b/*)": "did you mean WebFetch(domain:a.example)?",
	} {
		if meant, err := rules.Repair(text, anchors); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %q, %v, want %s", text, meant, err, want)
		}
	}
	for _, text := range []string{"CronCreate", "EnterWorktree(x)", "save_memory", "mcp_github", "Monitor"} {
		if _, err := rules.Repair(text, anchors); !errors.Is(err, rules.ErrUnknownTool) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// FuzzRepair checks that a restriction is sound, or repaired into sound ones, or refused.
func FuzzRepair(f *testing.F) {
	for text := range repairs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		meant, err := rules.Repair(text, anchors)
		if err == nil && meant == nil {
			meant = []string{text}
		}
		for _, rule := range meant {
			if _, err := rules.Parse(rule, action.Deny, anchors); err != nil {
				t.Errorf("%q gives %q: %v", text, rule, err)
			}
		}
	})
}

func TestRestrictionCoversEitherEncodingOfAnAccent(t *testing.T) {
	const composed, decomposed = "priv\u00e9", "prive\u0301"
	for written, name := range map[string]string{composed: decomposed, decomposed: composed} {
		for effect, want := range map[action.Decision]bool{action.Deny: true, action.Allow: false} {
			if got := list(t, "Read(~/"+written+")", effect).Path("/h/"+name) != nil; got != want {
				t.Errorf("%s %+q on %+q: %v", effect, written, name, got)
			}
		}
	}
}
