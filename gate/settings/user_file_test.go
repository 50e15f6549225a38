package settings_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

func inUTF16(text string) (encoded string) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded += string([]byte{byte(unit), byte(unit >> 8)})
	}
	return encoded
}

func TestAmendUserKeepsHowTheFileWasSaved(t *testing.T) {
	const before = "// für mich\n{\n\t\"undo\": {} // stays\n}\n"
	const after = "// für mich\n{\n\t\"undo\": {}, // stays\n\t\"permissions\": {\n\t\t\"matchEachCommand\": true\n\t}\n}\n"
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"tabs": func(text string) string { return text }, "CRLF": crlf, "UTF-16": inUTF16,
		"BOM":    func(text string) string { return "\ufeff" + crlf(text) },
		"spaces": func(text string) string { return strings.ReplaceAll(text, "\t", "    ") },
	} {
		h := testenv.NewHome(t)
		h.Write("../dotfiles/loopsh.json", save(before))
		h.Link("../"+settings.UserFile, "../dotfiles/loopsh.json")
		if err := os.Chmod(h.Path("../dotfiles/loopsh.json"), 0o640); err != nil {
			t.Fatal(err)
		}
		err := settings.AmendUser(t.Context(), h.Places, []settings.Amendment{settings.Set(settings.MatchEachKey, true)})
		if got := h.Read("../dotfiles/loopsh.json"); err != nil || got != save(after) {
			t.Errorf("%s: %q (%v), want %q", name, got, err, save(after))
		}
		if info, err := os.Stat(h.Path("../" + settings.UserFile)); err != nil || info.Mode() != 0o640 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestAmendUserLeavesAFileThatItWouldDamage(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"sandbox\": {\n":                       "settings.json:3:1: ",
		"{} // f\xfcr mich\n":                         "settings.json:1:8: this character is not in UTF-8",
		`{"sandbox": {}, "sandbox": {}}`:              "sandbox is given twice",
		`{"sandbox": {"network": {"allowReads": 1}}}`: "must be a list",
		`{"defaultMode": "nonsense"}`:                 "nonsense",
	} {
		h := testenv.NewHome(t)
		h.Write("../"+settings.UserFile, text)
		err := settings.AmendUser(t.Context(), h.Places, settings.AllowingReads(action.GitReads))
		if got := h.Read("../" + settings.UserFile); err == nil || !strings.Contains(err.Error(), want) || got != text {
			t.Errorf("%q became %q, with the error %v; want %q", text, got, err, want)
		}
	}
}

func TestConcurrentAmendmentsOfTheUsersFileAreAllKept(t *testing.T) {
	h := testenv.NewHome(t)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			rule := settings.Add(settings.ConfinedKey, fmt.Sprintf("Bash(make %d)", i))
			if err := settings.AmendUser(t.Context(), h.Places, []settings.Amendment{rule}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if got := h.Read("../" + settings.UserFile); strings.Count(got, "Bash(") != 8 {
		t.Error(got)
	}
}
