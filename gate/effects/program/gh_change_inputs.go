package program

// This file turns the values of gh's options into what a request may carry.

import (
	"encoding/csv"
	"strings"
	"unicode/utf8"

	"loopsh/gate/action"
)

// ghInputs are some of a request's inputs.
type ghInputs = []action.GitHubInput

// pinned returns an input that must have the values, or any if run time decides one of them.
func pinned(name string, values ...Word) ghInputs {
	input := action.GitHubInput{Name: name}
	for _, value := range values {
		if !value.Known() || !utf8.ValidString(value.Text) {
			return open(name)
		}
		input.Digests = append(input.Digests, action.InputDigest(value.Text))
		input.Optional = input.Optional || value.Text == "" // gh leaves out most empty values
	}
	return ghInputs{input}
}

// optional lets inputs be left out, or have only some of their values.
func optional(inputs ghInputs) ghInputs {
	for i := range inputs {
		inputs[i].Optional = !inputs[i].Open
	}
	return inputs
}

// open returns inputs that may have any value.
func open(names ...string) (inputs ghInputs) {
	for _, name := range names {
		inputs = append(inputs, action.GitHubInput{Name: name, Open: true})
	}
	return inputs
}

// id returns an input that is an opaque id.
func id(name string, kind action.InputKind) ghInputs { return ghInputs{{Name: name, Kind: kind}} }

// ifGiven returns the inputs if one of the listed options is given.
func (p *ghPlan) ifGiven(options string, inputs ghInputs) ghInputs {
	if !p.Has(options) {
		return nil
	}
	return inputs
}

// text returns the input that an option such as --body sets, or its twin --body-file. It is nil without either.
func (p *ghPlan) text(name, option string) ghInputs {
	value, given := p.Last(option)
	file, fromFile := p.Last(option + "-file")
	switch {
	case given && fromFile:
		return open(name)
	case fromFile:
		return pinned(name, p.contentOf(file))
	case given:
		return pinned(name, value)
	}
	return nil
}

// textOrOpen is text for an input that gh chooses when the option is left out or empty.
func (p *ghPlan) textOrOpen(name, option string) ghInputs {
	if inputs := p.text(name, option); inputs != nil && !inputs[0].Optional {
		return inputs
	}
	return open(name)
}

// bodyOrOpen is textOrOpen for a body, which gh leaves empty if it is given so.
func (p *ghPlan) bodyOrOpen() ghInputs {
	if !p.Has("--body --body-file") {
		return open("body")
	}
	return p.text("body", "--body")
}

// items returns the values of an option that takes lists with commas.
func (p *ghPlan) items(option string) (items []Word) {
	for _, value := range p.Values(option) {
		row, err := csv.NewReader(strings.NewReader(value.Text)).Read()
		if err != nil || !value.Known() {
			return []Word{Unknown(Single)}
		}
		items = append(items, Lits(row)...)
	}
	return items
}

// named returns an input that has the ids of things with the names. It is nil if there are none.
func named(name string, names ...Word) ghInputs {
	if len(names) == 0 {
		return nil
	}
	var lower []Word
	for _, word := range names {
		lower = append(lower, word.withText(strings.ToLower(word.Text)))
	}
	inputs := optional(pinned(name, lower...))
	if !inputs[0].Open {
		inputs[0].Kind = action.NamedInput
	}
	return inputs
}

// boolean returns an input that must say whether a condition holds. False may be left out.
func boolean(name string, holds bool) ghInputs {
	if holds {
		return pinned(name, Lit("true"))
	}
	return optional(pinned(name, Lit("false")))
}
