package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// payloadField is a number, or an array or a vector of them, in a payload.
type payloadField struct{ name, kind string }

// fieldsOf flattens a payload. Structs have no layout of their own there, so only arrays of them count.
func fieldsOf(list []payloadField, m spirv.Member, path, lengths string) []payloadField {
	m = m.Unwrapped()
	lengths += spirv.ArraySuffix(m.Array)
	if !m.IsStruct() {
		return append(list, payloadField{path, m.Type + lengths})
	}
	for _, inner := range m.Members {
		list = fieldsOf(list, inner, dotted(path)+inner.Name, lengths)
	}
	return list
}

// samePayload reports whether two payloads have the same types in a row, and no member has changed places.
// With prefix, taken may lack the last members of sent.
func samePayload(sent, taken *spirv.Payload, prefix bool) bool {
	xs, ys := fieldsOf(nil, sent.Member, "", ""), fieldsOf(nil, taken.Member, "", "")
	if len(xs) != len(ys) && (!prefix || len(ys) > len(xs)) {
		return false
	}
	for i, y := range ys {
		moved := y.name != xs[i].name && slices.ContainsFunc(xs, func(x payloadField) bool { return x.name == y.name })
		if moved || y.kind != xs[i].kind {
			return false
		}
	}
	return true
}

// payloadName gives the name by which the source knows a payload: that of its struct, or else of its variable.
func payloadName(p *spirv.Payload) string {
	if p.IsStruct() {
		return p.Type
	}
	return p.Name
}

func spellPayload(p *spirv.Payload) string {
	var fields []string
	for _, f := range fieldsOf(nil, p.Member, "", "") {
		fields = append(fields, strings.TrimSpace(f.kind+" "+f.name))
	}
	return fmt.Sprintf("%s {%s}", cmp.Or(payloadName(p), "a value"), strings.Join(fields, ", "))
}

func payloadsOf(r *spirv.Reflection, class spirv.StorageClass) (list []*spirv.Payload) {
	for i := 0; r != nil && i < len(r.Payloads); i++ {
		if r.Payloads[i].Class == class {
			list = append(list, &r.Payloads[i])
		}
	}
	return list
}

func taskPayload(r *spirv.Reflection) *spirv.Payload {
	if list := payloadsOf(r, spirv.StorageClassTaskPayloadWorkgroupEXT); list != nil {
		return list[0]
	}
	return nil
}

const declareOnce = "declare it once, in a header that both stages include"

// compareTaskPayloads applies the valid usage statement 10883.
func compareTaskPayloads(task, mesh side) []finding {
	switch sent, taken := taskPayload(task.reflection), taskPayload(mesh.reflection); {
	case taken == nil:
	case sent == nil || !sent.Touched: // glslang passes on only a payload that the shader names
		return []finding{
			errorf("%s takes the payload %s, but %s sends none", mesh.Name, spellPayload(taken), task.Name).
				withHint(declareOnce),
		}
	case !samePayload(sent, taken, false):
		return []finding{errorf("%s sends the payload %s, but %s takes %s",
			task.Name, spellPayload(sent), mesh.Name, spellPayload(taken)).withHint(declareOnce)}
	}
	return nil
}

// rayData is one of the ways in which ray-tracing shaders pass data.
type rayData struct {
	what        string
	sent, taken spirv.StorageClass
}

// sentBy lists what a shader sends. Hit attributes have one storage class at both ends.
func (d rayData) sentBy(r *spirv.Reflection) []*spirv.Payload {
	if d.sent == d.taken && r != nil && r.Stage != spirv.Intersection {
		return nil
	}
	return payloadsOf(r, d.sent)
}

func (d rayData) takenBy(r *spirv.Reflection) []*spirv.Payload {
	return slices.DeleteFunc(payloadsOf(r, d.taken), func(p *spirv.Payload) bool {
		return !p.Touched || d.sent == d.taken && (r.Stage == spirv.Intersection || isBarycentrics(p))
	})
}

// isBarycentrics reports whether hit attributes may be those of a triangle. Much GLSL declares them as a vec3.
func isBarycentrics(p *spirv.Payload) bool {
	kinds := ""
	for _, f := range fieldsOf(nil, p.Member, "", "") {
		kinds += f.kind
	}
	return slices.Contains([]string{"vec2<f32>", "vec3<f32>", "f32f32", "f32[2]"}, kinds)
}

