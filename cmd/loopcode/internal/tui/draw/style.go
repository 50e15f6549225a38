package draw

import (
	"charm.land/glamour/v2/ansi"
	"charm.land/lipgloss/v2"
)

// These are mid-tones of the 256-colour cube, which can be read on black and on
// white. So nothing depends on the background, which may change under the scrollback.
const (
	blue   = "#0087d7"
	amber  = "#af8700"
	purple = "#af5fd7"
	teal   = "#008787"
)

// The styles. Red and green are the terminal's own. No meaning rests on colour alone.
var (
	Plain  = lipgloss.NewStyle()
	Bold   = Plain.Bold(true)
	Dim    = Plain.Faint(true)
	Red    = Plain.Foreground(lipgloss.Red)
	Green  = Plain.Foreground(lipgloss.Green)
	Blue   = Plain.Foreground(lipgloss.Color(blue))
	Amber  = Plain.Foreground(lipgloss.Color(amber))
	Purple = Plain.Foreground(lipgloss.Color(purple))
	Teal   = Plain.Foreground(lipgloss.Color(teal))
)

func markdownStyle() ansi.StyleConfig {
	type primitive = ansi.StylePrimitive
	on := new(true)
	in := func(colour string) primitive { return primitive{Color: &colour} }
	heading := primitive{BlockSuffix: "\n", Bold: on, Color: new(blue)}
	return ansi.StyleConfig{
		BlockQuote:            ansi.StyleBlock{Indent: new(uint(1)), IndentToken: new("> ")},
		List:                  ansi.StyleList{LevelIndent: 2},
		Heading:               ansi.StyleBlock{StylePrimitive: heading},
		H1:                    ansi.StyleBlock{StylePrimitive: primitive{Underline: on}},
		Strikethrough:         primitive{CrossedOut: on},
		Emph:                  primitive{Italic: on},
		Strong:                primitive{Bold: on},
		HorizontalRule:        primitive{Format: "\n────────\n"},
		Item:                  primitive{BlockPrefix: "• "},
		Enumeration:           primitive{BlockPrefix: ". "},
		Task:                  ansi.StyleTask{Ticked: "[x] ", Unticked: "[ ] "},
		Link:                  primitive{Underline: on, Color: new(blue)},
		Image:                 primitive{Underline: on, Color: new(blue)},
		ImageText:             primitive{Format: "image: {{.text}}"},
		Code:                  ansi.StyleBlock{StylePrimitive: in(purple)},
		DefinitionDescription: primitive{BlockPrefix: "\n  "},
		CodeBlock: ansi.StyleCodeBlock{
			StyleBlock: ansi.StyleBlock{Margin: new(uint(2))},
			Chroma: &ansi.Chroma{
				Comment: primitive{Italic: on, Color: new(teal)},
				Keyword: in(purple), KeywordType: in(blue), NameFunction: in(blue), NameTag: in(blue),
				LiteralString: in(amber), LiteralNumber: in(amber),
				GenericDeleted: in("#d70000"), GenericInserted: in("#008700"),
			},
		},
	}
}
