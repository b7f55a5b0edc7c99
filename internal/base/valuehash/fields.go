package valuehash

import (
	"reflect"
	"sync"
)

// counted has, for each struct type, the indexes of the fields that are hashed.
var counted sync.Map

// omitted is set only by [Omit].
var omitted = func(reflect.Type, string) bool { return false }

func fieldsOf(t reflect.Type) []int {
	if known, ok := counted.Load(t); ok {
		return known.([]int)
	}
	var indexes []int
	for i := range t.NumField() {
		if field := t.Field(i); field.Tag.Get("hash") != "-" && !omitted(t, field.Name) {
			indexes = append(indexes, i)
		}
	}
	counted.Store(t, indexes)
	return indexes
}

// observer is set only by [Observe].
var observer = func(any) {}

// Observe shows a function every value that is hashed from now on, so that a test can find all that keys are made of.
// Nothing may be hashed during the call.
func Observe(observe func(value any)) { observer = observe }

// Omit leaves the fields that omit accepts out of all later hashes. With it a test shows that it would notice
// a key that lacks a field. Nothing may be hashed during the call.
func Omit(omit func(in reflect.Type, field string) bool) {
	omitted = omit
	counted.Clear()
}
