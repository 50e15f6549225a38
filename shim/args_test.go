package shim_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"loopsh/shim"
)

func TestParseCall(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"script.sh": "from the script", "stdin": "from stdin"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	list := strings.Fields
	show := func(c shim.Call) string {
		return fmt.Sprintf("%q %q %q %q %v", c.Line, c.Args, c.Options, c.Script, c.Interactive)
	}
	for _, c := range []struct {
		args    string
		want    shim.Call
		wantErr string
	}{
		{args: "-c ls", want: shim.Call{Line: "ls"}},
		{args: "-c ls name -x", want: shim.Call{Line: "ls", Args: list("name -x")}},
		{args: "-c -l -- -ls", want: shim.Call{Line: "-ls"}},
		{args: "--login --rcfile file -ic ls", want: shim.Call{Line: "ls"}},
		{args: "-euo pipefail +x -c ls", want: shim.Call{Line: "ls", Options: list("-e -u -o pipefail +x")}},
		{args: "--posix --verbose +O extglob -c ls", want: shim.Call{Line: "ls", Options: list("-o posix -v +O extglob")}},
		{args: "script.sh -e", want: shim.Call{Line: "from the script", Script: "script.sh", Args: list("script.sh -e")}},
		{args: "", want: shim.Call{Line: "from stdin"}},
		{args: "-s one", want: shim.Call{Line: "from stdin", Args: list("bash one")}},
		{args: "-i", want: shim.Call{Interactive: true, Args: list("bash")}},
		{args: "-c", wantErr: "-c needs a line to run"},
		{args: "-eo", wantErr: "-o needs the name of an option"},
		{args: "-ez", wantErr: "unknown option -z"},
		{args: "--debugger", wantErr: "unknown option --debugger"},
		{args: "missing.sh", wantErr: "open missing.sh: no such file or directory"},
	} {
		stdin, err := os.Open("stdin")
		if err != nil {
			t.Fatal(err)
		}
		got, err := shim.ParseCall(list(c.args), stdin)
		stdin.Close()
		if c.wantErr != "" && fmt.Sprint(err) != c.wantErr {
			t.Errorf("%s: got the error %v, want %s", c.args, err, c.wantErr)
		}
		if c.wantErr == "" && (err != nil || show(got) != show(c.want)) {
			t.Errorf("%s: got %s and %v, want %s", c.args, show(got), err, show(c.want))
		}
	}
}
