package program

// This file has the changes to a repository's workflows, labels and releases.

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
)

func planRerun(p *ghPlan) {
	debug := boolean("enable_debug_logging", p.Has("--debug"))
	if job, given := p.Last("--job"); given {
		p.say("rerun " + called("job", job))
		p.send("POST", "actions/jobs/"+p.inPath(job, action.PathAny)+"/rerun", debug)
		return
	}
	p.say("rerun "+called("workflow run", p.operand()), p.detail("--failed", "its failed jobs"))
	run := p.inPath(p.operand(), action.PathAny)
	p.send("POST", "actions/runs/"+run+"/rerun"+p.detail("--failed", "-failed-jobs"), debug)
}

func planCancel(p *ghPlan) {
	p.say("cancel "+called("workflow run", p.operand()), p.detail("--force", "by force"))
	p.send("POST", "actions/runs/"+p.inPath(p.operand(), action.PathAny)+"/"+p.detail("--force", "force-")+"cancel")
}

// called returns what a person would call a thing with the name.
func called(noun string, name Word) string {
	if !name.Known() {
		return "any one " + noun
	}
	return noun + " " + name.Text
}

// namedSubject makes the first operand the change's subject, and returns what a person would call it.
func (p *ghPlan) namedSubject(noun string) string {
	if p.operand().Known() {
		p.change.Subject = p.operand().Text
		p.unserved = p.unserved || p.change.Subject == ""
	}
	return called(noun, p.operand())
}

func planDispatch(p *ghPlan) {
	p.say("start "+p.namedSubject("workflow"), p.detail("--ref", "on %s"))
	// Unlike those of "gh api", these keys have no structure, and the values no types.
	var fields []ghValue
	for _, option := range []string{"--raw-field", "--field"} {
		for _, word := range p.Values(option) {
			key, value, found := cutGHField(word)
			if file, isFile := cutStart(value, "@"); isFile && option == "--field" {
				value = p.contentOf(file)
			}
			fields = slices.DeleteFunc(fields, func(f ghValue) bool { return f.name == "inputs["+key+"]" })
			fields = append(fields, ghValue{"inputs[" + key + "]", value})
			p.unserved = p.unserved || !found || strings.ContainsAny(key, "[]"+Hole)
		}
	}
	inputs := pinnedFields(fields)
	if p.Has("--json") {
		inputs = open("inputs")
	}
	p.send("POST", "actions/workflows/"+action.PathWorkflow+"/dispatches", p.textOrOpen("ref", "--ref"),
		inputs, optional(pinned("inputs", Lit("{}"), Lit("null"))), open("return_run_details"))
}

func planWorkflowState(p *ghPlan) {
	p.say(p.verb() + " " + p.namedSubject("workflow"))
	p.send("PUT", "actions/workflows/"+action.PathWorkflow+"/"+p.verb())
}

func planLabel(p *ghPlan) {
	name := p.operand()
	p.say(p.verb()+" "+called("label", name), p.detail("--force", "or change it"), p.detail("--name", "renamed to %s"))
	fields := p.text("description", "--description")
	color, hasColor := p.Last("--color")
	color, _ = cutStart(color, "#")
	switch {
	case hasColor && color.Text != "":
		fields = append(fields, pinned("color", color)...)
	case p.verb() == "create":
		fields = append(fields, open("color")...) // gh picks one
	}
	if p.verb() == "create" {
		description := pinned("description", Lit(""))
		if p.Has("--description") {
			description = nil
		}
		p.send("POST", "labels", pinned("name", name), fields, description)
	}
	switch {
	case p.verb() == "delete":
		p.send("DELETE", "labels/"+p.inPath(name, action.PathRest))
	case p.verb() == "edit" || p.Has("--force"):
		p.send("PATCH", "labels/"+p.inPath(name, action.PathRest), fields, p.text("new_name", "--name"))
	}
}

// releaseFields returns the inputs that "release create" and "release edit" set alike.
func (p *ghPlan) releaseFields() ghInputs {
	return slices.Concat(p.text("target_commitish", "--target"), p.onOrOff("make_latest", "--latest"),
		p.text("discussion_category_name", "--discussion-category"))
}

