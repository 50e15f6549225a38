package tui

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tui/composer"
	"loopsh/cmd/loopcode/internal/tui/draw"
)

// A prompt is a question that one key answers. Each offers "n".
type prompt struct {
	id, title string
	// subject draws what it is about.
	subject func(width int) []string
	facts   []fact
	options []option

	guard
	// replaces is set if it took the place of a prompt that the person had not answered.
	replaces bool
	// reason is there while the person says why they deny.
	reason *composer.Composer

	// drawn is the subject at width drawnAt. The view shows page rows from top on, and hides hidden.
	drawn                      []string
	drawnAt, top, page, hidden int
}

// A fact has a name of five letters at most.
type fact struct {
	name, text string
	grave      bool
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

// scroll reports whether a key moves through a prompt that does not fit. The arrows do unless a draft needs them.
func (p *prompt) scroll(key string, arrows bool) bool {
	moves := map[string]int{"pgup": -p.page, "pgdown": p.page}
	if arrows && p.reason == nil {
		moves["up"], moves["down"], moves["home"], moves["end"] = -1, 1, -p.hidden, p.hidden
	}
	if p.hidden == 0 || moves[key] == 0 {
		return false
	}
	p.top = min(max(p.top+moves[key], 0), p.hidden)
	return true
}

const (
	// A fact of more rows is cut short where it is pinned, and is whole in the part that scrolls.
	maxPinnedRows = 3
	// minPage is the least that is worth scrolling in.
	minPage = 3
)

// view draws the prompt in at most height rows. What does not fit can be scrolled to.
func (p *prompt) view(width, height int, ready bool) []string {
	width -= 2
	if p.drawnAt != width {
		p.drawn, p.drawnAt = p.subject(width), width
	}
	var facts, pinned, long []string
	for _, f := range p.facts {
		rows := f.draw(width)
		if facts = append(facts, rows...); len(rows) > maxPinnedRows {
			long, rows = append(long, rows...), []string{draw.Clip(rows[0]+"……", width)}
		}
		pinned = append(pinned, rows...)
	}
	options, keys := p.drawOptions(width, ready)
	body, foot := slices.Concat(p.drawn, facts), options
	if room := height - 1; len(body)+len(foot) > room {
		if body, foot = slices.Concat(p.drawn, long), slices.Concat(pinned, options); room-len(foot)-1 < minPage {
			body, foot = slices.Concat(p.drawn, facts, options), []string{keys}
		}
		p.page = min(max(room-len(foot)-1, 1), len(body))
	} else {
		p.page = len(body)
	}
	p.hidden = len(body) - p.page
	p.top = min(p.top, p.hidden)
	rows := append([]string{draw.Amber.Bold(true).Render(p.title)}, body[p.top:p.top+p.page]...)
	if p.hidden > 0 {
		rows = append(rows, draw.Amber.Reverse(true).Render(fmt.Sprintf(" rows %d-%d of %d ", p.top+1, p.top+p.page, len(body)))+draw.Dim.Render(" ↑ ↓ PgUp PgDn show the rest"))
	}
	return draw.Indent(draw.Amber.Render("┃ "), append(rows, foot...))
}

func (f fact) draw(width int) []string {
	style := draw.Plain
	if f.grave {
		style = draw.Red
	}
	return draw.Hang(draw.Dim.Render(fmt.Sprintf("%-6s", f.name)), draw.Prose(style, f.text, width-6))
}

// drawOptions returns the answers, as many to a row as fit, and their keys alone.
func (p *prompt) drawOptions(width int, ready bool) (rows []string, keys string) {
	keyStyle, labelStyle := draw.Dim, draw.Dim
	if ready {
		keyStyle, labelStyle = draw.Amber.Bold(true), draw.Plain
	}
	rows, used := []string{""}, width
	for _, o := range p.options {
		key, size := keyStyle.Reverse(o.key == strings.ToLower(p.held)).Render("["+o.key+"]")+" ", len(o.label)+4
		keys += key
		if used += size + 3; used <= width {
			rows[len(rows)-1] += "   " + key + labelStyle.Render(o.label)
		} else {
			rows, used = append(rows, draw.Hang(key, draw.Prose(labelStyle, o.label, width-4))...), size
		}
	}
	return rows, keys
}
