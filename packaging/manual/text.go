package manual

import (
	"strings"
	"text/template"
)

// functions are what the templates shape text with.
var functions = template.FuncMap{
	"roff": roff, "sh": shQuote, "fish": fishQuote, "sentence": sentence,
	"join": strings.Join, "upper": strings.ToUpper,
}

func sentence(summary string) string { return strings.ToUpper(summary[:1]) + summary[1:] + "." }

// roff escapes one line of text, so that what a page shows can be searched for and pasted.
func roff(text string) string {
	text = strings.NewReplacer(
		`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "…", "...",
	).Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}

func shQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func fishQuote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}
