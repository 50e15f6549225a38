package egress

// This file is the link between the proxy, in the daemon, and the loopsh that runs a line.
// The line's grant lasts exactly as long as the link, so it also ends if that loopsh is killed.

import (
	"context"
	"errors"
	"os"
	"sync"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/ipc"
)

// An opening is the caller's first message. Answers follow.
type opening struct {
	Grant action.RemoteGrant
	// Env is the person's, with its secrets.
	Env []string
}

// An opened is the proxy's first message. Events follow.
type opened struct {
	Env     []string
	Trouble string
}

// An event has one of its fields set. A question is not sent until the one before it has its Answer.
type event struct {
	Contact  *action.Contact
	Refusal  *Refusal
	Question *Question
}

// A Question is about something that a running line wants, and that its grant does not cover.
type Question struct {
	Host string
	// What is empty if the line wants to send anything at all to the host.
	// Otherwise it says what the line wants, as in "read the private repository acme/payroll".
	What string
}

// An Answer is the outcome of a Question.
type Answer int

// The answers. Only the person gives Allowed and Declined.
const (
	Unanswered Answer = iota
	Allowed
	Declined
)

// A caller is the proxy's end of the link.
type caller struct {
	sending sync.Mutex
	link    ipc.Link
	answers chan Answer
}

// send ignores a failure, since the next read sees the hang-up too.
func (c *caller) send(e event) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.link.Encode(e)
}

func (c *caller) ask(ctx context.Context, q Question) Answer {
	c.send(event{Question: &q})
	select {
	case answer := <-c.answers:
		return answer
	case <-ctx.Done():
		return Unanswered
	}
}

// attend serves a line for as long as its caller keeps socket open.
func (p *proxy) attend(socket *os.File, l Line) {
	defer socket.Close()
	ctx, end := context.WithCancel(context.Background())
	defer end()
	c := &caller{link: ipc.NewLink(socket), answers: make(chan Answer, 1)}
	var o opening
	if c.link.Decode(&o) != nil {
		return
	}
	env, err := p.open(ctx, l, o, c)
	reply := opened{Env: env}
	if err != nil {
		reply.Trouble = err.Error()
	}
	if c.link.Encode(reply) != nil {
		return
	}
	for answer := Unanswered; c.link.Decode(&answer) == nil; {
		c.answers <- answer
	}
}

// Access is what a line may do through the proxy beyond the listed domains, and who hears of it.
type Access struct {
	Grant action.RemoteGrant
	// Ask, if set, puts a question to the person. Its context ends with the line.
	Ask func(context.Context, Question) Answer
	// Record, if set, is told of each request. Calls do not overlap.
	Record func(action.Contact)
}

// A Client is the caller's end of the link.
type Client struct {
	// Env has the variables that lead the line to the proxy.
	Env []string

	socket    *os.File
	end       context.CancelFunc
	listening sync.WaitGroup
	refusal   *Refusal
}

// Open gives a line access, over a socket that leads to Gateway.Attend. env is the person's.
// Open takes the socket over. Unless it fails, Close must follow.
func Open(socket *os.File, access Access, env []string) (*Client, error) {
	link := ipc.NewLink(socket)
	var reply opened
	err := link.Encode(opening{access.Grant, env})
	if err == nil {
		err = link.Decode(&reply)
	}
	if err == nil && reply.Trouble != "" {
		err = errors.New(reply.Trouble)
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	ctx, end := context.WithCancel(context.Background())
	c := &Client{Env: reply.Env, socket: socket, end: end}
	c.listening.Go(func() {
		for e := new(event); link.Decode(e) == nil; e = new(event) {
			c.handle(ctx, link, access, *e)
		}
	})
	return c, nil
}

func (c *Client) handle(ctx context.Context, link ipc.Link, access Access, e event) {
	if e.Refusal != nil {
		c.refusal, e.Contact = e.Refusal, new(e.Refusal.contact())
	}
	if e.Contact != nil && access.Record != nil {
		access.Record(*e.Contact)
	}
	if e.Question == nil {
		return
	}
	// The line's other requests go on while the person thinks.
	c.listening.Go(func() {
		answer := Unanswered
		if access.Ask != nil && ctx.Err() == nil {
			answer = access.Ask(ctx, *e.Question)
		}
		_ = link.Encode(answer) // it fails if the line has ended
	})
}

// Close ends the line's access, and returns the last request that was refused, or nil.
func (c *Client) Close() *Refusal {
	c.end()
	ipc.HangUpWriting(c.socket) // the proxy then sends what is left, and hangs up too
	c.listening.Wait()
	c.socket.Close()
	return c.refusal
}
