package nested

import (
	"bytes"
	"io"
	"os"
	"syscall"

	"loopsh/gate/effects"
)

// A Moment is the point in a line at which its shell reports.
type Moment string

// The moments. A report with none comes after the last command, and has no Records.
const (
	// Begun is before the first command, and Finished after the last.
	Begun    Moment = "begun"
	Finished Moment = "finished"
	// Exited is when the shell ends before its last command.
	Exited Moment = "exited"
	// Entered is where the line would have started a shell that reads the agent's input.
	Entered Moment = "entered"
)

// A Report is the state of a line's shell. The line can put anything in it, so check it before use.
type Report struct {
	Moment Moment
	// Dir is the working folder, with symlinks resolved.
	Dir string
	// Env holds the exported variables.
	Env   []string
	Umask int
	// Records hold what only the shell itself can tell.
	Records []Record
}

// A Record is one item of a shell's state. Text is empty if it is longer than a line may be.
type Record struct {
	Kind RecordKind
	Name string
	Text []byte
}

// A RecordKind says which of bash's builtins printed a Record's text.
type RecordKind string

// The kinds, as shim/repl_step.bash spells them. The last three have a record for each item.
const (
	Options         RecordKind = "options"           // set +o; shopt -p
	ExitTrap        RecordKind = "exit-trap"         // trap -p EXIT
	TrapsAndAliases RecordKind = "traps-and-aliases" // trap -p; alias -p
	DirStack        RecordKind = "dir-stack"         // dirs -l -p
	LastJob         RecordKind = "job"               // $!
	Argument        RecordKind = "argument"          // $1, $2 and so on
	ShellVariable   RecordKind = "variable"          // declare -p NAME
	Function        RecordKind = "function"          // declare -f NAME
)

// Text returns the text of the report's first record of a kind, or "".
func (r *Report) Text(kind RecordKind) string {
	for _, record := range r.Records {
		if record.Kind == kind {
			return string(record.Text)
		}
	}
	return ""
}

// report sends a Report to the server, and prints the script in the reply. The shim is called as
// ".report [MOMENT [ADDRESS]]", with the records on stdin. ADDRESS is for a line that has cleared its environment.
func (s *Shim) report(dir string) error {
	r := Report{Dir: dir, Env: os.Environ(), Umask: syscall.Umask(0)}
	if len(s.args) > 1 {
		r.Moment = Moment(s.args[1])
	}
	address := os.Getenv(Variable)
	if len(s.args) > 2 {
		address = s.args[2]
	}
	if r.Moment != "" && r.Moment != Entered {
		input, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		r.Records = parseRecords(input)
	}
	reply, err := s.send(address, message{Report: &r})
	if err == nil && len(reply.Script) > 0 {
		_, err = os.Stdout.Write(reply.Script)
	}
	return err
}

// parseRecords reads a kind, a name and a text for each record. A NUL ends each of them.
func parseRecords(input []byte) (records []Record) {
	for fields := bytes.Split(input, []byte{0}); len(fields) >= 3; fields = fields[3:] {
		record := Record{Kind: RecordKind(fields[0]), Name: string(fields[1])}
		if len(fields[2]) <= effects.MaxBytes {
			record.Text = fields[2]
		}
		records = append(records, record)
	}
	return records
}
