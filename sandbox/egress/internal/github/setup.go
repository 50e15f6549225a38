package github

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/githubapi"
	"loopsh/sandbox/egress/internal/service"
)

func quietGH() []string {
	return []string{
		"GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1", "GH_NO_EXTENSION_UPDATE_NOTIFIER=1", "GH_PROMPT_DISABLED=1",
		"GH_PAGER=cat",
	}
}

// setUpGH makes the settings and variables of the line's gh. The folder is the line's own and read-only,
// so nothing can plant an alias there. It names the person's hosts, by which gh knows their remotes.
// bySocket has gh send plain HTTP to a socket in that folder, in place of using the proxy's port.
func (g *gitHub) setUpGH(line *service.Line, bySocket bool) error {
	const folder, socket = "gh", "gh.sock"
	g.environ = append(quietGH(), "GH_CONFIG_DIR="+filepath.Join(line.FolderInside, folder))
	config := configOf(line)
	for _, s := range g.servers {
		// With GH_TOKEN set, gh would count github.com among the hosts of a person who has only others.
		variable := tokenVariable(s.access.Host)
		onlyOthers := len(config.Hosts) > 0 && !slices.Contains(config.Hosts, githubapi.DotCom)
		if variable != "GH_TOKEN" || !onlyOthers || givenToken(config, s.access.Host) != "" {
			g.environ = append(g.environ, variable+"="+line.Placeholder)
		}
	}
	if err := g.setUpSSHAliases(line); err != nil {
		return err
	}

	protocol := cmp.Or(config.Protocols[""], "https")
	settings := fmt.Sprintf("version: \"1\"\ngit_protocol: %s\naliases:\n  co: pr checkout\n", protocol)
	if bySocket {
		if err := g.listen(line, filepath.Join(line.Folder, socket)); err != nil {
			return err
		}
		settings += fmt.Sprintf("http_unix_socket: %q\n", filepath.Join(line.FolderInside, socket))
	}
	var hosts strings.Builder
	for _, host := range config.Hosts {
		fmt.Fprintf(&hosts, "%q:\n  git_protocol: %s\n  user: %q\n  oauth_token: %q\n",
			host, cmp.Or(config.Protocols[host], protocol), config.Users[host], line.Placeholder)
	}
	dir := filepath.Join(line.Folder, folder)
	return cmp.Or(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "config.yml"), []byte(settings), 0o600),
		os.WriteFile(filepath.Join(dir, "hosts.yml"), []byte(hosts.String()), 0o600))
}

// setUpSSHAliases lets gh find the server of a remote such as git@work:acme/app. gh asks "ssh -G work" for it,
// and the sandbox hides ssh's settings. So a script comes first on PATH, and passes any other call on.
func (g *gitHub) setUpSSHAliases(line *service.Line) error {
	var script strings.Builder
	for _, s := range g.servers {
		for _, alias := range s.access.SSHAliases {
			fmt.Fprintf(&script, "[ \"$*\" = %s ] && echo %s && exit\n",
				git.Quote("-G "+alias), git.Quote("hostname "+s.access.Host))
		}
	}
	if script.Len() == 0 {
		return nil
	}
	dir, inside := filepath.Join(line.Folder, "gh-bin"), filepath.Join(line.FolderInside, "gh-bin")
	g.environ = append(g.environ, "PATH="+inside)
	text := fmt.Sprintf("#!/bin/sh\n%sPATH=${PATH##*/gh-bin:}\nexec ssh \"$@\"\n", &script)
	return cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "ssh"), []byte(text), 0o700))
}

// listen serves the line's APIs, and nothing else, on a socket until the line ends.
func (g *gitHub) listen(line *service.Line, path string) error {
	listener, err := net.Listen("unix", path)
	if err != nil {
		return fmt.Errorf("cannot make the socket for gh: %w", err)
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Scheme, r.URL.Host = "https", r.Host
			if !g.Serve(w, r) {
				const reason = "it is not the API of a GitHub that this line may use"
				line.Record(action.Contact{Host: r.Host, Refused: reason})
				writeJSON(w, http.StatusForbidden, message{"loopsh: refused " + r.Host + ": " + reason})
			}
		}),
	}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	context.AfterFunc(line.Context, func() { _ = server.Close() })
	return nil
}
