package toolchaintest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// A manager is a package manager, with a project that uses it. In add and in the test's file, PKG is a package.
type manager struct {
	program string
	// start makes the project.
	start func(m *machine)
	// add adds a dependency and fetches it.
	add string
	// file is a test that prints "uses PKG", with the name taken from the package.
	file, text string
	test       string
	// outside is added to the person's commands.
	outside string
	// build, if it is set, prints rebuilt unless it finds what the person has built.
	build, rebuilt string
}

func node(program, add string) manager {
	return manager{
		program: program, add: add, test: program + " run test",
		start: func(m *machine) { m.Write("package.json", `{"name": "example", "scripts": {"test": "node --test"}}`) },
		file:  "PKG.test.js", text: "console.log('uses', require('PKG').Name)\n",
	}
}

const (
	pythonTest = `import unittest, PKG

class Test(unittest.TestCase):
    def test(self):
        print("uses", PKG.NAME)
`
	goTest = `package example

import (
	"testing"

	"example.com/PKG"
)

func Test_PKG(t *testing.T) { t.Log("uses", PKG.Name) }
`
	javaTest = `public class PKGTest {
    @org.junit.Test public void test() throws Exception {
        System.out.println("uses " + new String(getClass().getResourceAsStream("/PKG.txt").readAllBytes()));
    }
}
`
	gradleBuild = `plugins { id 'java' }
test { testLogging.showStandardStreams = true; outputs.upToDateWhen { false } }
dependencies { testImplementation 'junit:junit:4.13.2' }
`
)

var managers = []manager{
	{
		program: "gradle", file: "src/test/java/PKGTest.java", text: javaTest,
		start: func(m *machine) {
			needsMavenRepository(m)
			m.Write("build.gradle", gradleBuild)
			m.Write("gradle.properties", "org.gradle.jvmargs=-XX:TieredStopAtLevel=1\n")
		},
		add: `echo "dependencies { implementation 'com.example:PKG:1.0.0' }" >> build.gradle &&
			LOOPSH_NEEDS=network gradle test`,
		test: "gradle test", outside: " --no-daemon",
	},
	{
		program: "mvn", file: "src/test/java/PKGTest.java", text: javaTest,
		start: func(m *machine) {
			needsMavenRepository(m)
			if err := os.CopyFS(m.Root, os.DirFS("testdata/java")); err != nil {
				m.t.Fatal(err)
			}
		},
		add: `sed -i.old 's|<dependencies>|&<dependency><groupId>com.example</groupId><artifactId>PKG</artifactId>` +
			`<version>1.0.0</version></dependency>|' pom.xml && LOOPSH_NEEDS=network mvn -B -q test`,
		test: "mvn -B -q test",
	},
	{
		program: "go", file: "PKG_test.go", text: goTest,
		start: func(m *machine) { m.Write("go.mod", "module example\n\ngo 1.22\n") },
		add:   "go get example.com/PKG@v1.0.0", test: "go test -v -vet=off .",
		build: "go build -v testing example.com/first", rebuilt: "\n",
	},
	{
		program: "cargo", file: "tests/PKG.rs", text: `#[test] fn test() { println!("uses {}", PKG::NAME) }`,
		start: func(m *machine) { m.person("cargo init -q --lib") },
		add:   "cargo add --registry test PKG && cargo fetch", test: "cargo test --tests -- --nocapture",
		build: "cargo test --tests --no-run", rebuilt: "Compiling",
	},
	{
		program: "python3", file: "test_PKG.py", text: pythonTest, start: func(*machine) {},
		add:  "{ test -d .venv || python3 -m venv .venv; } && .venv/bin/pip install PKG",
		test: ".venv/bin/python -m unittest",
	},
	{
		program: "uv", file: "test_PKG.py", text: pythonTest,
		start: func(m *machine) { m.Write("pyproject.toml", "[project]\nname = 'example'\nversion = '1.0.0'\n") },
		add:   "uv add PKG", test: "uv run python -m unittest",
	},
	node("npm", "npm install PKG"),
	node("pnpm", "pnpm add PKG"),
	node("yarn", "yarn add PKG"),
	node("bun", "bun add PKG"),
}

func needsMavenRepository(m *machine) {
	if _, err := os.Stat(filepath.Join(m.registry.Maven, "org/apache/maven/surefire/surefire-junit4")); err != nil {
		testenv.Lacks(m.t, "what `mvn test` fetches for testdata/java, in $LOOPSH_TEST_MAVEN_REPO")
	}
}

// depend writes a test that needs a package, and returns the line that adds the package.
func (p manager) depend(m *machine, name string) string {
	fill := strings.NewReplacer("PKG", name).Replace
	m.Write(fill(p.file), fill(p.text))
	return fill(p.add)
}

func TestFreshHome(t *testing.T) {
	t.Parallel()
	for _, p := range managers {
		t.Run(p.program, func(t *testing.T) {
			m := newMachine(t, p.program)
			p.start(m)
			m.keepsHome(func() {
				m.approved(p.depend(m, "first"))
				m.expect(m.unasked(p.test), "uses first")
			})
		})
	}
}

func TestUsedHome(t *testing.T) {
	t.Parallel()
	for _, p := range managers {
		t.Run(p.program, func(t *testing.T) {
			m := newMachine(t, p.program)
			p.start(m)
			personAdds := func(name string) {
				line := p.depend(m, name)
				if !strings.HasSuffix(line, p.test) { // Java's tools fetch as they test
					line += "\n" + p.test
				}
				m.expect(m.person(line+p.outside), "uses "+name)
			}
			personAdds("first")
			warm, downloads := m.hasOverlays(), m.registry.Downloads("first")
			m.keepsHome(func() {
				if warm && p.build != "" {
					if out := m.unasked(p.build); strings.Contains(out, p.rebuilt) {
						t.Errorf("%s built again what the person had built:\n%s", p.build, out)
					}
				}
				m.approved(p.depend(m, "second"))
				out := m.unasked(p.test)
				m.expect(out, "uses first")
				m.expect(out, "uses second")
			})
			if warm && m.registry.Downloads("first") > downloads {
				t.Error("what the person had fetched was fetched again")
			}
			personAdds("third")
		})
	}
}
