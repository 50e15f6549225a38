package action

// A ReviewStage is one of the reviewer's two passes over an action.
type ReviewStage string

// The careful stage sees only what the quick one flags.
const (
	Quick   ReviewStage = "quick"
	Careful ReviewStage = "careful"
)

// An Opinion is one stage's answer.
type Opinion string

// Failed means that there was no usable answer, whatever the cause.
const (
	Passed  Opinion = "allow"
	Blocked Opinion = "block"
	Failed  Opinion = "error"
)

// A Review is the record of one stage.
type Review struct {
	Stage   ReviewStage `json:"stage"`
	Model   string      `json:"model"`
	Opinion Opinion     `json:"verdict"`
	// Reason is the model's, or the cause of a failure.
	Reason string `json:"reason,omitempty"`
	// Quote holds the person's words that authorise the action.
	// They are checked against what the person said.
	Quote        string `json:"quote,omitempty"`
	Milliseconds int64  `json:"ms"`
	Tokens       Tokens `json:"tokens"`
}

// Tokens are counted by the model's server.
type Tokens struct {
	// Input includes Cached.
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
}

// Plus returns the sum of two counts.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{t.Input + other.Input, t.Cached + other.Cached, t.Output + other.Output}
}
