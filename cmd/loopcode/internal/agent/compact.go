package agent

import (
	"cmp"
	"context"
	_ "embed" // for the instructions
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/model"
)

//go:embed compact.md
var compactInstructions string

const (
	// defaultWindow is assumed until the settings or the server give the size of the model's context.
	defaultWindow = 200_000
	// bytesPerToken is on the low side, as it is for code.
	bytesPerToken = 3
	// minFlattened is the fewest bytes of a conversation that are still worth a summary.
	minFlattened = 2000
	// maxFutileCompactions is how often in a row a single reply may fill the context again.
	maxFutileCompactions = 3
)

// window returns the size of the model's context, in tokens.
func (t *turn) window(ctx context.Context) int64 {
	configured := t.Settings(ctx).Model
	if t.conv.windowOf == configured && t.conv.window > 0 {
		return t.conv.window
	}
	return cmp.Or(configured.ContextWindow, defaultWindow)
}

// learnWindow takes the context's size from an overflow error. If the error gives
// none, the size of the conversation that has just overflowed stands for it.
func (t *turn) learnWindow(ctx context.Context, failure *model.Error) {
	const smallest = 8192
	t.conv.window = cmp.Or(failure.ContextWindow, max(t.estimateTokens(), smallest))
	t.conv.windowOf = t.Settings(ctx).Model
}

// estimateTokens returns the rough size of the next request.
func (t *turn) estimateTokens() int64 {
	bytes := 0
	for _, m := range t.conv.messages[t.conv.counted:] {
		bytes += len(m.Text)
		for _, c := range m.Calls {
			bytes += len(c.Input)
		}
	}
	return t.conv.tokens + int64(bytes/bytesPerToken)
}

// nearlyFull reports whether under a fifth of the context is left for the reply.
func (t *turn) nearlyFull(ctx context.Context) bool {
	return t.compactable() && t.estimateTokens() > t.window(ctx)*4/5
}

// compactable reports whether the model has replied since the conversation started, or was last compacted.
func (t *turn) compactable() bool {
	return slices.ContainsFunc(t.conv.messages, func(m model.Message) bool { return m.Role == model.Assistant })
}

// unanswered splits off the person's messages that the model has yet to see.
func (t *turn) unanswered() (before, fresh []model.Message) {
	at := len(t.conv.messages)
	for at > 0 && t.conv.messages[at-1].Role == model.User {
		at--
	}
	return t.conv.messages[:at], t.conv.messages[at:]
}

// dropTooLarge drops the person's messages that do not fit even after compaction, and returns
// the error to show. If they stayed, no later message could be sent either.
func (t *turn) dropTooLarge(cause error) error {
	t.replaceMessages(slices.DeleteFunc(slices.Clone(t.conv.messages), fromPerson))
	const advice = "send a shorter one, clear the conversation, or give the model a larger context"
	return fmt.Errorf("%w; the message was dropped: %s", cause, advice)
}

func (t *turn) replaceMessages(messages []model.Message) {
	t.conv.messages = messages
	t.conv.tokens, t.conv.counted = 0, 0
	t.transcript.addEntry(entry{Restart: &messages})
}

// compact replaces the conversation with the model's summary of it.
func (t *turn) compact(ctx context.Context) error {
	t.futileCompactions++
	if t.replies > 1 {
		t.futileCompactions = 0
	}
	t.replies = 0
	if t.futileCompactions > maxFutileCompactions {
		const advice = "shorten AGENTS.md, or give the model a larger context"
		return fmt.Errorf("a context of %d tokens is full again after each reply: %s", t.window(ctx), advice)
	}
	t.emit(Compacting{})
	before, fresh := t.unanswered()
	reply, err := t.requestSummary(ctx, before)
	summary := strings.TrimSpace(reply.Text)
	if err == nil && (summary == "" || reply.Stop == model.Refused) {
		err = errors.New("the model gave no summary")
	}
	if err != nil {
		return fmt.Errorf("the context is full, and could not be compacted: %w", err)
	}
	t.replaceMessages(append([]model.Message{t.summaryMessage(summary, fresh)}, fresh...))
	t.resetTools()
	t.flushNotes(ctx)
	t.emit(Compacted{summary})
	t.emitUsage(ctx, reply.Usage)
	return nil
}

// requestSummary sends the messages as one text, because that can be shortened until it fits.
func (t *turn) requestSummary(ctx context.Context, messages []model.Message) (model.Reply, error) {
	limit := int(t.window(ctx) * bytesPerToken * 3 / 4)
	for {
		text := flatten(messages, limit)
		request := model.Request{System: compactInstructions, CacheKey: t.session.ID, Messages: []model.Message{{
			Role: model.User, Text: "<conversation>\n" + text + "</conversation>\n\nWrite the summary now.",
		}}}
		reply, err := t.request(ctx, request, func(string, model.Delta) {})
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || !failure.Overflow || len(text) <= minFlattened {
			return reply, err
		}
		limit = min(limit, len(text)) / 2
	}
}

// summaryMessage returns the message that replaces the conversation. It quotes
// the person's latest message, so that a poor summary cannot lose the task at hand.
func (t *turn) summaryMessage(summary string, fresh []model.Message) model.Message {
	const longestQuote = 4000
	const intro = "The context was full, so this summary, which you wrote, stands for the conversation so far. " +
		"Read a file again before you edit it. Bash is in the folder that it started in. Go on with the work.\n\n"
	text := intro + summary
	if !slices.ContainsFunc(fresh, fromPerson) {
		text += "\n\nThe user's latest message was:\n" + shorten(t.conv.lastPrompt, longestQuote)
	}
	return note(text)
}

// flatten writes messages as one text of about limit bytes at most. It shortens the tools' inputs
// and results first, then the messages' texts, and as a last resort leaves out the middle of the whole.
func flatten(messages []model.Message, limit int) string {
	const shortest = 200
	for each := limit / 2; ; each /= 2 {
		var out strings.Builder
		for _, m := range messages {
			if m.Role == model.Result {
				fmt.Fprintf(&out, "[result]\n%s\n\n", shorten(m.Text, each))
			} else if m.Text != "" {
				fmt.Fprintf(&out, "[%s]\n%s\n\n", m.Role, shorten(m.Text, each*16))
			}
			for _, c := range m.Calls {
				fmt.Fprintf(&out, "[call of %s]\n%s\n\n", c.Name, shorten(c.Input, each))
			}
		}
		if out.Len() <= limit || each < 2*shortest {
			return shorten(out.String(), limit)
		}
	}
}

// shorten leaves out the middle of a text that is over limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit/3], text[len(text)-limit*2/3:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(text)-limit, tail), "")
}
