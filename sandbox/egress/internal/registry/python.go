package registry

// This file has Python's simple index, and the settings of pip and uv.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"html"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

type simpleIndex struct{}

var (
	simplePage = lazy.Regexp(`^[a-zA-Z0-9][\w.-]*/$`)
	// pythonFile finds the project's name in that of a wheel or a source archive.
	pythonFile = lazy.Regexp(`^([a-zA-Z0-9][\w.]*)-.*\.whl$|^([a-zA-Z0-9][\w.-]*)-\d.*\.(?:tar\.\w+|tgz|zip)$`)
	separators = lazy.Regexp(`[-_.]+`)
)

func (simpleIndex) reads(method, path string, query url.Values) bool {
	return method == http.MethodGet && len(query) == 0 && simplePage().MatchString(path)
}

func (simpleIndex) download(ctx context.Context, from *source, wanted *url.URL) *url.URL {
	// An index may have a file's metadata beside it, with no link of its own.
	const metadata = ".metadata"
	file := *wanted
	file.Path, file.RawPath = strings.TrimSuffix(wanted.Path, metadata), ""
	match := pythonFile().FindStringSubmatch(path.Base(file.Path))
	if match == nil || !isArchive(&file) {
		return nil
	}
	project := strings.ToLower(separators().ReplaceAllString(cmp.Or(match[1:]...), "-"))
	link := from.findLink(ctx, &file, project+"/", "application/vnd.pypi.simple.v1+html, text/html", scanAnchors)
	if link == nil || file.Path == wanted.Path {
		return link
	}
	beside := *link
	beside.Path, beside.RawPath = link.Path+metadata, link.EscapedPath()+metadata
	return &beside
}

// anchor matches a tag up to its href. It skips whole attributes, since an author writes the text of data-yanked.
var anchor = lazy.Regexp(`(?i)^a(?:\s+[\w-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'>]+))?)*?` +
	`\s+href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))`)

// scanAnchors is a linkScanner for HTML. It holds one tag in memory at a time.
func scanAnchors(page io.Reader, found func(link string) bool) {
	const maxTag = 1 << 20
	tags := bufio.NewScanner(page)
	tags.Buffer(nil, maxTag)
	tags.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '<'); end >= 0 {
			return end + 1, data[:end], nil
		}
		if atEOF {
			return 0, data, bufio.ErrFinalToken
		}
		return 0, nil, nil
	})
	for tags.Scan() {
		match := anchor().FindStringSubmatch(tags.Text())
		if match != nil && found(html.UnescapeString(cmp.Or(match[1:]...))) {
			return
		}
	}
}

// defaultIndex finds the address in the help of pip's or uv's option.
var defaultIndex = lazy.Regexp(`(?s)--index-url <\w+>.*?default:?\s+<?(https?://[^\s>)]+)`)

func (s *survey) addDefaultIndex(help string) {
	if match := defaultIndex().FindStringSubmatch(help); match != nil {
		s.add(simpleIndex{}, match[1], "")
	}
}

// isolatedPip starts pip without Python's usual set-up. After "pip install -e .", that
// set-up puts the workspace on the path for imports, and would run a sitecustomize.py from there.
const isolatedPip = `import runpy, site, sys
sys.path += [site.getusersitepackages(), *site.getsitepackages()]
runpy.run_module("pip", run_name="__main__", alter_sys=True)`

func (s *survey) pip() {
	s.locate(paths.PipFiles)
	pip := []string{"python3", "-I", "-S", "-c", isolatedPip}
	listed := s.run(append(pip, "config", "list")...)
	// Its lines are like global.index-url='URL'.
	values := map[string]string{}
	for line := range strings.Lines(listed) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " ")
	}
	setting := func(name string) string {
		return cmp.Or(values[":env:."+name], values["install."+name], values["global."+name])
	}
	for address := range strings.FieldsSeq(setting("index-url") + " " + setting("extra-index-url")) {
		s.add(simpleIndex{}, address, "")
	}
	if setting("index-url") == "" {
		s.addDefaultIndex(s.run(append(pip, "install", "--help")...))
	}
	s.useRoute(setting("proxy"), values["global.cert"])
	s.useNetrc("https", "http")
}

// uvIndexes are the settings that uv has both at the top of its file and under [pip].
type uvIndexes struct {
	Main  string   `toml:"index-url"`
	Extra []string `toml:"extra-index-url"`
}

type uvIndex struct {
	Name, URL string
	Default   bool
}

func (s *survey) uv() {
	var indexes []uvIndex
	addAll := func(addresses []string, isDefault bool) {
		for _, address := range addresses {
			index := uvIndex{URL: address, Default: isDefault && address != ""}
			if name, rest, named := strings.Cut(address, "="); named && !strings.Contains(name, "/") {
				index.Name, index.URL = name, rest
			}
			indexes = append(indexes, index)
		}
	}
	addAll(strings.Fields(s.getenv("UV_DEFAULT_INDEX")+" "+s.getenv("UV_INDEX_URL")), true)
	addAll(strings.Fields(s.getenv("UV_INDEX")+" "+s.getenv("UV_EXTRA_INDEX_URL")), false)
	for _, file := range s.locate(paths.UVFiles) {
		var config struct {
			uvIndexes
			Pip   uvIndexes
			Index []uvIndex
		}
		_, _ = toml.Decode(s.read(file), &config) // uv reports a broken file
		indexes = append(indexes, config.Index...)
		addAll([]string{config.Main}, true)
		addAll(slices.Concat(config.Extra, config.Pip.Extra, []string{config.Pip.Main}), false)
	}
	for _, index := range indexes {
		prefix := "UV_INDEX_" + variableName(index.Name)
		authorization := ""
		if password := s.getenv(prefix + "_PASSWORD"); password != "" {
			authorization = basic(s.getenv(prefix+"_USERNAME"), password)
			s.environ = append(s.environ, prefix+"_PASSWORD="+s.line.Placeholder)
		}
		s.add(simpleIndex{}, index.URL, authorization)
	}
	if !slices.ContainsFunc(indexes, func(index uvIndex) bool { return index.Default }) {
		s.addDefaultIndex(s.run("uv", "pip", "install", "--help"))
	}
	s.useNetrc("https", "http")
}

// variableName returns the name of a registry as uv and cargo write it in a variable's.
func variableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}
