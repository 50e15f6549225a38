package tools

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// pageText returns HTML as Markdown, and other text as it is.
func pageText(ctx context.Context, body []byte, contentType string, address *url.URL) (string, error) {
	kind, _, _ := mime.ParseMediaType(contentType)
	if kind == "" {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(body))
	}
	text := string(body)
	// The library looks at the first kilobyte only, and takes plain ASCII there for Windows-1252.
	if encoding, _, certain := charset.DetermineEncoding(body, contentType); certain || !utf8.Valid(body) {
		var err error
		text, err = encoding.NewDecoder().String(text)
		if err != nil {
			return "", err
		}
	}
	text = strings.TrimPrefix(text, byteOrderMark)
	switch {
	case kind == "text/html" || kind == "application/xhtml+xml":
		return htmlToMarkdown(ctx, text, address)
	case kind == "application/pdf" || strings.Contains(text, "\x00"):
		return "", fmt.Errorf("the page is %s, not text: download it with curl in Bash", kind)
	}
	return text, nil
}

func htmlToMarkdown(ctx context.Context, text string, address *url.URL) (string, error) {
	document, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return "", fmt.Errorf("the page cannot be read as HTML: %w", err)
	}
	cleaner := htmlCleaner{address: address}
	cleaner.clean(document, 0)
	tables := table.NewTablePlugin(
		table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
	)
	plugins := converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(), tables,
	)
	var out []byte
	done := make(chan error, 1)
	go func() { // the converter cannot be interrupted
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the page cannot be made into Markdown: %v", cause)
			}
		}()
		var err error
		out, err = converter.NewConverter(plugins).ConvertNode(document)
		done <- err
	}()
	select {
	case err := <-done:
		return string(out), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// An htmlCleaner makes a document's links absolute, and limits the nesting,
// tables and links by which a small page could become a huge Markdown text.
type htmlCleaner struct {
	address *url.URL
	// linkBytes and cells are the totals so far.
	linkBytes, cells int
}

const (
	maxIndents = 12
	maxSpan    = 20
	maxCells   = 500_000
)

func (c *htmlCleaner) clean(n *html.Node, indents int) {
	if n.Type == html.ElementNode {
		switch n.Data {
		case "svg", "template", "select":
			n.FirstChild, n.LastChild = nil, nil
		case "blockquote", "ul", "ol", "table":
			indents++
			if indents > maxIndents || (n.Data == "table" && !c.reserveCells(n)) {
				n.Data, n.DataAtom = "div", 0
			}
		}
		for i, a := range n.Attr {
			switch a.Key {
			case "href", "src":
				n.Attr[i].Val = c.absolute(a.Val)
			case "colspan", "rowspan":
				n.Attr[i].Val = strconv.Itoa(span(n, a.Key))
			}
		}
	}
	for child := range n.ChildNodes() {
		c.clean(child, indents)
	}
}

func (c *htmlCleaner) absolute(link string) string {
	if strings.HasPrefix(link, "#") {
		return link
	}
	whole, err := c.address.Parse(strings.TrimSpace(link))
	if err != nil || whole.Scheme == "data" || whole.Scheme == "javascript" || c.linkBytes > maxBody {
		return ""
	}
	link = whole.String()
	c.linkBytes += len(link)
	return link
}

// reserveCells counts a table's cells, with every row as wide as the widest, and reports whether they fit in maxCells.
func (c *htmlCleaner) reserveCells(table *html.Node) bool {
	rows, widest, width, tallest := 0, 0, 0, 1
	for n := range table.Descendants() {
		switch n.Data {
		case "tr":
			rows++
			width = 0
		case "td", "th":
			width += span(n, "colspan")
			widest = max(widest, width)
			tallest = max(tallest, span(n, "rowspan"))
		}
	}
	cells := rows * widest * tallest
	if c.cells+cells > maxCells {
		return false
	}
	c.cells += cells
	return true
}

func span(n *html.Node, key string) int {
	at := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
	if at < 0 {
		return 1
	}
	number, _ := strconv.Atoi(n.Attr[at].Val) // a browser takes anything else for 1
	return min(max(number, 1), maxSpan)
}
