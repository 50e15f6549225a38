package main

import (
	"fmt"
	"os/exec"
)

// A build is a small project, and the line that builds it.
type build struct {
	program, line string
	files         files
}

var builds = []build{
	{"go", "go build -o app .", files{
		"work/.gitignore": "app\n",
		"work/go.mod":     "module example\n\ngo 1.22\n",
		"work/main.go":    "package main\n\nimport \"net/http\"\n\nfunc main() { _ = http.ListenAndServe }\n",
	}},
	{"cargo", "cargo build -q", files{
		"work/.gitignore":  "target\n",
		"work/Cargo.toml":  "[package]\nname = \"example\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"work/src/main.rs": "fn main() {}\n",
	}},
}

// warmBuilds times a build that is up to date outside the sandbox. Each run inside has a new private home.
func (s suite) warmBuilds() error {
	for _, b := range builds {
		if _, err := exec.LookPath(b.program); err != nil {
			fmt.Printf("\n%s is not on PATH, so its build is not measured\n", b.program)
			continue
		}
		h, err := newHome(s.scratch, b.files)
		if err != nil || !sandboxed(h) {
			return err
		}
		// Each round has a session and a state folder of its own, which a first line has started.
		const session = `export XDG_STATE_HOME=$HOME/state$(cat ~/round) LOOPSH_OWNER=$PPID; exec "$0" -c "$1"`
		inSession := func(shell, line string) []string { return []string{"sh", "-c", session, shell, line} }
		newSession := []string{"sh", "-c", `echo $$ > ~/round; ` + session, s.loopsh, mayWrite}
		err = compareTimes(b.line+", warm outside", s.rounds/40+1,
			candidate{name: "bash -c", home: h, argv: inSession("bash", b.line), before: newSession},
			candidate{name: "loopsh -c, the first time", home: h, argv: inSession(s.loopsh, b.line), target: 2})
		if err != nil {
			return err
		}
	}
	return nil
}
