package program

import "strings"

// Hole stands in a Word's text for a part that only run time decides. No real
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
	// Text after the first Hole is only the likeliest reading, as with
	// ${NAME:-default}. It may be grounds for caution, never for trust.
	Text  string
	Shape Shape
	// Sweeps is the folder of which this word names one entry after another, as
	// the words from "dir/*" do.
	Sweeps string
	// Found is set when the word is each of the paths that find visits.
	Found *Found
}

// Found describes the paths that a find command produces.
type Found struct {
	Roots  []Word
	Filter Filter
	// Split is set when the paths were cut at blanks on their way, so that one
	// odd name can turn into any path.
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

// Known reports whether the word's text is all there is to it.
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
		sum.Sweeps = w.Sweeps
	}
	return sum
}

// from returns the word without its first n bytes.
func (w Word) from(n int) Word { return Word{Text: w.Text[n:], Shape: w.Shape} }

// mayBeOption reports whether run time could turn the word into an option.
func (w Word) mayBeOption() bool {
	return w.Found == nil && (w.Shape == Spread || (w.Shape == Single && w.Start() == ""))
}

func (w Word) String() string { return strings.ReplaceAll(w.Text, Hole, "…") }

// Join returns the words as one, with a space between each two.
func Join(words []Word) Word {
	var joined Word
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], joined.Shape = w.Text, max(joined.Shape, min(w.Shape, Single))
	}
	joined.Text = strings.Join(texts, " ")
	return joined
}
