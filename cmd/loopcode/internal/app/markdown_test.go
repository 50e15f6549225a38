package app

import (
	"fmt"
	"strings"
	"testing"
)

// outline writes an element as tag(content), and its address after an @.
func outline(nodes []node) (out string) {
	for _, n := range nodes {
		content := n.Text + outline(n.Children)
		if n.Href != "" {
			content += "@" + n.Href
		}
		if n.Tag != "" {
			content = fmt.Sprintf("%s(%s)", n.Tag, content)
		}
		out += content
	}
	return out
}

func TestParseMarkdown(t *testing.T) {
	deep, long := strings.Repeat("> ", 40)+"x", strings.Repeat("*x* ", 70_000)
	for reply, want := range map[string]string{
		"# Title\nA *b* **c** ~~d~~ `e &amp;`": "h3(Title)p(A em(b) strong(c) del(d) code(e &amp;))",
		"a &amp; \\* &#60;":                    "p(a & * <)",
		"- [x] done\n- next":                   "ul(li(☑ done)li(next))",
		"|a|\n|-|\n|b|":                        "table(tr(th(a))tr(td(b)))",
		"```go\nif a < b {":                    "pre(if a < b {)",
		"<script>x</script>":                   "pre(<script>x</script>)",
		"a <b onclick=x>c</b>":                 "p(a <b onclick=x>c</b>)",
		"[a](https://example.com/?x=1&amp;y)":  "p(a(a@https://example.com/?x=1&y))",
		"![a](https://example.com/p.png)":      "p(a([image: a]@https://example.com/p.png))",
		"[a](javascript:x) <javascript:x>":     "p(a javascript:x)",
		"[a](java&#115;cript:x) [b](data:x)":   "p(a b)",
		// An address that is relative to the page would have the token in it.
		"[a](api/stream) [b](//example.com) [c](http:api/stream)": "p(a b c)",

		deep: "pre(" + deep + ")",
		long: "pre(" + long + ")",
	} {
		if got := outline(parseMarkdown(reply)); got != want {
			t.Errorf("%.80q gave %.80q, not %.80q", reply, got, want)
		}
	}
}
