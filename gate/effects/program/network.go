package program

import (
	"net/url"
	"path"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
)

// connect records a connection to an address, with or without a scheme. A host
// that cannot be told is recorded as "", which no list of domains covers.
func (c *call) connect(address Word) {
	text := address.Start()
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	_, authority, _ := strings.Cut(text, "://")
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		text = text[:len(text)-len(authority)+end]
	} else if !address.Known() && (address.Shape > Number || !strings.HasSuffix(text, ":")) {
		text = ""
	}
	host := ""
	if parsed, err := url.Parse(text); err == nil && address.Shape != Spread {
		host = parsed.Hostname()
	}
	if !netguard.Loopback(host) {
		c.Needs |= action.Network
		c.Hostnames = append(c.Hostnames, host)
	}
}

func curl(c *call) {
	for _, address := range append(words(c.operands), c.valuesOf("--url -x --proxy")...) {
		if len(address.Text) > 5 && strings.EqualFold(address.Text[:5], "file:") {
			if file, err := url.Parse(address.Text); err == nil && address.Known() {
				c.file(Lit(file.Path), Read)
			} else {
				c.file(Unknown(Single), Read)
			}
			continue
		}
		if strings.Trim(address.Text, "0123456789") == "" && len(c.operands) > 1 {
			continue // the value of an option that we do not list
		}
		c.connect(address)
		if c.has("-O --remote-name --remote-name-all") {
			c.download(address, "--output-dir")
		}
	}
	for _, value := range c.valuesOf("-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header -w --write-out --url-query --variable") {
		if name, file, ok := strings.Cut(strings.Replace(value.Text, "=<", "=@", 1), "@"); ok && !strings.ContainsAny(name, `:{" `) {
			file, _, _ = strings.Cut(file, ";")
			c.file(Word{Text: file, Shape: value.Shape}, Read)
		}
	}
	for _, jar := range c.valuesOf("-b --cookie") {
		if !strings.Contains(jar.Text, "=") {
			c.file(jar, Read)
		}
	}
	if c.has("-K --config --resolve --connect-to") {
		c.connect(Unknown(Single))
	}
	if c.has("-n --netrc --netrc-optional --unix-socket --abstract-unix-socket") {
		c.Needs |= action.Host
	}
}

// download records the file that is named after the end of an address.
func (c *call) download(address Word, folderOptions string) {
	name, _, _ := strings.Cut(address.Text, "?")
	file := Word{Text: path.Base(name), Shape: address.Shape}
	for _, folder := range c.valuesOf(folderOptions) {
		file = under(folder, file)
	}
	c.file(file, Write)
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

// firstIsHost is for programs whose first operand, after any HTTP method, is where they connect.
func firstIsHost(c *call) {
	for _, o := range c.operands {
		if !listed("GET POST PUT PATCH DELETE HEAD", o.Text) {
			if !strings.HasPrefix(o.Text, ":") && !c.has("-l") {
				c.connect(o.Word)
			}
			break
		}
	}
	c.assign(c.operands, Named)
}

// database connects to the host in an option or a URL. With neither it uses a
// socket or a port of this machine, and the line shows no need.
func database(c *call) {
	for _, host := range c.valuesOf("-h --host") {
		if !strings.HasPrefix(host.Text, "/") {
			c.connect(host)
		}
	}
	for _, address := range append(words(c.operands), c.valuesOf("-u -d --uri --dbname")...) {
		if strings.Contains(address.Text, "://") && !strings.Contains(address.Text, ":///") {
			c.connect(address)
		}
	}
}
