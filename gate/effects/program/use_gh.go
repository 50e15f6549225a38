package program

import "slices"

// A GHCall is a call of gh that uses GitHub's API, as gh's own parser reads it.
type GHCall struct {
	// Command has the main names of the subcommands, as in "pr comment" or "api".
	Command string
	// Reads is set when the call changes nothing on GitHub.
	Reads bool
	// Operands are the arguments after the command that are not options.
	Operands []Word
	// Options are in the order given, each under its long name. All are options that the command has.
	Options []GHOption
	// Off names the switches that are turned off, as by --draft=false.
	Off []string
	// Target is the repository that the command works on, if a word names it: --repo, a URL, or the path of a request.
	Target GHRepo
	// EnvRepo and EnvHost are the values of GH_REPO and GH_HOST, if the line or an earlier one has set them.
	EnvRepo, EnvHost *Word
	// OtherToken is set when one of them has set or unset a variable from which gh takes its token.
	OtherToken bool
	// Request is set for "api".
	Request *GHRequest
	// Stdin is the call's standard input, which a file named "-" stands for.
	Stdin Stdin
	// Unsure is set when a word that only run time decides may be further options or operands.
	Unsure bool

	effect ghEffect
}

// A GHOption is one option of a call of gh.
type GHOption struct {
	Name string
	// Value is "true" for a switch. One that is turned off is not among the options.
	Value Word
}

// A GHRepo is a repository as a word names it. A part that the word leaves out is empty.
type GHRepo struct {
	// Host is in lower case.
	Host string
	// Name is "owner/name".
	Name string
	// Unknown is set when only run time decides which repository it is.
	Unknown bool
}

// A GHRequest is what "gh api" sends.
type GHRequest struct {
	// Method is in upper case. Without --method, it is POST if there are fields or --input, and otherwise GET.
	Method Word
	// Path has no scheme, host, API prefix or leading slash. It may have a query, and gh's placeholders, such as
	// "{owner}".
	Path Word
	// GraphQL is set when the path is that of the GraphQL API. Query is then the text of the operation. It is
	// unknown unless the words or a here-document show it.
	GraphQL bool
	Query   Word
}

// Values returns the values given to the option with the long name, in order.
func (g *GHCall) Values(name string) []Word {
	var values []Word
	for _, o := range g.Options {
		if o.Name == name {
			values = append(values, o.Value)
		}
	}
	return values
}

// Last returns the last value given to the option with the long name, which is the one that gh uses.
func (g *GHCall) Last(name string) (value Word, given bool) {
	values := g.Values(name)
	if len(values) == 0 {
		return Word{}, false
	}
	return values[len(values)-1], true
}

// Has reports whether any of the listed options is given.
func (g *GHCall) Has(list string) bool {
	return slices.ContainsFunc(g.Options, func(o GHOption) bool { return listed(list, o.Name) })
}
