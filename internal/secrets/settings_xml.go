package secrets

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// cleanXML drops the elements that are credentials, and cuts the secrets out of the others.
func cleanXML(text string) (string, bool) {
	// The decoder only finds where things are, so text in another encoding can be read with its letters replaced.
	ascii := []byte(text)
	for i, c := range ascii {
		if c > '~' {
			ascii[i] = 'x'
		}
	}
	decoder := xml.NewDecoder(strings.NewReader(string(ascii)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var out strings.Builder
	element := ""
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return out.String(), errors.Is(err, io.EOF)
		}
		raw := text[start:decoder.InputOffset()]
		switch token := token.(type) {
		case xml.StartElement:
			element = ""
			if !isCredentialElement(token) {
				element = token.Name.Local
				out.WriteString(cutFromURLs(element, raw))
			} else if decoder.Skip() != nil {
				return "", false
			}
		case xml.CharData:
			if !isCredential(element, strings.TrimSpace(string(token))) {
				out.WriteString(cutSecrets(element, raw))
			}
		case xml.Comment:
			// People comment out whole elements.
			hasSecret := slices.ContainsFunc(strings.Fields(raw), Name) || generated(raw)
			if !hasSecret || !strings.Contains(string(token), "<") {
				out.WriteString(cutSecrets("", raw))
			}
		case xml.Directive: // it could define an entity
			return "", false
		default:
			element = ""
			out.WriteString(raw)
		}
	}
}

// isCredentialElement knows <password>, NuGet's <add key="proxy.password" value="…"/> and <cert password="…"/>.
func isCredentialElement(element xml.StartElement) bool {
	return isCredential(element.Name.Local, "") || slices.ContainsFunc(element.Attr, func(a xml.Attr) bool {
		if a.Name.Local == "key" || a.Name.Local == "name" {
			return kindOf(a.Value) == secretName
		}
		return isCredential(a.Name.Local, a.Value)
	})
}
