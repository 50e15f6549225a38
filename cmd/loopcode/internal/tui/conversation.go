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
	// finished are the rows that are yet to be printed.
	finished []string
	// spoken is set once there is something to continue.
	spoken bool
	usage  agent.Usage
	// ended are the latest calls, oldest first.
	ended []*call

	// since is when the turn started, if one is going, and phase what it does between replies and calls.
	since time.Time
	phase string
	beats int
	// reply is the Markdown that is not in finished yet, and preview is it drawn.
	reply, thinking string
	preview         []string
	call            *call
	queued          []string
}

// These bound what is kept: bytes of a stream that only shows its end, and calls for /output.
const liveBytes, keptCalls = 4 << 10, 200

func (c *conversation) busy() bool { return !c.since.IsZero() }

// print adds a block, with an empty row before it.
func (c *conversation) print(rows []string) {
	if len(rows) > 0 {
		c.finished = append(append(c.finished, ""), rows...)
	}
}

func (c *conversation) say(style lipgloss.Style, text string) {
	c.print(draw.Prose(style, strings.TrimRight(text, "\n"), c.width))
}

func (c *conversation) alert(style lipgloss.Style, text string) {
	c.print(draw.Hang(style.Render("! "), draw.Prose(style, strings.TrimRight(text, "\n"), c.width-2)))
}

func (c *conversation) fail(text string) { c.alert(draw.Red, text) }

// message prints words of the person's.
func (c *conversation) message(text string) {
	const most = 40
	lines := strings.SplitN(text, "\n", most+1)
	shown := strings.ToValidUTF8(strings.Join(lines[:min(most, len(lines))], "\n"), "")
	shown = strings.ToValidUTF8(shown[:min(len(shown), liveBytes)], "")
	rows := draw.Prose(draw.Bold, shown, c.width-2)
	if len(shown) < len(text) {
		rows = append(rows, draw.Dim.Render(fmt.Sprintf("… and %d bytes more", len(text)-len(shown))))
	}
	c.print(draw.Hang(draw.Blue.Bold(true).Render("› "), rows))
}

func (c *conversation) follow(e agent.Event) {
	switch e := e.(type) {
	case agent.TurnStarted:
		c.since = time.Now()
	case agent.Queued:
		c.queued = append(c.queued, e.Text)
	case agent.Message:
		if at := slices.Index(c.queued, e.Text); at >= 0 {
			c.queued = slices.Delete(c.queued, at, at+1)
		}
		c.endReply()
		c.message(e.Text)
		c.spoken = true
	case agent.Thinking:
		c.thinking, c.phase = tail(c.thinking+e.Text), ""
	case agent.Text:
		c.reply, c.thinking, c.phase = c.reply+e.Text, "", ""
	case agent.Retrying:
		c.reply, c.thinking, c.phase = "", "", "Trying again"
		c.alert(draw.Amber, fmt.Sprintf("%s; the reply starts again in %s", e.Cause, e.Wait.Round(beat)))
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
		c.print(append(draw.Prose(draw.Plain, e.Summary, c.width), draw.Dim.Render("/undo "+e.By+" takes this back.")))
	case agent.Notice:
		c.alert(draw.Amber, e.Text)
	case agent.Cleared:
		c.queued, c.usage, c.spoken = nil, agent.Usage{}, false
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

// settleReply prints the blocks of the reply that are whole.
func (c *conversation) settleReply() {
	whole, rest := draw.Settled(c.reply)
	if c.reply, c.preview = rest, nil; whole != "" {
		c.print(draw.Markdown(whole, c.width))
	}
	if len(rest) > liveBytes { // drawing it for each word would lag
		c.preview = draw.Exact(draw.Plain, tail(rest), c.width)
	} else if rest != "" {
		c.preview = draw.Markdown(rest, c.width)
	}
}

func (c *conversation) endReply() {
	if whole, rest := draw.Settled(c.reply); c.reply != "" {
		c.print(draw.Markdown(whole, c.width))
		c.print(draw.Markdown(rest, c.width))
	}
	c.reply, c.thinking, c.preview, c.phase = "", "", nil, ""
}

func (c *conversation) decided(e agent.Decided) {
	if c.call != nil && c.call.Call == e.Call {
		c.call.rows = append(c.call.rows, e.Row)
	} else if e.Row.Decision != action.Allow {
		c.alert(draw.Amber, display.Printable(fmt.Sprintf("a background job was denied %s: %s", e.Row.Line, e.Row.Reason)))
	}
}

func (c *conversation) endCall(e agent.ToolEnded) {
	if c.call == nil {
		return
	}
	c.call.end = e
	c.print(c.call.finished(c.width))
	c.ended, c.call = append(c.ended[max(0, len(c.ended)-keptCalls):], c.call), nil
}

// endJob prints what became of a background job, under the line that started it.
func (c *conversation) endJob(e agent.ToolEnded) {
	for _, started := range slices.Backward(append(slices.Clip(c.ended), c.call)) {
		if started != nil && started.Call == e.Call {
			job := call{ToolStarted: started.ToolStarted, end: e}
			job.end.Summary = "the job has ended: " + e.Summary
			c.print(job.finished(c.width))
			return
		}
	}
}

func (c *conversation) endTurn(e agent.TurnEnded) {
	c.endReply()
	c.endCall(agent.ToolEnded{Summary: "stopped", Failed: true})
	switch c.since = (time.Time{}); e.Outcome {
	case agent.Interrupted:
		c.alert(draw.Amber, "Interrupted.")
	case agent.Failed:
		c.fail(e.Error)
	}
}
