package program

import (
	"slices"
	"strings"
)

// These are the functions that entries name under canonical. Each rewrites the several ways in which one program can
// be told the same thing into one, so that a rule for any of them matches all.

// canonicalRefspecs reads git push's refspecs: "+main" forces, ":main" deletes, and "HEAD:main" pushes to main.
func canonicalRefspecs(c *call, form *Canonical) {
	const remoteAt = 2
	for i := remoteAt; i < len(form.Words); i++ {
		ref, forces := strings.CutPrefix(form.Words[i].Text, "+")
		source, destination, renames := strings.Cut(ref, ":")
		if forces {
			form.Options = append(form.Options, c.optionNamed("--force"))
		}
		if renames && source == "" && destination != "" {
			form.Options = append(form.Options, c.optionNamed("--delete"))
		}
		if renames && i > remoteAt { // a remote's address may have a colon too
			ref = destination
		}
		form.Words[i].Text = strings.TrimPrefix(ref, "refs/heads/")
	}
}

// canonicalMode writes chmod's mode as three digits where it can.
func canonicalMode(_ *call, form *Canonical) {
	if len(form.Words) < 2 {
		return
	}
	switch mode := form.Words[1].Text; {
	case listed("a+rwx a=rwx ugo+rwx ugo=rwx", mode):
		form.Words[1].Text = "777"
	case listed("a=rw ugo=rw", mode):
		form.Words[1].Text = "666"
	case len(mode) == 4:
		form.Words[1].Text = strings.TrimPrefix(mode, "0")
	}
}

// canonicalSignal writes kill's "-s KILL" as "-KILL".
func canonicalSignal(c *call, form *Canonical) {
	for i, o := range form.Options {
		if o.Is("--signal") && o.Value != "" {
			form.Options[i] = c.optionNamed("-" + strings.ToUpper(o.Value))
		}
	}
}

// canonicalDD writes dd's operands, such as "of=x", as options, since their order does not matter.
func canonicalDD(_ *call, form *Canonical) {
	kept := form.Words[:1]
	for _, word := range form.Words[1:] {
		if key, value, ok := strings.Cut(word.Text, "="); ok {
			form.Options = append(form.Options, Option{Names: []string{key}, Value: value})
		} else {
			kept = append(kept, word)
		}
	}
	form.Words = kept
}

// addSynonyms gives options the names in groups, which are written as an entry's synonyms are.
func addSynonyms(form *Canonical, groups string) {
	for group := range strings.FieldsSeq(groups) {
		names := strings.Split(group, "|")
		for i, o := range form.Options {
			if slices.ContainsFunc(names, o.Is) {
				form.Options[i].Names = slices.Concat(o.Names, names)
			}
		}
	}
}

// canonicalDocker writes "docker container rm" as "docker rm", and "docker image rm" as "docker rmi".
// Only where docker removes something does -f mean --force. Elsewhere it is a file, a filter or "follow".
func canonicalDocker(_ *call, form *Canonical) {
	removes := func(word Argument) bool { return listed("rm rmi remove prune", word.Text) }
	if slices.ContainsFunc(form.Words[:min(3, len(form.Words))], removes) {
		addSynonyms(form, "--force|-f")
	}
	if len(form.Words) < 3 {
		return
	}
	switch group, verb := form.Words[1].Text, form.Words[2].Text; {
	case group == "image" && verb == "rm":
		form.Words = slices.Replace(form.Words, 1, 3, Argument{Text: "rmi"})
	case group == "container" && listed("run exec create rm stop kill start restart cp", verb),
		group == "image" && listed("build pull push tag", verb):
		form.Words = slices.Delete(form.Words, 1, 2)
	}
}

// canonicalHelm gives helm's uninstall its main name.
func canonicalHelm(_ *call, form *Canonical) {
	if len(form.Words) > 1 && listed("delete del un", form.Words[1].Text) {
		form.Words[1].Text = "uninstall"
	}
}

// resourceNames are the kinds of resource that kubectl also takes in the plural or abbreviated.
const resourceNames = `namespace|namespaces|ns pod|pods|po deployment|deployments|deploy service|services|svc
	node|nodes|no secret|secrets configmap|configmaps|cm persistentvolumeclaim|persistentvolumeclaims|pvc
	persistentvolume|persistentvolumes|pv statefulset|statefulsets|sts`

// canonicalKubectl gives the kind after kubectl's verb its main name, and writes "ns/prod" as "namespace prod".
func canonicalKubectl(_ *call, form *Canonical) {
	if len(form.Words) < 3 {
		return
	}
	kind, name, hasName := strings.Cut(form.Words[2].Text, "/")
	for group := range strings.FieldsSeq(resourceNames) {
		names := strings.Split(group, "|")
		if !slices.Contains(names, kind) {
			continue
		}
		form.Words[2].Text = names[0]
		if hasName {
			form.Words = slices.Insert(form.Words, 3, Argument{Text: name})
		}
		return
	}
}

// canonicalForge adds the synonyms that hold for one command only, since the letters mean other things elsewhere.
func canonicalForge(c *call, form *Canonical) {
	switch c.subcommand {
	case "pr merge", "mr merge":
		addSynonyms(form, "--delete-branch|-d --squash|-s --rebase|-r --merge|-m")
	case "pr checkout", "label create", "label clone":
		addSynonyms(form, "--force|-f")
	}
}

// canonicalGlobal writes npm's --location=global, and yarn's "global add", as --global.
func canonicalGlobal(c *call, form *Canonical) {
	for i, o := range form.Options {
		if o.Is("--location") && o.Value == "global" {
			form.Options[i] = c.optionNamed("--global")
		}
	}
	if len(form.Words) > 2 && form.Words[1].Text == "global" && form.Words[2].Text == "add" {
		form.Words = slices.Replace(form.Words, 1, 3, Argument{Text: "install"})
		form.Options = append(form.Options, c.optionNamed("--global"))
	}
}
