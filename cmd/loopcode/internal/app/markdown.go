package app

import (
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A node is an HTML element or, with no Tag, a text.
type node struct {
	// Tag always comes from this file, never from the reply.
	Tag  string `json:"tag,omitempty"`
	Text string `json:"text,omitempty"`
	// Href is an http, https or mailto address, and Start the first number of a list.
	Href     string `json:"href,omitempty"`
	Start    int    `json:"start,omitempty"`
	Children []node `json:"children,omitempty"`
}

var tags = map[ast.NodeKind]string{
	ast.KindParagraph: "p", ast.KindBlockquote: "blockquote", ast.KindThematicBreak: "hr", ast.KindCodeSpan: "code",
	ast.KindCodeBlock: "pre", ast.KindFencedCodeBlock: "pre", ast.KindHTMLBlock: "pre",
	ast.KindList: "ul", ast.KindListItem: "li", gfm.KindStrikethrough: "del",
	gfm.KindTable: "table", gfm.KindTableHeader: "tr", gfm.KindTableRow: "tr", gfm.KindTableCell: "td",
}

// A reply that is longer or more deeply nested than this is shown as it was written.
const maxMarkdownBytes, maxMarkdownDepth = 256 << 10, 32

var markdownParser = goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()

// parseMarkdown turns a model's reply into a tree that the page can build without parsing any markup.
// Raw HTML stays text, and an image becomes a link, so that showing a reply loads nothing.
func parseMarkdown(reply string) []node {
	if len(reply) <= maxMarkdownBytes {
		c := markdownConverter{source: []byte(reply)}
		nodes := c.children(markdownParser.Parse(text.NewReader(c.source)), 0)
		if !c.tooDeep {
			return nodes
		}
	}
	return []node{{Tag: "pre", Text: reply}}
}

type markdownConverter struct {
	source  []byte
	tooDeep bool
}

func (c *markdownConverter) children(parent ast.Node, depth int) (nodes []node) {
	c.tooDeep = c.tooDeep || depth > maxMarkdownDepth
	for child := parent.FirstChild(); child != nil && !c.tooDeep; child = child.NextSibling() {
		nodes = append(nodes, c.convert(child, depth+1)...)
	}
	return nodes
}

func (c *markdownConverter) convert(from ast.Node, depth int) []node {
	out := node{Tag: tags[from.Kind()], Children: c.children(from, depth)}
	switch n := from.(type) {
	case *ast.Text:
		out.Text = string(n.Value(c.source))
		if !n.IsRaw() {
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
		out.Text = string(n.Lines().Value(c.source))
		if n.HasClosure() {
			out.Text += string(n.ClosureLine.Value(c.source))
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		out.Text = strings.TrimSuffix(string(n.Lines().Value(c.source)), "\n")
	case *ast.Heading:
		out.Tag = []string{"h3", "h3", "h4"}[min(n.Level, 3)-1] // the page itself uses h1 and h2
	case *ast.Emphasis:
		out.Tag = []string{"em", "strong"}[n.Level-1]
	case *ast.List:
		if n.IsOrdered() {
			out.Tag, out.Start = "ol", n.Start
		}
	case *gfm.TaskCheckBox:
		out.Text = map[bool]string{true: "☑ ", false: "☐ "}[n.IsChecked]
	case *gfm.TableCell:
		if n.Parent().Kind() == gfm.KindTableHeader {
			out.Tag = "th"
		}
	case *ast.Link:
		return link(unescape(n.Destination), out.Children)
	case *ast.Image:
		label := slices.Concat([]node{{Text: "[image: "}}, out.Children, []node{{Text: "]"}})
		return link(unescape(n.Destination), label)
	case *ast.AutoLink:
		return link(string(n.URL(c.source)), []node{{Text: string(n.Label(c.source))}})
	}
	if out.Tag == "" && out.Text == "" {
		return out.Children
	}
	return []node{out}
}

// link returns the label alone, unless the address is an absolute http, https or mailto URL.
func link(address string, label []node) []node {
	u, err := url.Parse(address)
	if err != nil {
		return label
	}
	onTheWeb := (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if !onTheWeb && u.Scheme != "mailto" {
		return label
	}
	return []node{{Tag: "a", Href: address, Children: label}}
}

func unescape(text []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(text))))
}
