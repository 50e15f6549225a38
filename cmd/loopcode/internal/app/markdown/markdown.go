// Package markdown turns a model's reply into a tree that a page can build
// without parsing any markup. Raw HTML in it stays text, and an image becomes a
// link, so that showing a reply loads nothing.
package markdown

import (
	"bytes"
	"net/url"
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A Node is an element or, with no Tag, a text.
type Node struct {
	Tag  Tag    `json:"tag,omitempty"`
	Text string `json:"text,omitempty"`
	// Href is an http, https or mailto address, and Start the first number of a list.
	Href     string `json:"href,omitempty"`
	Start    int    `json:"start,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// A Tag is the name of an HTML element. Each comes from this file, and none from the reply.
type Tag string

var tags = map[ast.NodeKind]Tag{
	ast.KindParagraph: "p", ast.KindBlockquote: "blockquote", ast.KindListItem: "li", ast.KindThematicBreak: "hr",
	gfm.KindStrikethrough: "del", gfm.KindTable: "table", gfm.KindTableHeader: "tr", gfm.KindTableRow: "tr",
}

// A reply over maxBytes, or nested over maxDepth, is shown as it was written.
const (
	maxBytes = 256 << 10
	maxDepth = 32
)

var parser = goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()

// Parse returns the blocks of a reply.
func Parse(reply string) []Node {
	if len(reply) <= maxBytes {
		c := converter{source: []byte(reply)}
		if nodes := c.children(parser.Parse(text.NewReader(c.source)), 0); !c.tooDeep {
			return nodes
		}
	}
	return []Node{{Tag: "pre", Text: reply}}
}

type converter struct {
	source  []byte
	tooDeep bool
}

func (c *converter) children(parent ast.Node, depth int) (nodes []Node) {
	c.tooDeep = c.tooDeep || depth > maxDepth
	for child := parent.FirstChild(); child != nil && !c.tooDeep; child = child.NextSibling() {
		nodes = append(nodes, c.convert(child, depth+1)...)
	}
	return nodes
}

func (c *converter) convert(node ast.Node, depth int) []Node {
	out := Node{Tag: tags[node.Kind()], Children: c.children(node, depth)}
	switch n := node.(type) {
	case *ast.Text:
		if out.Text = string(n.Value(c.source)); !n.IsRaw() {
			out.Text = unescape(n.Value(c.source))
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			out.Text += "\n"
		}
	case *ast.String:
		out.Text = string(n.Value)
	case *ast.RawHTML:
		out.Text = string(n.Segments.Value(c.source))
	case *ast.HTMLBlock:
		if out.Tag, out.Text = "pre", string(n.Lines().Value(c.source)); n.HasClosure() {
			out.Text += string(n.ClosureLine.Value(c.source))
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		out.Tag, out.Text = "pre", string(bytes.TrimSuffix(n.Lines().Value(c.source), []byte("\n")))
	case *ast.CodeSpan:
		out.Tag = "code"
	case *ast.Heading:
		out.Tag = []Tag{"h3", "h3", "h4"}[min(n.Level, 3)-1] // the page has the first two levels
	case *ast.Emphasis:
		out.Tag = []Tag{"em", "strong"}[n.Level-1]
	case *ast.List:
		if out.Tag = "ul"; n.IsOrdered() {
			out.Tag, out.Start = "ol", n.Start
		}
	case *gfm.TaskCheckBox:
		out.Text = map[bool]string{true: "☑ ", false: "☐ "}[n.IsChecked]
	case *gfm.TableCell:
		if out.Tag = "td"; n.Parent().Kind() == gfm.KindTableHeader {
			out.Tag = "th"
		}
	case *ast.Link:
		return link(unescape(n.Destination), out.Children)
	case *ast.Image:
		return link(unescape(n.Destination), slices.Concat([]Node{{Text: "[image: "}}, out.Children, []Node{{Text: "]"}}))
	case *ast.AutoLink:
		return link(string(n.URL(c.source)), []Node{{Text: string(n.Label(c.source))}})
	}
	if out.Tag == "" && out.Text == "" {
		return out.Children
	}
	return []Node{out}
}

// link returns the label alone unless the address is one on the web or of a mailbox.
func link(address string, label []Node) []Node {
	if u, err := url.Parse(address); err != nil || (u.Scheme != "mailto" && (u.Host == "" || (u.Scheme != "http" && u.Scheme != "https"))) {
		return label
	}
	return []Node{{Tag: "a", Href: address, Children: label}}
}

func unescape(text []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(text))))
}
