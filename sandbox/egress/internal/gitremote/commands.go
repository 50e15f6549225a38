package gitremote

// This file reads the start of a push, and writes the answer to one. See git's gitprotocol-pack(5).

import (
	"bytes"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/lazy"
)

// A command asks the server to give a ref the id to, if it still has the id from. An id of zeros is no ref.
type command struct{ from, to, ref string }

func isZero(id string) bool { return strings.Trim(id, "0") == "" }

// A pushHead is all of a push that comes before its pack.
type pushHead struct {
	commands     []command
	capabilities []string
	// raw are the bytes that were read.
	raw []byte
}

func (h pushHead) hasPack() bool {
	return slices.ContainsFunc(h.commands, func(c command) bool { return !isZero(c.to) })
}

const flush = "0000"

var (
	commandLine = lazy.Regexp(`^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) (refs/[^\x00-\x20\x7f~^:?*\[\\]+)$`)
	shallowLine = lazy.Regexp(`^shallow [0-9a-f]{40,64}$`)
	// plainCapability matches those that change only how the server answers.
	plainCapability = lazy.Regexp(`^(report-status(-v2)?|side-band-64k|quiet|atomic|ofs-delta|delete-refs|` +
		`(agent|object-format|session-id)=[!-~]*)$`)
)

// readPushHead reads up to the end of the commands, and no further. It is strict, so that no server can read
// the same bytes in another way.
func readPushHead(r io.Reader) (pushHead, error) {
	const maxHead = 32 << 20
	var head pushHead
	var raw bytes.Buffer
	r = io.TeeReader(io.LimitReader(r, maxHead), &raw)
	for {
		line, isFlush, err := readPacket(r)
		if err != nil || isFlush {
			head.raw = raw.Bytes()
			return head, err
		}
		if err := head.add(strings.TrimSuffix(line, "\n")); err != nil {
			return head, err
		}
	}
}

func (h *pushHead) add(line string) error {
	if len(h.commands) == 0 {
		if shallowLine().MatchString(line) {
			return nil
		}
		var capabilities string
		line, capabilities, _ = strings.Cut(line, "\x00")
		h.capabilities = strings.FieldsFunc(capabilities, func(r rune) bool { return r == ' ' })
		for _, capability := range h.capabilities {
			if !plainCapability().MatchString(capability) {
				return fmt.Errorf("it uses %q", capability)
			}
		}
	}
	if line == "push-cert" {
		return errors.New("it is signed")
	}
	parts := commandLine().FindStringSubmatch(line)
	if parts == nil || strings.Contains(parts[3], "..") {
		return fmt.Errorf("%.200q is no command", line)
	}
	c := command{parts[1], parts[2], parts[3]}
	h.commands = append(h.commands, c)
	if n := len(h.commands[0].from); (n != 40 && n != 64) || len(c.from) != n || len(c.to) != n {
		return errors.New("an id has the wrong length")
	}
	return nil
}

// readPacket reads one pkt-line: four hexadecimal digits that give its whole length, and then its text.
func readPacket(r io.Reader) (text string, isFlush bool, err error) {
	digits := make([]byte, len(flush))
	if _, err := io.ReadFull(r, digits); err != nil || string(digits) == flush {
		return "", err == nil, err
	}
	length, err := strconv.ParseUint(string(digits), 16, 16)
	if err != nil || int(length) <= len(digits) {
		return "", false, fmt.Errorf("%q is no length", digits)
	}
	data := make([]byte, int(length)-len(digits))
	_, err = io.ReadFull(r, data)
	return string(data), false, err
}

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+len(flush), text) }

// The bands of an answer. Git prints what is in the last two.
const (
	dataBand    = "\x01"
	messageBand = "\x02"
	errorBand   = "\x03"
)

func inBand(band, text string) (packets []byte) {
	const maxText = 65515
	for part := range slices.Chunk([]byte(text), maxText) {
		packets = append(packets, packet(band+string(part))...)
	}
	return packets
}

// report returns the answer that rejects each command for its reason, and shows a hint.
func (h pushHead) report(reasons []string, hint string) []byte {
	var status strings.Builder
	status.WriteString(packet("unpack ok\n"))
	for i, c := range h.commands {
		status.WriteString(packet(fmt.Sprintf("ng %.60000s loopsh: %s\n", c.ref, reasons[i])))
	}
	status.WriteString(flush)
	if !slices.Contains(h.capabilities, "side-band-64k") {
		return []byte(status.String())
	}
	message := inBand(messageBand, "loopsh: hint: "+hint+"\n")
	return slices.Concat(message, inBand(dataBand, status.String()), []byte(flush))
}

// A packReader ends where a pack does, which is where its last bytes are the hash of all before them.
// Over ssh nothing else marks that end: a program that a hook has left running keeps git's pipe open.
type packReader struct {
	io.Reader
	sum hash.Hash
	// tail are the latest bytes, which are not in sum yet.
	tail []byte
}

func (p *packReader) Read(buffer []byte) (int, error) {
	if bytes.Equal(p.tail, p.sum.Sum(nil)) {
		return 0, io.EOF
	}
	n, err := p.Reader.Read(buffer)
	p.tail = append(p.tail, buffer[:n]...)
	if extra := len(p.tail) - p.sum.Size(); extra > 0 {
		p.sum.Write(p.tail[:extra])
		p.tail = append(p.tail[:0], p.tail[extra:]...)
	}
	return n, err
}
