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

// The renderer decodes entities, even in code, so "&#27;" would come out as an escape character. It is given this
// placeholder for each such ampersand. The text itself cannot hold the placeholder, since Escape spells it out.
const ampersand = "\ue000"

var (
	entity    = regexp.MustCompile(`&([#a-zA-Z])`)
	hyperlink = regexp.MustCompile("\x1b\\]8;[^\a\x1b]*(\a|\x1b\\\\)")
)

// markdownParser knows neither HTML nor link definitions. The renderer would drop both, and so the <T> of Vec<T>.
var markdownParser = goldmark.New(goldmark.WithParser(parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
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
	protected := entity.ReplaceAllString(Escape(source), ampersand+"$1")
	drawn, ok := render([]byte(protected), max(width, minWidth))
	if !ok {
		return HardWrap(Plain, strings.Trim(source, "\n"), width)
	}
	drawn = strings.ReplaceAll(hyperlink.ReplaceAllString(drawn, ""), ampersand, "&")
	rows := strings.Split(Sanitize(drawn), "\n")
	for i, row := range rows {
		rows[i] = Trim(row)
	}
	drawn = strings.Trim(strings.Join(rows, "\n"), "\n")
	if drawn == "" {
		return nil
	}
	return Fold(drawn, width)
}

// typography replaces unusual spaces, and drops the joiners of emoji and some scripts. Escape would spell both out.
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
	document := markdownParser.Parse(text.NewReader(source))
	if deeperThan(document, maxDepth) {
		return "", false
	}
	// The renderer panics on some nestings, and a reply must not end the session. ok is then still false.
	defer func() { _ = recover() }()
	options := glamour.Options{WordWrap: width, Styles: markdownStyle(), InlineTableLinks: true, PreserveNewLines: true}
	nodes := util.Prioritized(glamour.NewRenderer(options), 0)
	var out bytes.Buffer
	err := renderer.NewRenderer(renderer.WithNodeRenderers(nodes)).Render(&out, source, document)
	return out.String(), err == nil
}

func deeperThan(node ast.Node, levels int) bool {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if levels == 0 || deeperThan(child, levels-1) {
			return true
		}
	}
	return false
}

// SplitComplete splits a reply that is still coming into the blocks that can no longer change, and the rest.
func SplitComplete(reply string) (complete, rest string) {
	lines := reply[:strings.LastIndexByte(reply, '\n')+1]
	if !strings.Contains(lines, "\n\n") {
		return "", reply
	}
	document := markdownParser.Parse(text.NewReader([]byte(lines)))
	for block := document.LastChild(); block != nil; block = block.PreviousSibling() {
		start := strings.LastIndexByte(lines[:max(block.Pos(), 0)], '\n') + 1
		if strings.HasSuffix(lines[:start], "\n\n") {
			return reply[:start], reply[start:]
		}
	}
	return "", reply
}
