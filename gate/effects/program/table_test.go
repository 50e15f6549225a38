package program

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
)

// TestTable catches mistakes in an entry that would otherwise go unnoticed.
func TestTable(t *testing.T) {
	var check func(parent string, table []entry)
	check = func(parent string, table []entry) {
		seen := map[string]bool{}
		for _, e := range table {
			for name := range strings.FieldsSeq(e.names + " " + e.aliases) {
				if seen[name] {
					t.Errorf("%s%s has two entries, and the second is never used", parent, name)
				}
				seen[name] = true
			}
			if e.aliases != "" && strings.Contains(e.names, " ") {
				t.Errorf("%s%s: aliases are for a single name", parent, e.names)
			}
			opensFiles := !slices.Equal(e.operands, []Access{Data})
			if (e.kind == Reader || e.kind == Editor) && opensFiles && e.acceptsAnyOption() {
				t.Errorf("%s%s: a program that opens files is known-safe only with listed options", parent, e.names)
			}
			for _, list := range e.roles() {
				for option := range strings.FieldsSeq(list.options) {
					if option != "*" && !strings.HasPrefix(option, "-") {
						t.Errorf("%s%s: %q is not an option", parent, e.names, option)
					}
				}
			}
			check(parent+e.names+" ", e.sub)
		}
	}
	check("", slices.Concat(tables()...))
}

func TestDescribe(t *testing.T) {
	for line, want := range map[string]struct {
		kind          Kind
		needs         action.Needs
		reads, writes string
	}{
		"grep -n -A 2 -f patterns a b":     {Reader, 0, "patterns a b", ""},
		"sort -rno out -k 2 in":            {Other, 0, "in", "out"},
		"sed -i.bak -e s/a/b/ f":           {Editor, 0, "f", "f f.bak"},
		"tar czf x.tgz -C src .":           {Other, 0, "src/.", "x.tgz"},
		"python3.12 -m pip install -r req": {Checker, 0, "", ""},
		"pip3 install -r req":              {Other, action.Network, "req", ""},
		"git commit -F message":            {Other, action.Repo, "message", ""},
		"curl -sSLo out example.com":       {Other, action.Network, "", "out"},
		"psql --host db.example":           {Other, action.Network, "", ""},
		"shuf -n 3 a":                      {Reader, 0, "a", ""},
		"shuf -o b a":                      {Other, 0, "a", "b"},
		"shuf --new-option a":              {Other, 0, "a", ""},
		"cat2 a":                           {Other, 0, "", ""},
	} {
		use := Describe(Lits(strings.Fields(line)), Stdin{})
		files := map[bool][]string{}
		for _, f := range use.Files {
			if f.Access >= Read {
				files[f.Access.Changes()] = append(files[f.Access.Changes()], f.Word.Text)
			}
		}
		reads, writes := strings.Join(files[false], " "), strings.Join(files[true], " ")
		if use.Kind != want.kind || use.Needs != want.needs || reads != want.reads || writes != want.writes {
			t.Errorf("%s: kind %d, needs %q, files %v; want %+v", line, use.Kind, use.Needs, files, want)
		}
	}
}

func TestBSDReadings(t *testing.T) {
	defer func(was bool) { bsd = was }(bsd)
	for line, found := range map[string]func(Operand) bool{
		"sed -i p w/etc/x":       func(o Operand) bool { return o.Word.Text == "/etc/x" && o.Access == Write },
		"sed -i -e p a -e /x/p":  func(o Operand) bool { return o.Word.Text == "/x/p" && o.Access == Write },
		"tee log -a":             func(o Operand) bool { return o.Word.Text == "log" && !o.KeepsContent },
		"cp -r src to":           func(o Operand) bool { return o.Filter.Follows },
		"cp -R template/ folder": func(o Operand) bool { return len(o.Sources) == 2 && o.Sources[1].Text == "template/." },
	} {
		for _, bsd = range []bool{false, true} {
			files := Describe(Lits(strings.Fields(line)), Stdin{}).Files
			if slices.ContainsFunc(files, found) != bsd {
				t.Errorf("%s, for the BSDs %v: %+v", line, bsd, files)
			}
		}
	}
}

// TestOddArguments gives every entry its own options in any order, with values missing, empty or unknown.
func TestOddArguments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	odd := Lits(strings.Fields("- -- = x a=b @ {} ; + ( ) ! -o -c -m -exec -name -prune : x@1"))
	unknown := Unknown(Single)
	odd = append(odd, Lit(""), unknown, Unknown(Spread), Lit("-").Plus(unknown), Lit("--").Plus(unknown))
	withoutSuffixes := strings.NewReplacer("?", "", "=", "")
	var try func(start []Word, table []entry)
	try = func(start []Word, table []entry) {
		for _, e := range table {
			pool := slices.Clone(odd)
			for _, list := range e.roles() {
				pool = append(pool, Lits(strings.Fields(withoutSuffixes.Replace(list.options)))...)
			}
			for name := range strings.FieldsSeq(e.names) {
				called := append(slices.Clone(start), Lit(name))
				for range 40 {
					args := slices.Clone(called)
					for range random.IntN(6) {
						args = append(args, pool[random.IntN(len(pool))])
					}
					use := Describe(args, Stdin{})
					if use.Prefix > len(args) || len(use.Blanked) > len(args) || (use.Kind == Reader && use.Unsure) {
						t.Fatalf("%q: %+v", args, use)
					}
				}
				try(called, e.sub)
			}
		}
	}
	try(nil, slices.Concat(tables()...))
}
