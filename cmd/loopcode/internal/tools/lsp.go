package tools

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"loopsh/cmd/loopcode/internal/tools/lsp"
	"loopsh/internal/display"
	"loopsh/shim"
)

//go:embed lsp.md
var lspDescription string

// lspTimeouts are how long a server may take for a call of the LSP tool, and for the check after an edit.
type lspTimeouts struct{ call, afterEdit time.Duration }

type lspInput struct {
	Operation string `json:"operation"`
	FilePath  string `json:"file_path"`
	Line      int    `json:"line"`
	Symbol    string `json:"symbol"`
}

var lspSpec = Spec{
	Name: "LSP", Description: lspDescription, About: []string{"operation", "symbol", "file_path"}, Schema: []byte(`{
	"type": "object", "required": ["operation", "file_path"], "additionalProperties": false,
	"properties": {
		"operation": {"type": "string", "enum": ["definition", "references", "diagnostics"]},
		"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
		"line": {"type": "integer", "description": "The line that the symbol is on, counting from 1"},
		"symbol": {"type": "string", "description":
			"Its name. If that is on the line twice, give the text that leads up to it too, as in b.Close"}
	}}`)}

func (in lspInput) check() error {
	switch {
	case in.Operation == "diagnostics":
	case in.Operation != "definition" && in.Operation != "references":
		return errors.New("operation must be definition, references or diagnostics")
	case in.Line < 1 || in.Symbol == "" || len(in.Symbol) > maxLineBytes:
		return errors.New(in.Operation + " needs line, counting from 1, and symbol")
	}
	return nil
}

func (s *Set) runLSP(ctx context.Context, in lspInput) Result {
	if err := in.check(); err != nil {
		return failure(nil, err)
	}
	return s.read(ctx, in.FilePath, func(t target) (output, error) {
		out, err := s.askServer(ctx, t, in)
		if errors.Is(err, shim.ErrNoServer) {
			err = fmt.Errorf("%w\nUse Grep, or the project's own build in Bash", err)
		}
		return out, err
	})
}

func (s *Set) askServer(ctx context.Context, t target, in lspInput) (output, error) {
	_, source, err := s.load(t)
	if err != nil {
		return output{}, err
	}
	file, ok := serverFile(t, source)
	if !ok {
		name := s.relative(t.name)
		return output{}, fmt.Errorf("%s is sensitive or restricted, so no language server may see it", name)
	}
	ctx, cancel := context.WithTimeout(ctx, s.lspTimeouts.call)
	defer cancel()
	if in.Operation == "diagnostics" {
		return s.diagnostics(ctx, file)
	}
	at, err := positionOf(source, in.Line, in.Symbol)
	if err != nil {
		return output{}, err
	}
	found, err := s.servers.Locate(ctx, file, in.Operation, at)
	return s.formatLocations(ctx, file, found), err
}

// serverFile returns a file for a language server. ok is false if no server may see it.
func serverFile(t target, text string) (file lsp.File, ok bool) {
	hidden := hiddenUnder(t.settings)
	file = lsp.File{Path: t.path, Text: text, Settings: t.settings, Hidden: hidden}
	return file, !hidden(t.path) && !hidden(t.name)
}

// checkAfterChange returns the diagnostics to append to the result of a change. It cannot make the change fail.
func (s *Set) checkAfterChange(ctx context.Context, t target, text string) output {
	file, ok := serverFile(t, text)
	if !ok {
		return output{}
	}
	file.Optional = true
	bounded, cancel := context.WithTimeout(ctx, s.lspTimeouts.afterEdit)
	defer cancel()
	found, err := s.diagnostics(bounded, file)
	switch {
	case errors.Is(err, shim.ErrNoServer) || ctx.Err() != nil:
		return output{}
	case err != nil:
		return output{text: "\nIt has not been checked: " + truncate(err.Error(), maxMessage)}
	}
	return output{"\n" + found.text, "; " + found.summary}
}

var lastWord = regexp.MustCompile(`[\pL\pN_]+[^\pL\pN_]*$`)

// positionOf returns where the last name in symbol starts, on a line that counts from 1.
func positionOf(text string, line int, symbol string) (lsp.Position, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if line > len(lines) {
		length := display.Count(len(lines), "line")
		return lsp.Position{}, fmt.Errorf("line %d is past the end: the file has %s", line, length)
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
