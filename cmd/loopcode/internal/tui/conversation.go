package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

// A conversation turns events into rows for the scrollback, and keeps what is still in progress.
type conversation struct {
	width int
	// unprinted are finished rows that have yet to go to the scrollback.
	unprinted []string
	// hasMessages is set once there is something for --continue to take up.
	hasMessages bool
	usage       agent.Usage
	// ended are the latest calls, oldest first.
	ended []*call

	// turnStart is zero between turns. phase, if set, is shown beside the spinner in place of "Working".
	turnStart time.Time
	phase     string
	ticks     int
	// reply is the Markdown that is not in unprinted yet, and preview is how it is drawn for now.
	reply, thinking string
	preview         []string
	// call is the one that is running, and queued are the messages that wait for the model.
	call   *call
	queued []string
}

const (
	// liveBytes is how much is kept, from the end, of text that is still coming.
	liveBytes = 4 << 10
	// keptCalls is how many calls /output can show.
	keptCalls = 200
)

func (c *conversation) busy() bool { return !c.turnStart.IsZero() }

// print adds a block, with an empty row before it.
func (c *conversation) print(rows []string) {
	if len(rows) > 0 {
		c.unprinted = append(append(c.unprinted, ""), rows...)
	}
}

func (c *conversation) say(style lipgloss.Style, text string) {
	c.print(draw.Wrap(style, strings.TrimRight(text, "\n"), c.width))
}

func (c *conversation) alert(style lipgloss.Style, text string) {
	c.print(draw.Hang(style.Render("! "), draw.Wrap(style, strings.TrimRight(text, "\n"), c.width-2)))
}

func (c *conversation) fail(text string) { c.alert(draw.Red, text) }

// printMessage prints a message of the person's, or the start of a long one.
func (c *conversation) printMessage(text string) {
	const maxLines = 40
	lines := strings.SplitN(text, "\n", maxLines+1)
	shown := strings.ToValidUTF8(strings.Join(lines[:min(maxLines, len(lines))], "\n"), "")
	shown = strings.ToValidUTF8(shown[:min(len(shown), liveBytes)], "")
	rows := draw.Wrap(draw.Bold, shown, c.width-2)
	if len(shown) < len(text) {
		rows = append(rows, draw.Dim.Render(fmt.Sprintf("… and %d bytes more", len(text)-len(shown))))
	}
	c.print(draw.Hang(draw.Blue.Bold(true).Render("› "), rows))
}

func (c *conversation) apply(e agent.Event) {
	switch e := e.(type) {
	case agent.TurnStarted:
		c.turnStart = time.Now()
	case agent.Queued:
		c.queued = append(c.queued, e.Text)
	case agent.Message:
		if at := slices.Index(c.queued, e.Text); at >= 0 {
			c.queued = slices.Delete(c.queued, at, at+1)
		}
		c.endReply()
		c.printMessage(e.Text)
		c.hasMessages = true
	case agent.Thinking:
		c.thinking, c.phase = tail(c.thinking+e.Text), ""
	case agent.Text:
		c.reply, c.thinking, c.phase = c.reply+e.Text, "", ""
	case agent.Retrying:
		c.reply, c.thinking, c.phase = "", "", "Trying again"
		c.alert(draw.Amber, fmt.Sprintf("%s; the reply starts again in %s", e.Cause, e.Wait.Round(tickInterval)))
	case agent.Usage:
		c.endReply()
		c.usage = e
	case agent.ToolStarted:
		c.endReply()
		c.call = &call{ToolStarted: e}
	case agent.Decided:
		c.decided(e)
	case agent.Output:
		if c.call != nil && c.call.Call == e.Call {
			c.call.output = tail(c.call.output + e.Text)
		}
	case agent.ToolEnded:
		c.endCall(e)
	case agent.JobEnded:
		c.endJob(agent.ToolEnded(e))
	case agent.Compacting:
		c.phase = "Summarising the conversation"
	case agent.Compacted:
		c.phase = ""
		c.say(draw.Dim, "The conversation so far was summarised, to make room.")
	case agent.TurnEnded:
		c.endTurn(e)
	case agent.Undone:
		howToRedo := draw.Dim.Render("/undo " + e.By + " takes this back.")
		c.print(append(draw.Wrap(draw.Plain, e.Summary, c.width), howToRedo))
	case agent.Notice:
		c.alert(draw.Amber, e.Text)
	case agent.Cleared:
		c.queued, c.usage, c.hasMessages = nil, agent.Usage{}, false
		c.say(draw.Dim, "A new conversation starts here. The mode, the rules and any jobs stay.")
	case agent.Resumed:
		c.say(draw.Dim, "The conversation goes on from here.")
	}
}

func tail(text string) string {
	if len(text) <= liveBytes {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-liveBytes:], "")
}

// printCompleteBlocks prints the blocks of the reply that can no longer change, and previews the rest.
func (c *conversation) printCompleteBlocks() {
	complete, rest := draw.SplitComplete(c.reply)
	c.reply, c.preview = rest, nil
	if complete != "" {
		c.print(draw.Markdown(complete, c.width))
	}
	if len(rest) > liveBytes { // drawing it for each word would lag
		c.preview = draw.HardWrap(draw.Plain, tail(rest), c.width)
	} else if rest != "" {
		c.preview = draw.Markdown(rest, c.width)
	}
}

func (c *conversation) endReply() {
	if c.reply != "" {
		complete, rest := draw.SplitComplete(c.reply)
		c.print(draw.Markdown(complete, c.width))
		c.print(draw.Markdown(rest, c.width))
	}
	c.reply, c.thinking, c.preview, c.phase = "", "", nil, ""
}

func (c *conversation) decided(e agent.Decided) {
	if c.call != nil && c.call.Call == e.Call {
		c.call.verdicts = append(c.call.verdicts, e.Row)
	} else if e.Row.Decision != action.Allow {
		c.alert(draw.Amber, display.Printable("a background job was denied "+e.Row.Line+": "+e.Row.Reason))
	}
}

func (c *conversation) endCall(e agent.ToolEnded) {
	if c.call == nil {
		return
	}
	c.call.end = e
	c.print(c.call.drawFinished(c.width))
	c.ended = append(c.ended[max(0, len(c.ended)-keptCalls):], c.call)
	c.call = nil
}

// endJob prints what became of a background job, under the line that started it.
func (c *conversation) endJob(e agent.ToolEnded) {
	for _, started := range slices.Backward(append(slices.Clip(c.ended), c.call)) {
		if started != nil && started.Call == e.Call {
			job := call{ToolStarted: started.ToolStarted, end: e}
			job.end.Summary = "the job has ended: " + e.Summary
			c.print(job.drawFinished(c.width))
			return
		}
	}
}

func (c *conversation) endTurn(e agent.TurnEnded) {
	c.endReply()
	c.endCall(agent.ToolEnded{Summary: "stopped", Failed: true})
	c.turnStart = time.Time{}
	switch e.Outcome {
	case agent.Interrupted:
		c.alert(draw.Amber, "Interrupted.")
	case agent.Failed:
		c.fail(e.Error)
	}
}
