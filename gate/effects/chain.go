package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A ChainCommand is one simple command of a line that has nothing but such commands.
type ChainCommand struct {
	// Operator joins it to the command before: "|", "|&", "&&", "||" or ";". The first has none.
	Operator string
	// At is the command's part of the line, without its redirections.
	At           Span
	Redirections []Redirection
}

// A Redirection is one redirection as it is written.
type Redirection struct {
	// Operator includes the descriptor, as in "2>&".
	Operator string
	Target   string
}

// ChainOf returns the Chain of a line, without looking at what its words mean.
func ChainOf(line string) []ChainCommand {
	s, err := parse(line)
	if err != nil {
		return nil
	}
	return s.chain()
}

// maxLinks is the longest chain that is reported.
const maxLinks = 32

// chain returns the script's commands, or nil if it has anything else, such as
// a substitution, a loop, a here-document or a background job.
func (s script) chain() []ChainCommand {
	if s.err != nil || len(s.stmts) > maxLinks {
		return nil
	}
	var links []ChainCommand
	operator := ""
	for _, stmt := range s.stmts {
		links = s.appendLinks(links, operator, stmt, 0)
		if links == nil {
			return nil
		}
		operator = ";"
	}
	return links
}

// appendLinks adds the commands of stmt to links. It returns nil if stmt is no chain.
func (s script) appendLinks(links []ChainCommand, operator string, stmt *syntax.Stmt, depth int) []ChainCommand {
	if stmt.Background || stmt.Negated || depth > maxLinks || len(links) >= maxLinks {
		return nil
	}
	if binary, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && len(stmt.Redirs) == 0 {
		links = s.appendLinks(links, operator, binary.X, depth+1)
		if links == nil {
			return nil
		}
		return s.appendLinks(links, binary.Op.String(), binary.Y, depth+1)
	}
	if !isSimple(stmt.Cmd) || hasSubstitution(stmt) || slices.ContainsFunc(stmt.Redirs, isHereText) {
		return nil
	}
	link := ChainCommand{Operator: operator, At: s.span(stmt.Cmd)}
	for _, redir := range stmt.Redirs {
		written := Redirection{Operator: redir.Op.String(), Target: s.source(redir.Word)}
		if redir.N != nil {
			written.Operator = redir.N.Value + written.Operator
		}
		link.Redirections = append(link.Redirections, written)
	}
	return append(links, link)
}

func isSimple(cmd syntax.Command) bool {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return len(cmd.Args) > 0
	case *syntax.DeclClause:
		return true
	}
	return false
}

func isHereText(redir *syntax.Redirect) bool { return strings.HasPrefix(redir.Op.String(), "<<") }
