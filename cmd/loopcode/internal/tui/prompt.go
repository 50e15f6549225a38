package tui

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tui/draw"
)

// A prompt is a question that one key answers. It must have the option "n", which Esc chooses.
type prompt struct {
	id, title string
	// subject draws what it is about.
	subject func(width int) []string
	facts   []fact
	options []option

	keyGuard
	// replaces is set if it took the place of a prompt that the person had not answered.
	replaces bool
	// reason is set while the person types why they deny.
	reason *composer

	// drawn caches the subject, as drawn for drawnWidth.
	drawn      []string
	drawnWidth int
	// The part that scrolls shows page rows, from row top on. hidden counts its other rows.
	top, page, hidden int
}

// A fact is a labelled row under a prompt's subject. Its name has five letters at most.
type fact struct {
	name, text string
	warning    bool
}

type option struct {
	key, label  string
	wantsReason bool
	answer      func(reason string)
}

func (p *prompt) option(key string) *option {
	if at := slices.IndexFunc(p.options, func(o option) bool { return o.key == key }); at >= 0 {
		return &p.options[at]
	}
	return nil
}

// scroll moves through a prompt that does not fit, and reports whether key did so.
// arrows is false when a draft needs the arrow keys.
func (p *prompt) scroll(key string, arrows bool) bool {
	moves := map[string]int{"pgup": -p.page, "pgdown": p.page}
	if arrows && p.reason == nil {
		moves["up"], moves["down"] = -1, 1
		moves["home"], moves["end"] = -p.hidden, p.hidden
	}
	if p.hidden == 0 || moves[key] == 0 {
		return false
	}
	p.top = min(max(p.top+moves[key], 0), p.hidden)
	return true
}

const (
	// A fact with more rows is cut short below the part that scrolls, and shown whole within that part.
	maxPinnedRows = 3
	// minPage is the fewest rows that are worth scrolling in.
	minPage = 3
)

// view draws the prompt in at most height rows. What does not fit can be scrolled to.
func (p *prompt) view(width, height int, ready bool) []string {
	room := height - 1 // below the title
	body, footer := p.layout(width-2, room, ready)
	p.hidden = len(body) - p.page
	p.top = min(p.top, p.hidden)
	rows := append([]string{draw.Amber.Bold(true).Render(p.title)}, body[p.top:p.top+p.page]...)
	if p.hidden > 0 {
		position := fmt.Sprintf(" rows %d-%d of %d ", p.top+1, p.top+p.page, len(body))
		rows = append(rows, draw.Amber.Reverse(true).Render(position)+draw.Dim.Render(" ↑ ↓ PgUp PgDn show the rest"))
	}
	return draw.Indent(draw.Amber.Render("┃ "), append(rows, footer...))
}

// layout splits the prompt into a body that scrolls and a footer that stays, and sets page.
// The footer has the facts and options if there is room for them, and otherwise only the options' keys.
func (p *prompt) layout(width, room int, ready bool) (body, footer []string) {
	if p.drawnWidth != width {
		p.drawn, p.drawnWidth = p.subject(width), width
	}
	var facts, pinned, long []string
	for _, f := range p.facts {
		rows := f.draw(width)
		facts = append(facts, rows...)
		if len(rows) > maxPinnedRows {
			long = append(long, rows...)
			rows = []string{draw.Clip(rows[0]+"……", width)}
		}
		pinned = append(pinned, rows...)
	}
	options, keys := p.drawOptions(width, ready)
	body = slices.Concat(p.drawn, facts)
	if len(body)+len(options) <= room {
		p.page = len(body)
		return body, options
	}
	room-- // for the row that shows the position
	body, footer = slices.Concat(p.drawn, long), slices.Concat(pinned, options)
	if room-len(footer) < minPage {
		body, footer = slices.Concat(p.drawn, facts, options), []string{keys}
	}
	p.page = min(max(room-len(footer), 1), len(body))
	return body, footer
}

func (f fact) draw(width int) []string {
	style := draw.Plain
	if f.warning {
		style = draw.Red
	}
	return draw.Hang(draw.Dim.Render(fmt.Sprintf("%-6s", f.name)), draw.Wrap(style, f.text, width-6))
}

// drawOptions returns the options, as many to a row as fit, and one row of their keys alone.
func (p *prompt) drawOptions(width int, ready bool) (rows []string, keys string) {
	keyStyle, labelStyle := draw.Dim, draw.Dim
	if ready {
		keyStyle, labelStyle = draw.Amber.Bold(true), draw.Plain
	}
	rows = []string{""}
	used := width // so that the first option starts a row
	for _, o := range p.options {
		held := o.key == strings.ToLower(p.heldKey)
		key := keyStyle.Reverse(held).Render("["+o.key+"]") + " "
		keys += key
		size := len("[k] ") + len(o.label)
		used += size + 3
		if used <= width {
			rows[len(rows)-1] += "   " + key + labelStyle.Render(o.label)
		} else {
			rows = append(rows, draw.Hang(key, draw.Wrap(labelStyle, o.label, width-4))...)
			used = size
		}
	}
	return rows, keys
}
