package program

import (
	"slices"
	"strings"
)

// Hole marks a part of a Word's text that is unknown until run time, such as the output of a command. No real
// argument can contain it.
const Hole = "\x00"

// A Shape says what a Word's holes can turn out to be. Later shapes include earlier ones.
type Shape uint8

// The shapes, narrowest first.
const (
	// Known is the shape of a word with no holes.
	Known Shape = iota
	// Number is digits, such as an exit status.
	Number
	// Token is letters and digits, such as a commit's hash: never an option or a path.
	Token
	// Single is any text, as one argument.
	Single
	// Spread is any number of arguments, so the words after it are at no certain place.
	Spread
)

// A Word is an argument after expansion.
type Word struct {
	// Text after the first Hole is only the likeliest reading, as with ${NAME:-default}. It may be a reason to
	// restrict a command, but never to allow one.
	Text  string
	Shape Shape
	// WholeDir is set to dir on each word that comes from a glob for all of a directory, such as "dir/*".
	WholeDir string
	// Found is set when the word stands for each of the paths that a find command visits.
	Found *Found
}

// Found describes the paths that a find command produces.
type Found struct {
	Roots  []Word
	Filter Filter
	// Split is set when the paths were split at white space, as xargs does. A name with a space in it can then turn
	// into any path.
	Split bool
}

// Lit returns the known word text.
func Lit(text string) Word { return Word{Text: text} }

// Lits returns a known word for each of the texts.
func Lits(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Lit(text)
	}
	return words
}

// Unknown returns a word of which only the shape is known.
func Unknown(shape Shape) Word { return Word{Text: Hole, Shape: shape} }

// Known reports whether the word has no holes.
func (w Word) Known() bool { return w.Shape == Known }

// Start returns the text that the word is certain to begin with.
func (w Word) Start() string {
	start, _, _ := strings.Cut(w.Text, Hole)
	return start
}

// Guess returns the text that the word has if every unknown variable is unset.
func (w Word) Guess() string { return strings.ReplaceAll(w.Text, Hole, "") }

// Plus returns w followed by next, as one word.
func (w Word) Plus(next Word) Word {
	switch {
	case w.Text == "":
		return next
	case next.Text == "" || (w.Found != nil && next.Text == "/"):
		return w
	}
	sum := Word{Text: w.Text + next.Text, Shape: max(w.Shape, next.Shape)}
	if next.Text == "/" {
		sum.WholeDir = w.WholeDir
	}
	return sum
}

// withText returns a word that has w's shape and a text derived from w's.
func (w Word) withText(text string) Word { return Word{Text: text, Shape: w.Shape} }

// from returns the word without its first n bytes.
func (w Word) from(n int) Word { return w.withText(w.Text[n:]) }

// replace returns the word with value in the place of each placeholder, such as find's "{}".
func (w Word) replace(placeholder string, value Word) Word {
	switch {
	case w.Text == placeholder:
		return value
	case placeholder != "" && strings.Contains(w.Text, placeholder):
		return Word{Text: strings.ReplaceAll(w.Text, placeholder, Hole), Shape: max(w.Shape, Single)}
	}
	return w
}

// under returns the path that w names for a program that works in dir.
func (w Word) under(dir Word) Word {
	if strings.HasPrefix(w.Text, "/") || dir.Text == "." {
		return w
	}
	return dir.Plus(Lit("/")).Plus(w)
}

// mayBeOption reports whether run time could turn the word into an option.
func (w Word) mayBeOption() bool {
	return w.Found == nil && (w.Shape == Spread || (w.Shape == Single && w.Start() == ""))
}

const (
	digits          = "0123456789"
	identifierStart = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

// allDigits reports whether text has nothing but digits. It is true of "".
func allDigits(text string) bool { return strings.Trim(text, digits) == "" }

// isNumber reports whether the word will have nothing but digits.
func (w Word) isNumber() bool { return w.Shape <= Number && strings.Trim(w.Text, digits+Hole) == "" }

// String returns the word as it is shown to people.
func (w Word) String() string { return strings.ReplaceAll(w.Text, Hole, "…") }

// Join returns the words as one, with a space between each two.
func Join(words []Word) Word {
	var joined Word
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
		joined.Shape = max(joined.Shape, min(w.Shape, Single))
	}
	joined.Text = strings.Join(texts, " ")
	return joined
}

// containsAny reports whether one of the words is in a list separated by white space.
func containsAny(words []Word, list string) bool {
	return slices.ContainsFunc(words, func(w Word) bool { return listed(list, w.Text) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
