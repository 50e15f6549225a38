package program

import (
	"path"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// This file guesses what a command does from common conventions. The guesses are shown to the reviewer. No verdict of
// the gate's own depends on them.

// DryRun returns the option with which a command usually changes nothing, or "".
func DryRun(args []Word) (option string) {
	dryRunOptions := "--dry-run --dryrun --dry_run --what-if --whatif -WhatIf --noop --simulate --pretend"
	switch path.Base(args[0].Text) {
	case "rsync", "make":
		dryRunOptions += " -n"
	case "ansible-playbook":
		dryRunOptions += " --check -C"
	case "apt", "apt-get":
		dryRunOptions += " -s"
	}
	for _, arg := range args[1:] {
		name, value, _ := strings.Cut(arg.Text, "=")
		switch {
		case arg.Text == "--":
			return option
		case !arg.Known() || name == "--no-dry-run":
			return "" // it may switch the dry run off again
		case listed(dryRunOptions, name) && (value == "" || listed("true client server", value)):
			option = arg.Text
		case listed(dryRunOptions, name):
			option = ""
		}
	}
	return option
}

var (
	// urlPattern captures a URL's scheme and hostname.
	urlPattern = lazy.Regexp(`([a-zA-Z][\w+]*)://(?:[^\s/?#]*@)?(\[[\w:.]+\]|[^\s/?#:'"\\,;)]+)`)
	// sshTargetPattern captures the hostname in one of three groups.
	sshTargetPattern = lazy.Regexp(`^(?:[^\s@/]+@([\w.-]+)(?::|$)` + // user@name
		`|([\w.-]*[a-zA-Z][\w.-]*):` + // name:path
		`|([a-zA-Z][\w-]*(?:\.[\w-]+)+|\d+(?:\.\d+){3})$)`) // a dotted name or an IP address alone
)

// Destinations returns the hostnames that a command's words seem to name, and the storage buckets with their schemes.
func Destinations(args []Word) []string {
	var found []string
	name := path.Base(args[0].Text)
	copies := listed("scp rsync", name)
	logsIn := listed("ssh sftp mosh ssh-copy-id", name)
	for i := 1; i < len(args); i++ {
		urls := urlPattern().FindAllStringSubmatch(args[i].Text, -1)
		for _, match := range urls {
			scheme, hostname := match[1], strings.Trim(match[2], "[]")
			if listed("s3 gs az r2", scheme) {
				found = append(found, scheme+"://"+hostname)
			} else if scheme != "file" {
				found = append(found, hostname)
			}
		}
		isOptionValue := listed("-i -o -F -e -L -R", args[i-1].Text)
		if urls != nil || isOptionValue || (!copies && !logsIn) {
			continue
		}
		// To scp and rsync, a dotted name alone is a local file.
		if match := sshTargetPattern().FindStringSubmatch(args[i].Text); match != nil && (match[3] == "" || logsIn) {
			found = append(found, strings.Join(match[1:], ""))
			logsIn = false // the later words are the remote command
		}
	}
	return slices.DeleteFunc(found, func(name string) bool { return strings.Contains(name, Hole) })
}
