package build_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/manifest"
)

type tomlTable = map[string]any

// keyEdit gives one key of the manifest a value. If that is a [change], it changes something else under that name.
type keyEdit struct {
	path  []string
	value any
}

func (e keyEdit) key() string { return e.path[len(e.path)-1] }

func (e keyEdit) applyTo(table tomlTable) {
	for _, name := range e.path[:len(e.path)-1] {
		inner := tomlTable{} // a copy, since the table may be the value of another edit
		before, _ := table[name].(tomlTable)
		maps.Copy(inner, before)
		table[name] = inner
		table = inner
	}
	table[e.key()] = e.value
}

type schema struct {
	Ref         string `json:"$ref"`
	Type        any
	Enum        []any
	AnyOf       []*schema
	Items       *schema
	Properties  map[string]*schema
	Definitions map[string]*schema
	// AdditionalProperties is false, or the schema of the values whose names the user chooses.
	AdditionalProperties json.RawMessage
}

// schemaWalk lists edits for all the keys of the manifest's schema.
type schemaWalk struct {
	root *schema
	// everywhere edits each setting in every table that takes it, and not only in the first.
	everywhere bool
	visited    map[string]bool // the definitions
	edits      []keyEdit
}

func editsOfSchema(t testkit.T, everywhere bool) []keyEdit {
	w := schemaWalk{everywhere: everywhere, visited: map[string]bool{}}
	testkit.Must(t, json.Unmarshal([]byte(manifest.Schema), &w.root))
	w.walk(nil, w.root)
	return w.edits
}

func (w *schemaWalk) resolve(s *schema) *schema {
	if s.Ref == "" {
		return s
	}
	definition, property, nested := strings.Cut(strings.TrimPrefix(s.Ref, "#/definitions/"), "/properties/")
	if nested {
		return w.root.Definitions[definition].Properties[property]
	}
	return w.root.Definitions[definition]
}

func (s *schema) chosenNames() (values *schema) {
	if json.Unmarshal(s.AdditionalProperties, &values) != nil {
		return nil
	}
	return values
}

func (w *schemaWalk) walk(path []string, s *schema) {
	s = w.resolve(s)
	child := func(name string) []string { return append(slices.Clip(path), name) }
	key := strings.Join(path[max(0, len(path)-1):], "")
	named := s.chosenNames()
	// A key such as module is a setting in one place, and holds tables in another.
	if values := sampleValues[key]; values != nil && (named == nil || tableNames[key] == "") {
		w.add(path, values)
		return
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	var fresh []string
	for _, name := range names {
		// Each table gets two settings that another has had, to show that the table is heeded.
		always := w.everywhere || name == "defines" || name == "module"
		if ref := s.Properties[name].Ref; ref == "" || !w.visited[ref] || always {
			fresh = append(fresh, name)
		}
		w.visited[s.Properties[name].Ref] = true
	}
	for _, name := range fresh {
		w.walk(child(name), s.Properties[name])
	}
	if named != nil {
		w.walk(child(tableName(key)), named)
	}
	for _, choice := range s.AnyOf {
		w.walk(path, choice)
	}
	w.add(path, w.plainValues(s))
}

func (w *schemaWalk) add(path []string, values []any) {
	for _, value := range values {
		w.edits = append(w.edits, keyEdit{path, value})
	}
}

// plainValues makes up values for a key that has no sample.
func (w *schemaWalk) plainValues(s *schema) (values []any) {
	switch s = w.resolve(s); {
	case s.Enum != nil:
		return s.Enum[max(0, len(s.Enum)-3):]
	case s.Type == "boolean":
		return []any{true, false}
	case s.Type == "integer":
		return []any{7}
	case s.Type == "string":
		return []any{"edited"}
	case s.Type == "array":
		for _, item := range w.plainValues(s.Items) {
			values = append(values, []any{item})
		}
	}
	return values
}
