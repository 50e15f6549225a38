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
	// usualWindow is assumed until the settings or the server give the size of the model's context.
	usualWindow = 200_000
	// bytesPerToken is on the low side, as it is for code.
	bytesPerToken = 3
	// leastDigest is the shortest account of a conversation that is worth a summary.
	leastDigest = 2000
	// maxFutile is how often in a row one reply may fill the context again.
	maxFutile = 3
)

func (t *turn) window(ctx context.Context) int64 {
	configured := t.Settings(ctx).Model
	if t.talk.windowOf == configured && t.talk.window > 0 {
		return t.talk.window
	}
	return cmp.Or(configured.ContextWindow, usualWindow)
}

// learnWindow takes the size from a refusal. If that names none, the conversation's own is too much.
func (t *turn) learnWindow(ctx context.Context, failure *model.Error) {
	const smallest = 8192
	t.talk.window, t.talk.windowOf = cmp.Or(failure.Window, max(t.size(), smallest)), t.Settings(ctx).Model
}

// size estimates the tokens of the next request.
func (t *turn) size() int64 {
	bytes := 0
	for _, m := range t.talk.messages[t.talk.counted:] {
		bytes += len(m.Text)
		for _, c := range m.Calls {
			bytes += len(c.Input)
		}
	}
	return t.talk.tokens + int64(bytes/bytesPerToken)
}

// crowded reports whether under a fifth of the context is left for the reply.
func (t *turn) crowded(ctx context.Context) bool {
	return t.compactable() && t.size() > t.window(ctx)*4/5
}

// compactable reports whether the model has spoken since the conversation started, or was last compacted.
func (t *turn) compactable() bool {
	return slices.ContainsFunc(t.talk.messages, func(m model.Message) bool { return m.Role == model.Assistant })
}

// unanswered splits off the person's messages that the model has yet to see.
func (t *turn) unanswered() (before, fresh []model.Message) {
	at := len(t.talk.messages)
	for at > 0 && t.talk.messages[at-1].Role == model.User {
		at--
	}
	return t.talk.messages[:at], t.talk.messages[at:]
}

// tooLarge drops what cannot fit even after compaction, or else no later message could be sent either.
func (t *turn) tooLarge(cause error) error {
	t.replace(slices.DeleteFunc(slices.Clone(t.talk.messages), byThePerson))
	return fmt.Errorf("%w; the message was dropped: send a shorter one, clear the conversation, or give the model a larger context", cause)
}

func (t *turn) replace(messages []model.Message) {
	t.talk.messages, t.talk.tokens, t.talk.counted = messages, 0, 0
	t.log.write(entry{Restart: &messages})
}

// compact replaces the conversation with the model's summary of it. The model reads
// it as one text, since that can be shortened until it fits.
func (t *turn) compact(ctx context.Context) error {
	if t.futile++; t.replies > 1 {
		t.futile = 0
	}
	if t.replies = 0; t.futile > maxFutile {
		return fmt.Errorf("a context of %d tokens is full again after each reply: shorten AGENTS.md, or give the model a larger context", t.window(ctx))
	}
	t.emit(Compacting{})
	before, fresh := t.unanswered()
	for room := int(t.window(ctx) * bytesPerToken * 3 / 4); ; {
		text := digest(before, room)
		request := model.Request{System: compactInstructions, CacheKey: t.session.ID, Messages: []model.Message{{
			Role: model.User, Text: "<conversation>\n" + text + "</conversation>\n\nWrite the summary now.",
		}}}
		reply, err := t.request(ctx, request, func(string, model.Delta) {})
		if failure, ok := errors.AsType[*model.Error](err); ok && failure.Overflow && len(text) > leastDigest {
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
		t.replace(append([]model.Message{t.recap(summary, fresh)}, fresh...))
		t.forget()
		t.takeNews(ctx)
		t.emit(Compacted{summary})
		t.count(ctx, reply.Usage)
		return nil
	}
}

// recap returns the message that stands for the conversation. The task at hand does not depend on the summary's being good.
func (t *turn) recap(summary string, fresh []model.Message) model.Message {
	const longestQuote = 4000
	text := "The context was full, so this summary, which you wrote, stands for the conversation so far. " +
		"Read a file again before you edit it. Bash is in the folder that it started in. Go on with the work.\n\n" + summary
	if !slices.ContainsFunc(fresh, byThePerson) {
		text += "\n\nThe user's latest message was:\n" + shorten(t.talk.asked, longestQuote)
	}
	return note(text)
}

func byThePerson(m model.Message) bool {
	return m.Role == model.User && !strings.HasPrefix(m.Text, noteStart)
}

// digest writes messages out in at most about room bytes. It shortens what the tools
// took and gave first, then what was said, and at last leaves out the middle.
func digest(messages []model.Message, room int) string {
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
