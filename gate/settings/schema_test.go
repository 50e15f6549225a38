package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// compiledSchema returns the schema, which compiling checks against the standard's own.
func compiledSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("settings.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// schemaKeys returns what the schema says of each key that is not a section.
func schemaKeys(section *jsonschema.Schema, parent keyName) map[keyName]*jsonschema.Schema {
	all := map[keyName]*jsonschema.Schema{}
	for name, inner := range section.Properties {
		if inner.Ref != nil {
			inner = inner.Ref
		}
		if len(inner.Properties) > 0 {
			maps.Copy(all, schemaKeys(inner, parent.child(name)))
		} else if name != "$schema" {
			all[parent.child(name)] = inner
		}
	}
	return all
}

func validate(schema *jsonschema.Schema, text string) error {
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(plain))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// asUserFile loads text as the only settings there are.
func asUserFile(t *testing.T, text string) *Settings {
	t.Helper()
	home := t.TempDir()
	path := filepath.Join(home, UserFile)
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	places := paths.Places{Home: home, Root: filepath.Join(home, "work"), State: filepath.Join(home, "state")}
	return Load(t.Context(), Sources{Places: places})
}

// fileWith returns a file that gives one key a value, which is JSON.
func fileWith(key keyName, value string) string {
	for _, name := range slices.Backward(key.parts()) {
		value = fmt.Sprintf("{%q: %s}", name, value)
	}
	return value
}

func TestSchemaHasEachKeyWithItsType(t *testing.T) {
	described := schemaKeys(compiledSchema(t), "")
	names := slices.Collect(maps.Keys(synonyms))
	for _, k := range keys {
		names = append(names, k.name)
	}
	if got, want := slices.Sorted(maps.Keys(described)), slices.Sorted(slices.Values(names)); !slices.Equal(got, want) {
		t.Fatalf("the schema has the keys\n%v\nand the code has\n%v", got, want)
	}
	types := map[string]jsonType{
		"boolean": jsonBool, "string": jsonString, "number": jsonNumber, "integer": jsonNumber,
		"array": jsonList, "object": jsonObject,
	}
	for name, schema := range described {
		k := findKey(name)
		if got := types[schema.Types.ToStrings()[0]]; got != k.jsonType {
			t.Errorf("%s is %s in the schema, and %s in the code", name, got, k.jsonType)
		}
		if schema.Description == "" || (k.jsonType == jsonBool && schema.Default == nil) {
			t.Errorf("%s lacks its description or its default", name)
		}
		saysNever := strings.Contains(schema.Description, "Never counts in a project's file")
		if saysNever != (k.trust == never) && name != serversKey {
			t.Errorf("%s is described wrongly for a project's file: %s", name, schema.Description)
		}
	}
}

func TestSchemaHasTheDefaults(t *testing.T) {
	effect := func(text string) Settings {
		s := asUserFile(t, text)
		s.Places, s.InForce = paths.Places{}, nil
		return *s
	}
	for name, schema := range schemaKeys(compiledSchema(t), "") {
		if schema.Default == nil {
			continue
		}
		value, _ := json.Marshal(*schema.Default) // it came from JSON
		if got, want := effect(fileWith(name, string(value))), effect("{}"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %s is not the default:\n%+v\n%+v", name, value, got, want)
		}
	}
}

func TestSchemaHasTheChoices(t *testing.T) {
	described := schemaKeys(compiledSchema(t), "")
	providers := fmt.Sprint([]Provider{Anthropic, OpenAI})
	for name, want := range map[keyName]string{
		modeKey: fmt.Sprint(action.Modes()), "model.provider": providers, "autoReview.provider": providers,
	} {
		if got := fmt.Sprint(described[name].Enum.Values); got != want {
			t.Errorf("%s has the choices %s, not %s", name, got, want)
		}
	}
	var fields []string
	for field := range reflect.TypeFor[LanguageServer]().Fields() {
		fields = append(fields, field.Tag.Get("json"))
	}
	server := described[serversKey].AdditionalProperties.(*jsonschema.Schema)
	if got := slices.Sorted(maps.Keys(server.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(fields))) {
		t.Errorf("a language server has %v in the schema, and %v in the code", got, fields)
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	schema := compiledSchema(t)
	for _, c := range []struct {
		key       keyName
		good, bad string
	}{
		{"$schema", `"/usr/share/loopsh/settings.schema.json"`, ""},
		{"permission", "", `{}`},
		{"sandbox.network.on", "", `true`},
		{"sandbox", `{}`, `true`},
		{"undo.enabled", `false`, `"no"`},
		{"permissions.defaultMode", `"plan"`, `"fast"`},
		{"permissions.allow", `["Bash", "Bash(echo (a))", "mcp__server__tool"]`, `["Bash(ls"]`},
		{"permissions.deny", `["Read(./.env)"]`, `["Read()"]`},
		{"permissions.ask", `[]`, `"Bash"`},
		{"additionalDirectories", `["../lib", "~/notes/**"]`, `["../*"]`},
		{"sandbox.env.keep", `["NPM_TOKEN"]`, `[""]`},
		{"sandbox.network.allowedDomains", `["*.example.com"]`, `["https://example.com"]`},
		{"sandbox.network.allowReads", `["github", "git", "packages"]`, `["npm"]`},
		{"sandbox.network.allowLocalPorts", `[1]`, `[0]`},
		{"sandbox.network.allowLocalPorts", `[65535]`, `[65536]`},
		{"autoReview.timeoutSeconds", `0.5`, `0`},
		{"autoReview.timeoutSeconds", `600`, `601`},
		{"autoReview.baseUrl", `"http://localhost:8080/v1"`, `"localhost:8080"`},
		{"model.baseUrl", `""`, `"https://me:secret@example.com"`},
		{"model.apiKeyEnv", `"MY_KEY"`, `"sk-123"`},
		{"model.provider", `"openai"`, `"ollama"`},
		{"model.contextWindow", `2048`, `2047`},
		{"model.contextWindow", `200000`, `4096.5`},
		{"languageServers", `{"clangd": {"command": "clangd", "extensions": [".c"]}}`, `{"clangd": {"cmd": "clangd"}}`},
	} {
		for value, want := range map[string]bool{c.good: true, c.bad: false} {
			if value == "" {
				continue
			}
			text := fileWith(c.key, value)
			if err := validate(schema, text); (err == nil) != want {
				t.Errorf("the schema on %s: %v", text, err)
			}
			if s := asUserFile(t, text); (s.Broken == nil && len(s.Warnings) == 0) != want {
				t.Errorf("the loader on %s: %v, %q", text, s.Broken, s.Warnings)
			}
		}
	}
}

func TestSettingsInTheDocsAreValid(t *testing.T) {
	schema, seen := compiledSchema(t), 0
	pages, _ := filepath.Glob("../../docs/*.md") // the pattern is sound
	blocks := regexp.MustCompile("(?s)```jsonc?\n(.*?)\n```")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range blocks.FindAllStringSubmatch(string(text), -1) {
			// A block may have several files, each of which starts a line.
			for _, example := range strings.Split(strings.ReplaceAll(block[1], "\n{", "\x00{"), "\x00") {
				if first := strings.SplitN(example, `"`, 3); len(first) < 3 || schema.Properties[first[1]] == nil {
					continue // a verdict, or a case
				}
				seen++
				if err := validate(schema, example); err != nil {
					t.Errorf("%s: %v\n%s", page, err, example)
				}
				if s := asUserFile(t, example); s.Broken != nil || len(s.Warnings) > 0 {
					t.Errorf("%s: %v, %q\n%s", page, s.Broken, s.Warnings, example)
				}
			}
		}
	}
	if seen == 0 {
		t.Error("the docs have no example of settings")
	}
}
