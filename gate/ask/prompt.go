package ask

import (
	"fmt"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/display"
)

// The space that a line is sure to have on a screen, above the rest of its prompt.
const screenWidth, screenRows = 76, 12

// Describe returns the text that shows a request to the person. The whole line is
// shown, behind a bar that its own text cannot imitate.
func Describe(r Request, p display.Palette) string {
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(r.Line, "\n"), "\n") {
		line = display.Printable(strings.ReplaceAll(line, "\t", "    "))
		fmt.Fprintf(&out, "  %s %s\n", p.Yellow("│"), p.Bold(line))
	}
	field := func(name, text string) {
		fmt.Fprintf(&out, "  %s %s\n", p.Dim(fmt.Sprintf("%-5s", name)), display.Printable(text))
	}
	// A line could be padded so as to push its start off the screen.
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

func (r Request) title() string {
	if r.Held {
		return "loopsh: apply these changes?"
	}
	if r.Action == Restore {
		return "loopsh: bring this file back?"
	}
	if r.Action == action.Connect {
		return "loopsh: let the running line do this?"
	}
	return "loopsh: allow this line?"
}

// brief returns the request's line as one row that is safe to print.
func (r Request) brief() string {
	if r.Held {
		return display.Printable(strings.ReplaceAll(r.Line, "\n", ", "))
	}
	return display.Printable(r.Line)
}

// heading returns the part of a prompt that shows the request.
func heading(r Request, p display.Palette) string {
	title := p.Bold(r.title())
	if r.Session != "" {
		title += p.Dim(display.Printable(fmt.Sprintf("  request %s, session %s", r.ID, r.Session)))
	}
	return "\n" + title + "\n" + Describe(r, p) + "\n"
}

// options returns the part of a prompt that lists the answers.
func options(r Request, p display.Palette) string {
	var out strings.Builder
	option := func(key, text string) { fmt.Fprintf(&out, "  %s %s\n", p.Bold("["+key+"]"), display.Printable(text)) }
	if r.Held {
		option("y", "apply them: I trust what they will run")
		option("n", "leave them set aside")
		return out.String()
	}
	if r.Action == Restore {
		option("y", "bring it back: it is mine, or I trust it")
		option("n", "leave it set aside")
		return out.String()
	}
	if r.Action == action.Connect {
		option("y", "allow it until the line ends")
		option("n", "refuse it for this session; the line goes on")
		return out.String()
	}
	option("y", "allow once")
	if r.Offers(Always) {
		option("s", "allow for this session")
		option("a", "always allow, saving "+strings.Join(r.Verdict.Remember, ", "))
	}
	if r.Offers(Each) {
		option("e", "always allow each command, switching matchEachCommand on and saving "+strings.Join(r.Each, ", "))
	}
	if r.Offers(Reads) {
		option("o", "always allow such reads, in every project, adding "+r.ReadsText()+" to your allowReads")
	}
	option("n", "deny, or [r] deny with a reason for the agent")
	return out.String()
}

// choiceOf returns the choice that a key stands for, or "". Esc denies too.
func choiceOf(key string) Choice {
	return map[string]Choice{
		"y": Once, "s": Session, "a": Always, "e": Each, "o": Reads, "n": Deny, "r": Deny, "\x1b": Deny,
	}[key]
}

// A Confirmation tells the person what their answer did.
type Confirmation struct {
	Request Request
	Choice  Choice
	// Late is set if the line was no longer waiting, so that the answer applies when it is sent again.
	Late bool
}

// String names the answer, the line and any rules. It is safe to print on a terminal.
func (c Confirmation) String() string {
	const maxRunes = 200
	line := []rune(c.Request.brief())
	if len(line) > maxRunes {
		line = append(line[:maxRunes], '…')
	}
	switch {
	case c.Request.Action == Restore && c.Choice == Deny:
		return "Left set aside: " + string(line)
	case c.Request.Held:
		return "Applied " + string(line)
	case c.Request.Action == Restore:
		return "Restored " + string(line)
	case c.Request.Action == action.Connect && c.Choice == Once:
		return "Allowed until the line ends: " + string(line)
	}
	rules := display.Printable(strings.Join(c.Request.Rules(c.Choice), ", "))
	var outcome string
	switch c.Choice {
	case Once:
		outcome = "Allowed once"
	case Session:
		outcome = "Allowed " + rules + " for the session"
	case Always:
		outcome = "Saved " + rules
	case Each:
		outcome = "Saved " + rules + " and switched matchEachCommand on"
	case Reads:
		outcome = "Added " + display.Printable(c.Request.ReadsText()) + " to allowReads in ~/" + settings.UserFile
	default:
		return "Denied: " + string(line)
	}
	if c.Late {
		return outcome + ": " + string(line) + "\nIt runs when the agent sends it again."
	}
	return outcome + ": " + string(line)
}
