package ask

import (
	"fmt"
	"strings"

	"loopsh/internal/display"
)

// The room that a line is sure to have on a screen, above the rest of its prompt.
const screenWidth, screenRows = 76, 12

// Describe returns the text that shows a request to a person. The whole line is
// shown, behind a bar that its own text cannot imitate.
func Describe(r Request, p display.Palette) string {
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(r.Line, "\n"), "\n") {
		out.WriteString("  " + p.Yellow("│") + " " + p.Bold(display.Printable(strings.ReplaceAll(line, "\t", "    "))) + "\n")
	}
	field := func(name, text string) {
		fmt.Fprintf(&out, "  %s %s\n", p.Dim(fmt.Sprintf("%-5s", name)), display.Printable(text))
	}
	// Padding could push the start of a line off the screen.
	if rows := strings.Count(r.Line, "\n") + len(r.Line)/screenWidth; rows > screenRows {
		field("size", fmt.Sprintf("%d bytes, which may not fit on the screen: scroll up to its start", len(r.Line)))
	}
	if len(r.Args) > 1 {
		field("with", fmt.Sprintf("%q", r.Args[1:]))
	}
	if len(r.Args) > 0 && strings.Contains(r.Line, "$") {
		field("$0", r.Args[0])
	}
	if r.Under != "" {
		field("under", r.Under)
	}
	field("in", r.Dir)
	field("why", r.Verdict.Reason)
	if r.Verdict.Needs != 0 {
		field("needs", strings.Join(r.Verdict.Needs.Names(), ", "))
	}
	if r.Action == "" {
		field("runs", r.Verdict.Confinement())
	}
	return out.String()
}

// heading returns the part of a prompt that shows the request.
func heading(r Request, p display.Palette) string {
	var out strings.Builder
	out.WriteString("\n" + p.Bold("loopsh: allow this line?"))
	if r.Session != "" {
		out.WriteString(p.Dim(display.Printable(fmt.Sprintf("  request %s, session %s", r.ID, r.Session))))
	}
	out.WriteString("\n" + Describe(r, p) + "\n")
	return out.String()
}

// options returns the part of a prompt that lists the answers.
func options(r Request, p display.Palette) string {
	var out strings.Builder
	option := func(key, text string) { fmt.Fprintf(&out, "  %s %s\n", p.Bold("["+key+"]"), display.Printable(text)) }
	option("y", "allow once")
	if r.Offers(Always) {
		option("s", "allow for this session")
		option("a", "always allow, saving "+strings.Join(r.Verdict.Remember, ", "))
	}
	if r.Offers(Each) {
		option("e", "always allow each command, switching matchEachCommand on and saving "+strings.Join(r.Each, ", "))
	}
	option("n", "deny, or [r] deny with a reason for the agent")
	return out.String()
}
