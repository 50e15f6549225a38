package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
	"loopsh/internal/netguard"
)

// redirections is what a statement's redirections mean for the command itself.
type redirections struct {
	stdin program.Stdin
	// output is set when what the command prints is not what its caller gets.
	output bool
	// mayFail is set when the command may be skipped because one of them fails.
	mayFail bool
}

func (w *walker) redirect(s *state, redirs []*syntax.Redirect, stdin program.Stdin) redirections {
	r := redirections{stdin: stdin}
	for _, redir := range redirs {
		reads := strings.HasPrefix(redir.Op.String(), "<")
		fd, certain := w.script.descriptor(redir)
		if !certain {
			w.giveUp(errAmbiguous)
		}
		if name, ok := strings.CutPrefix(fd, "{"); ok {
			w.overwrite(s, program.Lit(strings.TrimSuffix(name, "}")))
		}
		input, fed := w.redirectOne(s, redir, fd, &r)
		w.input.noteRedirection(redir, fd, fed)
		if fd == "0" {
			r.stdin = program.Stdin{Fed: fed, Text: input}
		} else if reads {
			// Through /dev/stdout or /dev/fd, a file that is open for reading can be opened again for writing.
			w.doubt("input on descriptor " + fd)
		}
		// A descriptor past the process's limit cannot be opened.
		r.mayFail = r.mayFail || len(fd) > 1
		r.output = r.output || fd == "1" || redir.Op == syntax.DplOut
	}
	return r
}

// redirectOne records one redirection, and returns the input that it gives, if any.
func (w *walker) redirectOne(s *state, redir *syntax.Redirect, fd string, r *redirections) (input program.Word, fed bool) {
	defer w.within(redir)()
	input = program.Unknown(program.Single)
	var accesses []program.Access
	switch redir.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return w.hereDocument(s, redir), true
	case syntax.WordHdoc:
		return w.literal(s, redir.Word), true
	case syntax.RdrIn, syntax.DplIn:
		accesses = []program.Access{program.Read}
	case syntax.RdrInOut:
		accesses = []program.Access{program.Read, program.Write}
	default:
		accesses = []program.Access{program.Write}
	}
	targets := w.fields(s, []*syntax.Word{redir.Word})
	for _, target := range targets {
		if (redir.Op == syntax.DplIn || redir.Op == syntax.DplOut) && numeric(program.Word{Text: strings.TrimSuffix(target.Text, "-"), Shape: target.Shape}) {
			if target.Text == "-" && (fd == "1" || fd == "2") {
				w.doubt("descriptor " + fd + " closed") // a later copy of it fails
			} else if target.Text != "1" && target.Text != "2" && target.Text != "-" {
				w.doubt("descriptor " + target.String() + " copied to " + fd)
				r.mayFail = true
			}
			continue
		}
		if redir.Op == syntax.DplOut && strings.ContainsAny(target.Text, "$`<>"+program.Hole) {
			w.unseen("the target of >&, which bash expands twice", *s)
		}
		r.mayFail = r.mayFail || target.Text != "/dev/null"
		w.mentionRedirection(s.dir, redir.Op, target)
		if strings.HasPrefix(target.Text, "/dev/tcp/") || strings.HasPrefix(target.Text, "/dev/udp/") {
			w.socket(*s, target)
			continue
		}
		fed = len(targets) == 1 && target.Known() && (!strings.HasPrefix(target.Text, "/dev/") || target.Text == substitutedPipe)
		for _, access := range accesses {
			files := w.resolve(s.dir, program.Operand{Word: target, Access: access, Keeps: redir.Op == syntax.AppOut || redir.Op == syntax.AppAll})
			for i, f := range files {
				fed, files[i].At = fed && !w.isFolder(f.Path), w.at
			}
			fed = fed && (len(files) > 0 || target.Text == substitutedPipe)
			w.Files = append(w.Files, files...)
		}
	}
	r.mayFail = r.mayFail || len(targets) != 1
	return input, fed
}

func (w *walker) hereDocument(s *state, redir *syntax.Redirect) program.Word {
	delimiter := w.script.source(redir.Word)
	if strings.ContainsAny(delimiter, "$`\n") || strings.Contains(delimiter, `\`) && strings.ContainsAny(delimiter, `'"`) {
		w.giveUp(errAmbiguous) // bash and the parser may not agree on where it ends
	}
	if redir.Hdoc == nil {
		return program.Word{}
	}
	text := program.Lit(restore(redir.Hdoc.Lit()))
	if !strings.ContainsAny(delimiter, `'"\`) {
		text = w.single(w.parts(s, redir.Hdoc.Parts, hereDocument))
	}
	body := w.script.source(redir.Hdoc)
	if w.endsEarly(body, strings.Trim(delimiter, `'"\`), redir, strings.ContainsAny(delimiter, `'"\`)) {
		w.giveUp(errAmbiguous)
	}
	if redir.Op == syntax.DashHdoc {
		lines := strings.Split(text.Text, "\n")
		for i := range lines {
			lines[i] = strings.TrimLeft(lines[i], "\t")
		}
		text.Text = strings.Join(lines, "\n")
	}
	return text
}

// endsEarly reports whether bash would end a here-document before the parser
// did. bash looks for the delimiter line by line, after joining continued lines
// and before it reads any substitution; inside $( ) it also takes "EOF)".
func (w *walker) endsEarly(body, delimiter string, redir *syntax.Redirect, quoted bool) bool {
	if !quoted {
		body = strings.ReplaceAll(body, "\\\n", "")
	}
	for line := range strings.Lines(body) {
		if redir.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if rest, ok := strings.CutPrefix(line, delimiter); ok && (rest == "\n" || (w.substitutions > 0 && strings.Contains(rest, ")"))) {
			return true
		}
	}
	return false
}

// socket records bash's own way to the network, /dev/tcp/HOST/PORT.
func (w *walker) socket(s state, target program.Word) {
	c := w.record([]program.Word{program.Lit(target.Text[:len("/dev/tcp")]), target}, s)
	if host, _, _ := strings.Cut(target.Text[len("/dev/tcp/"):], "/"); !netguard.Loopback(host) {
		c.Needs, c.Hostnames = action.Network, []string{""} // no proxy can carry it
	}
}
