package nested

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/process"
)

// A Clerk deals with what comes to a desk, one thing at a time. A line can send
// anything at all, so both methods take their arguments as mere claims.
type Clerk interface {
	// Question says whether a nested command may run.
	Question(ctx context.Context, args []string, dir string) Reply
	// Report takes the state of the line's shell, and returns shell text for it to run, if any.
	Report(r *Report) (script string)
}

// A Desk serves the shims of one line.
type Desk struct {
	// Folder holds the shims and the socket. A confined line must see it, read-only.
	Folder string

	shims, socket, token string
	listener             *net.UnixListener
	stop                 context.CancelFunc
	serving              sync.WaitGroup
}

// Open starts a desk in folder, which other lines may share. Shims are made for
// the programs that the settings restrict and that are found on path.
func Open(ctx context.Context, folder string, s *settings.Settings, path []string, clerk Clerk) (*Desk, error) {
	d := &Desk{Folder: folder, token: rand.Text()}
	d.socket = fmt.Sprintf("%d-%.6s.sock", os.Getpid(), rand.Text())
	if err := d.makeShims(s, path); err != nil {
		return nil, fmt.Errorf("the shims for nested commands: %w", err)
	}
	d.clearDeadSockets()
	err := withAddress(filepath.Join(folder, d.socket), func(address *net.UnixAddr) (err error) {
		d.listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.listener.SetUnlinkOnClose(false)
	ctx, d.stop = context.WithCancel(ctx)
	d.serving.Go(func() { d.serve(ctx, clerk) })
	return d, nil
}

// Close ends the desk. The shims stay, for jobs that outlive the line.
func (d *Desk) Close() {
	d.stop()
	d.listener.Close()
	os.Remove(filepath.Join(d.Folder, d.socket))
	d.serving.Wait()
}

// Seen is a desk as its line sees it. The zero value is no desk.
type Seen struct {
	// Shims is the folder to put first on PATH, and Reporter the program that reports to the Clerk.
	Shims, Reporter string
	// Address is the value for Variable.
	Address string
}

// At returns the desk as seen by a line that finds Folder at path.
func (d *Desk) At(path string) Seen {
	shims := filepath.Join(path, d.shims)
	return Seen{shims, filepath.Join(shims, reporter), d.socket + ":" + d.token}
}

// makeShims makes a folder that is named after its contents, unless it is there.
func (d *Desk) makeShims(s *settings.Settings, path []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	deny, ask := s.Deny.For(action.Bash), s.Ask.For(action.Bash)
	names := slices.Concat([]string{"rm"}, deny.Programs(), ask.Programs())
	slices.Sort(names)
	// With a shim for a missing program, a script's test for it would lie.
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return ShellName(name) || lookPath(name, path) == "" })
	text, err := json.Marshal(brief{version, s.Places, briefRules(deny), briefRules(ask)})
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(text, self, names))
	d.shims = hex.EncodeToString(sum[:6])
	final := filepath.Join(d.Folder, d.shims)
	if _, err := os.Stat(final); err == nil {
		return nil
	}
	if err := os.MkdirAll(d.Folder, 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(d.Folder, "draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	err = os.WriteFile(filepath.Join(draft, briefFile), text, 0o600)
	for _, name := range append(names, reporter) {
		err = errors.Join(err, os.Symlink(self, filepath.Join(draft, name)))
	}
	if err == nil {
		err = os.Rename(draft, final)
	}
	if _, made := os.Stat(final); made == nil {
		return nil // by this line, or by another at the same time
	}
	return err
}

func briefRules(list rules.List) []briefRule {
	all := make([]briefRule, len(list))
	for i, rule := range list {
		all[i] = briefRule{rule.Text, rule.Source}
	}
	return all
}

// clearDeadSockets removes those of lines that were killed.
func (d *Desk) clearDeadSockets() {
	entries, _ := os.ReadDir(d.Folder)
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && entry.Type() == os.ModeSocket && process.Gone(pid) {
			os.Remove(filepath.Join(d.Folder, entry.Name()))
		}
	}
}

func (d *Desk) serve(ctx context.Context, clerk Clerk) {
	const maxMessage, patience = 8 << 20, 5 * time.Second
	for {
		conn, err := d.listener.Accept()
		if err != nil {
			return
		}
		abandon := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		var m message
		// The token keeps one line of a session from speaking as another.
		if json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&m) == nil && subtle.ConstantTimeCompare([]byte(m.Token), []byte(d.token)) == 1 {
			var reply Reply
			if len(m.Args) > 0 {
				reply = clerk.Question(ctx, m.Args, m.Dir)
			} else if m.Report != nil {
				reply.Script = []byte(clerk.Report(m.Report))
			}
			_ = conn.SetWriteDeadline(time.Now().Add(patience))
			_ = json.NewEncoder(conn).Encode(reply) // a shim that gets none runs nothing
		}
		abandon()
		conn.Close()
	}
}
