package mockgithub

import (
	"archive/zip"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
)

// routes returns the usual answers to GETs. Any other path has an object with a title.
func (s *Server) routes() *http.ServeMux {
	const repo = "/repos/{owner}/{name}"
	mux := http.NewServeMux()
	for pattern, body := range s.documents() {
		mux.HandleFunc(strings.Replace(pattern, "REPO", repo, 1), func(w http.ResponseWriter, r *http.Request) {
			base := s.api + "/repos/" + r.PathValue("owner") + "/" + r.PathValue("name")
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			_, _ = io.WriteString(w, strings.ReplaceAll(body, "BASE", base))
		})
	}
	for _, path := range []string{
		"/actions/runs/{id}/logs", "/actions/runs/{id}/attempts/{n}/logs", "/actions/jobs/{id}/logs",
		"/actions/artifacts/{id}/zip", "/releases/assets/{id}", "/zipball/{ref...}", "/tarball/{ref...}",
	} {
		mux.HandleFunc(repo+path, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://"+StorageHost+r.URL.Path+"?sig="+Credential, http.StatusFound)
		})
	}
	mux.HandleFunc(repo, func(w http.ResponseWriter, r *http.Request) {
		owner := r.PathValue("owner")
		reply(w, http.StatusOK, object{
			"id": 1, "full_name": owner + "/" + r.PathValue("name"), "private": strings.EqualFold(owner, "acme"),
			"default_branch": "main", "temp_clone_token": Credential,
		})
	})
	mux.HandleFunc(repo+"/pulls/{number}", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "diff") {
			_, _ = io.WriteString(w, "diff --git a/a.txt b/a.txt\n+Mock diff\n")
			return
		}
		base := object{"repo": object{"id": 1}}
		head := base
		if s.Values["isCrossRepository"] == true {
			head = object{"repo": object{"id": 2}}
		}
		reply(w, http.StatusOK, object{"title": "Mock title", "base": base, "head": head})
	})
	return mux
}

// documents returns JSON by pattern. BASE in it stands for the repository's URL.
func (s *Server) documents() map[string]string {
	const (
		time = `"2026-01-02T03:04:05Z"`
		done = `"status": "completed", "conclusion": "success", "started_at": ` + time + `, "completed_at": ` + time
		run  = `{"id": 7, "name": "CI", "display_title": "Mock run", "workflow_id": 3, "head_branch": "topic",
			"event": "pull_request", "created_at": ` + time + `, "jobs_url": "BASE/actions/runs/7/jobs",
			"head_repository": {"name": "app", "owner": {"login": "acme"}}, ` + done + `}`
		job = `{"id": 8, "run_id": 7, "name": "build", ` + done + `,
			"steps": [{"name": "Test", "number": 1, ` + done + `}]}`
		workflow = `{"id": 3, "name": "CI", "path": ".github/workflows/ci.yml", "state": "active"}`
		release  = `{"id": 4, "tag_name": "v1", "name": "Mock release", "url": "BASE/releases/4",
			"zipball_url": "BASE/zipball/v1", "tarball_url": "BASE/tarball/v1", "published_at": ` + time + `,
			"assets": [{"id": 5, "name": "app.zip", "url": "BASE/releases/assets/5"}]}`
		found = `{"total_count": 1, "items": [{"title": "Mock title", "full_name": "mock/found",
			"path": "found.go", "repository_url": "https://example.com/repos/mock/found"}]}`
	)
	file := `{"name": "README.md", "content": "` + base64.StdEncoding.EncodeToString([]byte("Mock file\n")) + `",
		"download_url": "https://` + StorageHost + `/README.md?token=` + Credential + `"}`
	return map[string]string{
		"/":                                `{"title": "Mock title"}`,
		"/user":                            `{"login": "dev"}`,
		"/meta":                            `{"installed_version": "3.19.0"}`,
		"/search/{kind}":                   found,
		"REPO/readme":                      file,
		"REPO/contents/{path...}":          file,
		"REPO/actions/runs":                `{"total_count": 1, "workflow_runs": [` + run + `]}`,
		"REPO/actions/runs/{id}":           run,
		"REPO/actions/runs/{id}/jobs":      `{"total_count": 1, "jobs": [` + job + `]}`,
		"REPO/actions/jobs/{id}":           job,
		"REPO/actions/workflows":           `{"total_count": 1, "workflows": [` + workflow + `]}`,
		"REPO/actions/workflows/{id}":      workflow,
		"REPO/actions/workflows/{id}/runs": `{"total_count": 1, "workflow_runs": [` + run + `]}`,
		"REPO/check-runs/{id}/annotations": `[]`,
		"REPO/releases/latest":             release,
		"REPO/releases/{id}":               release,
		"REPO/releases/tags/{tag}":         release,
		"REPO/actions/runs/{id}/artifacts": `{"artifacts": [{"name": "dist",
			"archive_download_url": "BASE/actions/artifacts/9/zip"}]}`,
	}
}

// storage serves one archive for every download. It has a job's log, and a file.
func (s *Server) storage(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("%s was sent a credential", StorageHost)
	}
	if r.URL.Query().Get("sig") != Credential {
		http.Error(w, "the URL is not signed", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", "attachment; filename=app-v1.zip")
	archive := zip.NewWriter(w)
	for name, text := range map[string]string{"build/1_Test.txt": "Mock log\n", "result.txt": "Mock artifact\n"} {
		file, _ := archive.Create(name)
		_, _ = io.WriteString(file, text)
	}
	_ = archive.Close()
}
