package bash

import (
	"context"
	"fmt"
	"slices"
	"time"

	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/action"
)

// A job is a line that runs in the background. Its number is its place in the list, from 1.
type job struct {
	*process
	line string
	// reported is set once the model has been told that it ended.
	reported bool
}

// startJob waits for the verdict on a line and, if the line may run, lists it as a job.
func (s *Shell) startJob(ctx context.Context, line string, p *process, watcher Watcher) tools.Result {
	select {
	case <-p.decided:
	case <-p.done:
		return p.result("")
	case <-ctx.Done():
		s.stop(p)
		return p.result(interrupted)
	}
	row := p.verdict()
	if row.Decision != action.Allow {
		<-p.done
		return p.result("")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, &job{process: p, line: line})
	id := len(s.jobs)
	s.reporting.Go(func() {
		<-p.done
		watcher.JobEnded(tools.Result{Summary: p.endSummary(id), Failed: p.status != 0, Row: p.endedRow()})
	})
	summary := fmt.Sprint("started as job ", id)
	return tools.Result{Text: summary + ": the Job tool gives its output, or stops it", Summary: summary, Row: row}
}

func (p *process) endSummary(id int) string {
	return fmt.Sprintf("job %d ended with status %d", id, p.status)
}

type jobInput struct {
	ID   int  `json:"id"`
	Wait int  `json:"wait"`
	Stop bool `json:"stop"`
}

const jobDescription = "Returns what a background job of Bash has printed since you last asked, " +
	"and whether it still runs. It can wait for the job first, or stop it."

var jobSpec = tools.Spec{Name: "Job", Description: jobDescription, Schema: []byte(`{
	"type": "object", "required": ["id"], "additionalProperties": false,
	"properties": {
		"id": {"type": "integer", "description": "The job's number"},
		"wait": {"type": "integer", "description": "How many milliseconds to wait for it to end"},
		"stop": {"type": "boolean", "description": "End the job"}
	}}`)}

func (s *Shell) runJob(ctx context.Context, in jobInput) tools.Result {
	jobs := s.allJobs()
	if in.ID < 1 || in.ID > len(jobs) {
		return tools.Mistake(fmt.Errorf("there is no job %d: this session has started %d", in.ID, len(jobs)))
	}
	j := jobs[in.ID-1]
	nothingToStop := in.Stop && j.ended()
	if in.Stop {
		s.stop(j.process)
	}
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(milliseconds(in.Wait)):
	}
	summary := fmt.Sprintf("job %d is running", in.ID)
	if j.ended() {
		s.mu.Lock()
		defer s.mu.Unlock()
		j.reported = true
		summary = j.endSummary(in.ID)
	}
	if nothingToStop {
		summary += " earlier, so nothing was stopped: if it started something with &, kill that in Bash"
	}
	return tools.Result{Text: withNote(j.output.take(), summary), Summary: summary}
}

func (s *Shell) allJobs() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// EndedJobs returns a sentence for each job that has ended since the model was last told.
func (s *Shell) EndedJobs() (notes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, j := range s.jobs {
		if !j.reported && j.ended() {
			j.reported = true
			notes = append(notes, "Background "+j.endSummary(i+1)+".")
		}
	}
	return notes
}

// RunningJobs returns a sentence for each job that still runs.
func (s *Shell) RunningJobs() (running []string) {
	for i, j := range s.allJobs() {
		if !j.ended() {
			running = append(running, fmt.Sprintf("Job %d is running: %.200q.", i+1, j.line))
		}
	}
	return running
}

// Close stops the jobs.
func (s *Shell) Close() {
	for _, j := range s.allJobs() {
		s.reporting.Go(func() { s.stop(j.process) })
	}
	s.reporting.Wait()
}
