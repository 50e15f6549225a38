package agent

import (
	"context"
	_ "embed" // for the prompt
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/template"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

//go:embed prompt.md
var promptText string

var prompt = template.Must(template.New("prompt").Parse(promptText))

// modeAdvice tells the model what each mode means for it.
var modeAdvice = map[action.Mode]string{
	action.Default: "the user is asked about your edits, and about lines that need more than the sandbox.",
	action.AcceptEdits: "your edits in the workspace pass, " +
		"and the user is asked about lines that need more than the sandbox.",
	action.Plan: "you may only read. Look into the task, change nothing, and end your turn with a plan. " +
		"Only the user can leave this mode.",
	action.Auto: "your edits in the workspace pass, " +
		"and a reviewer holds riskier actions against what the user asked for.",
	action.DontAsk: "whatever would need the user's approval is denied, " +
		"your edits included unless a rule allows them.",
	action.BypassPermissions: "most actions pass unasked, so take care. Deny rules still hold.",
}

const (
	instructionsName = "AGENTS.md"
	maxInstructions  = 64 << 10
)

type instructionFile struct{ Path, Text string }

// systemPrompt holds only what stays the same for a conversation, so that the server can cache it.
func (a *Agent) systemPrompt(ctx context.Context) string {
	s := a.Settings(ctx)
	data := struct {
		Dir, Workspace, System, Date string
		Sandbox, Attended            bool
		Instructions                 []instructionFile
	}{
		Dir: a.dir, Workspace: s.Places.Root, System: runtime.GOOS, Date: time.Now().Format(time.DateOnly),
		Sandbox: a.sandboxProblem(s) == "", Attended: a.clientOptions().Client.Attended,
		Instructions: a.instructionFiles(ctx, s),
	}
	var out strings.Builder
	_ = prompt.Execute(&out, data) // the template is fixed, and every test of a conversation runs it
	return out.String()
}

// instructionFiles returns the user's own AGENTS.md, then each from the top of the workspace down to a.dir.
func (a *Agent) instructionFiles(ctx context.Context, s *settings.Settings) (files []instructionFile) {
	var candidates []string
	for dir := a.dir; paths.Within(s.Places.Root, dir) && dir != s.Places.Root; dir = filepath.Dir(dir) {
		candidates = append(candidates, filepath.Join(dir, instructionsName))
	}
	usersOwn := filepath.Join(s.Places.Home, filepath.Dir(settings.UserFile), instructionsName)
	candidates = append(candidates, filepath.Join(s.Places.Root, instructionsName), usersOwn)
	for _, path := range slices.Backward(candidates) {
		target := paths.Resolve(path)
		file, err := disk.Read(target)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// A symlink in a repository must not send a secret to the model.
		if err == nil && path != usersOwn {
			read := action.Action{Tool: action.Read, Input: target, Dir: a.dir}
			if v := (gate.Gate{Settings: s}).Judge(ctx, read); v.Decision != action.Allow {
				err = errors.New(v.Reason)
			}
		}
		name := s.Places.Display(path)
		if err != nil {
			a.emit(Notice{fmt.Sprintf("%s was left out: %v", name, err)})
			continue
		}
		decoder := unicode.BOMOverride(unicode.UTF8.NewDecoder())
		text, _, _ := transform.String(decoder, string(file.Data)) // it replaces what it cannot decode
		if len(text) > maxInstructions {
			a.emit(Notice{fmt.Sprintf("only the first %d KiB of %s are given to the model", maxInstructions>>10, name)})
			text = strings.ToValidUTF8(text[:maxInstructions], "") + "\n[The file goes on.]"
		}
		files = append(files, instructionFile{path, strings.TrimSpace(text)})
	}
	return files
}
