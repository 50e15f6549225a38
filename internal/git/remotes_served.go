package git

// This file tells which remotes the proxy can serve.

import (
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
)

// Serves reports whether the settings let t reach the remote with nothing but the proxy.
func (s RemoteState) Serves(t Transfer, remote Remote) bool {
	address, ok := ParseAddress(remote.URL)
	key := "remote." + remote.Name + "."
	obstacles := []string{key + "vcs", key + "uploadpack", key + "proxy", key + "lfsurl", key + "lfspushurl", "lfs.url"}
	if t.Kind == Pushing {
		obstacles = append(obstacles, key+"receivepack", "push.gpgsign", "push.pushoption", "lfs.pushurl")
		recurses := s.value("push.recursesubmodules")
		ok = ok && recurses != "on-demand" && recurses != "only"
	}
	if ssh := s.Settings.Get("core.sshcommand"); address.Scheme == "ssh" && ssh.Key != "" {
		// The proxy runs only the user's own command.
		ok = ok && ssh.File != "" && !strings.Contains(ssh.File, "/"+DotGit+"/")
	}
	return ok && !s.Settings.needsGitsOwnHTTP(address) && !slices.ContainsFunc(obstacles, func(key string) bool {
		on, isBoolean := s.Settings.Get(key).Boolean()
		return on || !isBoolean
	})
}

// needsGitsOwnHTTP reports whether the settings for an address's host have git connect in a way that the proxy cannot.
func (all Settings) needsGitsOwnHTTP(address Address) bool {
	return address.Scheme != "ssh" && slices.ContainsFunc(all, func(s Setting) bool {
		scope, scoped := s.Subsection()
		if s.Section() != "http" || (scoped && !hostMatches(scope, address.Host)) {
			return false
		}
		on, isBoolean := s.Boolean()
		switch s.Name() {
		case "sslverify":
			return isBoolean && !on
		case "sslcert", "pinnedpubkey", "curloptresolve":
			return s.Value != ""
		case "cookiefile", "emptyauth": // most hosts do without these
			return scoped && (on || !isBoolean)
		}
		return false
	})
}

// hostMatches reports whether the URL in a key such as http.URL.sslCert is for a host.
func hostMatches(scope, host string) bool {
	u, err := url.Parse(scope)
	if err != nil {
		return false
	}
	matches, _ := path.Match(strings.ToLower(u.Hostname()), host)
	return matches
}

// NamesLFSServer reports whether the work tree's .lfsconfig may send Git LFS to another server than the remote.
func (s RemoteState) NamesLFSServer() bool {
	return s.Top != "" && strings.Contains(strings.ToLower(readSmallFile(filepath.Join(s.Top, ".lfsconfig"))), "url")
}

// readSmallFile returns the start of a regular file, or "".
func readSmallFile(path string) string {
	file, _, err := fsutil.OpenRegular(path, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(text)
}
