package wrapper

import "strings"

// Quote returns text as one word that every POSIX shell reads back unchanged.
func Quote(text string) string {
	needsQuotes := func(r rune) bool { return r > 127 || !plain(byte(r)) || r == '=' }
	if text != "" && !strings.ContainsFunc(text, needsQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}

// plain reports whether a byte stands for itself outside quotes.
func plain(b byte) bool {
	alphanumeric := (b >= 'a' && b <= 'z') || (b >= 'A' && b <= 'Z') || (b >= '0' && b <= '9')
	return b > 127 || alphanumeric || strings.IndexByte("_-./:=@%+,", b) >= 0
}

// readWord unquotes the word at the start of text. It stops at the first byte
// that is not literal, so the caller must check what is left.
func readWord(text string) (word, rest string, ok bool) {
	var out strings.Builder
	for rest = text; rest != ""; {
		part, closed := "", true
		switch b := rest[0]; {
		case b == '\'':
			part, rest, closed = strings.Cut(rest[1:], "'")
		case b == '"':
			part, rest, closed = readDoubleQuoted(rest[1:])
		case b == '\\' && len(rest) > 1 && rest[1] != '\n':
			part, rest = rest[1:2], rest[2:]
		case plain(b):
			part, rest = rest[:1], rest[1:]
		default:
			return out.String(), rest, rest != text
		}
		if !closed {
			return "", text, false
		}
		out.WriteString(part)
	}
	return out.String(), "", text != ""
}

// readDoubleQuoted reads up to the closing quote, and fails on an expansion.
func readDoubleQuoted(text string) (part, rest string, ok bool) {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			return out.String(), text[i+1:], true
		case b == '$' || b == '`' || strings.HasPrefix(text[i:], "\\\n"):
			return "", "", false
		case b == '\\' && i+1 < len(text) && strings.IndexByte("\"\\$`", text[i+1]) >= 0:
			i++
		}
		out.WriteByte(text[i])
	}
	return "", "", false
}

// Words returns the words of a command that has nothing but literal ones, or nil.
func Words(text string) []string {
	var words []string
	for {
		word, rest, ok := readWord(text)
		if !ok || (rest != "" && rest[0] != ' ') {
			return nil
		}
		words = append(words, word)
		if rest == "" {
			return words
		}
		text = rest[1:]
	}
}

// wordsAfter returns the n literal words that end text and follow marker. The
// earliest such place is the outermost: a later one lies inside a quoted word.
func wordsAfter(text, marker string, n int) []string {
	const maxTries = 64 // keeps a line made of markers from costing quadratic time
	for range maxTries {
		_, rest, found := strings.Cut(text, marker)
		if !found {
			break
		}
		text = rest
		if words := Words(text); len(words) == n {
			return words
		}
	}
	return nil
}
