package gitremote

// This file is the outer end of the relay. It runs the person's own ssh.

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
	"loopsh/sandbox/egress/internal/service"
)

// An sshCall is what git or Git LFS wants of ssh.
type sshCall struct {
	address git.Address
	program string
	// operation is "download" or "upload" for lfsAuthenticate.
	operation string
	// protocol is the value of GIT_PROTOCOL.
	protocol string
}

var (
	gitCommand    = lazy.Regexp(`^(git-upload-pack|git-receive-pack) '(.+)'()$`)
	lfsCommand    = lazy.Regexp(`^(git-lfs-authenticate) (.+) (download|upload)$`)
	knownProtocol = lazy.Regexp(`^version=\d$`)
	// plainWord matches what a shell needs no quotes for.
	plainWord = lazy.Regexp(`^[\w/.~-]+$`)
)

func parseSSHCall(query url.Values) (sshCall, bool) {
	parts := gitCommand().FindStringSubmatch(query.Get("command"))
	if parts == nil {
		parts = lfsCommand().FindStringSubmatch(query.Get("command"))
	}
	if parts == nil {
		return sshCall{}, false
	}
	path := strings.NewReplacer(`'\''`, "'", `'\!'`, "!").Replace(parts[2])
	user, host := "", query.Get("destination")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		user, host = host[:at+1], host[at+1:]
	}
	address, ok := git.ParseAddress(user + "[" + host + "]:" + path)
	address.Port = query.Get("port")
	call := sshCall{address, parts[1], parts[3], knownProtocol().FindString(query.Get("protocol"))}
	return call, ok && address.Scheme == "ssh" && strings.Trim(address.Port, "0123456789") == ""
}

func (s *server) serveSSH(w http.ResponseWriter, r *http.Request) {
	// Git keeps its input open until it has an answer, so the server must never wait for the request's end.
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	defer func() { _ = control.SetReadDeadline(time.Now()) }()

	call, ok := parseSSHCall(r.URL.Query())
	if !ok {
		// This is not logged, since Git LFS always tries git-lfs-transfer first.
		service.Fail(w, forbid("a confined line can use ssh only for git; start the line with LOOPSH_NEEDS=host"))
		return
	}
	remote := s.find(call.address)
	if remote == nil && call.program == uploadPack {
		remote = s.askToFetch(r, call.address)
	}
	if remote == nil {
		service.Fail(w, s.notGranted(call.address, call.program))
		return
	}
	if err := remote.admit(call.program == receivePack || call.operation == "upload"); err != nil {
		service.Fail(w, err)
		return
	}
	w.Header().Set("Trailer", statusTrailer+", "+messageTrailer)
	var messages lastBytes
	err := s.runSSH(w, r, remote, call, &messages)
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
		messages.text += sshHint(messages.text, remote)
	} else if err != nil {
		status = sshFailed
		messages.text += fmt.Sprintf("loopsh: ssh: %.500v\n", err)
	}
	_ = control.Flush() // trailers need a chunked body
	w.Header().Set(statusTrailer, strconv.Itoa(status))
	w.Header().Set(messageTrailer, base64.StdEncoding.EncodeToString([]byte(messages.text)))
}

func (s *server) runSSH(w http.ResponseWriter, r *http.Request, remote *remote, call sshCall, stderr io.Writer) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	ssh, err := remote.sshCommand(ctx, call)
	if err != nil {
		return err
	}
	ssh.Stderr = stderr
	if call.program == lfsAuthenticate {
		return s.authenticateLFS(w, remote, ssh)
	}
	control := http.NewResponseController(w)
	ssh.Stdout = flushingWriter{w, control}
	input, err := ssh.StdinPipe()
	if err != nil {
		return err
	}
	if err := ssh.Start(); err != nil {
		return err
	}
	_ = remote.record(firstRequest(call.program), nil)
	refusals := make(chan []byte, 1)
	go func() {
		defer input.Close()
		refusals <- feed(ctx, input, r.Body, remote, call.program)
	}()
	err = ssh.Wait()
	cancel()
	_ = control.SetReadDeadline(time.Now()) // it ends feed's read
	if refusal := <-refusals; err == nil {
		_, err = w.Write(refusal)
	}
	return err
}

