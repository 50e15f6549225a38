package manual_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"loopsh/internal/testenv"
)

// Each line is typed, then Tab. No file's name starts like a word that is offered.
var completions = []struct{ typed, want string }{
	{"loopsh perm", "loopsh permissions"},
	{"loopsh audit ta", "loopsh audit tail"},
	{"loopsh audit tail -n 5 --fol", "loopsh audit tail -n 5 --follow"},
	{"loopsh undo --lis", "loopsh undo --lis"},
	{"loopsh audit stats --decision de", "loopsh audit stats --decision deny"},
	{"loopsh audit stats --workspace sr", "loopsh audit stats --workspace src/"},
	{"loopsh audit stats --workspace READ", "loopsh audit stats --workspace READ"},
	{"loopsh check --mode acc", "loopsh check --mode acceptEdits"},
	{"loopsh check --mode=acc", "loopsh check --mode=acceptEdits"},
	{"loopsh check --mode=plan --js", "loopsh check --mode=plan --json"},
	{"loopsh check -c READ", "loopsh check -c READ"},
	{"loopsh mode --session audit byp", "loopsh mode --session audit bypassPermissions"},
	{"loopsh run -- gem", "loopsh run -- gemini"},
	{"loopsh run --task 'a b' --as ope", "loopsh run --task 'a b' --as opencode"},
	{"loopsh run -- claude READ", "loopsh run -- claude README.md"},
	{"loopsh run -- claude --tas", "loopsh run -- claude --tas"},
	{"loopsh install qw", "loopsh install qwen"},
	{"loopsh install qwen --dry", "loopsh install qwen --dry-run"},
	{"loopsh install qwen gem", "loopsh install qwen gem"},
	{"loopsh hook ope", "loopsh hook opencode"},
	{"loopsh import ", "loopsh import claude"},
	{"loopsh help doc", "loopsh help doctor"},
	{"loopsh auto-review eval READ", "loopsh auto-review eval README.md"},
	{"loopsh src/ma", "loopsh src/main.js"},
	{"loopsh -c 'touch ran' READ", "loopsh -c 'touch ran' README.md"},
	{`loopsh "$(touch ran)" READ`, `loopsh "$(touch ran)" README.md`},
	{"loopcode ap", "loopcode app"},
	{"loopcode app --no", "loopcode app --no-open"},
	{"loopcode auto-review ", "loopcode auto-review defaults"},
	{"loopcode -p 'Fix it' --output-format j", "loopcode -p 'Fix it' --output-format json"},
	{"loopcode --settings pack", "loopcode --settings package.json"},
	{"loopcode -- --mod", "loopcode -- --mod"},
}

// Each shell loads the completions as a person's would, and has Ctrl-T move the line to ~/lines.
var shells = map[string]struct{ file, setUp string }{
	"bash": {".bashrc", `for file in "$SHARE"/bash-completion/completions/*; do . "$file"; done
bind -x '"\C-t": printf "%s\n" "$READLINE_LINE" >>~/lines; READLINE_LINE='`},
	"zsh": {".zshrc", `fpath=("$SHARE/zsh/site-functions" $fpath); autoload -Uz compinit; compinit -u
record() { print -r -- "$BUFFER" >>~/lines; BUFFER= }; zle -N record; bindkey '^T' record`},
	"fish": {".config/fish/config.fish", `set -p fish_complete_path $SHARE/fish/vendor_completions.d
mkdir -p ~/.local/share/fish/generated_completions # or it reads every man page
bind \ct 'commandline >>~/lines; commandline ""'`},
}

func TestTabCompletesAndRunsNothing(t *testing.T) {
	for name, shell := range shells {
		t.Run(name, func(t *testing.T) {
			needs(t, name)
			h := testenv.NewHome(t)
			h.Write("../"+shell.file, shell.setUp+"\necho ready >~/lines\n")
			for _, program := range []string{"loopsh", "loopcode"} {
				h.Write("../bin/"+program, "#!/bin/sh\ntouch ~/work/ran\n")
			}
			cmd := exec.CommandContext(t.Context(), name, "-i")
			cmd.Dir, cmd.Env = h.Root, append(h.Env(), "TERM=dumb", "SHARE="+share, "PATH="+h.Path("../bin")+":"+os.Getenv("PATH"))
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
			if err != nil {
				t.Fatal(err)
			}
			var screen bytes.Buffer
			closed := make(chan struct{})
			go func() {
				_, _ = io.Copy(&screen, terminal) // it ends in an error, with the shell
				close(closed)
			}()
			defer func() {
				_, _ = cmd.Process.Kill(), cmd.Wait()
				<-closed
				if terminal.Close(); t.Failed() {
					t.Log(screen.String())
				}
			}()

			recorded(t, h, 0)
			for i, c := range completions {
				if _, err := terminal.WriteString(c.typed + "\t\x14"); err != nil {
					t.Fatal(err)
				}
				if got := recorded(t, h, i+1); got != c.want {
					t.Errorf("%q became %q, not %q", c.typed, got, c.want)
				}
			}
			if _, err := os.Stat(h.Path("ran")); !errors.Is(err, fs.ErrNotExist) {
				t.Error("completing ran a program")
			}
		})
	}
}

// recorded waits for the line of ~/lines with an index.
func recorded(t *testing.T, h testenv.Home, index int) string {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		text, _ := os.ReadFile(h.Path("../lines")) // it comes with the first line
		if lines := strings.Split(string(text), "\n"); len(lines) > index+1 {
			return strings.TrimSpace(lines[index])
		}
	}
	t.Fatalf("the shell never recorded line %d", index)
	return ""
}
