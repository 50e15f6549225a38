package secrets

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"
)

const (
	// minLength is that of the shortest value that is masked.
	minLength = 6
	// sampleSize is how many bytes of output the scan looks at in one step.
	sampleSize = 4
	// maxStride bounds the step, since a longer one puts more samples in the filter.
	maxStride = 8
)

// A Masker replaces secret values by markers such as [secret:API_TOKEN]. It knows
// them in plain form, in base64, URL-encoded and JSON-escaped. Several streams may use it at once.
type Masker struct {
	// index is built at the first write, since many lines print nothing.
	index func() *index
}

// NewMasker returns a Masker for values, or nil if there are none. It ignores a value of fewer than six bytes.
func NewMasker(values []Value) *Masker {
	values = slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return len(v.Text) < minLength })
	if len(values) == 0 {
		return nil
	}
	return &Masker{sync.OnceValue(func() *index { return newIndex(values) })}
}

// An index finds the few places in the output that are worth comparing with the patterns. The scan takes one sample in
// every stride bytes. A match's first stride+3 bytes have such a sample in them, and the filter knows all of theirs.
type index struct {
	stride int
	// filter is a Bloom filter, with two bits in one word for each sample.
	filter [1 << 13]uint64
	// byStart has the patterns whose matches can start with each byte.
	byStart [256][]*pattern
}

func newIndex(values []Value) *index {
	x := &index{stride: maxStride}
	ascii := new(spellingTable)
	var patterns []pattern
	for _, value := range values {
		patterns = append(patterns, patternsOf(value, ascii)...)
		x.stride = min(x.stride, len(value.Text)-sampleSize+1)
	}
	buffer := make([]byte, 0, 32)
	for i := range patterns {
		p := &patterns[i]
		p.heads(x.stride+sampleSize-1, buffer, 0, func(head []byte) { x.add(p, head) })
	}
	return x
}

func (x *index) add(p *pattern, head []byte) {
	for at := range x.stride {
		hash := hashSample(head, at)
		x.filter[hash>>51] |= 1<<(hash>>45&63) | 1<<(hash>>39&63)
	}
	if list := x.byStart[head[0]]; len(list) == 0 || list[len(list)-1] != p {
		x.byStart[head[0]] = append(list, p)
	}
}

func hashSample(data []byte, at int) uint64 {
	return uint64(binary.LittleEndian.Uint32(data[at:at+sampleSize])) * 0x9e3779b97f4a7c15
}

func (x *index) knows(hash uint64) bool {
	word := x.filter[hash>>51]
	return word&(1<<(hash>>45&63)) != 0 && word&(1<<(hash>>39&63)) != 0
}

// next returns the first place, from start on, at which a match may begin, or len(data).
func (x *index) next(data []byte, start int) int {
	stride, last := x.stride, len(data)-sampleSize
	for {
		// Nearly all of the time is spent in this loop.
		sample := start + stride - 1
		for sample <= last && !x.knows(hashSample(data, sample)) {
			sample += stride
		}
		for start = sample - stride + 1; start <= sample; start++ {
			if start > last || x.knows(hashSample(data, start)) {
				return start
			}
		}
	}
}

// A match is what the patterns make of one place in the output.
type match struct {
	// length and marker are those of the longest whole match. length is 0 if there is none.
	length int
	marker string
	// open is set if more output could make a match, or a longer one.
	open bool
	// telling is set if an open match has enough of a secret to matter.
	telling bool
}

func (x *index) matchAt(data []byte) match {
	var m match
	for _, p := range x.byStart[data[0]] {
		length, begun := p.match(data)
		if length > m.length {
			m.length, m.marker = length, p.marker
		}
		m.open = m.open || begun > 0
		m.telling = m.telling || begun > min(len(p.text)/3, 8)
	}
	return m
}

// A Stream masks what is written to it and passes it on. It is for one goroutine at a time.
type Stream struct {
	masker *Masker
	to     io.Writer
	// held is the output from the first place at which a secret may have begun.
	held []byte
	// done is how many bytes of held have been passed on or masked already.
	done int
	// out is reused for the masked text.
	out []byte
}

// Writer returns a Stream that writes to to. That of a nil Masker changes nothing.
func (m *Masker) Writer(to io.Writer) *Stream { return &Stream{masker: m, to: to} }

// Write passes p on in at most one write, except for an end that may be the start of a secret.
func (s *Stream) Write(p []byte) (int, error) {
	if s.masker == nil {
		return s.to.Write(p)
	}
	data := p
	if len(s.held) > 0 {
		s.held = append(s.held, p...)
		data = s.held
	}
	if err := s.pass(data, func(m match) bool { return m.open }); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Pending reports whether bytes are held back because they may begin a secret.
func (s *Stream) Pending() bool { return s.done < len(s.held) }

// Idle passes on the pending bytes if they are too few to give a secret away: a third of it, and eight bytes,
// at most. Call it when the writer pauses, so that a prompt shows. If the secret then continues, the rest is masked.
func (s *Stream) Idle() error {
	if !s.Pending() {
		return nil
	}
	for start := range s.held {
		if m := s.masker.index().matchAt(s.held[start:]); m.telling || (m.length > 0 && start+m.length > s.done) {
			return nil
		}
	}
	pending := s.held[s.done:]
	s.done = len(s.held)
	return s.write(pending)
}

// Close passes on what is held back. It does not close the underlying writer.
func (s *Stream) Close() error {
	if !s.Pending() {
		return nil
	}
	return s.pass(s.held, func(match) bool { return false })
}

// pass writes data, masked, up to the first place for which wait is true, and holds the rest.
// It also looks for matches inside a match, so that nothing is left of secrets that overlap.
func (s *Stream) pass(data []byte, wait func(match) bool) error {
	x := s.masker.index()
	out, start := s.out[:0], x.next(data, 0)
	for ; start < len(data); start = x.next(data, start+1) {
		m := x.matchAt(data[start:])
		if wait(m) {
			break
		}
		if m.length > 0 && start+m.length > s.done {
			out = append(append(out, data[min(s.done, start):start]...), m.marker...)
			s.done = start + m.length
		}
	}
	ready := data[min(s.done, start):start]
	if len(out) > 0 {
		out = append(out, ready...)
		s.out, ready = out, out
	}
	err := s.write(ready)
	s.held, s.done = append(s.held[:0], data[start:]...), max(s.done-start, 0)
	return err
}

func (s *Stream) write(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	_, err := s.to.Write(p)
	return err
}
