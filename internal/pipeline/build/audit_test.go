package build_test

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/shaderbuild/shaderbuild/internal/base/valuehash"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// notInKeys has the only fields that a key may lack, each with the reason why no result can be stale for it.
var notInKeys = map[string]string{
	"backend.Job.Siblings":       "it only decides whether a checked module is kept",
	"build.Options.Cache":        "the summary is in it",
	"build.Options.Check":        "such a build uses no summary",
	"build.Options.Farm":         "a farm gives the local bytes",
	"build.Options.Listener":     "it only hears of progress",
	"build.Options.Now":          "it only decides which stamps are trusted",
	"build.Options.Parallel":     "the order of jobs changes no result",
	"build.Options.Release":      "the summary holds it, and is dropped if it differs",
	"build.Options.Remote":       "a shared cache gives the local bytes",
	"build.Options.RemoteOnly":   "a farm gives the local bytes",
	"build.Options.Timeout":      "a job that times out is not kept",
	"build.Options.Upload":       "such a build uses no summary",
	"build.Options.Validate":     "such a build uses no summary",
	"build.Options.Verify":       "such a build uses no summary",
	"emit.codeInput.modules":     "digests stands for it",
	"emit.codeInput.pipelines":   "config, digests and sets decide it",
	"manifest.exclusion.matched": "it only serves a warning of the manifest, which no module holds",
	"manifest.settings.setIn":    "the settings that it has decided are in the key",
	"manifest.settings.variants": "a recipe holds the rows that they give",
}

// placeInManifest is in no key either. It only places messages, and what has a message there is made again.
var placeInManifest = reflect.TypeFor[manifest.Key]()

// keyAudit finds every field of the values that keys are made of. No edit can show the loss of a field that only
// changes along with another, such as an array's stride, so the audit changes each field alone.
type keyAudit struct {
	mu     sync.Mutex
	types  map[reflect.Type]bool
	walked map[any]bool          // pointers
	fields map[string]auditField // by a name such as "backend.Job.Entry"
}

type auditField struct {
	of    reflect.Type
	index int
}

func startKeyAudit(t *testing.T) *keyAudit {
	a := &keyAudit{types: map[reflect.Type]bool{}, walked: map[any]bool{}, fields: map[string]auditField{}}
	valuehash.Observe(func(value any) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.addValue(reflect.ValueOf(value))
	})
	t.Cleanup(a.stop)
	return a
}

func (*keyAudit) stop() { valuehash.Observe(func(any) {}) }

func fieldName(of reflect.Type, field string) string { return of.String() + "." + field }

// addType adds the fields that a value of a type can hold, also where the values of this test hold none.
func (a *keyAudit) addType(t reflect.Type) {
	if a.types[t] || t == placeInManifest {
		return
	}
	a.types[t] = true
	switch t.Kind() {
	case reflect.Map:
		a.addType(t.Key())
		a.addType(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		a.addType(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if t.Field(i).Type == placeInManifest {
				continue
			}
			name := fieldName(t, t.Field(i).Name)
			a.fields[name] = auditField{t, i}
			if notInKeys[name] == "" {
				a.addType(t.Field(i).Type)
			}
		}
	default:
	}
}

// addValue also finds the types that are behind interfaces.
func (a *keyAudit) addValue(v reflect.Value) {
	if !v.IsValid() || v.Type() == placeInManifest {
		return
	}
	a.addType(v.Type())
	switch v.Kind() {
	case reflect.Pointer:
		if pointer := reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Interface(); !a.walked[pointer] {
			a.walked[pointer] = true
			a.addValue(v.Elem())
		}
	case reflect.Interface:
		a.addValue(v.Elem())
	case reflect.Map, reflect.Slice:
		for _, item := range v.Seq2() {
			a.addValue(item)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if notInKeys[fieldName(v.Type(), v.Type().Field(i).Name)] == "" {
				a.addValue(v.Field(i))
			}
		}
	default:
	}
}

// fill gives a zero value another one, even if it is an unexported field.
func fill(v reflect.Value) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString("other")
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case reflect.Array:
		fill(v.Index(0))
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// lacking lists the fields that should change a key and do not.
func (a *keyAudit) lacking() (names []string) {
	for name, field := range a.fields {
		if notInKeys[name] != "" {
			continue
		}
		changed := reflect.New(field.of).Elem()
		fill(changed.Field(field.index))
		if valuehash.Of(changed.Interface()) == valuehash.Of(reflect.Zero(field.of).Interface()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// check ends the search. It fails if a key lacks a field, or if the loss of any one field would go unseen.
func (a *keyAudit) check(t *testing.T) {
	a.stop()
	if names := a.lacking(); names != nil {
		t.Errorf("the keys lack %v; put each back, or say in notInKeys why no result can be stale", names)
	}
	for name := range notInKeys {
		if _, found := a.fields[name]; !found {
			t.Errorf("notInKeys has %s, which is in no value that was hashed", name)
		}
	}
	defer valuehash.Omit(func(reflect.Type, string) bool { return false })
	for _, name := range slices.Sorted(maps.Keys(a.fields)) {
		valuehash.Omit(func(of reflect.Type, field string) bool { return fieldName(of, field) == name })
		if notInKeys[name] == "" && !slices.Contains(a.lacking(), name) {
			t.Errorf("the loss of %s would go unseen", name)
		}
	}
	t.Logf("the keys have %d fields", len(a.fields)-len(notInKeys))
}
