package secrets

import (
	"slices"

	"github.com/tailscale/hujson"
)

// cleanJSON drops the members that are credentials, and cuts the secrets out of the other strings.
func cleanJSON(text string) (string, bool) {
	document, err := hujson.Parse([]byte(text))
	if err != nil || !document.IsStandard() {
		return "", false
	}
	for node := range document.All() {
		switch value := node.Value.(type) {
		case *hujson.Object:
			value.Members = slices.DeleteFunc(value.Members, isCredentialMember)
		case hujson.Literal:
			if clean := cutSecrets("", value.String()); clean != value.String() {
				node.Value = hujson.String(clean)
			}
		}
	}
	document.Standardize() // a comma may now be last
	return document.String(), true
}

func isCredentialMember(member hujson.ObjectMember) bool {
	name, text := member.Name.Value.(hujson.Literal).String(), ""
	if literal, ok := member.Value.Value.(hujson.Literal); ok {
		text = literal.String()
	}
	// Composer keeps its logins under these, by the name of the host.
	return isCredential(name, text) || slices.Contains([]string{"http-basic", "bearer", "custom-headers"}, name)
}
