//go:build manual

package main

import "loopsh/packaging/manual"

// Built with this tag, the program only writes its man page and completions.
func init() {
	manual.Program{Root: new(invocation).definition(), Values: map[string][]string{"FORMAT": formats}}.Main()
}
