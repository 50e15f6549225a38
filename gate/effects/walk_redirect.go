package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
	"loopsh/internal/netguard"
)

// redirections is what a statement's redirections mean for its command.
type redirections struct {
	stdin program.Stdin
	// output is set when what the command prints is not what its caller gets.
	output bool
	// mayFail is set when the command may be skipped because one of them fails.
	mayFail bool
}

// redirect walks the redirections of a command whose input is otherwise stdin.
func (w *walker) redirect(s *state, redirs []*syntax.Redirect, stdin program.Stdin) redirections {
	r := redirections{stdin: stdin}
	for _, redir := range redirs {
		fd, certain := w.script.descriptor(redir)
		if !certain {
			w.giveUp(errAmbiguous)
		}
		if name, ok := strings.CutPrefix(fd, "{"); ok { // {name}>file
			w.assignUnknown(s, program.Lit(strings.TrimSuffix(name, "}")))
		}
		input, mayFail := w.redirectOne(s, redir, fd)
		w.input.addRedirection(redir, fd, input.Redirected)
		if fd == "0" {
			r.stdin = input
		} else if strings.HasPrefix(redir.Op.String(), "<") {
			// Through /dev/stdout or /dev/fd, a file that is open for reading can be opened again for writing.
			w.doubt("input on descriptor " + fd)
		}
		mayPassLimit := len(fd) > 1 // a descriptor past the process's limit cannot be opened
		r.mayFail = r.mayFail || mayFail || mayPassLimit
		r.output = r.output || fd == "1" || redir.Op == syntax.DplOut
	}
	return r
}

// redirectOne walks one redirection, and returns what reading from its descriptor gives.
func (w *walker) redirectOne(s *state, redir *syntax.Redirect, fd string) (input program.Stdin, mayFail bool) {
	defer w.enterNode(redir)()
	switch redir.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return program.Stdin{Redirected: true, Text: w.hereDocument(s, redir)}, false
	case syntax.WordHdoc:
		return program.Stdin{Redirected: true, Text: w.expandUnsplit(s, redir.Word)}, false
	}
	input.Text = program.Unknown(program.Single)
	targets := w.expandFields(s, redir.Word)
	mayFail = len(targets) != 1
	for _, target := range targets {
		if isDescriptor(redir.Op, target) {
			if !w.copyDescriptor(target, fd) {
				mayFail = true
			}
			continue
		}
		if redir.Op == syntax.DplOut && strings.ContainsAny(target.Text, "$`<>"+program.Hole) {
			w.unknownCode("the target of >&, which bash expands twice", *s)
		}
		mayFail = mayFail || target.Text != "/dev/null"
		w.mentionRedirection(s.dir, redir.Op, target)
		if strings.HasPrefix(target.Text, "/dev/tcp/") || strings.HasPrefix(target.Text, "/dev/udp/") {
			w.socket(*s, target)
			continue
		}
		input.Redirected = w.openFile(s.dir, redir.Op, target, len(targets) == 1)
	}
	return input, mayFail
}

// isDescriptor reports whether a redirection copies, moves or closes a descriptor, as in ">&2", ">&3-" and ">&-".
func isDescriptor(op syntax.RedirOperator, target program.Word) bool {
	target.Text = strings.TrimSuffix(target.Text, "-")
	return (op == syntax.DplIn || op == syntax.DplOut) && isNumeric(target)
}

// copyDescriptor walks "fd>&source", and reports whether it is certain to succeed.
func (w *walker) copyDescriptor(source program.Word, fd string) bool {
	switch source.Text {
	case "1", "2":
	case "-":
		if fd == "1" || fd == "2" {
			w.doubt("descriptor " + fd + " closed") // a later copy of it fails
		}
	default:
		w.doubt("descriptor " + source.String() + " copied to " + fd)
		return false
	}
	return true
}

// openFile records the file that a redirection opens. only says that its word expanded to no other.
// It reports whether the redirection is certain to give a plain file, or the pipe of a process substitution.
func (w *walker) openFile(dir string, op syntax.RedirOperator, target program.Word, only bool) (plain bool) {
	accesses := []program.Access{program.Write}
	switch op {
	case syntax.RdrIn, syntax.DplIn:
		accesses = []program.Access{program.Read}
	case syntax.RdrInOut:
		accesses = []program.Access{program.Read, program.Write}
	}
	appends := op == syntax.AppOut || op == syntax.AppAll
	pipe := target.Text == substitutedPipe
	plain = only && target.Known() && (pipe || !strings.HasPrefix(target.Text, "/dev/"))
	for _, access := range accesses {
		files := w.operandFiles(dir, program.Operand{Word: target, Access: access, KeepsContent: appends})
		plain = plain && (pipe || len(files) > 0)
		for _, f := range files {
			plain = plain && !w.fs.isDir(f.Path)
			f.At = w.at
			w.Files = append(w.Files, f)
		}
	}
	return plain
}

// hereDocument returns the text that a here-document gives.
func (w *walker) hereDocument(s *state, redir *syntax.Redirect) program.Word {
	delimiter := w.script.source(redir.Word)
	mixedQuoting := strings.Contains(delimiter, `\`) && strings.ContainsAny(delimiter, `'"`)
	if mixedQuoting || strings.ContainsAny(delimiter, "$`\n") {
		w.giveUp(errAmbiguous) // bash and the parser may not agree on where it ends
	}
	if redir.Hdoc == nil {
		return program.Word{}
	}
	text := program.Lit(restoreCR(redir.Hdoc.Lit()))
	if !strings.ContainsAny(delimiter, quoteCharacters) {
		text = joinPieces(w.expandParts(s, redir.Hdoc.Parts, hereDocument))
	}
	if w.script.endsEarly(redir, w.substitutions > 0) {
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

// socket records a redirection to /dev/tcp/HOSTNAME/PORT, for which bash itself connects, as a command.
func (w *walker) socket(s state, target program.Word) {
	c := w.record([]program.Word{program.Lit(target.Text[:len("/dev/tcp")]), target}, s)
	hostname, _, _ := strings.Cut(target.Text[len("/dev/tcp/"):], "/")
	if !netguard.Loopback(hostname) {
		c.Needs = action.Network
		c.Hostnames = []string{""} // no proxy can carry it
	}
}
