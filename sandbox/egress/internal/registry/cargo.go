package registry

// This file has cargo's sparse index, and cargo's settings.

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

type sparseIndex struct{}

var sparseRead = lazy.Regexp(`^(config\.json|(1|2|3/[\w-]|[\w-]{2}/[\w-]{2})/[\w-]+)$`)

func (sparseIndex) reads(method, path string, query url.Values) bool {
	return method == http.MethodGet && len(query) == 0 && sparseRead().MatchString(path)
}

// A sparseConfig is where the index says that its crates and its search are. No package's author has a say in it.
type sparseConfig struct {
	crates *regexp.Regexp
	search string
}

func (sparseIndex) download(ctx context.Context, from *source, wanted *url.URL) *url.URL {
	known, ok := from.lookedUp.Load(sparseIndex{})
	if !ok {
		page, _ := from.lookUp(ctx, "config.json", "application/json")
		if page == nil {
			return nil
		}
		defer page.Close()
		known, _ = from.lookedUp.LoadOrStore(sparseIndex{}, parseSparseConfig(page))
	}
	config := known.(sparseConfig)
	address, _, _ := strings.Cut(wanted.String(), "?")
	isSearch := address == config.search && onlyKeys(wanted.Query(), "q", "per_page")
	if isSearch || (config.crates != nil && config.crates.MatchString(wanted.String())) {
		return wanted
	}
	return nil
}

func parseSparseConfig(page io.Reader) sparseConfig {
	const maxSize = 64 << 10
	var file struct{ DL, API string }
	_ = json.NewDecoder(io.LimitReader(page, maxSize)).Decode(&file) // a broken one names no address
	if !strings.Contains(file.DL, "{") {
		file.DL += "/{crate}/{version}/download"
	}
	var config sparseConfig
	if api, ok := parseRegistry(sparseIndex{}, file.API); ok {
		config.search = api.base.String() + "api/v1/crates"
	}
	// The host must be fixed. A marker in it does not parse.
	scheme, rest, _ := strings.Cut(file.DL, "://")
	host, template, _ := strings.Cut(rest, "/")
	origin, ok := parseRegistry(sparseIndex{}, scheme+"://"+host)
	if !ok {
		return config
	}
	markers := strings.NewReplacer(`\{crate\}`, `[\w-]+`, `\{version\}`, `\d(?:[\w.+-]|%2[Bb])*`,
		`\{prefix\}`, `[\w-]{1,2}(?:/[\w-]{1,2})?`, `\{lowerprefix\}`, `[\w-]{1,2}(?:/[\w-]{1,2})?`,
		`\{sha256-checksum\}`, `[0-9a-f]{64}`)
	config.crates, _ = regexp.Compile("^" + markers.Replace(regexp.QuoteMeta(origin.base.String()+template)) + "$")
	return config
}

func (s *survey) cargo() {
	type source struct {
		Registry    string
		ReplaceWith string `toml:"replace-with"`
	}
	addresses, tokens := map[string]string{}, map[string]string{}
	replaced := false
	for _, file := range s.locate(paths.CargoFiles) {
		var config struct {
			Source     map[string]source
			Registries map[string]struct{ Index, Token string }
			HTTP       struct{ Proxy, CAInfo string }
		}
		_, _ = toml.Decode(s.read(file), &config) // cargo reports a broken file
		for name, source := range config.Source {
			addresses["source "+name] = source.Registry
		}
		for name, registry := range config.Registries {
			name = variableName(name)
			addresses[name] = cmp.Or(registry.Index, addresses[name])
			tokens[name] = cmp.Or(registry.Token, tokens[name])
		}
		replaced = replaced || config.Source["crates-io"].ReplaceWith != ""
		s.useRoute(config.HTTP.Proxy, config.HTTP.CAInfo)
	}
	const prefix = "CARGO_REGISTRIES_"
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, "_INDEX") {
			addresses[strings.TrimSuffix(name[len(prefix):], "_INDEX")] = value
		}
	}
	for name, address := range addresses {
		address, sparse := strings.CutPrefix(address, "sparse+")
		if !sparse {
			continue
		}
		token := cmp.Or(s.getenv(prefix+name+"_TOKEN"), tokens[name])
		s.add(sparseIndex{}, address, token)
		if token != "" { // cargo asks a private registry for nothing unless it has some token
			s.environ = append(s.environ, prefix+name+"_TOKEN="+s.line.Placeholder,
				prefix+name+"_CREDENTIAL_PROVIDER=cargo:token")
		}
	}
	if !replaced {
		s.addAsked(sparseIndex{}, "config.json",
			"CARGO_HOME=DIR", "CARGO_NET_RETRY=0", "cargo", "search", "loopsh", "--registry", "crates-io")
	}
}
