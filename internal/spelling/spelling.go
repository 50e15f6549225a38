// Package spelling tells whether a name is another one, mistyped.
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

// Near reports whether typed, once folded, is name but for one slip, or two if name is long.
// A slip is a letter added, left out or changed, or two neighbours swapped.
func Near(typed, name string) bool {
	const long = 8
	a, b := []rune(Fold(typed)), []rune(Fold(name))
	if len(b) >= long {
		return within(a, b, 2)
	}
	return within(a, b, 1)
}

func within(a, b []rune, slips int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= slips
	}
	if slips == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return within(a[1:], b, slips-1) || within(a, b[1:], slips-1) || within(a[1:], b[1:], slips-1) ||
		(swapped && within(a[2:], b[2:], slips-1))
}
