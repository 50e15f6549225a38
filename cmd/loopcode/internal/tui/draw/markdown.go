package draw

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Past these limits Markdown is shown as it was written, since drawing it would stall the keyboard.
const maxMarkdown, maxDepth = 32 << 10, 20

// The renderer decodes entities, even in code, so "&#27;" would come out as an
// escape. It gets standIn for each such ampersand. Escape lets no standIn through.
const standIn = "\ue000"

var (
	entity    = regexp.MustCompile(`&([#a-zA-Z])`)
	hyperlink = regexp.MustCompile("\x1b\\]8;[^\a\x1b]*(\a|\x1b\\\\)")
)

// reader knows neither HTML nor link definitions. The renderer would drop both, and with them the <T> of Vec<T>.
var reader = goldmark.New(goldmark.WithParser(parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500),
	),
)), goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()

// Markdown draws a reply, or some of its blocks. A link shows its address, and cannot be clicked.
func Markdown(source string, width int) []string {
	source = strings.Map(typography, strings.ReplaceAll(source, "\r\n", "\n"))
	drawn, ok := render([]byte(entity.ReplaceAllString(Escape(source), standIn+"$1")), max(width, narrowest))
	if !ok {
		return Exact(Plain, strings.Trim(source, "\n"), width)
	}
	rows := strings.Split(Guard(strings.ReplaceAll(hyperlink.ReplaceAllString(drawn, ""), standIn, "&")), "\n")
	for i, row := range rows {
		rows[i] = Trim(row)
	}
	if drawn = strings.Trim(strings.Join(rows, "\n"), "\n"); drawn == "" {
		return nil
	}
	return Fold(drawn, width)
}

// typography spares prose the escapes for odd spaces, and for the joiners in emoji and some scripts.
func typography(r rune) rune {
	switch {
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Join_Control, r):
		return -1
	}
	return r
}

func render(source []byte, width int) (drawn string, ok bool) {
	if len(source) > maxMarkdown {
		return "", false
	}
	document := reader.Parse(text.NewReader(source))
	if deeper(document, maxDepth) {
		return "", false
	}
	// The renderer panics on some nestings, and a reply must not end the session.
	defer func() { ok = recover() == nil && ok }()
	painter := glamour.NewRenderer(glamour.Options{WordWrap: width, Styles: markdownStyle(), InlineTableLinks: true, PreserveNewLines: true})
	var out bytes.Buffer
	err := renderer.NewRenderer(renderer.WithNodeRenderers(util.Prioritized(painter, 0))).Render(&out, source, document)
	return out.String(), err == nil
}

func deeper(node ast.Node, levels int) bool {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if levels == 0 || deeper(child, levels-1) {
			return true
		}
	}
	return false
}

// Settled splits a reply that is still coming into the blocks that are whole, and the rest.
func Settled(reply string) (whole, rest string) {
	lines := reply[:strings.LastIndexByte(reply, '\n')+1]
	if !strings.Contains(lines, "\n\n") {
		return "", reply
	}
	for block := reader.Parse(text.NewReader([]byte(lines))).LastChild(); block != nil; block = block.PreviousSibling() {
		start := strings.LastIndexByte(lines[:max(block.Pos(), 0)], '\n') + 1
		if strings.HasSuffix(lines[:start], "\n\n") {
			return reply[:start], reply[start:]
		}
	}
	return "", reply
}
