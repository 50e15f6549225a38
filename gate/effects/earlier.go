package effects

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/internal/lazy"
)

// ErrOwnVariable is the error of Declaration for a variable that bash or loopsh sets for itself.
var ErrOwnVariable = errors.New("the shell sets it")

var (
	errNotPlain  = errors.New("its definition is too long or too intricate to follow")
	functionName = lazy.Regexp(`^\w[\w:.+-]*$`)
	// plainAttributes leave out -i and -n, under which bash evaluates what is assigned.
	plainAttributes = lazy.Regexp(`^-[-aAlrtu]+$`)
)

// Declaration checks what "declare -p name" or "declare -f name" printed, which a line could have forged.
// It returns a command for Start.Declarations that defines name and does nothing else.
func Declaration(name, text string, start Start) (string, error) {
	isFunction := !strings.HasPrefix(text, "declare -")
	own := slices.Contains(slices.Concat(codeVariables, actingVariables, changingVariables), name) &&
		!slices.Contains([]string{"REPLY", "MAPFILE", "OPTARG"}, name)
	if strings.HasPrefix(name, "LOOPSH_") || (!isFunction && (own || strings.HasPrefix(name, "BASH"))) {
		return "", ErrOwnVariable
	}
	parsed, err := parse(text)
	if err != nil || parsed.err != nil || len(parsed.stmts) != 1 {
		return "", errNotPlain
	}
	stmt := parsed.stmts[0]
	if stmt.Background || stmt.Negated || len(stmt.Redirs) > 0 {
		return "", errNotPlain
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.FuncDecl:
		text, err = parsed.source(stmt), checkFunction(name, cmd)
	case *syntax.DeclClause:
		text, err = parsed.variable(name, cmd)
	default:
		err = errNotPlain
	}
	if err != nil {
		return "", err
	}
	// The walk finds the spellings that bash would read otherwise than the parser.
	if fx, err := Of(text, start); err != nil || fx.Unread != nil {
		return "", errNotPlain
	}
	return text, nil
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

// variable returns the declaration of one variable whose value is all literal text.
func (s script) variable(name string, decl *syntax.DeclClause) (string, error) {
	if decl.Variant.Value != "declare" || len(decl.Args) != 2 || decl.Args[0].Name != nil || !literalOnly(decl) {
		return "", errNotPlain
	}
	attributes, a := decl.Args[0].Value.Lit(), decl.Args[1]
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
	elements := make([]string, len(a.Array.Elems))
	for i, element := range a.Array.Elems {
		if element.Index == nil || element.Value == nil {
			return "", errNotPlain
		}
		key, value := s.source(element.Index), s.source(element.Value)
		_, notNumber := strconv.Atoi(key)
		switch keyed := strings.Contains(attributes, "A"); {
		case strings.ContainsAny(key, "$`") || (!keyed && notNumber != nil):
			return "", errNotPlain
		case !keyed && key == strconv.Itoa(i):
			elements[i] = value // without its index, the walk knows the value
		default:
			elements[i] = "[" + key + "]=" + value
		}
	}
	return "declare " + attributes + " " + name + "=(" + strings.Join(elements, " ") + ")", nil
}

// literalOnly reports whether nothing under root is expanded.
func literalOnly(root syntax.Node) bool {
	for node := range nodes(root) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			return false
		}
	}
	return true
}

// declareEarlier gives s the variables and functions of earlier lines, and returns the functions.
// The declarations only define, so what the walk records of them is dropped.
func (w *walker) declareEarlier(s *state, declarations []string) []*function {
	effects := w.Effects
	for _, text := range declarations {
		parsed, _ := parse(text) // Declaration has parsed it
		w.subshell(func() {
			if after := w.run(parsed, *s).ok; len(after) > 0 {
				*s = after[0]
			}
		})
	}
	functions := w.defined
	effects.Unread = w.Unread
	w.Effects, w.defined, w.changed, w.input = effects, nil, false, inputUse{}
	return functions
}

// noteEarlierCalls records that the line calls one of the functions of earlier lines, if it does.
func (w *walker) noteEarlierCalls(functions []*function) {
	if at := slices.IndexFunc(functions, func(f *function) bool { return f.called }); at >= 0 {
		w.EarlierFunction, w.Simple = functions[at].name, false
	}
}
