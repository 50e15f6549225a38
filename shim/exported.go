package shim

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// carried returns the changes to the environment so far, with those between a line's start and its end.
func carried(changes, before, after []string) []string {
	changes = slices.Clone(changes)
	note := func(name, change string) {
		perLine := strings.HasPrefix(name, "LOOPSH_") || slices.Contains([]string{"PWD", "SHLVL", "_"}, name)
		if perLine || !syntax.ValidName(name) {
			return
		}
		if name == "OLDPWD" {
			os.Setenv(name, lookUp(after, name)) // it steers only "cd -", which the gate takes as unknown
			return
		}
		changes = append(slices.DeleteFunc(changes, concerning(name)), change)
	}
	for _, pair := range after {
		if name, value, _ := strings.Cut(pair, "="); name == "PATH" && !slices.Contains(before, pair) {
			shims, _, _ := strings.Cut(lookUp(before, "PATH"), ":") // each line gets its own
			note(name, "PATH="+strings.ReplaceAll(value, shims+":", ""))
		} else if !slices.Contains(before, pair) {
			note(name, pair)
		}
	}
	for _, pair := range before {
		if name, _, _ := strings.Cut(pair, "="); !slices.ContainsFunc(after, concerning(name)) {
			note(name, name)
		}
	}
	return changes
}

// concerning returns a test for the entries that set or unset a variable.
func concerning(name string) func(entry string) bool {
	return func(entry string) bool { return entry == name || strings.HasPrefix(entry, name+"=") }
}
