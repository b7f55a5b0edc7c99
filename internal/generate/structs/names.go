package structs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
)

// namer hands out identifiers. A name that two layouts would get goes to neither, so
// that no program is ever handed the other one in silence: each gets a digest of its layout appended.
type namer struct {
	language
	prefix      string
	taken       map[string]bool
	fromShaders map[string]bool
	aliases     []*alias // by name
	// meanings has, for each identifier that was asked for, what it was to stand for.
	meanings map[string]map[string]bool
}

func newNamer(l language, prefix string) *namer {
	return &namer{language: l, prefix: prefix, meanings: map[string]map[string]bool{}}
}

// nameAll names everything, and gives the records by name, each after those that it holds.
func (n *namer) nameAll(records map[string]*record, aliases map[string]*alias) []*record {
	list := slices.SortedFunc(maps.Values(records), func(a, b *record) int {
		return cmp.Or(
			cmp.Compare(a.role, b.role),
			strings.Compare(a.base, b.base),
			bytes.Compare(a.layout[:], b.layout[:]),
			cmp.Compare(b.size, a.size),
			strings.Compare(a.id, b.id),
		)
	})
	n.nameOnce(list, aliases)
	for _, meanings := range n.meanings {
		if len(meanings) > 1 { // such as light and Light in Go; the first to ask has got the name
			n.nameOnce(list, aliases)
			break
		}
	}
	return inOrderOfUse(list)
}

func (n *namer) nameOnce(list []*record, aliases map[string]*alias) {
	n.taken = map[string]bool{}
	n.fromShaders = map[string]bool{}
	n.aliases = nil
	for _, key := range slices.Sorted(maps.Keys(aliases)) {
		n.aliases = append(n.aliases, aliases[key])
	}
	sameName := map[string][]*record{}
	for _, r := range list {
		sameName[r.base] = append(sameName[r.base], r)
	}
	for _, r := range list {
		n.nameRecord(r, sameName[r.base])
	}
	n.nameAliases()
	for _, r := range list {
		if group := sameName[r.base]; len(group) > 1 && group[0] == r {
			n.aliasByUser(group)
		}
		if r.role == constants {
			r.defaults = n.claim(r.name[len(n.prefix):]+"_defaults", r.id)
			r.ids = n.claim(r.name[len(n.prefix):]+"_map", r.id)
		}
	}
	slices.SortFunc(n.aliases, func(a, b *alias) int { return strings.Compare(a.name, b.name) })
}

func (n *namer) nameRecord(r *record, sameName []*record) {
	name := r.base
	if sameName[0].layout != sameName[len(sameName)-1].layout {
		name += suffix(r.layout)
	}
	if r.role == shaderStruct && r != usualType(sameName, r.layout) {
		name += fmt.Sprint("_Size", r.size)
	}
	r.name = n.claim(name, fmt.Sprint(r.layout, r.size))
	members := map[string]bool{}
	for i := range r.fields {
		f := &r.fields[i]
		f.name = unique(members, n.identifier(MemberName(f.name)))
		n.fromShaders[f.name] = true
	}
}

// usualType picks, among the types of one layout, that which goes without its size in its name. There is
// none if arrays or shaders differ on the size, so that a name never comes to mean another size.
func usualType(records []*record, layout [32]byte) (usual *record) {
	for _, r := range records {
		switch {
		case r.layout != layout || !r.isUsual:
		case usual == nil:
			usual = r
		case usual.size != r.size:
			return nil
		}
	}
	return usual
}

func (n *namer) nameAliases() {
	sizes := map[string]int{} // of one name and layout
	count := map[string]int{}
	for _, a := range n.aliases {
		count[a.base]++
		sizes[fmt.Sprint(a.base, a.layout)]++
	}
	for _, a := range n.aliases {
		name := a.base
		if count[name] > 1 {
			name += suffix(a.layout)
		}
		if sizes[fmt.Sprint(a.base, a.layout)] > 1 {
			name += fmt.Sprint("_Size", a.t.size)
		}
		a.name = n.claim(name, fmt.Sprint(a.layout, a.t.size))
		if a.isTail {
			a.offsetName = n.claim(name+"_offset", fmt.Sprint(a.layout))
		}
	}
}

// aliasByUser names each of several types of one name after the entry points that read no other.
// Such a name outlasts a change to the layout.
func (n *namer) aliasByUser(sameName []*record) {
	count := map[string]int{}
	for _, r := range sameName {
		for _, user := range r.users {
			count[user]++
		}
	}
	for _, r := range sameName {
		for _, user := range r.users {
			if count[user] == 1 && r.role == shaderStruct {
				n.aliases = append(n.aliases, &alias{
					t:     &hostType{record: r},
					name:  n.claim(plain(user)+"_"+r.base, r.id),
					about: fmt.Sprintf("The %s of %s.", r.base, plain(user)),
				})
			}
		}
	}
}

func suffix(layout [32]byte) string { return fmt.Sprintf("_L%x", layout[:3]) }

// claim gives the identifier for a name. Where things of several meanings have asked for one, it gives that to none.
func (n *namer) claim(name, meaning string) string {
	meaning = name + " " + meaning
	name = n.identifier(name)
	if n.meanings[name] == nil {
		n.meanings[name] = map[string]bool{}
	}
	n.meanings[name][meaning] = true
	if len(n.meanings[name]) > 1 {
		name = strings.TrimSuffix(name, "_") + suffix(sha256.Sum256([]byte(meaning)))
	}
	name = unique(n.taken, n.prefix+name)
	n.fromShaders[name] = true
	return name
}

func unique(taken map[string]bool, name string) string {
	free := name
	for i := 2; taken[free]; i++ {
		free = fmt.Sprint(strings.TrimSuffix(name, "_"), "_", i)
	}
	taken[free] = true
	return free
}

// MemberName keeps a name that is an identifier, and makes one of any other.
func MemberName(name string) string {
	isReserved := strings.Contains(name, "__") || len(name) > 1 && name[0] == '_' && name[1] >= 'A' && name[1] <= 'Z'
	if isReserved || strings.ContainsFunc(name, func(r rune) bool { return !isWordCharacter(r) }) {
		return cmp.Or(plain(name), "member")
	}
	return name
}

func inOrderOfUse(records []*record) (ordered []*record) {
	done := distinct.Set[*record]{}
	var visit func(r *record)
	visit = func(r *record) {
		if r == nil || !done.Add(r) {
			return
		}
		for _, f := range r.fields {
			visit(f.t.innermost().record)
		}
		ordered = append(ordered, r)
	}
	for _, r := range records {
		visit(r)
	}
	return ordered
}
