// Package netrc reads the logins in a .netrc file.
package netrc

import (
	"os"
	"strconv"
	"strings"

	"loopsh/internal/lazy"
)

// token matches a comment's line, a macro up to its empty line, a quoted word or a plain one.
var token = lazy.Regexp(`(?m:^[ \t]*#.*)|macdef\s(?s:.*?)(?:\n\r?\n|$)|"(?:[^"\\]|\\.)*"|\S+`)

// Lookup returns the first login for a host, and for a user unless that is empty.
// It passes over the "default" entry, which would give a password to any host.
func Lookup(file, hostname, user string) (login, password string, ok bool) {
	text, _ := os.ReadFile(file) // most people have none
	var entries []map[string]string
	key := ""
	for _, word := range token().FindAllString(string(text), -1) {
		switch {
		case key != "" && len(entries) > 0:
			entries[len(entries)-1][key], key = unquote(word), ""
		case word == "machine":
			entries, key = append(entries, map[string]string{}), word
		case word == "default":
			entries = append(entries, map[string]string{})
		case word == "login", word == "password", word == "account":
			key = word
		}
	}
	for _, entry := range entries {
		if strings.EqualFold(entry["machine"], hostname) && (user == "" || entry["login"] == user) {
			return entry["login"], entry["password"], true
		}
	}
	return "", "", false
}

func unquote(word string) string {
	if unquoted, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return unquoted
	}
	return word
}
