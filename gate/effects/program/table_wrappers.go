package program

import "loopsh/gate/action"

// wrappers are the programs whose job is to run another command, such as timeout, xargs and sudo.
var wrappers = []entry{
	{names: "timeout gtimeout", kind: Reader, wraps: &asWrapper, skip: 1,
		flags: "-v -f -p --verbose --foreground --preserve-status", values: "-s -k --signal --kill-after"},
	{names: "nice gnice", kind: Reader, wraps: &asWrapper, flags: "-#", values: "-n --adjustment"},
	{names: "stdbuf gstdbuf", kind: Reader, wraps: &asWrapper,
		flags: "--help", values: "-i -o -e --input --output --error"},
	{names: "time gtime", kind: Reader, wraps: &asWrapper,
		flags: "-a -h -l -p -q -v --append --portability --quiet --verbose", data: "-f --format",
		writes: "-o --output"},
	{names: "nohup gnohup", wraps: &asWrapper, flags: "--help"},
	{names: "env genv", kind: Reader, optionsFirst: true, refine: env,
		flags: "-0 -v --null --debug", values: "-u --unset -C --chdir",
		unsafe: `-i --ignore-environment -S= --split-string= -P= -L= -U= -a= --argv0= --block-signal
			--default-signal --ignore-signal`},
	{names: "arch", kind: Reader, parser: arch},
	{names: "setsid unbuffer busybox toybox chronic ifne nocache eatmydata catchsegv", wraps: &asLauncher,
		flags: "* -c -f -p -w -e -v --fork --wait"},
	{names: "valgrind", wraps: &asLauncher, flags: "* -q -s -v --quiet"},
	{names: "caffeinate", wraps: &asLauncher, flags: "* -d -i -m -s -u", values: "-t -w"},
	{names: "ionice", wraps: &asLauncher, flags: "* -t", values: "-c -n -p --class --classdata"},
	{names: "taskset chrt faketime lockf setarch", wraps: &asLauncher, skip: 1,
		flags: "* -a -b -c -f -i -o -r -R --cpu-list"},
	{names: "strace ltrace", wraps: &asLauncher,
		flags: "* -c -C -f -r -t -T -v -y", values: "-a -e -p -s -u -E -P", writes: "-o --output"},
	{names: `fakeroot prlimit numactl choom cpulimit timelimit linux32 linux64 rlwrap sandbox-exec firejail xcrun
			dbus-run-session ssh-agent proxychains proxychains4 torsocks tini dumb-init entr`,
		wraps: &asLauncher, flags: "*"},
	{names: "perf", sub: []entry{
		{names: "stat record trace", wraps: &asLauncher, flags: "* -a -g", values: "-e -F -r", writes: "-o --output"},
	}},
	{names: "xvfb-run", wraps: &asRunner,
		flags: "* -a --auto-servernum", values: "-n -s -e -f -w -p --server-args --server-num"},
	{names: "flock", optionsFirst: true, exactRule: true, refine: flock,
		flags: "*", values: "-w -E --timeout --wait --conflict-exit-code --start --length"},
	{names: "watch", optionsFirst: true, exactRule: true, refine: watch,
		flags: "* -d?", values: "-n -q -s --interval --equexit --shotsdir"},
	{names: "script", exactRule: true, refine: scriptCommand,
		flags: "* -t?", values: "-m -E -o", writes: "-I -O -B -T", runs: "-c --command"},
	{names: "hyperfine", exactRule: true, refine: runsEachOperand,
		flags: "*", values: "-w -r -m -M -n --warmup --runs",
		runs: "-p -s -c -C --prepare --setup --cleanup --conclude --reference"},
	{names: "concurrently", exactRule: true, refine: runsEachOperand, flags: "*", values: "-n -c -p --names --prefix"},
	{names: "parallel", optionsFirst: true, exactRule: true, refine: parallel,
		flags: "*",
		values: `-j -n -N -L -P -I -S -d -C --jobs --max-args --max-procs --sshlogin --delimiter --colsep --halt
			--timeout --delay --retries --tagstring`,
		reads: "-a --arg-file", writes: "--joblog --results"},
	{names: "xargs gxargs", kind: Reader, optionsFirst: true, exactRule: true, refine: xargs,
		flags:  "-0 -r -t -x -i? -l? -e? --null --no-run-if-empty --verbose --exit --replace --max-lines --eof",
		values: "-I -J -n -L -P -R -s -S -d -E --max-args --max-procs --max-chars --delimiter", reads: "-a --arg-file",
		unsafe: "-o -p --process-slot-var="},

	// As another user, or in another root or namespace.
	{names: "sudo doas pkexec run0", needs: action.Host, wraps: &asElevator, exactRule: true, refine: sudo,
		flags: `* -A -b -B -e -E -H -i -k -n -P -s -S --preserve-env --login --shell --edit --non-interactive
			--stdin --set-home`,
		values: "-u -g -p -C -r -t -T -U -R --user --group --prompt --host", chdir: "-D --chdir",
		synonyms: "--user|-u --login|-i --shell|-s --preserve-env|-E --stdin|-S --edit|-e"},
	{names: "su runuser", needs: action.Host, exactRule: true, refine: su,
		flags: "*", values: "-s -g -G -u -w --shell --group --supp-group --user --whitelist-environment",
		runs: "-c --command --session-command", synonyms: "--command|-c --login|-l"},
	{names: "sg", needs: action.Host, exactRule: true, refine: runsEachOperand, flags: "*", runs: "-c"},
	{names: "chroot gosu su-exec", needs: action.Host, wraps: &asElevator, skip: 1, exactRule: true, flags: "*"},
	{names: "unshare nsenter systemd-run setpriv", needs: action.Host, wraps: &asElevator, exactRule: true,
		flags: "*", values: "--target"},

	// In a project's own environment.
	{names: "rtk", optionsFirst: true, refine: rtk, flags: "*"},
	{names: "direnv", sub: []entry{
		{names: "exec", wraps: &asRunner, skip: 1, flags: "*"},
		{names: "allow permit grant", needs: action.Host},
	}},
	{names: "devbox pixi hatch pdm pipenv rye flit", sub: []entry{
		{names: "run", wraps: &asRunner, flags: "*"},
		{names: "install add update upgrade sync lock outdated", needs: action.Network, installs: true},
		{names: "publish upload", needs: action.Host},
	}},
	{names: "dotenv", wraps: &asRunner, flags: "*", values: "-v -c", reads: "-e -f"},
	{names: "cross-env", optionsFirst: true, refine: env, flags: "*"},
	{names: "nix-shell", needs: action.Host, exactRule: true, runs: "--run --command"},
}
