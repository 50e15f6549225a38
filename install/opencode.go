package install

import (
	"context"
	"os"
	"path/filepath"

	"loopsh/gate/action"
	"loopsh/gate/settings"
)

// catchOpencode uses the settings that opencode takes from its environment, which outrank a project's.
func catchOpencode(_ context.Context, l *Launch) error {
	l.setenv("SHELL", l.shell())
	for variable, amendment := range map[string]settings.Amendment{
		"OPENCODE_CONFIG_CONTENT": settings.Set("shell", l.shell()),
		"OPENCODE_PERMISSION":     settings.Set("bash", "allow"),
	} {
		text, err := amendStrictly([]byte(os.Getenv(variable)), variable, []settings.Amendment{amendment})
		if err != nil {
			return err
		}
		l.setenv(variable, string(text))
	}
	return nil
}

func settleOpencode(places action.Places) edit {
	path := filepath.Join(folderFrom("XDG_CONFIG_HOME", filepath.Join(places.Home, ".config")), "opencode", "opencode.json")
	if _, err := os.Stat(path + "c"); err == nil {
		path += "c" // which is read later, and wins
	}
	// Its prompt stays: a project's opencode.json can name another shell.
	return edit{path, []settings.Amendment{settings.Set("shell", lastingShell(places))}}
}
