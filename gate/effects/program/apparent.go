package program

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file says what a command appears to do, by convention alone. It informs
// the reviewer, and no verdict of the gate's rests on it.

// DryRun returns the option by which a command usually changes nothing, or "".
func DryRun(args []Word) (option string) {
	name := path.Base(args[0].Text)
	spellings := "--dry-run --dryrun --dry_run --what-if --whatif -WhatIf --noop --simulate --pretend"
	switch {
	case listed("rsync make", name):
		spellings += " -n"
	case name == "ansible-playbook":
		spellings += " --check -C"
	case listed("apt apt-get", name):
		spellings += " -s"
	}
	for _, arg := range args[1:] {
		given, value, _ := strings.Cut(arg.Text, "=")
		switch {
		case arg.Text == "--":
			return option
		case !arg.Known() || given == "--no-dry-run":
			return "" // it may switch the dry run off again
		case listed(spellings, given) && (value == "" || listed("true client server", value)):
			option = arg.Text
		case listed(spellings, given):
			option = ""
		}
	}
	return option
}

const (
	addressPattern = `([a-zA-Z][\w+]*)://(?:[^\s/?#]*@)?(\[[\w:.]+\]|[^\s/?#:'"\\,;)]+)`
	loginPattern   = `^(?:[^\s@/]+@([\w.-]+)(?::|$)|([\w.-]*[a-zA-Z][\w.-]*):|([a-zA-Z][\w-]*(?:\.[\w-]+)+|\d+(?:\.\d+){3})$)`
)

// The patterns are compiled on first use, as most runs never need them.
var (
	compilePatterns            sync.Once
	addressRegexp, loginRegexp *regexp.Regexp
)

// Destinations returns the hosts that a command's words seem to name, and the
// buckets, each with its scheme.
func Destinations(args []Word) (hosts []string) {
	compilePatterns.Do(func() {
		addressRegexp, loginRegexp = regexp.MustCompile(addressPattern), regexp.MustCompile(loginPattern)
	})
	name := path.Base(args[0].Text)
	copies, logsIn := listed("scp rsync", name), listed("ssh sftp mosh ssh-copy-id", name)
	for i, arg := range args[1:] {
		addresses := addressRegexp.FindAllStringSubmatch(arg.Text, -1)
		for _, match := range addresses {
			if host := strings.Trim(match[2], "[]"); listed("s3 gs az r2", match[1]) {
				hosts = append(hosts, match[1]+"://"+host)
			} else if match[1] != "file" {
				hosts = append(hosts, host)
			}
		}
		if before := args[i].Text; addresses == nil && (copies || logsIn) && !listed("-i -o -F -e -L -R", before) {
			if match := loginRegexp.FindStringSubmatch(arg.Text); match != nil && (match[3] == "" || logsIn) {
				hosts, logsIn = append(hosts, strings.Join(match[1:], "")), false
			}
		}
	}
	return slices.DeleteFunc(hosts, func(host string) bool { return strings.Contains(host, Hole) })
}
