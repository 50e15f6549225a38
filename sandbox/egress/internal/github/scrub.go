package github

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"loopsh/internal/lazy"
)

// These match a member of a JSON object. They cannot match inside a string, where quotes are escaped.
var (
	credentialMember = lazy.Regexp(
		`([{,]\s*"(?:temp_clone_token|token|access_token|secret|client_secret|webhook_secret|pem|encoded_jit_config)"` +
			`\s*:\s*")(?:[^"\\]|\\.)+`)
	// signedURL is known by its value, since a GraphQL alias can give it any name.
	signedURL = lazy.Regexp(`([{,]\s*"\w+"\s*:\s*"https:[^"\s?]*\?)(?:[^"\s]*(?:&|\\u0026))?` +
		`(?:token|jwt|sig|X-Amz-Signature)=(?:[^"\\\s]|\\u0026)*`)
)

// withoutCredentials blanks the short-lived credentials that GitHub puts in JSON: the one to clone
// a private repository, and those in the URLs of its files and archives.
func withoutCredentials(body []byte) []byte {
	if !json.Valid(body) {
		return body // a diff stays as it is
	}
	for _, pattern := range []*regexp.Regexp{credentialMember(), signedURL()} {
		body = pattern.ReplaceAll(body, []byte("${1}removed-by-loopsh"))
	}
	return body
}

// maskToken overwrites the person's token, and keeps the length.
func maskToken(text []byte, token string) []byte {
	if token == "" {
		return text
	}
	return bytes.ReplaceAll(text, []byte(token), bytes.Repeat([]byte("*"), len(token)))
}

// copyMasked is io.Copy with maskToken. It holds back the end of each read, where a token could begin.
func copyMasked(to io.Writer, from io.Reader, token string) error {
	buffer := make([]byte, 32<<10+len(token))
	held := 0
	for {
		n, readErr := from.Read(buffer[held:])
		text := maskToken(buffer[:held+n], token)
		ready := len(text)
		if readErr == nil {
			ready = max(0, ready-len(token))
		}
		if _, err := to.Write(text[:ready]); err != nil {
			return err
		}
		held = copy(buffer, text[ready:])
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}
