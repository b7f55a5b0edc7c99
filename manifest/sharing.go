package manifest

import (
	"cmp"
	"fmt"
	"slices"
)

// Use is a way in which an entry is part of a file.
type Use string

// The uses, each named after the setting that asks for it.
const (
	Split       Use = "split"
	Blob        Use = "blob"
	ArrayFile   Use = "array"
	ArrayHeader Use = "array.header"
)

// Files yields the paths under Out of the files that hold the entry, beside those of its whole module.
func (e *Entry) Files(yield func(Use, string) bool) {
	array := cmp.Or(e.Array, &noArray)
	paths := [...]string{e.File, e.Blob, array.Path, array.Header}
	for i, use := range [...]Use{Split, Blob, ArrayFile, ArrayHeader} {
		if paths[i] != "" && !yield(use, paths[i]) {
			return
		}
	}
}

var noArray Array

// StandaloneName returns what the entry point is called outside the linked module.
func (e *Entry) StandaloneName() string { return cmp.Or(e.Family.EntryName, e.Name) }

// claim is an entry's part in a file.
type claim struct {
	*Entry
	use  Use
	path string
}

// piece is a place for one piece of code in a file: all of it, a variant of a blob, or an array.
type piece struct{ path, array, key string }

// inPiece is what must differ between the entry points that are linked into one piece.
type inPiece struct {
	piece
	distinct any
}

// share notes a claim among those to one file, and says why it does not fit in, if it does not.
func (c *fileCheck) share(now claim) (other *Entry, problem string) {
	at := piece{path: now.path}
	if now.use == Blob {
		at.key = now.BlobKey()
	}
	if now.use == ArrayFile || now.use == ArrayHeader {
		if other, problem = c.claimNames(now); other != nil {
			return other, problem
		}
		if at.array = now.Array.Name; now.Array.Blob {
			at.key = now.BlobKey()
		}
	}
	first := cmp.Or(c.pieces[at], now.Entry)
	c.pieces[at] = first
	if first.Format != now.Format || !now.Format.Links && first != now.Entry && !inOneLibrary(first, now.Entry) {
		return first, at.clash(now.use)
	}
	if !now.Format.Links {
		return nil, ""
	}
	// Variants of one entry point are never linked, since that is what a path without {variant} gives by mistake.
	for _, identity := range []any{now.Family, [2]any{now.StandaloneName(), now.Family.Stage}} {
		if other := c.linked[inPiece{at, identity}]; other != nil && other != now.Entry {
			return other, at.clash(now.use)
		}
		c.linked[inPiece{at, identity}] = now.Entry
	}
	if now.use == Split && first != now.Entry && !now.SharesFile {
		first.SharesFile, now.SharesFile = true, true
	}
	return nil, ""
}

func (p piece) clash(use Use) string {
	switch use {
	case Split:
		return "would both be split to " + p.path
	case Blob:
		return fmt.Sprintf("would both be the variant %q of %s", p.key, p.path)
	}
	return fmt.Sprintf("would both be the array %s of %s", p.array, p.path)
}

// claimNames keeps a name in a C file from standing for two things.
func (c *fileCheck) claimNames(now claim) (other *Entry, problem string) {
	a := now.Array
	for _, name := range []string{a.Name, a.Size} {
		at := piece{path: now.path, array: name}
		first := cmp.Or(c.names[at], now.Entry)
		c.names[at] = first
		switch {
		case name == "":
		case slices.Contains(keywords, name), a.Name == a.Size:
			c.fail(now.key(), "change name or size", "the array of %s of %s cannot use the name %s",
				now.Name, now.Job.Source, name)
			return nil, ""
		case *first.Array != *a:
			return first, fmt.Sprintf("would both declare %s in %s", name, now.path)
		}
	}
	return nil, ""
}

func inOneLibrary(a, b *Entry) bool {
	return a.Format.keepsLibraries() && a.Job.IsLibrary() && a.Job.Key() == b.Job.Key()
}
