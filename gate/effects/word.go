package effects

import (
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/effects/program"
)

// This file has helpers for the values that the walk computes with.

// someNumber stands for digits that are certain to be there. A plain unknown Number may also be empty, as
// when the command that should print it fails.
var someNumber = program.Word{Text: program.Hole + "0", Shape: program.Number}

// isSpread reports whether a word may be any number of arguments.
func isSpread(word program.Word) bool { return word.Shape == program.Spread }

func isUnknown(word program.Word) bool { return !word.Known() }

// isOption reports whether a word is known and starts with a dash.
func isOption(word program.Word) bool { return word.Known() && strings.HasPrefix(word.Text, "-") }

// isNumeric reports whether a word is an integer, or empty.
func isNumeric(word program.Word) bool {
	digits := strings.TrimPrefix(word.Text, "-")
	return word.Shape <= program.Number && strings.Trim(digits, "0123456789"+program.Hole) == ""
}

// eitherNumber returns a word that stands for both of two numeric ones.
func eitherNumber(a, b program.Word) program.Word {
	if a.Guess() != "" && b.Guess() != "" {
		return someNumber
	}
	return program.Unknown(program.Number)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// containsAny reports whether text contains one of the substrings.
func containsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(sub string) bool { return strings.Contains(text, sub) })
}

// endsInAny reports whether the last byte of text is one of chars.
func endsInAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[len(text)-1]) >= 0
}

// withName returns a copy of a command's words with name as the first.
func withName(name string, words []program.Word) []program.Word {
	return append([]program.Word{program.Lit(name)}, words[1:]...)
}

// withoutDashes removes a leading "--".
func withoutDashes(args []program.Word) []program.Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}
