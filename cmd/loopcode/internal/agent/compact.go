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
	// minFlattened is the shortest account of a conversation that is worth a summary.
	minFlattened = 2000
	// maxFutileCompactions is how often in a row one reply may fill the context again.
	maxFutileCompactions = 3
)

func (t *turn) window(ctx context.Context) int64 {
	configured := t.Settings(ctx).Model
	if t.conv.windowOf == configured && t.conv.window > 0 {
		return t.conv.window
	}
	return cmp.Or(configured.ContextWindow, defaultWindow)
}

// learnWindow takes the size from a refusal. If that names none, the conversation's own is too much.
func (t *turn) learnWindow(ctx context.Context, failure *model.Error) {
	const smallest = 8192
	t.conv.window, t.conv.windowOf = cmp.Or(failure.Window, max(t.estimateTokens(), smallest)), t.Settings(ctx).Model
}

// estimateTokens estimates the tokens of the next request.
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

// compactable reports whether the model has spoken since the conversation started, or was last compacted.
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

// dropTooLarge drops what cannot fit even after compaction, or else no later message could be sent either.
func (t *turn) dropTooLarge(cause error) error {
	t.replaceMessages(slices.DeleteFunc(slices.Clone(t.conv.messages), fromPerson))
	return fmt.Errorf("%w; the message was dropped: send a shorter one, clear the conversation, or give the model a larger context", cause)
}

func (t *turn) replaceMessages(messages []model.Message) {
	t.conv.messages, t.conv.tokens, t.conv.counted = messages, 0, 0
	t.transcript.addEntry(entry{Restart: &messages})
}

// compact replaces the conversation with the model's summary of it. The model reads
// it as one text, since that can be shortened until it fits.
func (t *turn) compact(ctx context.Context) error {
	if t.futileCompactions++; t.replies > 1 {
		t.futileCompactions = 0
	}
	if t.replies = 0; t.futileCompactions > maxFutileCompactions {
		return fmt.Errorf("a context of %d tokens is full again after each reply: shorten AGENTS.md, or give the model a larger context", t.window(ctx))
	}
	t.emit(Compacting{})
	before, fresh := t.unanswered()
	for room := int(t.window(ctx) * bytesPerToken * 3 / 4); ; {
		text := flatten(before, room)
		request := model.Request{System: compactInstructions, CacheKey: t.session.ID, Messages: []model.Message{{
			Role: model.User, Text: "<conversation>\n" + text + "</conversation>\n\nWrite the summary now.",
		}}}
		reply, err := t.request(ctx, request, func(string, model.Delta) {})
		if failure, ok := errors.AsType[*model.Error](err); ok && failure.Overflow && len(text) > minFlattened {
			room = min(room, len(text)) / 2
			continue
		}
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
		t.recordUsage(ctx, reply.Usage)
		return nil
	}
}

// summaryMessage returns the message that stands for the conversation. The task at hand does not depend on the summary's being good.
func (t *turn) summaryMessage(summary string, fresh []model.Message) model.Message {
	const longestQuote = 4000
	text := "The context was full, so this summary, which you wrote, stands for the conversation so far. " +
		"Read a file again before you edit it. Bash is in the folder that it started in. Go on with the work.\n\n" + summary
	if !slices.ContainsFunc(fresh, fromPerson) {
		text += "\n\nThe user's latest message was:\n" + shorten(t.conv.lastPrompt, longestQuote)
	}
	return note(text)
}

func fromPerson(m model.Message) bool {
	return m.Role == model.User && !strings.HasPrefix(m.Text, noteStart)
}

// flatten writes messages out in at most about room bytes. It shortens what the tools
// took and gave first, then what was said, and at last leaves out the middle.
func flatten(messages []model.Message, room int) string {
	const shortest = 200
	for most := room / 2; ; most /= 2 {
		var out strings.Builder
		for _, m := range messages {
			if m.Role == model.Result {
				fmt.Fprintf(&out, "[result]\n%s\n\n", shorten(m.Text, most))
			} else if m.Text != "" {
				fmt.Fprintf(&out, "[%s]\n%s\n\n", m.Role, shorten(m.Text, most*16))
			}
			for _, c := range m.Calls {
				fmt.Fprintf(&out, "[call of %s]\n%s\n\n", c.Name, shorten(c.Input, most))
			}
		}
		if out.Len() <= room || most < 2*shortest {
			return shorten(out.String(), room)
		}
	}
}

// shorten leaves out the middle of a text that is over most bytes.
func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:most/3], len(text)-most, text[len(text)-most*2/3:]), "")
}
