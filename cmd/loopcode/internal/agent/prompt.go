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

var modeAdvice = map[action.Mode]string{
	action.Default:           "the user is asked about your edits, and about lines that need more than the sandbox.",
	action.AcceptEdits:       "your edits in the workspace pass, and the user is asked about lines that need more than the sandbox.",
	action.Plan:              "you may only read. Look into the task, change nothing, and end your turn with a plan. Only the user can leave this mode.",
	action.Auto:              "your edits in the workspace pass, and a reviewer holds riskier actions against what the user asked for.",
	action.DontAsk:           "whatever would need the user's approval is denied, your edits included unless a rule allows them.",
	action.BypassPermissions: "most actions pass unasked, so take care. Deny rules still hold.",
}

const (
	instructionsName = "AGENTS.md"
	maxInstructions  = 64 << 10
)

// A instructionFile is an AGENTS.md.
type instructionFile struct{ Path, Text string }

// systemPrompt holds only what stays the same for a conversation, so that it can be cached.
func (a *Agent) systemPrompt(ctx context.Context) string {
	s := a.Settings(ctx)
	var out strings.Builder
	_ = prompt.Execute(&out, struct { // the template is fixed, and every conversation runs it
		Dir, Workspace, System, Date string
		Sandbox, Attended            bool
		Guides                       []instructionFile
	}{a.dir, s.Places.Root, runtime.GOOS, time.Now().Format(time.DateOnly), a.sandboxProblem(s) == "", a.currentClient().Attended, a.instructionFiles(ctx, s)})
	return out.String()
}

// instructionFiles returns the user's own, and then those from the top of the workspace down to the working folder.
func (a *Agent) instructionFiles(ctx context.Context, s *settings.Settings) (instructionFiles []instructionFile) {
	var files []string
	for dir := a.dir; paths.Within(s.Places.Root, dir) && dir != s.Places.Root; dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, instructionsName))
	}
	own := filepath.Join(s.Places.Home, filepath.Dir(settings.UserFile), instructionsName)
	for _, path := range slices.Backward(append(files, filepath.Join(s.Places.Root, instructionsName), own)) {
		target := paths.Resolve(path)
		file, err := disk.Read(target)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// A repository's link must not send a secret to the model.
		if err == nil && path != own {
			if v := (gate.Gate{Settings: s}).Judge(ctx, action.Action{Tool: action.Read, Input: target, Dir: a.dir}); v.Decision != action.Allow {
				err = errors.New(v.Reason)
			}
		}
		if err != nil {
			a.emit(Notice{fmt.Sprintf("%s was left out: %v", s.Places.Display(path), err)})
			continue
		}
		text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(file.Data)) // it replaces what it cannot decode
		if len(text) > maxInstructions {
			a.emit(Notice{fmt.Sprintf("only the first %d KiB of %s are given to the model", maxInstructions>>10, s.Places.Display(path))})
			text = strings.ToValidUTF8(text[:maxInstructions], "") + "\n[The file goes on.]"
		}
		instructionFiles = append(instructionFiles, instructionFile{path, strings.TrimSpace(text)})
	}
	return instructionFiles
}
