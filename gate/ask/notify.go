package ask

import (
	"context"
	"html"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"loopsh/internal/paths"
)

// Notify starts a desktop notification about a request, if there is a program for it. env is the
// person's environment. The request's text is passed as an argument, and is never part of a script.
func Notify(places paths.Places, env []string, r Request) {
	const maxRunes = 200
	line := []rune(r.brief())
	body := string(line[:min(len(line), maxRunes)])
	if r.Action == Restore {
		body += " was set aside. If it is yours, run: loopsh restore " + r.ID
	}
	program := "notify-send"
	args := []string{"--app-name=loopsh", "--", r.title(), html.EscapeString(body)} // it takes markup
	if runtime.GOOS == "darwin" {
		program = "osascript"
		const script = "display notification (item 2 of argv) with title (item 1 of argv)"
		args = []string{"-e", "on run argv", "-e", script, "-e", "end run", r.title(), body}
	}
	var search string
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			search = value
		}
	}
	path, err := places.LookPathIn(search, program)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = env
	_ = cmd.Start() // the request is in the queue in any case
	go func() {
		defer cancel()
		_ = cmd.Wait()
	}()
}
