package effects

// This file is for the variables and functions that earlier lines of the same shell have left.

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/internal/lazy"
)

// ErrReservedVariable is the error of Declaration for a variable that bash or loopsh sets for itself.
var ErrReservedVariable = errors.New("the shell sets it")

var (
	errNotPlain  = errors.New("its definition is too long or too intricate to follow")
	functionName = lazy.Regexp(`^\w[\w:.+-]*$`)
	// plainAttributes leave out -i and -n, under which bash evaluates what is assigned.
	plainAttributes = lazy.Regexp(`^-[-aAlrtu]+$`)
)

// Declaration checks what "declare -p name" or "declare -f name" printed after a line, which could have forged it.
// It returns a command for Start.Declarations that defines name and does nothing else.
func Declaration(name, text string, start Start) (string, error) {
	isVariable := strings.HasPrefix(text, "declare -")
	if strings.HasPrefix(name, "LOOPSH_") || (isVariable && reservedByBash(name)) {
		return "", ErrReservedVariable
	}
	parsed, err := parse(text)
	if err != nil || parsed.err != nil || len(parsed.stmts) != 1 {
		return "", errNotPlain
	}
	stmt := parsed.stmts[0]
	if !isPlain(stmt) {
		return "", errNotPlain
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.FuncDecl:
		text = parsed.source(stmt)
		err = checkFunction(name, cmd)
	case *syntax.DeclClause:
		text, err = parsed.variableDeclaration(name, cmd)
	default:
		err = errNotPlain
	}
	if err != nil {
		return "", err
	}
	// The walk finds the places where bash and the parser would disagree.
	if fx, err := Of(text, start); err != nil || fx.Unexamined != nil {
		return "", errNotPlain
	}
	return text, nil
}

// reservedByBash reports whether bash sets a variable for itself, or acts on an assignment to it.
func reservedByBash(name string) bool {
	if name == "REPLY" || name == "MAPFILE" || name == "OPTARG" {
		return false // these only hold what a builtin has read
	}
	return setByBash(name) || slices.Contains(codeVariables, name) || slices.Contains(immediateVariables, name)
}

func checkFunction(name string, decl *syntax.FuncDecl) error {
	_, braced := decl.Body.Cmd.(*syntax.Block) // the parser takes "f() { a; } && b" for one body
	if !braced || decl.Name == nil || decl.Name.Value != name || !functionName().MatchString(name) {
		return errNotPlain
	}
	if name == "builtin" || name == "command_not_found_handle" {
		return errors.New("it would run without a line calling it")
	}
	return nil
}

// variableDeclaration returns the declaration of one variable, if its value is all literal text.
func (s script) variableDeclaration(name string, decl *syntax.DeclClause) (string, error) {
	if decl.Variant.Value != "declare" || len(decl.Args) != 2 || decl.Args[0].Name != nil || !literalOnly(decl) {
		return "", errNotPlain
	}
	attributes := decl.Args[0].Value.Lit()
	a := decl.Args[1]
	if !plainAttributes().MatchString(attributes) {
		return "", errors.New("bash would evaluate what is assigned to it")
	}
	// bash parses the text that is given to an array once more.
	reparsed := a.Value != nil && strings.ContainsAny(attributes, "aA")
	if a.Name == nil || a.Name.Value != name || a.Index != nil || reparsed {
		return "", errNotPlain
	}
	if a.Array == nil {
		return s.source(decl), nil
	}
	indexed := !strings.Contains(attributes, "A")
	elements := make([]string, len(a.Array.Elems))
	for i, element := range a.Array.Elems {
		if element.Index == nil || element.Value == nil {
			return "", errNotPlain
		}
		key, value := s.source(element.Index), s.source(element.Value)
		_, err := strconv.Atoi(key)
		switch {
		case strings.ContainsAny(key, "$`") || (indexed && err != nil):
			return "", errNotPlain
		case indexed && key == strconv.Itoa(i):
			elements[i] = value // without its index, the walk knows the value
		default:
			elements[i] = "[" + key + "]=" + value
		}
	}
	return "declare " + attributes + " " + name + "=(" + strings.Join(elements, " ") + ")", nil
}

// declareEarlier gives s the variables and functions of earlier lines, and returns the functions.
// The declarations only define, so what the walk records of them is dropped.
func (w *walker) declareEarlier(s *state, declarations []string) []*function {
	before := w.Effects
	for _, text := range declarations {
		parsed, _ := parse(text) // Declaration has checked it
		w.subshell(func() {
			if after := w.runScript(parsed, *s).ok; len(after) > 0 {
				*s = after[0]
			}
		})
	}
	functions := w.defined
	w.Effects = before
	w.defined = nil
	w.fs.changed = false
	w.input = inputTracker{}
	return functions
}
