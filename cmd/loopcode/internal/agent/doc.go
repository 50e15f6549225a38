// Package agent is loopcode without its user interface: the conversation with the model, its tools,
// and one loopsh session. It emits events and takes input. It reads no terminal and prints nothing.
//
//	a, err := agent.Open(ctx, agent.Options{Attended: true})
//	defer a.Close()
//	go func() {
//		for _, event := range a.Events(ctx, 0) {
//			switch e := event.(type) {
//			case agent.Text:     // add e.Text to reply e.Reply
//			case agent.Question: // show it, and later: a.Answer(e.ID, ask.Answer{Choice: ask.Once})
//			…
//			}
//		}
//	}()
//	err = a.Send("Fix the failing test")
//
// # Events
//
// A user interface draws the conversation from events alone, the person's own messages included.
// [Agent.Events] gives any number of readers every event from any point on, and a slow reader does
// not block the agent. A continued conversation starts with its old events, up to [Resumed]. A turn goes:
//
//	TurnStarted
//	  Message…                               what the model is given
//	  Thinking… Text… (Retrying …) Usage     one reply
//	  ToolStarted (Question Withdrawn) Decided Output… ToolEnded
//	  …                                      more calls, one at a time, and more replies
//	TurnEnded
//
// The others can come at any time, and so can the Question or Decided of a
// background job. An event has a [Kind], and encodes as JSON.
//
// Every text may come from the model, a command or a file. A user interface must escape it
// (display.Printable), unless its field is said to be printable.
//
// # Input
//
// All methods may be called concurrently, also during a turn.
//
//	Send, Interrupt, Clear      the conversation
//	Answer                      a Question
//	Status, SetMode             the mode, the sandbox, the model, what waits for trust
//	Settings, Trust             the rules in force, with their sources
//	Diff, Undo                  what a call changed, by the id of its Row
//
// A program that opens an Agent must call sandbox.Init first in main.
// Package agenttest opens one on a scripted model.
package agent
