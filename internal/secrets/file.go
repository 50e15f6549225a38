package secrets

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// findings are what a file turned out to hold.
type findings struct {
	// file names the secrets that have no name of their own.
	file   string
	values []Value
	// names are those of users and databases. A password that is the same as one cannot be masked usefully.
	names map[string]bool
	// doubt is set if something was not understood, or may be a secret.
	doubt bool
}

func scanFile(path, text string) *findings {
	f := &findings{file: filepath.Base(path), names: map[string]bool{}}
	name := strings.ToLower(f.file)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	var document any
	switch {
	case strings.ContainsRune(text, 0):
		f.doubt = true
	case hasAnyPrefix(strings.TrimSpace(text), "{", "[") && json.Unmarshal([]byte(text), &document) == nil:
		f.scanJSON("", "", document)
	case strings.HasSuffix(name, "netrc") && containsAny(text, "machine", "default"):
		f.scanWords(text)
	case strings.Contains(name, "pgpass") && strings.Count(text, ":") >= 4:
		f.scanPgpass(text)
	default:
		rest := f.scanPEM("", text)
		// Tools write all kinds of notes around a certificate.
		if rest == text || !slices.Contains([]string{".pem", ".key"}, filepath.Ext(name)) {
			f.scanEntries(rest)
		}
	}
	return f
}

func (f *findings) add(name, text string) {
	f.values = append(f.values, Value{cmp.Or(name, f.file), text})
}

// scanPEM takes the bodies of private keys, and returns text without its PEM blocks.
func (f *findings) scanPEM(name, text string) string {
	var rest strings.Builder
	for {
		before, block, found := strings.Cut(text, "-----BEGIN ")
		rest.WriteString(before)
		if !found {
			return rest.String()
		}
		label, block, _ := strings.Cut(block, "-----")
		body, after, closed := strings.Cut(block, "-----END "+label+"-----")
		text = after
		if closed && containsAny(label, "CERTIFICATE", "PUBLIC", "PARAMETERS", "CRL") {
			continue
		}
		f.doubt = true
		for line := range strings.FieldsSeq(unescape(body)) {
			if isBase64(line) && len(line) >= 12 {
				f.add(name, line)
			}
		}
	}
}

// scanJSON walks a decoded document. parent is the name of the object that has name in it.
func (f *findings) scanJSON(parent, name string, node any) {
	switch node := node.(type) {
	case string:
		f.scanPair(parent, name, f.scanPEM(name, node))
	case float64:
		f.doubt = f.doubt || kindOf(name) == secretName
	case []any:
		for _, item := range node {
			f.scanJSON(parent, name, item)
		}
	case map[string]any:
		if node["sensitive"] == true && node["value"] != nil { // an output in Terraform's state
			f.scanJSON("", name+"_secret", node["value"])
			return
		}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			f.scanJSON(name, key, node[key])
		}
	}
}

func (f *findings) scanEntries(text string) {
	hasCommands := hasAnyPrefix(strings.ToLower(f.file), ".envrc", ".yarnrc")
	isKubernetes := strings.Contains(text, "kind: Secret")
	var parents []entry
	for e := range entries(text, acrossLines) {
		if e.blank() {
			continue
		}
		if e.comment {
			f.scanComment(e)
			continue
		}
		for len(parents) > 0 && parents[len(parents)-1].indent >= e.indent {
			parents = parents[:len(parents)-1]
		}
		parent := ""
		if len(parents) > 0 {
			parent = parents[len(parents)-1].name
		}
		f.doubt = f.doubt || e.unclosed
		f.scanText(e.name, e.raw)
		switch {
		case e.opens():
			parents = append(parents, e)
			f.scanBare(e.name + "=")
		case isKubernetes && (parent == "data" || parent == "stringData"):
			f.add(e.name, e.value)
		case e.assigns:
			f.scanPair(parent, e.name, e.value)
			f.scanPair(parent, e.name, unescape(e.value))
			f.scanBare(e.name + "=" + e.value)
		case hasCommands:
			f.scanWords(e.raw)
		case parent != "" && e.name == "":
			f.scanPair("", parent, e.value)
		case parent != "":
			f.scanPair("", parent, strings.TrimSpace(e.raw[e.indent:]))
		case !e.section():
			f.doubt = true
			f.scanWords(e.raw)
			if line := strings.TrimSpace(e.raw); line == strings.TrimSpace(text) && !strings.Contains(line, "://") {
				f.add("", line)
			}
		}
	}
}

// scanBare takes a line that is one secret in base64, whose padding made it look like an assignment.
func (f *findings) scanBare(line string) {
	unpadded := strings.TrimRight(line, "=")
	if !strings.Contains(unpadded, "=") && isBase64(line) && generated(line) {
		f.add("", unpadded)
	}
}

// scanComment takes what is unlikely to be prose.
func (f *findings) scanComment(e entry) {
	f.addSpans(e.name, e.raw, append(urlSpans(e.name, e.raw), tokenSpans(e.raw)...))
	if e.assigns && !strings.Contains(e.value, " ") && secretPair(e.name, e.value) && worthMasking(e.value) {
		f.add(e.name, e.value)
	} else if generated(e.value) {
		f.scanWords(e.raw)
	}
}

// scanPair judges one value. In a file that is named for secrets, less is needed than for a variable.
func (f *findings) scanPair(parent, name, value string) {
	if name == "value" {
		name = cmp.Or(parent, name)
	}
	// In ${NAME:-fallback}, the fallback is what a program sees.
	if _, fallback, ok := strings.Cut(value, ":-"); ok && strings.HasPrefix(value, "${") {
		value = strings.TrimSuffix(fallback, "}")
	}
	before := len(f.values)
	f.scanText(name, value)
	kind := kindOf(name)
	switch {
	case secretPair(name, value), kind != publicName && len(f.values) == before && opaque(value):
		f.add(name, value)
	case kindOf(parent) == secretName && secretPair("key", value):
		f.add(name, value)
	case (kind == vagueName || kindOf(parent) == secretName) && !harmless(value):
		f.doubt = f.doubt || strings.Trim(value, "0123456789") != ""
	case containsAny(strings.ToLower(name), "user", "name", "db", "database"):
		f.names[value] = true
	}
}

func (f *findings) scanText(name, text string) { f.addSpans(name, text, spansIn(name, text)) }

func (f *findings) addSpans(name, text string, spans []span) {
	for _, s := range spans {
		f.values = append(f.values, decodedToo(Value{cmp.Or(s.name, name, f.file), text[s.start:s.end]})...)
	}
}

// scanWords takes each word that follows a secret's name, as in "password hunter2", or that looks generated.
func (f *findings) scanWords(text string) {
	name := ""
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, `"';,`)
		switch {
		case name != "" && !harmless(word):
			f.add(name, word)
		case opaque(word) && !strings.ContainsAny(strings.TrimRight(word, "="), "=:"):
			f.add("", word)
		}
		name = ""
		if leading(word, "_-") == word && kindOf(word) == secretName {
			name = strings.TrimLeft(word, "-")
		}
	}
}

// scanPgpass reads lines of host:port:database:user:password.
func (f *findings) scanPgpass(text string) {
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 5)
		if len(fields) == 5 && !strings.HasSuffix(line, ":password\n") {
			f.add("password", fields[4])
			f.add("password", unescape(fields[4]))
		}
		f.doubt = f.doubt || (strings.TrimSpace(line) != "" && line[0] != '#')
	}
}

// unescape undoes backslash escapes and line continuations, as far as the formats agree on them.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if at := strings.IndexByte("nrt", c); at >= 0 {
				c = "\n\r\t"[at]
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}
