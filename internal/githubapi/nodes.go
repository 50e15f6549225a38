package githubapi

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A Node is an object whose id was in the answer to a query.
type Node struct {
	ID string
	// Repo is the repository that it belongs to, as the query spelled it.
	Repo string
	// Number is that of the issue, pull request or discussion that it is or lies under, or 0 if that is not known.
	Number int
	// Foreign marks one that is not known to belong to a repository, such as an account or a linked issue.
	// It has no Repo and no Number.
	Foreign bool
	// Path has the names of the fields that led to it, as in repository, pullRequests, nodes.
	Path []string
	// Values are its scalar fields, by name.
	Values map[string]any
}

// numberedFields lead to issues, pull requests and discussions.
const numberedFields = " issue issues issueOrPullRequest pullRequest pullRequests discussion discussions search "

// Nodes returns the objects in a query's answer. data is the answer's "data", decoded with UseNumber.
// known looks up a node of an earlier answer. An alias cannot make other text pass for an id or a number.
func (o *Operation) Nodes(data map[string]any, known func(id string) (Node, bool)) []Node {
	var found nodeList
	for _, field := range o.Fields {
		start, at := Node{}, outside
		repos := field.repos()
		earlier, isKnown := known(field.text("id"))
		switch {
		case o.Mutation:
		case len(repos) == 1:
			start, at = Node{Repo: repos[0]}, root
		case field.Name == "node" && isKnown && !earlier.Foreign:
			found.collect(earlier, inRepository, field, data[field.Key], false)
			continue
		}
		found.enter(start, at, field, data[field.Key], false)
	}
	return found
}

type nodeList []Node

// enter follows a field from its parent. numbered says that the parent is a list of issues or the like.
func (l *nodeList) enter(parent Node, from place, field *Field, value any, numbered bool) {
	node := parent
	node.Path = append(slices.Clip(parent.Path), field.Name)
	numbered = numbered && slices.Contains(strings.Fields(connectionFields), field.Name)
	if strings.Contains(numberedFields, " "+field.Name+" ") {
		node.Number, numbered = integer(field.Args["number"]), true
	}
	l.collect(node, from.follow(field), field, value, numbered)
}

func (l *nodeList) collect(node Node, at place, field *Field, value any, numbered bool) {
	if list, isList := value.([]any); isList {
		for _, item := range list {
			l.collect(node, at, field, item, numbered)
		}
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return
	}
	node.Values = map[string]any{}
	for _, child := range field.Fields {
		if scalar, present := object[child.Key]; present && len(child.Fields) == 0 {
			node.Values[child.Name] = scalar
		}
	}
	if numbered && node.Values["number"] != nil {
		node.Number = integer(node.Values["number"])
	}
	if at != inRepository && at != inTimeline {
		node.Repo, node.Number, node.Foreign = "", 0, true
	}
	node.ID, _ = node.Values["id"].(string)
	if node.ID != "" {
		*l = append(*l, node)
	}
	for _, child := range field.Fields {
		if len(child.Fields) > 0 {
			l.enter(node, at, child, object[child.Key], numbered)
		}
	}
}

func integer(value any) int {
	text, _ := value.(json.Number)
	n, _ := strconv.Atoi(string(text))
	return n
}
