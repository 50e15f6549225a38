package app

import (
	"context"
	"slices"

	"loopsh/gate/audit"
)

// pageRows is how many rows the page has at a time, however long the log is.
const pageRows = 100

type rowsQuery struct {
	audit.Filter
	// Before is the Older cursor of an earlier response, or 0 for the newest rows.
	Before audit.Cursor
}

type rows struct {
	// Rows are newest first.
	Rows  []audit.Row  `json:"rows"`
	Older audit.Cursor `json:"older"`
}

func (s *Server) rows(_ context.Context, in rowsQuery) (rows, error) {
	page, err := s.log.Page(in.Filter, in.Before, pageRows)
	slices.Reverse(page.Rows)
	return rows{append([]audit.Row{}, page.Rows...), page.Older}, err
}

func (s *Server) stats(_ context.Context, in audit.Filter) (audit.Stats, error) {
	return s.log.Stats(in)
}

// sources are what the filters offer, the latest first.
type sources struct {
	Workspaces []string `json:"workspaces"`
	Sessions   []string `json:"sessions"`
}

func (s *Server) sources(context.Context, empty) (sources, error) {
	const recent, most = 5000, 50
	rows, _, err := s.log.Tail(recent)
	out := sources{Workspaces: []string{s.places.Root}, Sessions: []string{}}
	add := func(list *[]string, name string) {
		if name != "" && len(*list) < most && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for _, row := range slices.Backward(rows) {
		add(&out.Workspaces, row.Workspace)
		add(&out.Sessions, row.Session)
	}
	return out, err
}
