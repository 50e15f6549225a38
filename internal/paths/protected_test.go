package paths

import (
	"path"
	"strings"
	"testing"
)

// An entry that Protected could not match would be passed over in silence.
func TestEveryProtectedNameIsInForce(t *testing.T) {
	places := Places{Home: "/h", Root: "/h/w"}
	for _, entry := range protectedNames {
		first, second, _ := strings.Cut(entry, "/")
		_, err := path.Match(second, "")
		if err != nil || strings.ContainsAny(first, `*?[\`) || strings.Contains(second, "/") {
			t.Errorf("%s is not a name, or a name and a pattern", entry)
		}
		if file := "/h/w/sub/" + strings.ReplaceAll(entry, "*", "x"); !places.Protected(file) {
			t.Errorf("%s is not protected", file)
		}
	}
}
