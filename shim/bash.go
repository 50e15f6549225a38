package shim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/sandbox/egress"
	"loopsh/shim/nested"
)

// nestedFolder holds the shims and sockets for nested commands. It is in the sandbox's folder, or the state folder.
const nestedFolder = "shims"

// A runner has bash run a line that was allowed.
type runner struct {
	settings *settings.Settings
	// box is nil if there is no sandbox. Otherwise boxDir is its session's folder.
	box    *sandbox.Sandbox
	boxDir string
	dir    string
	env    environ
	// unsaved is what undo has no copy of.
	unsaved []sandbox.Unsaved
	// proxy is what the line may do through the proxy.
	proxy egress.Access
	// shims makes those for nested commands, once, and returns the name of their folder. prepare sets it.
	shims func() (string, error)
}

// prepare comes before run. It starts to make the shims of a line that may write, as that has a checkpoint to wait for.
func (r *runner) prepare(v action.Verdict) {
	var delegated []string
	if r.box != nil {
		delegated = r.box.SocketLister(sandbox.Policy{Needs: v.Needs}).Programs()
	}
	folder, s, search := r.shimDir(), r.settings, filepath.SplitList(r.env.get("PATH"))
	shims := sync.OnceValues(func() (string, error) { return nested.MakeShims(folder, s, search, delegated) })
	r.shims = shims
	if !v.Reach.ReadOnly {
		go func() { _, _ = shims() }() // run gets the same answer
	}
}

func (r *runner) shimDir() string {
	if r.box != nil {
		return filepath.Join(r.boxDir, nestedFolder)
	}
	return filepath.Join(r.settings.Places.State, nestedFolder)
}

// run runs a line as its verdict says. One that was judged as confined runs confined or not at all.
// An error means that no part of the line ran.
func (r *runner) run(ctx context.Context, l line, v action.Verdict, handler nestedHandler) (sandbox.Result, error) {
	if r.box == nil && v.Sandboxed {
		return sandbox.Result{}, errors.New("the sandbox is gone")
	}
	if l.onlyIfMoved && v.Reach.ReadOnly && !slices.ContainsFunc(v.Commands, changesFolder) {
		l.onEnd = nil // the report would cost another start of this program
	}
	l.step = l.step.begin(v)
	if l.step == nil && v.Shell != nil {
		return sandbox.Result{}, errors.New("nothing here can judge what would be typed into its shell")
	}
	if ctx.Err() != nil {
		return sandbox.Result{}, errors.New("it was interrupted")
	}

	policy := linePolicy(r.settings, v)
	policy.ToPerson, policy.Unsaved = l.byPerson, r.unsaved
	var endpoint nested.Endpoint
	if r.box != nil {
		handler.sockets = r.box.SocketLister(policy)
	}
	delegates := slices.ContainsFunc(handler.Delegated(), func(name string) bool {
		return slices.Contains(v.Reach.Programs, name)
	})
	// A line that only reads starts nothing that the gate has not seen, so it has nothing for a server to judge.
	if !v.Reach.ReadOnly || delegates || l.onEnd != nil || l.step != nil {
		handler.line = l
		policy.ShimDir = r.shimDir()
		shims, err := r.shims()
		if err != nil {
			return sandbox.Result{}, fmt.Errorf("the shims for nested commands: %w", err)
		}
		// A line may outlast an interrupt, and has to report its state afterwards.
		server, err := nested.Listen(context.WithoutCancel(ctx), policy.ShimDir, shims, handler)
		if err != nil {
			return sandbox.Result{}, err
		}
		defer server.Close()
		endpoint = server.Endpoint(policy.ShimDir)
		if r.box != nil {
			endpoint = server.Endpoint(r.box.ShimDirInside(policy))
		}
	}
	if l.step != nil {
		l.step.shims = endpoint.Shims
	}

	bash, err := findBash(r.settings.Places)
	if err != nil {
		return sandbox.Result{}, err
	}
	if dir := RealShellDir(r.settings.Places); filepath.Dir(bash) == dir {
		policy.Readable = append(policy.Readable, paths.Literal(dir))
	}
	env := r.bashEnv(l, v, bash, endpoint)
	command := sandbox.Command{Path: bash, Args: bashArgs(l, endpoint), Env: env, Dir: r.dir, Proxy: r.proxy}
	if r.box == nil {
		return sandbox.RunUnconfined(command)
	}
	return r.box.Run(policy, command)
}

