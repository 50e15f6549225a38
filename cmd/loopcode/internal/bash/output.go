package bash

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// The model gets the start and the end of a long output, where the first error and the summary are.
const headSize, tailSize = 10_000, 20_000

// An excerpt is the start and the end of a stream. Its size is bounded.
type excerpt struct {
	headSize, tailSize int

	mu         sync.Mutex
	head, tail []byte
	omitted    int64
}

func (e *excerpt) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	room := min(len(data), e.headSize-len(e.head))
	e.head = append(e.head, data[:room]...)
	e.tail = append(e.tail, data[room:]...)
	if extra := len(e.tail) - e.tailSize; extra > 0 {
		e.omitted += int64(extra)
		e.tail = slices.Delete(e.tail, 0, extra)
	}
	return len(data), nil
}

// take returns, as valid UTF-8, what has been written since the last take.
// An incomplete character at the end is kept for the next.
func (e *excerpt) take() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	text := string(e.head)
	if e.omitted > 0 {
		text += fmt.Sprintf("\n[… %d bytes left out …]\n", e.omitted)
	}
	text += string(e.tail)
	e.head, e.tail, e.omitted = e.head[:0], e.tail[:0], 0
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) && !utf8.FullRuneInString(text[start:]) {
			e.head = append(e.head, text[start:]...)
			text = text[:start]
		}
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// A liveOutput shows a command's output while the command runs.
type liveOutput struct {
	excerpt
	show func(string)
	// shown counts the bytes given to show, and last is when that was last called.
	shown int
	last  time.Time
}

const (
	// Each tick shows at most the first and the last tickSize bytes of what is new.
	tickInterval, tickSize = 50 * time.Millisecond, 16 << 10
	// Once floodSize bytes have been shown, only the last floodTail bytes are shown, once a second.
	floodSize, floodTail = 256 << 10, 1 << 10
)

func newLiveOutput(show func(string)) *liveOutput {
	return &liveOutput{excerpt: excerpt{headSize: tickSize, tailSize: tickSize}, show: show}
}

func (l *liveOutput) tick() {
	if l.shown < floodSize || time.Since(l.last) > time.Second {
		l.flush()
	}
}

func (l *liveOutput) flush() {
	text := l.take()
	if l.shown >= floodSize && len(text) > floodTail {
		text = "[…]\n" + strings.ToValidUTF8(text[len(text)-floodTail:], "")
	}
	if text != "" {
		l.shown += len(text)
		l.last = time.Now()
		l.show(text)
	}
}
