package program

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// outputOf runs a program in a scratch repository with nothing on its input, and returns what it prints.
func outputOf(t *testing.T, h testenv.Home, args ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = h.Root, append(h.Env(), "LC_ALL=C")
	out, _ := cmd.CombinedOutput() // most of these calls are meant to fail
	return string(out)
}

// TestValuesAgreeWithInstalledPrograms ends a call with each option of each Reader and Editor. A program that wants a
// value then says so. If the table disagrees, it takes a file for a value, or a value for a file.
func TestValuesAgreeWithInstalledPrograms(t *testing.T) {
	t.Parallel()
	var probe func(call []string, table []entry)
	probe = func(call []string, table []entry) {
		for _, e := range table {
			name := strings.Fields(e.names)[0]
			call := append(slices.Clip(call), name)
			// stash and reflog pass their options on to git log.
			if _, err := exec.LookPath(call[0]); err != nil || listed("stash reflog", name) {
				continue
			}
			probe(call, e.sub)
			if (e.kind == Reader || e.kind == Editor) && !e.acceptsAnyOption() && e.flags != "" {
				t.Run(strings.Join(call, " "), func(t *testing.T) {
					t.Parallel()
					checkValues(t, call, &e)
				})
			}
		}
	}
	probe(nil, slices.Concat(readers, searchers, editors, wrappers, interpreters, gitTable))
}

var (
	wantsValue = regexp.MustCompile(`(?i)requires (an argument|a value)|(value|argument) is required|` +
		`missing (value|argument)|needs a value|takes (one|two) parameter|no (value|directory) given|` +
		`expects a config|must be followed|lacks argument`)
	lacksOption = regexp.MustCompile(`(?i)(unknown|invalid|illegal|unrecognized|unexpected|ambiguous|not an) ` +
		`(option|switch|argument|flag)|usage:|wasn't expected|contain a section`)
)

// checkValues tries each option of e. One that the installed version does not have proves nothing.
func checkValues(t *testing.T, call []string, e *entry) {
	// These take a value only on some systems, after "=", or when a word follows.
	const eitherWay = `grep:--context ls:-I ls:-T ls:-w stat:-f stat:-t sed:-i sed:-I base64:-i log:-l
		rev-parse:--path-format tag:--points-at diff:--unified xxd:-ps`
	h := testenv.NewHome(t)
	for _, list := range e.roles() {
		for option := range strings.FieldsSeq(list.options) {
			option = strings.TrimSuffix(option, "?")
			r := e.role(option)
			exempt := listed("-# -h --help", option) || listed(eitherWay, call[len(call)-1]+":"+option)
			if r != list.role || r == unlisted || r == unsafeRole || exempt {
				continue
			}
			said := outputOf(t, h, append(slices.Clip(call), option)...)
			wants := wantsValue.MatchString(said)
			if wants != r.takesValue() && (wants || !lacksOption.MatchString(said)) {
				t.Errorf("%s: the table says that it takes a value: %v; the program says %.200q", option, !wants, said)
			}
		}
	}
}

// TestSedAgreesWithGNU builds scripts from the pieces that sed's grammar turns on.
// With --sandbox, GNU sed refuses one that opens a file or runs a command, so it
// must not refuse any that we take for harmless.
func TestSedAgreesWithGNU(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	refused := func(script string) bool {
		return strings.Contains(outputOf(t, h, "sed", "--sandbox", "-n", "-e", script, os.DevNull), "sandbox mode")
	}
	if !refused("w x") {
		testenv.Lacks(t, "GNU sed")
	}
	pieces := []string{
		"s/", "/", "/", "s,", ",", "y/", "[", "]", "[:", ":]", "[^", `\`, `\`, "\n", "\n", ";", ";", " ",
		"{", "}", "#", ":", "b", "a", "i", "c", "p", "x", "1", "$", "!", "\r", "I", "q",
	}
	unsafe := []string{"w f", "e", "\nw f", ";w f"}
	random := rand.New(rand.NewPCG(1, 0))
	tried := map[string]bool{}
	for len(tried) < 500 {
		var parts []string
		for range 2 + random.IntN(8) {
			parts = append(parts, pieces[random.IntN(len(pieces))])
		}
		parts = slices.Insert(parts, 1+random.IntN(len(parts)), unsafe[random.IntN(len(unsafe))])
		script := strings.Join(parts, "")
		use := Describe(Lits([]string{"sed", "-e", script}), Stdin{})
		if use.Kind != Reader || len(use.Files) > 0 || tried[script] {
			continue
		}
		tried[script] = true
		if refused(script) {
			t.Errorf("%q opens a file or runs a command", script)
		}
	}
}
