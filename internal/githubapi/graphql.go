package githubapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"
)

// The limits of a document. gh's largest has about 1,000 tokens.
const (
	maxTokens     = 20_000
	maxSelections = 10_000
)

// An Operation is the query or mutation that a GraphQL request runs.
type Operation struct {
	Mutation bool
	// Name may be empty.
	Name   string
	Fields []*Field
	// Text is the document, written afresh.
	// It has no comment and no block string, which two parsers could read differently.
	Text string
}

// A Field is one that an operation selects. Fragments are written out, whatever their conditions and directives.
type Field struct {
	// Key is the field's name in the answer: its alias, or else Name.
	Name, Key string
	// Args have their variables filled in.
	Args   map[string]any
	Fields []*Field
}

// ParseGraphQL returns the operation that a request runs. It fails for whatever could be read in two ways.
func ParseGraphQL(query, operationName string, variables map[string]any) (*Operation, error) {
	if !utf8.ValidString(query) {
		return nil, errors.New("the query is not UTF-8")
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Name: "query", Input: query}, maxTokens)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(document, operationName)
	if err != nil {
		return nil, err
	}
	e := expansion{fragments: document.Fragments, variables: map[string]any{}}
	for _, definition := range chosen.VariableDefinitions {
		if definition.DefaultValue != nil {
			e.variables[definition.Variable] = e.value(definition.DefaultValue)
		}
	}
	maps.Copy(e.variables, variables)
	fields := e.add(nil, chosen.SelectionSet)
	if e.err != nil {
		return nil, e.err
	}
	text, err := rewrite(query)
	return &Operation{Mutation: chosen.Operation == ast.Mutation, Name: chosen.Name, Fields: fields, Text: text}, err
}

func choose(document *ast.QueryDocument, name string) (*ast.OperationDefinition, error) {
	all := document.Operations
	chosen := all.ForName(name)
	notQuery := func(o *ast.OperationDefinition) bool { return o.Operation != ast.Query }
	switch {
	case chosen == nil:
		return nil, errors.New("operationName must name one of the document's operations")
	case chosen.Operation == ast.Subscription:
		return nil, errors.New("subscriptions are not served")
	case len(all) > 1 && (name == "" || slices.ContainsFunc(all, notQuery)):
		return nil, errors.New("a document must have one operation, or only queries with names")
	}
	return chosen, cmp.Or(
		distinct(all, func(o *ast.OperationDefinition) string { return o.Name }),
		distinct(document.Fragments, func(f *ast.FragmentDefinition) string { return f.Name }),
		distinct(chosen.VariableDefinitions, func(v *ast.VariableDefinition) string { return v.Variable }))
}

func distinct[T any](items []T, name func(T) string) error {
	seen := map[string]bool{}
	for _, item := range items {
		if seen[name(item)] {
			return fmt.Errorf("%q is given twice", name(item))
		}
		seen[name(item)] = true
	}
	return nil
}

// An expansion writes out an operation's fragments and variables. It stops at its first error.
type expansion struct {
	fragments ast.FragmentDefinitionList
	variables map[string]any
	// size counts the selections and values so far. Its limit also ends a fragment that includes itself.
	size int
	err  error
}

func (e *expansion) fail(err error) { e.err = cmp.Or(e.err, err) }

func (e *expansion) grow() bool {
	e.size++
	if e.size > maxSelections {
		e.fail(fmt.Errorf("the operation has over %d fields and values", maxSelections))
	}
	return e.err == nil
}

// add merges selections into fields.
func (e *expansion) add(fields []*Field, selections ast.SelectionSet) []*Field {
	for _, selection := range selections {
		if !e.grow() {
			break
		}
		switch selection := selection.(type) {
		case *ast.Field:
			fields = e.addField(fields, selection)
		case *ast.InlineFragment:
			fields = e.add(fields, selection.SelectionSet)
		case *ast.FragmentSpread:
			fragment := e.fragments.ForName(selection.Name)
			if fragment == nil {
				e.fail(fmt.Errorf("the fragment %s is not defined", selection.Name))
				break
			}
			fields = e.add(fields, fragment.SelectionSet)
		}
	}
	return fields
}

func (e *expansion) addField(fields []*Field, selected *ast.Field) []*Field {
	field := &Field{Name: selected.Name, Key: selected.Alias, Args: map[string]any{}}
	e.fail(distinct(selected.Arguments, func(a *ast.Argument) string { return a.Name }))
	for _, argument := range selected.Arguments {
		field.Args[argument.Name] = e.value(argument.Value)
	}
	if strings.HasSuffix(field.Name, "Token") && len(selected.SelectionSet) == 0 {
		e.fail(fmt.Errorf("the field %s holds a credential", field.Name))
	}
	i := slices.IndexFunc(fields, func(f *Field) bool { return f.Key == field.Key })
	switch {
	case i < 0:
		fields = append(fields, field)
	case fields[i].Name == field.Name && reflect.DeepEqual(fields[i].Args, field.Args):
		field = fields[i]
	default:
		e.fail(fmt.Errorf("two different fields are called %s; give one an alias", field.Key))
	}
	field.Fields = e.add(field.Fields, selected.SelectionSet)
	return fields
}

// value returns a value as encoding/json decodes it with UseNumber. An enum's value is a string.
func (e *expansion) value(v *ast.Value) any {
	if !e.grow() {
		return nil
	}
	switch v.Kind {
	case ast.Variable:
		return e.variables[v.Raw]
	case ast.IntValue, ast.FloatValue:
		return json.Number(v.Raw)
	case ast.BooleanValue:
		return v.Raw == "true"
	case ast.NullValue:
		return nil
	case ast.ListValue:
		list := []any{}
		for _, child := range v.Children {
			list = append(list, e.value(child.Value))
		}
		return list
	case ast.ObjectValue:
		e.fail(distinct(v.Children, func(c *ast.ChildValue) string { return c.Name }))
		object := map[string]any{}
		for _, child := range v.Children {
			object[child.Name] = e.value(child.Value)
		}
		return object
	}
	return v.Raw
}

// rewrite writes a document's tokens out again, on the lines where they were.
func rewrite(query string) (string, error) {
	const punctuation = "!$&():=@[]{}|"
	marks := []lexer.Type{
		lexer.Bang, lexer.Dollar, lexer.Amp, lexer.ParenL, lexer.ParenR, lexer.Colon, lexer.Equals, lexer.At,
		lexer.BracketL, lexer.BracketR, lexer.BraceL, lexer.BraceR, lexer.Pipe,
	}
	var text strings.Builder
	tokens, line, afterWord := lexer.New(&ast.Source{Input: query}), 1, false
	for {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return text.String(), err
		}
		for ; line < token.Pos.Line; line++ {
			text.WriteByte('\n')
		}
		mark := slices.Index(marks, token.Kind)
		if mark < 0 && afterWord {
			text.WriteByte(' ')
		}
		afterWord = mark < 0
		switch {
		case mark >= 0:
			text.WriteByte(punctuation[mark])
		case token.Kind == lexer.Spread:
			text.WriteString("...")
		case token.Kind == lexer.String || token.Kind == lexer.BlockString:
			quoted, _ := json.Marshal(token.Value) // a string always encodes, and GraphQL has JSON's escapes
			text.Write(quoted)
		case token.Kind != lexer.Comment:
			text.WriteString(token.Value)
		}
	}
}
