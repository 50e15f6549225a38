// Package spelling recognizes mistyped names, such as those of settings and of the tools in rules.
package spelling

import (
	"strings"
	"unicode"
)

// Fold returns name in lower case, with only its letters and digits, so that deny_read and DenyRead are alike.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Near reports whether typed, once folded, is at most one edit away from name, or two if name is long.
// An edit is a letter added, left out or changed, or two neighbours swapped.
func Near(typed, name string) bool {
	const long = 8
	a, b := []rune(Fold(typed)), []rune(Fold(name))
	if len(b) >= long {
		return withinEdits(a, b, 2)
	}
	return withinEdits(a, b, 1)
}

// withinEdits reports whether the Damerau-Levenshtein distance between a and b is at most edits.
func withinEdits(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= edits
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b, edits-1) || // added
		withinEdits(a, b[1:], edits-1) || // left out
		withinEdits(a[1:], b[1:], edits-1) || // changed
		(swapped && withinEdits(a[2:], b[2:], edits-1))
}