func changesFolder(words []string) bool {
	return slices.Contains(words, "cd") || slices.Contains(words, "pushd") || slices.Contains(words, "popd")
}

// linePolicy returns what the sandbox lets a line with that verdict do.
func linePolicy(s *settings.Settings, v action.Verdict) sandbox.Policy {
	// A Read allow rule opens a credential store only if it names one.
	opensSecrets := func(path string) bool {
		inProject := s.Places.InWorkspace(path) && !paths.Within(path, s.Places.Home) && s.Places.Writable(path)
		return s.Places.Sensitive(path) || inProject
	}
	return sandbox.Policy{
		Needs:      v.Needs,
		Reach:      v.Reach,
		Grants:     v.Grants,
		Readable:   s.Readable(),
		Devices:    s.Sandbox.Devices,
		Hidden:     s.Deny.For(action.Read).Globs(),
		Except:     s.Deny.For(action.Read).Exceptions(),
		ReadOnly:   s.Deny.For(action.Edit).Globs(),
		Ordinary:   s.Allow.For(action.Read).Naming(opensSecrets).Globs(),
		Network:    s.Sandbox.Network,
		Domains:    s.Sandbox.Domains,
		LocalPorts: s.Sandbox.LocalPorts,
		KeepEnv:    s.Sandbox.KeepEnv,

		ReadsPackages: slices.Contains(s.Sandbox.Reads, action.PackageReads),
	}
}

func (r *runner) bashEnv(l line, v action.Verdict, bash string, endpoint nested.Endpoint) environ {
	places := r.settings.Places
	env := slices.Clone(r.env)
	if v.Reach.SystemToolsOnly && !l.byPerson { // a person's own lines keep the environment that they set up
		env.preferInstalled(places)
	}
	env.set("PWD", r.dir)
	env.set(nested.Variable, cmp.Or(endpoint.Address, "none"))
	if search := env.get("PATH"); search != "" && endpoint.Shims != "" {
		env.set("PATH", endpoint.Shims+":"+search)
	}
	if !filepath.IsAbs(env.get("HOME")) {
		env.set("HOME", places.Home)
	}
	if IsLoopsh(places, env.get("SHELL")) {
		env.set("SHELL", bash) // a shell that the line starts is not judged again
	}
	if l.Script != "" {
		env.set("BASH_SOURCE", l.Script) // a script finds its own folder by this
	}
	if v.Sandboxed {
		env.set(confinedVariable, "1")
	}
	return env
}

// bashArgs returns the arguments with which bash runs the line, and no start-up file.
func bashArgs(l line, endpoint nested.Endpoint) []string {
	// Without --norc, bash reads ~/.bashrc whenever its stdin is a socket.
	bash := []string{"bash", "--norc", "--noprofile"}
	if l.step == nil && l.onEnd == nil {
		return slices.Concat(bash, l.Options, []string{"-c", "--", l.Line}, l.Args)
	}
	// A line that has to report is passed to a script as $1, so that none of its text can reach past the eval.
	args := l.Args
	if len(args) == 0 {
		args = []string{"bash"}
	}
	if l.step != nil {
		// The options are part of the state that the script restores.
		script := stepScript(endpoint.Reporter)
		return slices.Concat(bash, []string{"-c", "--", script, args[0], l.step.text(l.Line, endpoint)}, args[1:])
	}
	script := `LOOPSH_TEXT=$1; shift; eval -- "$LOOPSH_TEXT"; { LOOPSH_STATUS=$?; builtin set +ex; } 2>/dev/null; ` +
		quoteWords(endpoint.Reporter) + ` 2>/dev/null; builtin exit $LOOPSH_STATUS`
	return slices.Concat(bash, l.Options, []string{"-c", "--", script, args[0], l.Line}, args[1:])
}

// quoteWords returns a line that bash would read as these words.
func quoteWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(word, syntax.LangBash) // only a NUL cannot be quoted
	}
	return strings.Join(quoted, " ")
}
