package tools

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"loopsh/cmd/loopcode/internal/tools/lsp"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

//go:embed lsp.md
var lspDescription string

// patience is how long a server may take.
type patience struct{ asked, afterEdit time.Duration }

var usualPatience = patience{asked: time.Minute, afterEdit: 5 * time.Second}

type lspTool struct{ *Set }

type lspInput struct {
	Operation string `json:"operation"`
	FilePath  string `json:"file_path"`
	Line      int    `json:"line"`
	Symbol    string `json:"symbol"`
}

func (lspTool) Spec() Spec {
	return Spec{Name: "LSP", Description: lspDescription, About: []string{"operation", "symbol", "file_path"}, Schema: json.RawMessage(`{
		"type": "object", "required": ["operation", "file_path"], "additionalProperties": false,
		"properties": {
			"operation": {"type": "string", "enum": ["definition", "references", "diagnostics"]},
			"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
			"line": {"type": "integer", "description": "The line that the symbol is on, counting from 1"},
			"symbol": {"type": "string", "description": "Its name. If that is on the line twice, give the text that leads up to it too, as in b.Close"}
		}}`)}
}

func (l lspTool) Run(ctx context.Context, input json.RawMessage) Result {
	in, err := Decode[lspInput](input)
	if err != nil {
		return failure(nil, err)
	}
	find := map[string]func(context.Context, lsp.File, lsp.Position) ([]lsp.Location, error){
		"definition": l.servers.Definition, "references": l.servers.References,
	}[in.Operation]
	switch {
	case find == nil && in.Operation != "diagnostics":
		return failure(nil, errors.New("operation must be definition, references or diagnostics"))
	case find != nil && (in.Line < 1 || in.Symbol == "" || len(in.Symbol) > maxLineBytes):
		return failure(nil, errors.New(in.Operation+" needs line, counting from 1, and symbol"))
	}
	t, err := l.locate(ctx, in.FilePath)
	if err != nil {
		return failure(nil, err)
	}
	var text, summary string
	row, err := l.do(ctx, action.Read, t, "", func() error {
		_, source, err := l.load(t)
		if err != nil {
			return err
		}
		file, shown := served(t, source)
		if !shown {
			return fmt.Errorf("%s is sensitive or restricted, so no language server may see it", l.show(t.name))
		}
		ctx, cancel := context.WithTimeout(ctx, l.patience.asked)
		defer cancel()
		if find == nil {
			text, summary, err = l.diagnostics(ctx, file)
			return err
		}
		at, err := positionOf(source, in.Line, in.Symbol)
		if err != nil {
			return err
		}
		found, err := find(ctx, file, at)
		text, summary = l.places(ctx, file, found)
		return err
	})
	if errors.Is(err, lsp.ErrNoServer) {
		err = fmt.Errorf("%w\nUse Grep, or the project's own build in Bash", err)
	}
	if err != nil {
		return failure(row, err)
	}
	return success(row, summary, text)
}

// served returns a file as a server is told of it, if it may be.
func served(t target, text string) (lsp.File, bool) {
	screen := screenOf(t.settings)
	return lsp.File{Path: t.path, Text: text, Settings: t.settings, Withheld: screen.withholds}, !screen.withholds(t.path) && !screen.withholds(t.name)
}

// afterChange returns what to add to the result of a change. The change stands whatever goes wrong here.
func (s *Set) afterChange(ctx context.Context, t target, text string) (added, summary string) {
	file, shown := served(t, text)
	if file.Optional = true; !shown {
		return "", ""
	}
	bounded, cancel := context.WithTimeout(ctx, s.patience.afterEdit)
	defer cancel()
	added, summary, err := s.diagnostics(bounded, file)
	switch {
	case errors.Is(err, lsp.ErrNoServer) || ctx.Err() != nil:
		return "", ""
	case err != nil:
		return "\nIt has not been checked: " + clip(err.Error(), maxMessage), ""
	}
	return "\n" + added, "; " + summary
}

var lastWord = regexp.MustCompile(`[\pL\pN_]+[^\pL\pN_]*$`)

// positionOf returns where the last name in symbol starts, on a line that counts from 1.
func positionOf(text string, line int, symbol string) (lsp.Position, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if line > len(lines) {
		return lsp.Position{}, fmt.Errorf("line %d is past the end: the file has %s", line, display.Count(len(lines), "line"))
	}
	source := lines[line-1]
	whole := regexp.MustCompile(`(?:^|[^\pL\pN_])(` + regexp.QuoteMeta(symbol) + `)(?:$|[^\pL\pN_])`)
	at := strings.Index(source, symbol)
	if found := whole.FindStringSubmatchIndex(source); found != nil {
		at = found[2]
	}
	if at < 0 {
		near := cmp.Or(strings.Join(occurrences(text, symbol), ", "), "none")
		return lsp.Position{}, fmt.Errorf("%s is not on line %d; the lines that have it: %s", symbol, line, near)
	}
	if name := lastWord.FindStringIndex(symbol); name != nil {
		at += name[0]
	}
	return lsp.Position{Line: line - 1, Character: len(utf16.Encode([]rune(source[:at])))}, nil
}
