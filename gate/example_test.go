package gate_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"loopsh/gate"
	"loopsh/gate/action"
)

func Example() {
	// A user with two rules and one project.
	home, err := os.MkdirTemp("", "home")
	must(err)
	defer os.RemoveAll(home)
	workspace := filepath.Join(home, "project")
	must(os.Mkdir(workspace, 0o700))
	must(os.Mkdir(filepath.Join(home, ".loopcode"), 0o700))
	rules := `{"permissions": {"allow": ["Bash(npm test:*)"], "deny": ["Bash(git push:*)"]}}`
	must(os.WriteFile(filepath.Join(home, ".loopcode", "settings.json"), []byte(rules), 0o600))

	ctx := context.Background()
	g, err := gate.New(ctx, gate.Config{Workspace: workspace, Home: home})
	must(err)
	for _, line := range []string{"ls | wc -l", "npm test", "cat .env", "timeout 5 git push", "rm -rf ~"} {
		verdict := g.Judge(ctx, action.Action{Tool: action.Bash, Input: line, Dir: workspace})
		fmt.Printf("%s: %s (%s)\n", line, verdict.Decision, verdict.Reason)
	}
	// Output:
	// ls | wc -l: allow (only reads ordinary files in the workspace)
	// npm test: allow (allowed by Bash(npm test:*) in ~/.loopcode/settings.json)
	// cat .env: ask (.env may hold secrets)
	// timeout 5 git push: deny (git push matches Bash(git push:*) in ~/.loopcode/settings.json)
	// rm -rf ~: deny (the line deletes everything in the home folder)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
