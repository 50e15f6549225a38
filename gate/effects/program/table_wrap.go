package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// wrappers are the programs whose job is to run something else.
var wrappers = []entry{
	{names: "timeout gtimeout", kind: Reader, wraps: &asWrapper, skip: 1, flags: "-v -f -p --verbose --foreground --preserve-status", values: "-s -k --signal --kill-after"},
	{names: "nice", kind: Reader, wraps: &asWrapper, flags: "*", values: "-n --adjustment"},
	{names: "stdbuf", kind: Reader, wraps: &asWrapper, flags: "*", values: "-i -o -e --input --output --error"},
	{names: "time", kind: Reader, wraps: &asWrapper, flags: "*", data: "-f --format", writes: "-o --output"},
	{names: "nohup", wraps: &asWrapper, flags: "--help"},
	{
		names: "env", kind: Reader, flags: "-0 -v --null", values: "-u --unset -C --chdir", stops: true, refine: env,
		unsafe: "-i --ignore-environment -S= --split-string= -P= -a= --argv0=",
	},
	{names: "setsid unbuffer caffeinate busybox chronic valgrind fakeroot", wraps: &asLauncher, flags: "*"},
	{names: "ionice", wraps: &asLauncher, flags: "*", values: "-c -n -p --class --classdata"},
	{names: "taskset chrt", wraps: &asLauncher, skip: 1, flags: "*"},
	{names: "strace ltrace", wraps: &asLauncher, flags: "*", values: "-e -p -s -u -E -P", writes: "-o"},
	{names: "xvfb-run", wraps: &asRunner, flags: "*", values: "-n -s -e -f -w --server-args"},
	{names: "flock", flags: "*", values: "-w -E --timeout --wait", stops: true, exact: true, refine: flock},
	{names: "watch", flags: "* -d?", values: "-n --interval", stops: true, exact: true, refine: joinedScript},
	{names: "script", flags: "*", runs: "-c --command", exact: true},
	{names: "hyperfine", flags: "*", values: "-w -r -m -M -n --warmup --runs", runs: "-p -s -c --prepare --setup --cleanup", exact: true, refine: eachScript},
	{names: "concurrently", flags: "*", values: "-n -c -p --names --prefix", exact: true, refine: eachScript},
	{names: "parallel", flags: "*", values: "-j -n -N --jobs", stops: true, exact: true, refine: parallel},
	{
		names: "xargs", kind: Reader, stops: true, exact: true, refine: xargs, reads: "-a --arg-file",
		flags:  "-0 -r -t -x -i? -l? -e? --null --no-run-if-empty --verbose --replace --max-lines --eof",
		values: "-I -J -n -L -P -s -d -E --max-args --max-procs --max-chars --delimiter",
	},

	// As another user, or in another place.
	{
		names: "sudo doas pkexec run0", needs: action.Host, wraps: &asElevator, exact: true, flags: "* --preserve-env --login --shell --edit",
		values: "-u -g -p -C -r -t -T -U -R --user --group --prompt --host", chdir: "-D --chdir", refine: sudo,
	},
	{names: "su runuser", needs: action.Host, exact: true, flags: "*", values: "-s -g -u --shell", runs: "-c --command --session-command", refine: su},
	{names: "chroot", needs: action.Host, wraps: &asElevator, skip: 1, exact: true, flags: "*"},
	{names: "unshare nsenter systemd-run setpriv", needs: action.Host, wraps: &asElevator, exact: true, flags: "*", values: "-t --target"},

	// In a project's own setting.
	{names: "rtk", flags: "*", stops: true, refine: outputFilter},
	{names: "direnv", sub: []entry{{names: "exec", wraps: &asRunner, skip: 1, flags: "*"}, {names: "allow permit grant", needs: action.Host}}},
	{names: "devbox pixi hatch pdm pipenv rye", sub: []entry{{names: "run", wraps: &asRunner, flags: "*"}, {names: "install add update sync lock", needs: action.Network, installs: true}}},
	{names: "dotenv", wraps: &asRunner, flags: "*", reads: "-e -f", values: "-v -c"},
	{names: "cross-env", flags: "*", stops: true, refine: env},
	{names: "nix-shell", runs: "--run --command", exact: true, needs: action.Host},

	// Shells and interpreters.
	{names: "bash", kind: Reader, raw: shell},
	{names: "sh dash zsh ksh mksh ash fish csh tcsh rbash", raw: shell},
	{names: "python pypy", raw: python},
	{names: "node nodejs tsx ts-node", exact: true, stops: true, data: "-e -p --eval --print", reads: "-r --require --import --env-file", refine: interpreted},
	{names: "perl ruby", exact: true, flags: "* -i? -M? -m? -I? -F? -r?", data: "-e -E", refine: inPlaceScript},
	{names: "php lua luajit rscript r julia tclsh wish expect pwsh java jshell groovy kotlin scala clojure elixir iex erl escript", exact: true},
	{names: "ipython irb ghci runghc runhaskell ocaml racket guile sbcl swift dart octave nu xonsh elvish", exact: true},
	{names: "gdb lldb vim vi nvim nano emacs ed ex sqlite3", exact: true},
}

