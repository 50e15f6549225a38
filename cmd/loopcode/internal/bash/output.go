package bash

import (
	"fmt"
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
	e.head, e.tail = append(e.head, data[:room]...), append(e.tail, data[room:]...)
	if extra := len(e.tail) - e.tailSize; extra > 0 {
		e.omitted, e.tail = e.omitted+int64(extra), e.tail[:copy(e.tail, e.tail[extra:])]
	}
	return len(data), nil
}

// take returns, as UTF-8, what has been written since the last take. The start of a character waits for its rest.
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
			text, e.head = text[:start], append(e.head, text[start:]...)
		}
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// A liveOutput hands on a command's output as it comes. Of a flood it soon shows only a glimpse each second.
type liveOutput struct {
	excerpt
	show  func(string)
	shown int
	last  time.Time
}

const (
	tickInterval        = 50 * time.Millisecond
	tickSize, floodSize = 16 << 10, 256 << 10
	floodTail           = 1 << 10
)

func newLiveOutput(show func(string)) *liveOutput {
	return &liveOutput{excerpt: excerpt{headSize: tickSize, tailSize: tickSize}, show: show}
}

func (t *liveOutput) tick() {
	if t.shown < floodSize || time.Since(t.last) > time.Second {
		t.flush()
	}
}

func (t *liveOutput) flush() {
	text := t.take()
	if t.shown >= floodSize && len(text) > floodTail {
		text = "[…]\n" + strings.ToValidUTF8(text[len(text)-floodTail:], "")
	}
	if text != "" {
		t.shown, t.last = t.shown+len(text), time.Now()
		t.show(text)
	}
}
