package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A Config says whose actions a Gate judges.
type Config struct {
	// Workspace is the absolute path of the project's top folder.
	Workspace string
	// Home is the absolute path of the user's home folder. If it is empty, $HOME is used.
	Home string
	// Mode, if set, replaces the mode of the user's and the project's settings.
	Mode action.Mode
}

// New returns a Gate under the managed, user and project settings that loopsh would load.
// A settings file that cannot be read is no error here: it sets Settings.Broken, and nothing is then allowed.
//
// The Gate assumes that lines run in this process's environment, with no sandbox and no undo.
// A caller that provides either sets the field for it.
func New(ctx context.Context, config Config) (Gate, error) {
	if config.Home == "" {
		config.Home = os.Getenv("HOME")
	}
	if !filepath.IsAbs(config.Home) {
		return Gate{}, fmt.Errorf("the home folder %q is not an absolute path", config.Home)
	}
	if !filepath.IsAbs(config.Workspace) || !paths.IsFolder(config.Workspace) {
		return Gate{}, fmt.Errorf("the workspace %q is not the absolute path of a folder", config.Workspace)
	}
	places := paths.ForHome(config.Home)
	places.Root = paths.Resolve(config.Workspace)
	s := settings.Load(ctx, settings.Sources{Places: places, Managed: settings.ManagedFile, Mode: string(config.Mode)})
	return Gate{Settings: s, Environ: os.Environ(), Git: git.Workspace{Places: s.Places}}, nil
}
