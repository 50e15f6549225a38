package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
)

// fetch follows no redirect. With a body it posts, and headers come as pairs.
func fetch(t *testing.T, address, body string, headers ...string) (status int, header http.Header, text string) {
	t.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	check(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, response.Header, string(data)
}

func TestOnlyThePersonsPageGetsIn(t *testing.T) {
	link := startApp(t, agenttest.New(t).Command("loopcode", "app", "--no-open"))
	parsed, err := url.Parse(link)
	check(t, err)
	if parsed.Hostname() != "127.0.0.1" {
		t.Fatalf("the link is %s", link)
	}
	root, plan := "http://"+parsed.Host, `{"mode": "plan"}`
	for _, c := range []struct {
		address, body string
		headers       []string
		want          int
	}{
		{link, "", nil, 200},
		{link + "api/mode", plan, []string{"Origin", root}, 200},
		{strings.TrimSuffix(link, "/"), "", nil, 303},
		{root + "/", "", nil, 401},
		{root + "//", "", nil, 401},
		{root + "/js/main.js", "", nil, 401},
		{root + "/api/stream", "", nil, 401},
		{root + "/api/mode", plan, nil, 401},
		{link[:len(link)-2] + "/", "", nil, 401},
		{link, "", []string{"Host", "rebound.example:" + parsed.Port()}, 403},
		{link + "api/mode", plan, []string{"Origin", "http://127.0.0.1:3000"}, 403},
		{link + "api/mode", plan, []string{"Origin", "null"}, 403},
		{link + "api/mode", "", nil, 404},
		{link + "api/mode", `{"mode": `, nil, 400},
		{link + "api/mode", `{"mode": "bypassPermissions"}`, nil, 422},
		{link + "api/undo", `{"id": ""}`, nil, 422},
		{link + "api/changes", `{"workspace": "../other"}`, nil, 422},
		{link + "api/answer", `{"id": "../../trust", "choice": "once"}`, nil, 422},
		{link + "api/send", `{"text": "` + strings.Repeat("x", 2<<20) + `"}`, nil, 413},
	} {
		status, header, text := fetch(t, c.address, c.body, c.headers...)
		if status != c.want {
			t.Errorf("%s %.40s %q: got %d, not %d: %.200s", c.address, c.body, c.headers, status, c.want, text)
		}
		contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'",
			"img-src 'self';")
	}
}

func TestTheTokenIsNowhereThatACommandCouldRead(t *testing.T) {
	b := agenttest.New(t, bash("git tag asked"))
	b.Write("../opener/xdg-open", "#!/bin/sh\necho \"$1\" > ~/opening; env >> ~/opening; mv ~/opening ~/opened\n")
	b.Link("../opener/open", "xdg-open")
	cmd := b.Command("loopcode", "app")
	cmd.Env = append(cmd.Env, "PATH="+b.Path("../opener")+":"+os.Getenv("PATH"))
	link := startApp(t, cmd)
	token := filepath.Base(link)
	fetch(t, link+"api/send", `{"text": "Go"}`)
	eventually(t, "the browser was started", func() bool { _, err := os.Stat(b.Path("../opened")); return err == nil })
	eventually(t, "the model was asked", func() bool { return len(b.Model.Requests()) > 0 })

	seen := 0
	check(t, filepath.WalkDir(b.Home.Home, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil // one that has gone since holds nothing
		}
		data, _ := os.ReadFile(path)
		seen++
		if strings.Contains(string(data), token) {
			return fmt.Errorf("%s has the token", path)
		}
		return nil
	}))
	if seen == 0 || strings.Contains(b.Model.Last().Body, token) {
		t.Errorf("%d files were read; or the model was sent the token", seen)
	}

	invitation, _, _ := strings.Cut(b.Read("../opened"), "\n")
	if _, header, _ := fetch(t, invitation, ""); header.Get("Location") != "/"+token+"/" {
		t.Errorf("the browser's address leads to %q", header.Get("Location"))
	}
	if status, _, _ := fetch(t, invitation, ""); status != http.StatusUnauthorized {
		t.Errorf("used again, the browser's address gives %d", status)
	}
}
