package secrets

import (
	"slices"
	"strings"
)

// A nameKind is what a name says about its value.
type nameKind int

const (
	plainName  nameKind = iota // nothing: PORT, TOKEN_FILE
	publicName                 // it is no secret, however random it looks: GIT_COMMIT, CLIENT_ID
	vagueName                  // it may be a secret: STRIPE_KEY, AUTH
	secretName                 // it is a secret: DB_PASSWORD, apiKey
)

// Name reports whether the name of a variable, option or setting suggests a secret.
// Where the value is known too, Variable judges better.
func Name(name string) bool { return kindOf(name) >= vagueName }

func kindOf(name string) nameKind {
	words := wordsOf(name)
	if len(words) == 0 || describes(words[len(words)-1]) {
		return plainName
	}
	kind, previous := plainName, ""
	for _, word := range words {
		kind = max(kind, kindOfWord(previous, word))
		previous = word
	}
	if kind == plainName && identifies(previous) {
		return publicName
	}
	return kind
}

func kindOfWord(previous, word string) nameKind {
	switch word {
	case "key", "keys":
		return kindOfKey(previous)
	case "auth", "oauth", "authorization", "cookie", "pat", "dsn", "jwt", "tokens", "salt", "sig", "signature":
		return vagueName
	case "creds", "pw":
		return secretName
	case "pwd":
		if previous != "" && previous != "old" {
			return secretName
		}
	case "bypass", "compass", "askpass", "secretary":
		return plainName
	}
	parts := []string{"secret", "password", "passwd", "passphrase", "credential", "apikey", "accesskey", "privatekey"}
	if strings.HasSuffix(word, "token") || strings.HasSuffix(word, "pass") || containsAny(word, parts...) {
		return secretName
	}
	return plainName
}

// kindOfKey judges "key" by the word before it.
func kindOfKey(qualifier string) nameKind {
	switch qualifier {
	case "api", "access", "private", "signing", "encryption", "master", "license", "account", "auth", "deploy":
		return secretName
	case "public", "pub", "publishable", "cache", "idempotency":
		return publicName
	case "sort", "partition", "foreign", "hash", "range", "routing", "object", "order", "group", "config", "project":
		return plainName
	}
	return vagueName
}

// describes reports whether a name that ends in word says where a secret is or how it is used, and not what it is.
func describes(word string) bool {
	switch word {
	case "file", "path", "dir", "stdin", "env", "sock", "url", "uri", "endpoint", "host", "port", "domain", "region",
		"name", "user", "username", "prefix", "type", "method", "mode", "algorithm", "format", "scope", "issuer",
		"provider", "providers", "helper", "store", "backend", "command", "cmd", "enabled", "disabled", "required",
		"length", "size", "limit", "count", "rounds", "ttl", "timeout", "expiry", "expiration", "lifetime", "in",
		"ms", "seconds", "minutes", "hours", "days", "min", "max", "budget", "delay", "interval", "retries", "field":
		return true
	}
	return false
}

// identifies reports whether a name that ends in word stands for a checksum or an identifier.
func identifies(word string) bool {
	switch word {
	case "id", "ids", "uuid", "commit", "rev", "revision", "ref", "version", "tag", "etag", "arn", "sha", "sha1",
		"sha256", "hash", "digest", "checksum", "integrity", "fingerprint", "bucket", "image":
		return true
	}
	return false
}

// wordsOf splits SNAKE_CASE, kebab-case, dotted and camelCase names into words in lower case.
func wordsOf(name string) []string {
	var words []string
	for run := range runs(name) {
		start := 0
		for i := 1; i < len(run); i++ {
			if isLower(run[i-1]) && isUpper(run[i]) {
				words = append(words, strings.ToLower(run[start:i]))
				start = i
			}
		}
		words = append(words, strings.ToLower(run[start:]))
	}
	return words
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
