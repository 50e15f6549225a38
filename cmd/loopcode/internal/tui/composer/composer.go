// Package composer is where the person writes: several lines, pastes that arrive
// as they were copied, and a history that lasts across runs.
package composer

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/display"
)

// A longer paste is shown as a label.
const maxPasteLines, maxPasteBytes = 20, 2000

// A Draft is a message as it is being written. Text has a label in the place of each paste that is not shown.
type Draft struct {
	Text   string   `json:"text"`
	Pastes []string `json:"pastes,omitempty"`
}

func label(n int, paste string) string {
	return fmt.Sprintf("[paste %d: %s]", n+1, display.Count(strings.Count(strings.TrimSuffix(paste, "\n"), "\n")+1, "line"))
}

// Message returns the text with its pastes.
func (d Draft) Message() string {
	var pairs []string
	for n, paste := range d.Pastes {
		pairs = append(pairs, label(n, paste), paste)
	}
	return strings.NewReplacer(pairs...).Replace(d.Text)
}

// A Composer edits one Draft.
type Composer struct {
	area   textarea.Model
	pastes []string
	// past holds earlier drafts, oldest first. back counts how far Up has gone, and aside is what it replaced.
	past  []Draft
	back  int
	aside Draft
}

// New returns an empty composer, whose Up key goes through past.
func New(past []Draft) *Composer {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.MaxWidth = "", false, 0
	// Without MaxContentHeight, MaxHeight would limit the text and not only its window.
	area.DynamicHeight, area.MinHeight, area.MaxContentHeight = true, 1, 1<<30
	area.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("shift+enter", "alt+enter", "ctrl+j"))
	// These would start a clipboard program from PATH, which may lead into the workspace.
	area.KeyMap.Paste.Unbind()
	area.KeyMap.CopySelection.Unbind()
	area.SetVirtualCursor(false)
	area.SetStyles(textarea.Styles{
		Focused: textarea.StyleState{Selection: draw.Plain.Reverse(true)},
		Cursor:  textarea.CursorStyle{Blink: true},
	})
	area.Focus()
	return &Composer{area: area, past: past}
}

// Resize sets the width, and the most rows to take.
func (c *Composer) Resize(width, rows int) {
	c.area.MaxHeight = max(rows, 1)
	c.area.SetWidth(max(width, 2))
	c.update(nil)
}

func (c *Composer) update(msg tea.Msg) { c.area, _ = c.area.Update(msg) }

// Draft returns what is written.
func (c *Composer) Draft() Draft { return Draft{c.area.Value(), c.pastes} }

// Empty reports whether nothing is written.
func (c *Composer) Empty() bool { return c.area.Value() == "" }

// Set replaces what is written.
func (c *Composer) Set(d Draft) {
	c.area.SetValue(d.Text)
	c.pastes = d.Pastes[:len(d.Pastes):len(d.Pastes)]
	c.update(nil)
}

// Take empties the composer, and returns what it held. Up brings that back.
func (c *Composer) Take() Draft {
	d := c.Draft()
	if last := len(c.past) - 1; d.Text != "" && (last < 0 || c.past[last].Message() != d.Message()) {
		c.past = append(c.past, d)
	}
	c.Set(Draft{})
	c.back = 0
	return d
}

// Paste inserts text. What is long, or would not survive editing, as a tab would not, stands behind a label.
func (c *Composer) Paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if len(text) > maxPasteBytes || strings.Count(text, "\n") > maxPasteLines || draw.Escape(text) != text || strings.ContainsRune(text, '\uFFFD') {
		c.pastes = append(c.pastes, text)
		text = label(len(c.pastes)-1, text)
	}
	c.update(tea.PasteMsg{Content: text})
}

// Press edits. Up on the first row, and Down on the last, go through the history.
func (c *Composer) Press(k tea.KeyPressMsg) {
	row := c.area.LineInfo()
	switch {
	case key.Matches(k, c.area.KeyMap.LinePrevious) && c.area.Line() == 0 && row.RowOffset == 0:
		c.recall(c.back + 1)
	case key.Matches(k, c.area.KeyMap.LineNext) && c.area.Line() == c.area.LineCount()-1 && row.RowOffset >= row.Height-1:
		c.recall(c.back - 1)
	default:
		c.update(k)
	}
}

func (c *Composer) recall(back int) {
	if back < 0 || back > len(c.past) {
		return
	}
	if c.back == 0 {
		c.aside = c.Draft()
	}
	if c.back = back; back == 0 {
		c.Set(c.aside)
	} else {
		c.Set(c.past[len(c.past)-back])
	}
}

// View returns the rows, and the cursor's place in them. hint stands in for an empty text.
func (c *Composer) View(hint string) ([]string, *tea.Cursor) {
	if c.Empty() {
		return []string{draw.Dim.Render(hint)}, c.area.Cursor()
	}
	rows := strings.Split(c.area.View(), "\n")
	for i, row := range rows {
		rows[i] = draw.Trim(row)
	}
	return rows, c.area.Cursor()
}
