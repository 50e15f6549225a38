package program

// interpreters are the shells, language runtimes, debuggers and text editors. Each can run any code that it is given.
var interpreters = []entry{
	{names: "bash", kind: Reader, parser: shell},
	{names: "sh dash zsh ksh mksh ash fish csh tcsh rbash", parser: shell},
	{names: "python pypy", parser: python},
	{names: "node nodejs tsx ts-node", optionsFirst: true, interprets: true, exactRule: true, refine: node,
		code: "-e -p --eval --print", reads: "-r --require --import --env-file", synonyms: "--eval|-e --print|-p"},
	{names: "perl ruby", interprets: true, exactRule: true, refine: perlOrRuby,
		flags: "* -i? -M? -m? -I? -F? -r?", code: "-e -E"},
	{names: "sqlite3 duckdb", interprets: true, exactRule: true},
	{names: `php lua luajit rscript r julia tclsh wish expect pwsh java jshell groovy kotlin scala clojure elixir
			iex erl escript`,
		exactRule: true},
	{names: "ipython irb ghci runghc runhaskell ocaml racket guile sbcl swift dart octave nu xonsh elvish",
		exactRule: true},
	{names: "gdb lldb vim vi nvim nano emacs ed ex", exactRule: true},
}