// wrap launches the operands, after the first skip of them, as a command.
func (c *call) wrap(via Via, skip int) {
	if len(c.operands) > skip && c.operands[skip].Text == "--" {
		skip++
	}
	if len(c.operands) <= skip {
		c.Prefix = 0 // a rule for the bare wrapper would cover all that it can run
		return
	}
	for _, o := range c.operands[:skip] {
		if o.Shape == Spread {
			c.script(Unknown(Single))
		}
	}
	if via == Elevator {
		c.launchAssigning(Launch{Via: via}, c.operands[skip:])
	} else {
		c.launch(Launch{Via: via}, c.operands[skip:])
	}
}

// launchAssigning is for env and sudo, which take NAME=value words in front of
// the command. To any other wrapper such a word is the program's name.
func (c *call) launchAssigning(l Launch, command []operand) {
	for ; len(command) > 0 && strings.Contains(command[0].Start(), "=") && command[0].Shape != Spread; command = command[1:] {
		l.Env = append(l.Env, command[0].Word)
	}
	c.launch(l, command)
}

func (c *call) launch(l Launch, command []operand) {
	l.Args = words(command)
	c.Launches = append(c.Launches, l)
	if len(command) > 0 {
		// What is data among the launched words is for that command's entry to say.
		c.Blanked = c.Blanked[:command[0].at+1]
		if c.Prefix > 0 {
			c.Prefix = command[0].at + 1
		}
	}
}

func env(c *call) {
	l := Launch{Via: Wrapper, Env: c.valuesOf("-u --unset")}
	for _, dir := range c.valuesOf("-C --chdir") {
		l.Dir = dir
	}
	if len(c.operands) > 0 && c.operands[0].Text == "-" {
		c.operands = c.operands[1:]
		c.doubt("-i")
	}
	if split := c.valuesOf("-S --split-string"); len(split) > 0 {
		c.script(Join(slices.Concat([]Word{Lit("env")}, split, words(c.operands))))
		return
	}
	c.launchAssigning(l, c.operands)
	if len(c.Launches[0].Args) == 0 && c.Kind == Reader {
		c.Kind = Inspector
	}
}

func sudo(c *call) {
	switch {
	case c.has("-e --edit"):
		c.Launches = nil
		c.assign(c.operands, Write)
	case len(c.operands) == 0 && c.has("-s -i --shell --login"):
		c.script(c.input())
	}
}

func su(c *call) {
	switch {
	case c.has("-u"):
		c.launch(Launch{Via: Elevator}, c.operands)
	case len(c.Launches) == 0:
		c.script(c.input())
	}
}

// input returns what the call's standard input holds.
func (c *call) input() Word {
	if c.stdin.Fed {
		return c.stdin.Text
	}
	return Unknown(Single)
}

func flock(c *call) {
	if len(c.operands) < 2 {
		return
	}
	c.file(c.operands[0].Word, Write)
	if len(c.operands) > 2 && listed("-c --command", c.operands[1].Text) {
		c.script(c.operands[2].Word)
	} else {
		c.wrap(Launcher, 1)
	}
}

func joinedScript(c *call) { c.script(Join(words(c.operands))) }

func eachScript(c *call) {
	for _, o := range c.operands {
		c.script(o.Word)
	}
}

func parallel(c *call) {
	end := slices.IndexFunc(c.operands, func(o operand) bool { return strings.HasPrefix(o.Text, ":::") })
	switch {
	case end == 0:
		c.operands = c.operands[1:]
		eachScript(c)
	case len(c.operands) == 0:
		c.script(c.input())
	default:
		if end > 0 {
			c.operands = c.operands[:end]
		}
		c.script(Join(words(c.operands)).Plus(Lit(` $1`)), Lit("parallel"), Unknown(Single))
	}
}

// outputFilter is rtk, which runs the command after it and shortens the output.
func outputFilter(c *call) {
	switch {
	case len(c.operands) > 0 && listed("read smart", c.operands[0].Text):
		c.assign(c.operands, Value, Read)
	case len(c.operands) > 1 && listed("test err proxy summary", c.operands[0].Text):
		c.wrap(Runner, 1)
	default:
		c.wrap(Runner, 0)
	}
}

func xargs(c *call) {
	command := words(c.operands)
	if len(command) == 0 {
		command = []Word{Lit("echo")}
	}
	item := Unknown(Single)
	if found := c.input().Found; found != nil && !c.has("-a --arg-file") {
		item.Found = &Found{Roots: found.Roots, Filter: found.Filter, Split: true}
	}
	if marks := c.valuesOf("-I -J -i --replace"); len(marks) > 0 {
		mark := marks[len(marks)-1]
		if !mark.Known() {
			c.script(Unknown(Single))
		} else if mark.Text == "" {
			mark.Text = "{}"
		}
		for i, word := range command {
			command[i] = replaced(word, mark.Text, item)
		}
	} else if input := c.input(); input.Known() && !c.has("-a --arg-file -0 --null -d --delimiter") && !strings.ContainsAny(input.Text, `'"\`) {
		if slices.ContainsFunc(c.options, func(o option) bool { return !listed("-r -t --no-run-if-empty --verbose", o.name) }) {
			command = append(command, Unknown(Spread)) // it may divide them among several calls
		}
		for field := range strings.FieldsSeq(input.Text) {
			command = append(command, Lit(field))
		}
	} else {
		item.Shape = Spread
		command = append(command, item)
	}
	c.Launches = append(c.Launches, Launch{Args: command})
}
