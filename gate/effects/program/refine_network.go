package program

import (
	"net/url"
	"path"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
)

// connect records a connection to an address, with or without a scheme. A hostname that cannot be told is recorded as
// "", which no list of domains covers.
func (c *call) connect(address Word) {
	if hostname := hostnameOf(address); !netguard.Loopback(hostname) {
		c.Needs |= action.Network
		c.Hostnames = append(c.Hostnames, hostname)
	}
}

// hostnameOf returns the hostname in an address, or "" if an unknown part of the word could change it.
func hostnameOf(address Word) string {
	text := address.Start()
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	scheme, authority, _ := strings.Cut(text, "://")
	end := strings.IndexAny(authority, "/?#")
	if end >= 0 {
		authority = authority[:end]
	}
	onlyPortUnknown := address.Shape == Number && strings.HasSuffix(authority, ":")
	certain := address.Known() || onlyPortUnknown || (end >= 0 && address.Shape != Spread)
	parsed, err := url.Parse(scheme + "://" + authority)
	if err != nil || !certain {
		return ""
	}
	return parsed.Hostname()
}

func curl(c *call) {
	for _, address := range append(wordsOf(c.operands), c.valuesOf("--url -x --proxy")...) {
		const scheme = "file:"
		switch {
		case len(address.Text) > len(scheme) && strings.EqualFold(address.Text[:len(scheme)], scheme):
			c.addFile(fileURLPath(address), Read)
		case allDigits(address.Text) && len(c.operands) > 1: // the value of an unlisted option
		default:
			c.connect(address)
			if c.has("-O --remote-name --remote-name-all") {
				c.download(address, "--output-dir")
			}
		}
	}
	// These send a file when their value has the form @file, name=@file or name=<file.
	const maySendFile = `-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header -w
		--write-out --url-query --variable`
	for _, value := range c.valuesOf(maySendFile) {
		name, file, ok := strings.Cut(strings.Replace(value.Text, "=<", "=@", 1), "@")
		if ok && !strings.ContainsAny(name, `:{" `) {
			file, _, _ = strings.Cut(file, ";")
			c.addFile(value.withText(file), Read)
		}
	}
	for _, jar := range c.valuesOf("-b --cookie") {
		if !strings.Contains(jar.Text, "=") {
			c.addFile(jar, Read)
		}
	}
	if c.has("-K --config --resolve --connect-to") {
		c.connect(Unknown(Single))
	}
	c.needsHostWith("-n --netrc --netrc-optional --unix-socket --abstract-unix-socket")
}

func fileURLPath(address Word) Word {
	parsed, err := url.Parse(address.Text)
	if err != nil || !address.Known() {
		return Unknown(Single)
	}
	return Lit(parsed.Path)
}

// download records a write to the file that is named after the end of an address, in the directory that one of
// dirOptions gives.
func (c *call) download(address Word, dirOptions string) {
	name, _, _ := strings.Cut(address.Text, "?")
	file := address.withText(path.Base(name))
	for _, dir := range c.valuesOf(dirOptions) {
		file = file.under(dir)
	}
	c.addFile(file, Write)
}

func wget(c *call) {
	for _, o := range c.operands {
		c.connect(o.Word)
		if !c.has("-O --output-document --spider") {
			c.download(o.Word, "-P --directory-prefix")
		}
	}
	if c.has("-i --input-file -e --execute") {
		c.connect(Unknown(Single))
	}
}

// connectsToFirstOperand is for programs such as nc and httpie. An HTTP method may come before the address, and one
// that starts with a colon is a local port.
func connectsToFirstOperand(c *call) {
	for _, o := range c.operands {
		if !listed("GET POST PUT PATCH DELETE HEAD", o.Text) {
			if !strings.HasPrefix(o.Text, ":") && !c.has("-l") {
				c.connect(o.Word)
			}
			break
		}
	}
	c.addOperands(c.operands, Named)
}

// databaseClient connects to the hostname in an option or a URL. With neither it uses a socket or a port of this
// machine, and has no need.
func databaseClient(c *call) {
	for _, hostname := range c.valuesOf("-h --host") {
		if !strings.HasPrefix(hostname.Text, "/") {
			c.connect(hostname)
		}
	}
	for _, address := range append(wordsOf(c.operands), c.valuesOf("-u -d --uri --dbname")...) {
		if strings.Contains(address.Text, "://") && !strings.Contains(address.Text, ":///") {
			c.connect(address)
		}
	}
}
