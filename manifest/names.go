package manifest

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Identifier makes any text an identifier: accents go, other letters become
// their code points, the rest becomes _, and a digit first gets a _ before it.
func Identifier(text string) string {
	name := identifierPart(text)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

func identifierPart(text string) string {
	var name []byte
	for _, r := range norm.NFD.String(text) {
		switch isAlphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r); {
		case isAlphanumeric && r <= unicode.MaxASCII:
			name = append(name, byte(r))
		case isAlphanumeric:
			name = fmt.Appendf(name, "u%04X", r)
		case !unicode.Is(unicode.Mn, r):
			name = append(name, '_')
		}
	}
	return string(name)
}

// Label returns the value as it appears in the name of a variant.
func (v Value) Label() string {
	if number, negative := strings.CutPrefix(v.Text, "-"); negative {
		return "minus" + identifierPart(number)
	}
	return identifierPart(v.Text)
}

func fillTemplate(template, shader string, file sourceFile, function string) string {
	name := path.Base(file.path)
	return strings.NewReplacer(
		"{shader}", shader, "{entry}", function, "{file}", name,
		"{stem}", strings.TrimSuffix(name, path.Ext(name)),
		"{path}", strings.TrimPrefix(file.path, file.base+"/"),
	).Replace(template)
}

func readNameTemplate(n node) string {
	template := n.text()
	if strings.ContainsAny(fillTemplate(template, "", sourceFile{}, ""), "{}") {
		n.fail("use {shader}, {file}, {stem}, {path} or {entry}", "%q has an unknown placeholder", template)
	}
	return template
}

// baseName names an entry point, before the values of a variant are added.
func baseName(template, shader string, file sourceFile, function string) string {
	switch {
	case template != "":
		return Identifier(fillTemplate(template, shader, file, function))
	case function == "main":
		return Identifier(path.Base(file.path))
	}
	return function
}