// onOrOff returns the input that a switch sets, or nil if it is neither given nor turned off, as by --draft=false.
func (p *ghPlan) onOrOff(name, option string) ghInputs {
	if !p.Has(option) && !slices.Contains(p.Off, option) {
		return nil
	}
	return pinned(name, Lit(strconv.FormatBool(p.Has(option))))
}

// switched returns one of two texts for a switch that is given or turned off, or else "".
func (p *ghPlan) switched(option, on, off string) string {
	if slices.Contains(p.Off, option) {
		return off
	}
	return p.detail(option, on)
}

func planReleaseCreate(p *ghPlan) {
	files := p.Operands[min(1, len(p.Operands)):]
	p.say("create "+p.namedSubject("release"), p.detail("--draft", "as a draft"), p.detail("--target", "from %s"),
		fileCount(files))
	name, body := p.text("name", "--title"), p.text("body", "--notes")
	if p.Has("--notes-from-tag --notes-start-tag") {
		name, body = p.textOrOpen("name", "--title"), open("body")
	}
	if p.Has("--notes-start-tag") {
		p.send("POST", "releases/generate-notes", open("tag_name", "target_commitish", "previous_tag_name"))
	}
	// A release with files is a draft until they are all there, and is deleted if one fails.
	draft := boolean("draft", p.Has("--draft"))
	if len(files) > 0 && !p.Has("--draft") {
		draft = open("draft")
		p.send("PATCH", "releases/"+action.PathCreated, boolean("draft", false), optional(p.releaseFields()))
		p.send("DELETE", "releases/"+action.PathCreated)
	}
	p.send("POST", "releases", pinned("tag_name", p.operand()), name, body, draft, p.releaseFields(),
		boolean("prerelease", p.Has("--prerelease")), p.ifGiven("--generate-notes", open("generate_release_notes")))
	p.upload(action.PathCreated, files)
}

func planReleaseEdit(p *ghPlan) {
	p.say("edit "+p.namedSubject("release"), p.detail("--title", "title"), p.detail("--notes --notes-file", "notes"),
		p.detail("--tag", "tag %s"), p.detail("--target", "target %s"),
		p.switched("--draft", "make it a draft", "publish it"), p.switched("--latest", "latest", "not latest"),
		p.switched("--prerelease", "prerelease", "not a prerelease"))
	tag := p.operand()
	if renamed, given := p.Last("--tag"); given {
		tag = renamed
	}
	p.send("PATCH", "releases/"+action.PathRelease, pinned("tag_name", tag), p.text("name", "--title"),
		p.text("body", "--notes"), p.onOrOff("draft", "--draft"), p.onOrOff("prerelease", "--prerelease"),
		p.releaseFields())
}

func planReleaseUpload(p *ghPlan) {
	files := p.Operands[min(1, len(p.Operands)):]
	p.say("upload to "+p.namedSubject("release"), fileCount(files), p.detail("--clobber", "replacing old ones"))
	p.upload(action.PathRelease, files)
}

// upload adds the requests that put files in a release. Each is written PATH or PATH#LABEL, and may be a pattern.
func (p *ghPlan) upload(release string, files []Word) {
	for _, file := range files {
		written, label, _ := strings.Cut(file.Text, "#")
		inputs, times := slices.Concat(pinned("?name", Lit(path.Base(written))), pinned("?label", Lit(label))), 1
		if !file.Known() {
			inputs = open("?name", "?label")
		}
		if mayBeMany(file) {
			inputs, times = open("?name", "?label"), action.AnyNumber
		}
		request := p.send("POST", "releases/"+release+"/assets", inputs)
		request.AnyBody, request.Times = true, times
		if p.Has("--clobber") {
			name := inputs[0]
			name.Name = action.PathAsset
			p.send("DELETE", "releases/assets/"+action.PathAsset, ghInputs{name}).Times = times
		}
	}
}

func mayBeMany(file Word) bool { return file.Shape == Spread || strings.ContainsAny(file.Text, "*?[") }

func fileCount(files []Word) string {
	switch {
	case len(files) == 0:
		return ""
	case slices.ContainsFunc(files, mayBeMany):
		return "any number of files"
	case len(files) == 1:
		return "1 file"
	}
	return strconv.Itoa(len(files)) + " files"
}
