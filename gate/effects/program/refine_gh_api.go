package program

import (
	"encoding/json"
	"slices"
	"strings"

	"loopsh/internal/githubapi"
)

// forgeAPI describes "glab api", and a call of "gh api" that has options in front of its command.
func forgeAPI(c *call) {
	markDeletion(c)
	addFieldFiles(c, c.valuesOf("-F --field"))
}

func markDeletion(c *call) {
	if method := c.lastValue("-X --method", ""); strings.EqualFold(method, "DELETE") {
		c.Irreversible = method
	}
}

// addFieldFiles reads the files that are sent for -F name=@file.
func addFieldFiles(c *call, fields []Word) {
	for _, field := range fields {
		if _, value, _ := cutGHField(field); strings.HasPrefix(value.Text, "@") {
			c.addFile(value.from(1), Read)
		}
	}
}

// cutGHField splits the value of -f or -F.
func cutGHField(field Word) (name string, value Word, ok bool) {
	name, text, ok := strings.Cut(field.Text, "=")
	value = field.withText(text)
	if !strings.Contains(text, Hole) {
		value.Shape = Known
	}
	return name, value, ok
}

// A ghParameter is a parameter of a request.
type ghParameter struct {
	name  string
	value Word
	// typed is set for -F, in whose value gh fills its placeholders.
	typed bool
}

// fields returns the parameters of "gh api". One that comes from a file is unknown.
func (g *GHCall) fields() []ghParameter {
	var fields []ghParameter
	for _, o := range g.Options {
		if !listed("--field --raw-field", o.Name) {
			continue
		}
		f := ghParameter{typed: o.Name == "--field"}
		f.name, f.value, _ = cutGHField(o.Value)
		if f.typed && strings.HasPrefix(f.value.Text, "@") {
			f.value = g.contentOf(f.value.from(1))
		}
		fields = append(fields, f)
	}
	return fields
}

// contentOf returns what is known of a file that gh reads, which is only what the line gives it as standard input.
func (g *GHCall) contentOf(file Word) Word {
	if file.Text == "-" && g.Stdin.Redirected {
		return g.Stdin.Text
	}
	return Unknown(Single)
}

// findRequest sets Request, and the host that a full URL names. It reports whether the address is one of GitHub's API.
func (g *GHCall) findRequest() bool {
	if len(g.Operands) == 0 {
		g.Request = &GHRequest{Method: Lit("GET")} // gh only prints its usage
		return true
	}
	host, path, isAPI := cutGHEndpoint(g.Operands[0])
	if host != "" {
		g.Target.Host = host
	}
	r := &GHRequest{Method: Lit("GET"), Path: path, GraphQL: path.Text == "graphql"}
	if g.Has("--field --raw-field --input") {
		r.Method = Lit("POST")
	}
	if method, given := g.Last("--method"); given {
		r.Method = method.withText(strings.ToUpper(method.Text))
	}
	if r.GraphQL {
		r.Query, _ = g.operation()
	}
	if rest, ok := strings.CutPrefix(path.Text, "repos/"); ok && !hasAnyPrefix(rest, "{owner}/", ":owner/") {
		rest, _, _ = strings.Cut(rest, "?")
		parts := strings.SplitN(rest, "/", 3)
		named := ParseGHRepo(path.withText(strings.Join(parts[:min(2, len(parts))], "/")))
		g.Target.Name, g.Target.Unknown = named.Name, named.Unknown
	}
	g.Request = r
	return isAPI
}

// cutGHEndpoint splits the operand of "gh api" into the server, if it is a URL, and the path within the API.
func cutGHEndpoint(endpoint Word) (host string, path Word, isAPI bool) {
	if !strings.Contains(endpoint.Text, "://") {
		return "", endpoint.withText(strings.TrimPrefix(endpoint.Text, "/")), true
	}
	rest, secure := strings.CutPrefix(endpoint.Text, "https://")
	named, rest, _ := strings.Cut(rest, "/")
	host = GHHost(named)
	switch {
	case !secure || strings.ContainsAny(named, Hole+"@"):
	case githubapi.Hosted(host):
		isAPI = strings.EqualFold(named, "api."+host)
	case rest == "api/graphql":
		rest, isAPI = "graphql", true
	default:
		rest, isAPI = strings.CutPrefix(rest, "api/v3/")
	}
	return host, endpoint.withText(rest), isAPI
}

// operation returns the text of a GraphQL request, and its variables.
func (g *GHCall) operation() (query Word, variables []ghParameter) {
	query = Unknown(Single)
	if file, given := g.Last("--input"); given {
		var body struct {
			Query     string
			Variables map[string]json.RawMessage
		}
		content := g.contentOf(file)
		if !content.Known() || json.Unmarshal([]byte(content.Text), &body) != nil {
			return query, nil
		}
		for name, value := range body.Variables {
			variables = append(variables, ghParameter{name: name, value: Lit(strings.Trim(string(value), `"`))})
		}
		return Lit(body.Query), variables
	}
	variables = g.fields()
	if at := slices.IndexFunc(variables, func(f ghParameter) bool { return f.name == "query" }); at >= 0 {
		query = variables[at].value
		variables = slices.Delete(variables, at, at+1)
	}
	return query, variables
}
