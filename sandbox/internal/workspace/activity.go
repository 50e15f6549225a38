package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/internal/process"
)

// An activity is what the kernel had counted of a session's confined processes at one moment.
// Two of them can show that none of those processes made a file that appeared in between.
type activity struct {
	// time is by the clock that stamps files.
	time int64
	// switches has each thread's counts of context switches. It is nil if a thread was running.
	switches map[int]string
	// children has, for each process, its start and a figure that grows whenever it reaps a child.
	children map[int]string
	// written counts the bytes written to anything, and dirtied those on their way to a disk.
	written, dirtied int64
}

// maxThreads bounds the cost of an activity. A session with more threads is hardly ever still.
const maxThreads = 400

// readActivity returns nil where the kernel does not tell, or if a process ends meanwhile.
func readActivity(jobs Jobs) *activity {
	proc := jobs.Proc()
	if proc == "" {
		return nil
	}
	a := &activity{time: fileClock(), switches: map[int]string{}, children: map[int]string{}}
	for _, pid := range jobs.PIDs() {
		dir := filepath.Join(proc, strconv.Itoa(pid))
		if len(a.children) == maxThreads || !a.addProcess(pid, dir) {
			return nil
		}
		if a.switches != nil && !a.addThreads(filepath.Join(dir, "task")) {
			a.switches = nil
		}
	}
	return a
}

func (a *activity) addProcess(pid int, dir string) bool {
	const childFaults, startTime = 8, 19 // places in stat, after the program's name
	stat, _ := os.ReadFile(filepath.Join(dir, "stat"))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	io, _ := os.ReadFile(filepath.Join(dir, "io"))
	written, err := strconv.ParseInt(procField(io, "wchar"), 10, 64)
	dirtied, _ := strconv.ParseInt(procField(io, "write_bytes"), 10, 64)
	if len(fields) <= startTime || err != nil {
		return false
	}
	a.children[pid] = fields[startTime] + " " + fields[childFaults]
	a.written += written
	a.dirtied += dirtied
	return true
}

// addThreads reports whether every thread in a task folder is asleep.
func (a *activity) addThreads(tasks string) bool {
	threads := process.List(tasks)
	for _, id := range threads {
		status, _ := os.ReadFile(filepath.Join(tasks, strconv.Itoa(id), "status"))
		state, _, _ := strings.Cut(procField(status, "State"), " ")
		slept := procField(status, "voluntary_ctxt_switches")
		asleep := state == "S" || state == "T" || state == "Z"
		// A kernel that does not count, such as gVisor, shows 0.
		if !asleep || slept == "" || slept == "0" || len(a.switches) == maxThreads {
			return false
		}
		a.switches[id] = slept + " " + procField(status, "nonvoluntary_ctxt_switches")
	}
	return len(threads) > 0
}

// procField returns the value in a row "name: value", other than the first row.
func procField(text []byte, name string) string {
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// rulesOut reports whether no confined process can have made what appeared at path between a and later.
// earlier is what the person had there before, if anything.
func (a *activity) rulesOut(later *activity, path string, earlier version) bool {
	if later == nil || !maps.Equal(a.children, later.children) {
		return false
	}
	if a.switches != nil && later.switches != nil && maps.Equal(a.switches, later.switches) {
		return true // nothing has run at all
	}
	// A busy server runs, but writes no file. A program that sets out to can write one without being
	// counted, so this is enough only for a file that the person has to approve again before it runs.
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || !paths.RunsOnlyWhenAllowed(path) {
		return false
	}
	written := later.written - a.written
	if birthTime(path) < a.time { // a job may have written it earlier, under another name
		return written == 0 && fsutil.InodeOf(info) == earlier.inode
	}
	return written < max(info.Size(), 1) || (later.dirtied == a.dirtied && countsDirtiedPages(path))
}

// takeBaseline returns the activity now, if each running line has a process in it.
// Otherwise a line could start and end unseen before the next sweep.
func (g *Guard) takeBaseline() *activity {
	a := readActivity(g.jobs)
	if a == nil {
		return nil
	}
	lines := 0
	for _, w := range slices.Backward(g.running) {
		if !w.writes() || w.ended {
			continue
		}
		lines++
		started := slices.DeleteFunc(slices.Collect(maps.Keys(a.children)), func(pid int) bool {
			return slices.Contains(w.earlierPIDs, pid)
		})
		if len(started) < lines {
			return nil
		}
	}
	return a
}
