package display

import (
	"os"

	"github.com/mattn/go-isatty"
)

// A Palette colours text. The zero value does not.
type Palette struct{ on bool }

// PaletteFor returns the palette for what is written to file. It honours NO_COLOR.
func PaletteFor(file *os.File) Palette {
	return Palette{isatty.IsTerminal(file.Fd()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p Palette) paint(code, text string) string {
	if !p.on || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold marks what matters most.
func (p Palette) Bold(text string) string { return p.paint("1", text) }

// Dim marks labels and details.
func (p Palette) Dim(text string) string { return p.paint("2", text) }

// Red marks a refusal or a failure.
func (p Palette) Red(text string) string { return p.paint("31", text) }

// Green marks what was allowed.
func (p Palette) Green(text string) string { return p.paint("32", text) }

// Yellow marks what needs the person.
func (p Palette) Yellow(text string) string { return p.paint("33", text) }
