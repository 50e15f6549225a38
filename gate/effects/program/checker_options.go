package program

import "strings"

// These options choose what a test runner, linter or type checker looks at and how it reports. In none of the table's
// tools do they rewrite files, install or upload anything, or name code to run, except where an entry says so.
const (
	checkerShortOptions = `-b -B -c -C -d -D -e -E -f -F -g -i -j -k -l -m -n -o -p -q -r -R -s -t -v -w -W -x
		-qq -vv -vvv -sv -vs -xq -xv -xs -xvs -xsv -vx -sx -svv -vvs -xvv -rfE -ra -rA -rf -rn -rs -pl
		-Dtest -Dwarnings`
	// These may have one dash or two.
	checkerLongOptions = `all all-features all-targets bail bench benches benchmem benchtime bin bins check check-only
		ci collect-only co color colors no-color count cov cov-report coverage no-coverage cover covermode coverpkg
		coverprofile cwd deselect diff dir directory disable-warnings doc durations examples exclude exitfirst ext
		extend-select fail-fast failfast features ff filter forceExit format frozen grep if-present ignore
		ignore-missing-imports ignored include-ignored json junitxml keep-going last-failed lf lib list list-different
		locked manifest-path max-warnings maxfail maxWorkers message-format new-from-rev no-cache no-cov
		no-default-features no-deps no-fail-fast no-header no-watch nocapture noEmit offline only-changed output-format
		output-on-failure package parallel passWithNoTests prefix pretty project quiet race recursive release reporter
		run runInBand select short shuffle silent skip skipLibCheck statistics strict tags tb test test-threads
		testNamePattern testPathPattern testPathPatterns tests timeout verbose watch watchAll workspace workspaces
		exact show-error-codes help version enable enable-only disable disable-all new no-config cache
		issues-exit-code max-issues-per-linter max-same-issues`
)

// doubtUnusualCheck doubts a Checker that has any other option. The tools have hundreds of options that fix, update
// or install, too many to list as unsafe.
func (c *call) doubtUnusualCheck() {
	if len(c.Launches) > 0 {
		return // a runner: the command that it launches is judged by its own entry
	}
	for _, arg := range c.args[1:] {
		name, _, _ := strings.Cut(arg.Text, "=")
		if listed("init self", arg.Text) || (isOption(name) && name != "--" && !isCheckerOption(name)) {
			c.doubt(name)
		}
	}
}

func isCheckerOption(name string) bool {
	return listed(checkerLongOptions, strings.TrimLeft(name, "-")) ||
		listed(checkerShortOptions, strings.TrimRight(name, digits))
}
