package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/display"
)

// A longer paste is shown as a label.
const maxPasteLines, maxPasteBytes = 20, 2000

// A draft is a message that is being written. Its Text has a label in place of each of its Pastes.
type draft struct {
	Text   string   `json:"text"`
	Pastes []string `json:"pastes,omitempty"`
}

func pasteLabel(n int, paste string) string {
	lines := strings.Count(strings.TrimSuffix(paste, "\n"), "\n") + 1
	return fmt.Sprintf("[paste %d: %s]", n+1, display.Count(lines, "line"))
}

// message returns the text with each label replaced by its paste.
func (d draft) message() string {
	var pairs []string
	for n, paste := range d.Pastes {
		pairs = append(pairs, pasteLabel(n, paste), paste)
	}
	return strings.NewReplacer(pairs...).Replace(d.Text)
}

// A composer is the text area in which the person writes a draft.
type composer struct {
	area   textarea.Model
	pastes []string
	// past holds earlier drafts, oldest first, and back counts how far Up has gone into them.
	past []draft
	back int
	// unsent is what was being written before the first Up.
	unsent draft
}

// newComposer returns an empty composer, whose Up key goes through past.
func newComposer(past []draft) *composer {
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
	return &composer{area: area, past: past}
}

// resize sets the width and the greatest height.
func (c *composer) resize(width, rows int) {
	c.area.MaxHeight = max(rows, 1)
	c.area.SetWidth(max(width, 2))
	c.update(nil)
}

func (c *composer) update(msg tea.Msg) { c.area, _ = c.area.Update(msg) }

func (c *composer) draft() draft { return draft{c.area.Value(), c.pastes} }

func (c *composer) empty() bool { return c.area.Value() == "" }

func (c *composer) set(d draft) {
	c.area.SetValue(d.Text)
	c.pastes = slices.Clip(d.Pastes)
	c.update(nil)
}

// take empties the composer, and returns what it held. Up brings that back.
func (c *composer) take() draft {
	d := c.draft()
	if last := len(c.past) - 1; d.Text != "" && (last < 0 || c.past[last].message() != d.message()) {
		c.past = append(c.past, d)
	}
	c.set(draft{})
	c.back = 0
	return d
}

// paste inserts text. A label stands for text that is long, or that the text area would alter, as it does a tab.
func (c *composer) paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	long := len(text) > maxPasteBytes || strings.Count(text, "\n") > maxPasteLines
	if long || draw.Escape(text) != text || strings.ContainsRune(text, '\uFFFD') {
		c.pastes = append(c.pastes, text)
		text = pasteLabel(len(c.pastes)-1, text)
	}
	c.update(tea.PasteMsg{Content: text})
}

// press handles an editing key. Up on the first row, and Down on the last, go through the history.
func (c *composer) press(k tea.KeyPressMsg) {
	line := c.area.LineInfo()
	onFirstRow := c.area.Line() == 0 && line.RowOffset == 0
	onLastRow := c.area.Line() == c.area.LineCount()-1 && line.RowOffset >= line.Height-1
	switch {
	case onFirstRow && key.Matches(k, c.area.KeyMap.LinePrevious):
		c.recall(c.back + 1)
	case onLastRow && key.Matches(k, c.area.KeyMap.LineNext):
		c.recall(c.back - 1)
	default:
		c.update(k)
	}
}

func (c *composer) recall(back int) {
	if back < 0 || back > len(c.past) {
		return
	}
	if c.back == 0 {
		c.unsent = c.draft()
	}
	c.back = back
	if back == 0 {
		c.set(c.unsent)
	} else {
		c.set(c.past[len(c.past)-back])
	}
}

// view returns the rows, and the cursor's place in them. hint is shown while there is no text.
func (c *composer) view(hint string) ([]string, *tea.Cursor) {
	if c.empty() {
		return []string{draw.Dim.Render(hint)}, c.area.Cursor()
	}
	rows := strings.Split(c.area.View(), "\n")
	for i, row := range rows {
		rows[i] = draw.Trim(row)
	}
	return rows, c.area.Cursor()
}