// feed copies the line's input to the server. In place of a push that it refuses, it sends one with no commands.
func feed(ctx context.Context, server io.Writer, input io.Reader, remote *remote, program string) (refusal []byte) {
	if program == receivePack {
		input, refusal = remote.hold(ctx, input)
	}
	if input == nil {
		input = strings.NewReader(flush)
	}
	_, _ = io.Copy(server, input) // git reports a transfer that broke off
	return refusal
}

// sshCommand returns the person's ssh, set to run one program for the remote and to forward nothing.
func (r *remote) sshCommand(ctx context.Context, call sshCall) (*exec.Cmd, error) {
	account, err := r.account()
	if err != nil {
		return nil, err
	}
	args := []string{"-c", account.SSHCommand() + ` "$@"`, "ssh", "-T", "-a", "-x", "-k"}
	for _, option := range []string{
		"BatchMode=yes", "ClearAllForwardings=yes", "ControlMaster=no", "RemoteCommand=none", "SendEnv=GIT_PROTOCOL",
	} {
		args = append(args, "-o", option)
	}
	if r.Port != "" {
		args = append(args, "-p", r.Port)
	}
	words := call.program + " " + git.Quote(r.Path)
	if call.program == lfsAuthenticate {
		if plainWord().MatchString(r.Path) {
			words = call.program + " " + r.Path // as Git LFS sends it
		}
		words += " " + call.operation
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append(args, r.Destination, words)...)
	cmd.Dir, cmd.Env = "/", append(slices.Clone(account.Env), "GIT_PROTOCOL="+call.protocol)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, nil
}

// authenticateLFS asks the server where its Git LFS is. It keeps the answer, and gives the line a link.
func (s *server) authenticateLFS(w io.Writer, remote *remote, ssh *exec.Cmd) error {
	printed, err := ssh.Output()
	if err != nil {
		return err
	}
	var given lfsAction
	if err := json.Unmarshal(printed, &given); err != nil {
		return err
	}
	base, err := url.Parse(given.Href)
	if err != nil {
		return errBadLink
	}
	api := lfsAPI{s, remote, base, headerTransport{s.Trusted, given.Header}, s.Trusted}
	link := s.link(func(w http.ResponseWriter, r *http.Request) {
		_, path, _ := strings.Cut(r.URL.Path[1:], "/")
		if err := api.serve(w, r, "/"+path); err != nil {
			failLFS(w, err)
		}
	})
	return json.NewEncoder(w).Encode(lfsAction{Href: link, ExpiresIn: given.ExpiresIn, ExpiresAt: given.ExpiresAt})
}

// sshHint explains what ssh would have asked the person about.
func sshHint(messages string, r *remote) string {
	switch {
	case strings.Contains(messages, "Host key verification failed"):
		return "loopsh: hint: ssh does not know the key of " + r.Host + "; ask the user to connect to it once\n"
	case strings.Contains(messages, "Permission denied ("):
		return "loopsh: hint: ssh cannot ask for a passphrase here; ask the user to unlock their key with ssh-add\n"
	}
	return ""
}

type flushingWriter struct {
	w       io.Writer
	control *http.ResponseController
}

func (f flushingWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = f.control.Flush()
	}
	return n, err
}

// lastBytes keeps as much of the end of a text as fits in a trailer.
type lastBytes struct{ text string }

func (l *lastBytes) Write(p []byte) (int, error) {
	const limit = 2000
	l.text += string(p)
	l.text = l.text[max(0, len(l.text)-limit):]
	return len(p), nil
}