// withPayloads gives the reflection that has the payloads, which for DXIL is that of the source as SPIR-V.
func (c class) withPayloads() *spirv.Reflection { return cmp.Or(c.reflection, c.declared) }

// stagePayload is a payload, and the first stage that has it.
type stagePayload struct {
	stage int
	*spirv.Payload
}

// checkRayData checks that some shader sends what each one takes (11855). Which shader calls which is
// up to the shader binding table, so no two are held against each other.
func (c *checker) checkRayData() {
	if !c.Stages[0].Stage.IsRayTracing() {
		return
	}
	for _, d := range []rayData{
		{"the payload", spirv.StorageClassRayPayloadKHR, spirv.StorageClassIncomingRayPayloadKHR},
		{"the callable data", spirv.StorageClassCallableDataKHR, spirv.StorageClassIncomingCallableDataKHR},
		{"the hit attributes", spirv.StorageClassHitAttributeKHR, spirv.StorageClassHitAttributeKHR},
	} {
		sent, taken := c.distinctPayloads(d.sentBy), c.distinctPayloads(d.takenBy)
		for i := 0; i < len(taken) && len(sent) > 0; i++ { // without a sender, the pipeline is a library
			c.checkTaken(d, taken[i], sent, taken)
		}
	}
}

func (c *checker) distinctPayloads(of func(*spirv.Reflection) []*spirv.Payload) (list []stagePayload) {
	seen := distinct.Set[string]{}
	for stage := range c.Stages {
		_, classes := c.pairing.classes(stage, nil)
		for _, cl := range classes[""] {
			for _, p := range of(cl.withPayloads()) {
				if seen.Add(spellPayload(p)) {
					list = append(list, stagePayload{stage, p})
				}
			}
		}
	}
	return list
}

func (c *checker) checkTaken(d rayData, taken stagePayload, allSent, allTaken []stagePayload) {
	matches := func(sent *spirv.Payload) bool { return samePayload(sent, taken.Payload, false) }
	text := spellPayload(taken.Payload)
	// example finds variants of which one takes the payload, none sends it, and one sends another.
	example := func(other stagePayload) ([]Variant, bool) {
		otherText := spellPayload(other.Payload)
		return c.pairing.example(func(stage int, v Variant) bool {
			has := func(list []*spirv.Payload, text string) bool {
				return slices.ContainsFunc(list, func(p *spirv.Payload) bool { return spellPayload(p) == text })
			}
			r := classOf(v).withPayloads()
			sent := d.sentBy(r)
			return !slices.ContainsFunc(sent, matches) &&
				(stage != taken.stage || has(d.takenBy(r), text)) &&
				(stage != other.stage || has(sent, otherText))
		})
	}
	isEverSent := slices.ContainsFunc(allSent, func(s stagePayload) bool { return matches(s.Payload) })
	var mild func()
	for _, sent := range allSent {
		// It is meant for the other if it has its name, or if nothing else takes that one.
		isTaken := slices.ContainsFunc(allTaken, func(t stagePayload) bool {
			return samePayload(sent.Payload, t.Payload, false)
		})
		isMeant := payloadName(sent.Payload) == payloadName(taken.Payload) || !isEverSent && !isTaken
		if matches(sent.Payload) || isEverSent && !isMeant {
			continue
		}
		picked, found := example(sent)
		if !found {
			continue
		}
		f := errorf("%s takes %s %s, which no shader sends; %s sends %s",
			c.Stages[taken.stage].Name, d.what, text, c.Stages[sent.stage].Name, spellPayload(sent.Payload)).
			withHint(declareOnce)
		// A shader that is never called does no harm, and one that takes the first members gets them in practice.
		isPrefix := slices.ContainsFunc(allSent, func(s stagePayload) bool {
			return samePayload(s.Payload, taken.Payload, true)
		})
		if isMeant && (isEverSent || !isPrefix) {
			c.report(f, picked[sent.stage], picked[taken.stage])
			return
		}
		mild = func() { c.report(f.asWarning(), picked[sent.stage], picked[taken.stage]) }
	}
	if mild != nil {
		mild()
	}
}
