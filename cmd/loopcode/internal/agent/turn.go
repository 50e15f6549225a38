package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"loopsh/cmd/loopcode/internal/model"
)

const (
	// maxContinuations is how often in a row the model is told to go on with a reply that reached its limit.
	maxContinuations = 3
	// maxRepeats is how often in a row it may make the same call, and have it fail.
	maxRepeats = 10
)

// A turn is the agent's work from a message of the person's until it waits for the next.
type turn struct {
	*Agent
	endpoint model.Endpoint
	cancel   context.CancelFunc
	done     chan struct{}

	// failedCall is the latest call, if it failed, and repeats counts how often in a row it has.
	failedCall string
	repeats    int
	// replies counts those since the last compaction.
	// futileCompactions counts the compactions in a row that made room for only one reply.
	replies, futileCompactions int
}

// startTurn runs a turn in the background, and another after it if messages wait. The caller holds mu.
func (a *Agent) startTurn(endpoint model.Endpoint) {
	ctx, cancel := context.WithCancel(context.Background())
	t := &turn{Agent: a, endpoint: endpoint, cancel: cancel, done: make(chan struct{})}
	a.turn = t
	a.client.KeyVariable = endpoint.KeyVariable
	a.emit(TurnStarted{})
	go func() {
		defer close(t.done)
		defer cancel()
		ended := TurnEnded{Outcome: Finished}
		err := t.run(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			ended.Outcome = Interrupted
			a.record(note("The user interrupted you here."))
		case err != nil:
			ended = TurnEnded{Failed, err.Error()}
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.turn = nil
		a.emit(ended)
		if len(a.queued) > 0 {
			a.startTurn(endpoint)
		}
	}()
}

func (t *turn) run(ctx context.Context) error {
	if t.conv.system == "" {
		t.conv.system = t.systemPrompt(ctx)
	}
	continuations := 0
	for {
		t.addQueued(ctx)
		reply, err := t.nextReply(ctx)
		if err != nil {
			return err
		}
		t.replies++
		if reply.Stop == model.Refused {
			return errors.New("the model, or its provider's filter, refused to go on")
		}
		for _, c := range reply.Calls {
			t.callTool(ctx, c, reply.Stop)
		}
		continuations++
		if reply.Stop != model.TooLong {
			continuations = 0
		}
		switch {
		case len(reply.Calls) > 0 && ctx.Err() != nil:
			return ctx.Err()
		case t.repeats >= maxRepeats:
			return fmt.Errorf("the model made the same failing call %d times in a row", t.repeats)
		case continuations > maxContinuations:
			return errors.New("the model's replies keep reaching their limit of length")
		case len(reply.Calls) > 0: // the next request sends their results
		case reply.Stop == model.TooLong:
			t.addNotes("Your reply reached its limit of length. Go on from where it stopped.")
		case strings.TrimSpace(reply.Text) == "":
			t.emit(Notice{"the model ended its turn without a word"})
			return nil
		default:
			return nil
		}
	}
}

// addQueued adds the waiting notes and the person's queued messages to the conversation.
func (t *turn) addQueued(ctx context.Context) {
	t.flushNotes(ctx)
	t.mu.Lock()
	queued := t.queued
	t.queued = nil
	t.mu.Unlock()
	for _, m := range queued {
		text := m.text
		if strings.TrimSpace(m.stdin) != "" {
			text += "\n\n<stdin>\n" + m.stdin + "\n</stdin>"
		}
		t.record(model.Message{Role: model.User, Text: text})
		t.emit(Message{m.text})
		t.conv.lastPrompt = m.text
		t.repeats = 0
	}
}

// flushNotes tells the model what has changed. It uses a message and
// not the system prompt, so that the server's cached prefix stays valid.
func (t *turn) flushNotes(ctx context.Context) {
	if mode := t.Settings(ctx).Mode; mode != t.conv.mode {
		t.conv.mode = mode
		t.addNotes(fmt.Sprintf("The permission mode is %s: %s", mode, modeAdvice[mode]))
	}
	t.addNotes(t.shell.EndedJobs()...)
	t.mu.Lock()
	notes := t.notes
	t.notes = nil
	t.mu.Unlock()
	if len(notes) > 0 {
		t.record(note(strings.Join(notes, "\n")))
	}
}

// nextReply gets the model's next message. It compacts the conversation, once, if that is too large.
func (t *turn) nextReply(ctx context.Context) (model.Reply, error) {
	compacted := false
	if t.nearlyFull(ctx) {
		if err := t.compact(ctx); err != nil {
			return model.Reply{}, err
		}
		compacted = true
	}
	for {
		reply, err := t.request(ctx, t.nextRequest(), t.emitDelta)
		failure, _ := errors.AsType[*model.Error](err)
		switch {
		case failure == nil || !failure.Overflow:
			t.recordReply(ctx, reply, err)
			return reply, err
		case compacted || !t.compactable():
			return reply, t.dropTooLarge(err)
		}
		t.learnWindow(ctx, failure)
		if err := t.compact(ctx); err != nil {
			return reply, err
		}
		compacted = true
	}
}

func (t *turn) nextRequest() model.Request {
	request := model.Request{System: t.conv.system, Messages: t.conv.messages, CacheKey: t.session.ID}
	for _, tool := range t.tools {
		described := model.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}
		request.Tools = append(request.Tools, described)
	}
	return request
}

func (t *turn) emitDelta(reply string, d model.Delta) {
	if d.Thinking {
		t.emit(Thinking{reply, d.Text})
	} else {
		t.emit(Text{reply, d.Text})
	}
}

// recordReply adds a reply to the conversation. Of one that broke off or was refused, it keeps only the text.
func (t *turn) recordReply(ctx context.Context, reply model.Reply, err error) {
	if err != nil || reply.Stop == model.Refused {
		reply.Message = model.Message{Role: model.Assistant, Text: reply.Text}
	}
	if strings.TrimSpace(reply.Text) != "" || len(reply.Calls) > 0 { // servers refuse an empty message
		t.record(reply.Message)
	}
	if err == nil {
		if reply.Usage.Input > 0 {
			t.conv.tokens, t.conv.counted = reply.Usage.Input+reply.Usage.Output, len(t.conv.messages)
		}
		t.emitUsage(ctx, reply.Usage)
	}
}

func (t *turn) emitUsage(ctx context.Context, used model.Usage) {
	t.emit(Usage{used, t.estimateTokens(), t.window(ctx)})
}
