package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/gate/audit"
)

// A conversation turns the agent's events into the items that the page draws.
type conversation struct {
	mu    sync.Mutex
	items []*item
	// open indexes the items that later events add to: replies, thinking and calls.
	open    map[itemKey]*item
	queued  []string
	waiting []agent.Question
	doing   activity
	usage   agent.Usage
	now     position
}

// A position is how far a page has got. It counts the events, and the Cleared and ModeChanged among them.
type position struct{ events, clears, modes int }

type itemKey struct {
	kind itemKind
	id   string
}

type itemKind string

const (
	messageItem  itemKind = "message"
	replyItem    itemKind = "reply"
	thinkingItem itemKind = "thinking"
	callItem     itemKind = "call"
	noticeItem   itemKind = "notice"
	failureItem  itemKind = "failure"
	// A discardedItem is a reply that broke off, and is asked for again.
	discardedItem itemKind = "void"
)

// An activity is what the agent is doing, or "" when it waits for a message.
type activity string

const (
	working     activity = "Working"
	summarising activity = "Summarising the conversation to make room"
)

// An item is one block of the conversation.
type item struct {
	Index int      `json:"index"`
	Kind  itemKind `json:"kind"`
	Text  string   `json:"text,omitempty"`
	// Body takes the place of a reply's Text.
	Body []node `json:"body,omitempty"`

	// The other fields belong to a call, whose Text is its output.
	Tool    string           `json:"tool,omitempty"`
	Subject string           `json:"subject,omitempty"`
	Rows    []audit.Row      `json:"rows,omitempty"`
	Ended   *agent.ToolEnded `json:"ended,omitempty"`
	Undone  bool             `json:"undone,omitempty"`

	// changed is the number of the event that last changed the item.
	changed int
	// lastUndo is the latest undo of the call's change, or of an undo of that.
	lastUndo string
}

// maxOutput is how much of a running command's output is kept, from its end.
const maxOutput = 16 << 10

func (c *conversation) apply(event agent.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now.events++
	switch e := event.(type) {
	case agent.TurnStarted:
		c.doing = working
	case agent.TurnEnded:
		c.doing = ""
		switch e.Outcome {
		case agent.Failed:
			c.add(failureItem, e.Error)
		case agent.Interrupted:
			c.add(noticeItem, "Stopped.")
		}
	case agent.Queued:
		c.queued = append(c.queued, e.Text)
	case agent.Message:
		c.queued = c.queued[min(1, len(c.queued)):]
		c.add(messageItem, e.Text)
	case agent.Text:
		c.touch(replyItem, e.Reply).Text += e.Text
	case agent.Thinking:
		c.touch(thinkingItem, e.Reply).Text += e.Text
	case agent.Retrying:
		for _, k := range []itemKind{replyItem, thinkingItem} {
			if c.open[itemKey{k, e.Reply}] != nil {
				c.touch(k, e.Reply).Kind = discardedItem
				delete(c.open, itemKey{k, e.Reply})
			}
		}
		c.add(noticeItem, fmt.Sprintf("Trying again in %s: %s", e.Wait.Round(100*time.Millisecond), e.Cause))
	case agent.Usage:
		c.usage = e
	case agent.Compacting:
		c.doing = summarising
	case agent.Compacted:
		c.doing = working
		c.add(noticeItem, "The model now has a summary in place of the conversation above.")
	case agent.Notice:
		c.add(noticeItem, e.Text)
	case agent.Resumed:
		c.doing, c.queued = "", nil
		c.add(noticeItem, "Continued from here.")
	case agent.ModeChanged:
		c.now.modes++
	case agent.Cleared:
		c.items, c.open, c.queued, c.waiting, c.usage = nil, nil, nil, nil, agent.Usage{}
		c.now.clears++
	default:
		c.applyToCall(event)
	}
}

func (c *conversation) applyToCall(event agent.Event) {
	switch e := event.(type) {
	case agent.ToolStarted:
		it := c.touch(callItem, e.Call)
		it.Tool, it.Subject = e.Tool, cmp.Or(e.Command(), e.Subject)
	case agent.Question:
		c.waiting = append(c.waiting, e)
	case agent.Withdrawn:
		c.waiting = slices.DeleteFunc(c.waiting, func(q agent.Question) bool { return q.ID == e.ID })
	case agent.Decided:
		if c.open[itemKey{callItem, e.Call}] != nil {
			it := c.touch(callItem, e.Call)
			it.Rows = append(it.Rows, e.Row)
		}
	case agent.Output:
		if it := c.open[itemKey{callItem, e.Call}]; it != nil && it.Ended == nil {
			text := it.Text + e.Text
			c.touch(callItem, e.Call).Text = strings.ToValidUTF8(text[max(0, len(text)-maxOutput):], "")
		}
	case agent.ToolEnded:
		it := c.touch(callItem, e.Call)
		it.Text = e.Text
		e.Text = "" // so that it is not sent twice
		it.Ended = &e
	case agent.JobEnded:
		if started := c.open[itemKey{callItem, e.Call}]; started != nil {
			it := c.add(callItem, "The job has ended: "+e.Summary)
			it.Tool, it.Subject, it.Ended = started.Tool, started.Subject, new(agent.ToolEnded(e))
		}
	case agent.Undone:
		for _, it := range c.items {
			if it.Ended != nil && (it.Ended.Row == e.Row || it.lastUndo == e.Row) {
				it.Undone = it.Ended.Row == e.Row || !it.Undone // each undo of an undo flips it
				it.lastUndo = e.By
				it.changed = c.now.events
			}
		}
		c.add(noticeItem, strings.TrimSpace(e.Summary))
	}
}

func (c *conversation) add(k itemKind, text string) *item {
	it := &item{Index: len(c.items), Kind: k, Text: text, changed: c.now.events}
	c.items = append(c.items, it)
	return it
}

// touch marks the item with an id as changed, and returns it. It adds the item if there is none.
func (c *conversation) touch(kind itemKind, id string) *item {
	if c.open == nil {
		c.open = map[itemKey]*item{}
	}
	key := itemKey{kind, id}
	if c.open[key] == nil {
		c.open[key] = c.add(kind, "")
	}
	c.open[key].changed = c.now.events
	return c.open[key]
}

// A patch brings a page up to date.
type patch struct {
	// Whole is set when Items replace all that the page has.
	Whole  bool     `json:"whole"`
	Items  []item   `json:"items"`
	Queued []string `json:"queued"`
	Doing  activity `json:"doing"`
	// Full is how much of the model's context is taken, from 0 to 1.
	Full float64 `json:"full"`
}

// since returns what has changed after a position, and the position that this leads to.
// From the zero position, it returns everything.
func (c *conversation) since(seen position) (patch, position) {
	c.mu.Lock()
	now := c.now
	now.clears++ // so that the zero position differs from every real one
	p := patch{
		Whole: now.clears != seen.clears, Items: []item{}, Queued: append([]string{}, c.queued...), Doing: c.doing,
		Full: float64(c.usage.Context) / float64(max(1, c.usage.Window)),
	}
	for _, it := range c.items {
		if now != seen && (p.Whole || it.changed > seen.events) {
			p.Items = append(p.Items, *it)
		}
	}
	c.mu.Unlock()
	for i, it := range p.Items {
		if it.Kind == replyItem {
			p.Items[i].Text, p.Items[i].Body = "", parseMarkdown(it.Text)
		}
	}
	return p, now
}

// questions returns the agent's open questions.
func (c *conversation) questions() []agent.Question {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.waiting)
}
