package mockmodel

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// The clients' own tests read the streams, and the whole replies of Messages and Chat.
func TestWholeRepliesOfResponsesAndGemini(t *testing.T) {
	for _, c := range []struct{ path, body, want string }{
		{"/v1/responses", `{"instructions": "Be brief. ", "input": [{"role": "user", "content": "Hello"}]}`, `"output":[{"content":[{"text":"Hi there"`},
		{"/v1beta/models/m:generateContent", `{"systemInstruction": {"parts": [{"text": "Be brief. "}]}, "contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}`, `"parts":[{"text":"Hi there"}]`},
	} {
		server := Start(t, Say("Hi there"))
		response, err := http.Post(server.URL+c.path, "application/json", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		reply, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !json.Valid(reply) || !strings.Contains(string(reply), c.want) {
			t.Errorf("%s answered %s", c.path, reply)
		}
		if got := server.Last().Text(); got != "Be brief. Hello" {
			t.Errorf("%s read the prompt as %q", c.path, got)
		}
	}
}
