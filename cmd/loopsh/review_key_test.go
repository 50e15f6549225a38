package main_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/mockmodel"
	"loopsh/internal/testenv"
)

func TestReviewerSendsAGatewayOnlyTheKeyThatIsNamed(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("SSL_CERT_FILE is not read on macOS")
	}
	const hint = "set autoReview.apiKeyEnv"
	for name, c := range map[string]struct{ settings, sent string }{
		"no provider":    {``, ""},
		"anthropic":      {`, "provider": "anthropic"`, ""},
		"openai":         {`, "provider": "openai"`, ""},
		"its own key":    {`, "apiKeyEnv": "GATEWAY"`, "gateway-secret"},
		"a vendor's key": {`, "apiKeyEnv": "ANTHROPIC_API_KEY"`, "anthropic-secret"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, reply := testenv.NewHome(t), mockmodel.Pass
			if c.sent == "" {
				reply = mockmodel.Raw(http.StatusUnauthorized, "")
			}
			server, env := mockmodel.StartRemote(t, reply)
			h.Write("../"+settings.UserFile, `{"autoReview": {"baseUrl": "`+server.URL+`"`+c.settings+`}}`)
			cmd := command(t, h, binary, "check", "--mode", "auto", "-c", "npm install")
			cmd.Env = append(cmd.Env, env...)
			cmd.Env = append(cmd.Env, "ANTHROPIC_API_KEY=anthropic-secret", "OPENAI_API_KEY=openai-secret")
			cmd.Env = append(cmd.Env, "GATEWAY=gateway-secret")
			out, _ := cmd.CombinedOutput()

			requests := server.Requests()
			if len(requests) != 1 || strings.Contains(string(out), hint) != (c.sent == "") {
				t.Fatalf("after %d requests, loopsh said: %s", len(requests), out)
			}
			received := fmt.Sprint(requests[0].Header, requests[0].URL, requests[0].Body)
			for _, key := range []string{"anthropic-secret", "openai-secret", "gateway-secret"} {
				if got := strings.Contains(received, key); got != (key == c.sent) {
					t.Errorf("%s was sent: %v", key, got)
				}
			}
		})
	}
}
