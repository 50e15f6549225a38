package main_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/internal/testenv"
)

// startApp runs loopcode app until the test ends, and returns its link.
func startApp(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.StdoutPipe()
	check(t, err)
	var errs strings.Builder
	cmd.Stderr, cmd.Cancel = &errs, func() error { return cmd.Process.Signal(syscall.SIGINT) }
	check(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); !cmd.ProcessState.Success() {
			t.Errorf("the app ended with %v:\n%s", cmd.ProcessState, &errs)
		}
	})
	link, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(link)
}

// A page is the app in a headless Chromium of the test's own.
type page struct {
	*agenttest.Bench
	t    testing.TB
	ctx  context.Context
	link string
}

// openPage starts the app and shows it.
// An exception in the page, or anything that its policy had to stop, fails the test.
func openPage(t testing.TB, b *agenttest.Bench) *page {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Lacks(t, "chromium")
	}
	link := startApp(t, b.Command("loopcode", "app", "--no-open"))
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser),
		chromedp.WindowSize(1200, 800), chromedp.StartTimeout(2*time.Minute),
		chromedp.Env("HOME="+t.TempDir()), chromedp.Flag("no-sandbox", os.Getuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, _ = chromedp.NewContext(ctx)
	var reading sync.WaitGroup
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // stop kills one that would not leave
		stop()
		reading.Wait()
	})
	console := chromedp.Console(ctx)
	reading.Go(func() {
		for message, err := range console {
			if err != nil {
				return // the browser has gone
			}
			if message.IsException() || strings.Contains(message.Text, "Content Security Policy") ||
				strings.Contains(message.Text, "Trusted") {
				t.Errorf("the page's console has: %s", message.Text)
			}
		}
	})
	p := &page{b, t, ctx, link}
	p.do(chromedp.Navigate(link))
	p.see("#facts", "Workspace")
	return p
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); errors.Is(err, context.DeadlineExceeded) {
		p.t.Fatalf("the page is stuck at:\n%s", evaluate[string](p, "document.body.innerText"))
	} else {
		check(p.t, err)
	}
}

func evaluate[T any](p *page, script string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	check(p.t, err)
	return value
}

// all is a script for the elements that match a selector.
func all(selector string) string {
	quoted, _ := json.Marshal(selector) // a string always encodes
	return fmt.Sprintf("[...document.querySelectorAll(%s)]", quoted)
}

// until waits for a script to be true.
func (p *page) until(script string) {
	p.t.Helper()
	for stuck := time.Now().Add(time.Minute); !evaluate[bool](p, script); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(stuck) {
			p.t.Fatalf("%s never held:\n%s", script, evaluate[string](p, "document.body.innerText"))
		}
	}
}

// see waits until each of the parts is in the text of the elements that match.
func (p *page) see(selector string, parts ...string) {
	p.t.Helper()
	quoted, _ := json.Marshal(parts)
	p.until(fmt.Sprintf("%s.every((part) => %s.some((e) => !e.closest('[hidden]') && e.textContent.includes(part)))",
		quoted, all(selector)))
}

// count waits until so many elements match.
func (p *page) count(selector string, n int) {
	p.t.Helper()
	p.until(fmt.Sprintf("%s.length === %d", all(selector), n))
}

// click waits until an element takes a click, and clicks it.
func (p *page) click(selector string) {
	p.t.Helper()
	p.until(all(selector) + `.some((e) => e.ariaDisabled !== "true")`)
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *page) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

func (p *page) write(selector, text string) {
	p.t.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (p *page) show(view string) {
	p.t.Helper()
	p.click(`nav a[href="#` + view + `"]`)
	p.count("#view-"+view+":not([hidden])", 1)
}

func (p *page) send(text string) {
	p.t.Helper()
	p.write("#message", text)
	// One event, as a keyboard makes it. KeyEvent would add the character whether or not the page took the key.
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent,
		input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: "\r"})
	check(p.t, err)
}

// ready waits until the requests in a list take an answer.
func (p *page) ready(list string) {
	p.t.Helper()
	p.until(all(list+" .answers button") + `.length > 0`)
	p.count(list+` [aria-disabled="true"]`, 0)
}

// ask starts another agent's line, and returns what waits for its end with a status.
func (p *page) ask(line string) func(status int) (output string) {
	p.t.Helper()
	cmd, out := p.Command("loopsh", "-c", line), new(strings.Builder)
	cmd.Stdout, cmd.Stderr = out, out
	check(p.t, cmd.Start())
	return func(status int) string {
		p.t.Helper()
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
			p.t.Fatalf("%s: %v, not status %d\n%s", line, err, status, out)
		}
		return out.String()
	}
}
