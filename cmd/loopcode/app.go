package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/app"
	"loopsh/internal/paths"
)

// serveApp runs the app until a signal comes.
func serveApp(ctx context.Context, c invocation) error {
	if c.headless || c.prompt != "" {
		return usageError(errors.New("app takes no prompt: write it in the page"))
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	c.options.Attended = true
	a, err := agent.Open(ctx, c.options)
	if err != nil {
		return err
	}
	defer a.Close()
	server, err := app.Listen(ctx, a)
	if err != nil {
		return err
	}
	fmt.Println(server.Link())
	say("whoever has that link can approve commands; Ctrl+C stops the app")
	if !c.noOpen {
		go func() {
			if err := openBrowser(server.Invitation(), a.Settings(ctx).Places); err != nil {
				say("no browser could be opened, so open the link yourself: " + err.Error())
			}
		}()
	}
	return server.Serve(ctx)
}

// openBrowser starts the person's browser, which outlives loopcode.
func openBrowser(address string, places paths.Places) error {
	name := "xdg-open"
	if runtime.GOOS == "darwin" {
		name = "open"
	}
	opener, err := exec.LookPath(name)
	if err != nil {
		return err
	}
	if places.Writable(paths.Resolve(opener)) {
		return fmt.Errorf("%s is where the agent can write", opener)
	}
	cmd := exec.CommandContext(context.Background(), opener, address)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}
