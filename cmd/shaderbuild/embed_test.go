package main_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/internal/tools/vkcompute"
	"github.com/shaderbuild/shaderbuild/link"
)

// awkward has names that are keywords, macros, numbers or injections, two modules, debug info and mixed needs.
var awkward = map[string]string{
	"shaderbuild.toml": `
[shader.names]
source = ["class.comp", "3d é.comp", "NULL.comp", "Module.comp", "func.comp"]
name = "{stem}"
[shader.pointers]
source = "pointers.comp"
debug = true
[shader.variants]
source = "class.comp"
name = "switch"
module = "2nd-module"
permute = { type = [1, -1, 0.5], DEFAULT = [true, false], TEXT = ["None", "\"); x(\"*/ ??/ é"] }
exclude = [{ type = -1, DEFAULT = true }]
[embed.go]
path = "shaders/shaders.go"
[embed.cpp]
path = "shaders.h"
namespace = "game::gfx"`,
	"class.comp": kernelOf(1), "3d é.comp": kernelOf(2), "NULL.comp": kernelOf(3), "Module.comp": kernelOf(4), "func.comp": kernelOf(4),
	"pointers.comp": "#version 460\n#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer Node;\n" +
		"layout(buffer_reference) buffer Node { Node next; uint value; };\nlayout(push_constant) uniform Push { layout(offset = 8) Node head; };\n" +
		"layout(constant_id = 7) const uint seven = 9;\nvoid main() { head.next.value = seven; }",
	"go.mod": "module game\n\ngo 1.18\n",
	"main.go": `package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"

	"game/shaders"
)

func main() {
	for i := range shaders.EntryPoints {
		var code bytes.Buffer
		binary.Write(&code, binary.LittleEndian, shaders.EntryPoints[i].Code())
		os.WriteFile(os.Args[1]+"/"+shaders.EntryPoints[i].Name, code.Bytes(), 0o666)
	}
	p := shaders.PointersComp
	fmt.Println(shaders.Class.Name, shaders.X3dE.Name, shaders.Null.Name, shaders.Module_.Name, shaders.Func.Bindings[0].Name, len(shaders.Func.CName()))
	fmt.Println(p.Stage == shaders.StageCompute, p.PushConstants.Offset, p.PushConstants.Size, p.SpecConstants[0].ID, p.SpecConstants[0].DefaultBits, p.Capabilities[1], p.Module.Name)
	fmt.Println(shaders.Switch(false, shaders.SwitchTextNone, shaders.SwitchTypeMinus1).Name, shaders.HasSwitch(true, shaders.SwitchTextNone, shaders.SwitchTypeMinus1))
	shaders.Switch(true, shaders.SwitchTextNone, shaders.SwitchTypeMinus1)
}
`,
	"main.cpp": `#include "shaders.h"
#include <string>
using namespace game::gfx;
const EntryPoint* from_other_file();

int main(int, char** argv) {
	for (const EntryPoint& e : entry_points) {
		std::FILE* file = std::fopen((std::string(argv[1]) + "/" + e.name).c_str(), "wb");
		const auto code = e.code();
		std::fwrite(code.data(), 4, code.size(), file);
		std::fclose(file);
	}
	const EntryPoint& p = *from_other_file();
	if (&p != &pointers_comp) return 0;
	std::printf("%s %s %s %s %s 5\n", class_.name, X3dE.name, Null.name, Module_.name, func.bindings[0].name);
	std::printf("%s %u %u %u %u %u %s\n", p.stage == Stage::Compute ? "true" : "false", p.push_constants.offset, p.push_constants.size,
		p.spec_constants[0].id, unsigned(p.spec_constants[0].default_bits), p.capabilities[1], p.module->name);
	static_assert(!has_switch_(true, SwitchText::None_, SwitchType::Minus1));
	constexpr const EntryPoint& chosen = switch_(false, SwitchText::None_, SwitchType::Minus1);
	std::printf("%s false\n", chosen.name);
	std::fflush(stdout);
	return switch_(argv != nullptr, SwitchText::None_, SwitchType::Minus1).name[0];
}
`,
	"other.cpp": "#include \"shaders.h\"\n#include \"shaders.h\"\nconst game::gfx::EntryPoint* from_other_file() { return &game::gfx::pointers_comp; }\n",
}

func kernelOf(n int) string {
	return fmt.Sprintf("#version 450\nlayout(binding = 0) buffer Out { uint words[]; };\nvoid main() { words[0] = %d; }\n", n)
}

// checkProgram runs a program that writes each entry point's code, prints some reflection, and asks for an excluded variant.
func checkProgram(t *testing.T, dir, program string) {
	out := t.TempDir()
	output, err := try(dir, filepath.Join(dir, program), out)
	testkit.Contains(t, output, "class _3d_e NULL Module Out 5\ntrue 8 8 7 9 5347 shaders\nswitch_DEFAULT_0_TEXT_None_type_minus1 false\n", "the shader manifest excludes this variant of switch")
	if err == nil {
		t.Error("an excluded variant did not fail")
	}
	for _, name := range []string{"shaders", "2nd-module"} {
		unit, err := link.Load(testkit.Read(t, dir, "build/shaders", name+".spv"))
		testkit.Must(t, err)
		for i, entry := range unit.EntryPoints() {
			got := testkit.Words(t, testkit.Read(t, out, entry.Name))
			testkit.Validate(t, got)
			want, err := unit.Split(i)
			testkit.Must(t, err)
			gotText, wantText := testkit.List(t, got), testkit.List(t, want)
			testkit.Same(t, "what "+entry.Name+" declares", gotText.Declares(), wantText.Declares())
			if stub := len(got) - len(want); stub == 0 && got[3] == want[3] {
				testkit.Same(t, entry.Name, gotText.Canonical(t, "GLCompute", entry.Name), wantText.Canonical(t, "GLCompute", entry.Name))
			} else if stub != 13 || got[3] != want[3]+3 || testkit.Run(t, vkcompute.Kernel{Code: got, Entry: entry.Name})[0] != testkit.Run(t, vkcompute.Kernel{Code: want, Entry: entry.Name})[0] {
				t.Errorf("%s is not its split with a stub", entry.Name)
			}
		}
	}
}

func awkwardProject(t *testing.T) string {
	testkit.Need(t, "glslc", "spirv-val", "spirv-dis")
	dir := t.TempDir()
	testkit.Write(t, dir, awkward)
	run(t, dir, "shaderbuild")
	return dir
}

func TestGeneratedGo(t *testing.T) {
	dir := awkwardProject(t)
	for _, name := range []string{"main.cpp", "other.cpp"} {
		testkit.Must(t, os.Remove(filepath.Join(dir, name)))
	}
	if text := testkit.Read(t, dir, "shaders/shaders.go"); bytes.Contains(text, []byte(dir)) || run(t, dir, "gofmt", "-l", "shaders") != "" {
		t.Errorf("it has an absolute path, or gofmt would change it:\n%s", run(t, dir, "gofmt", "-d", "shaders"))
	}
	run(t, dir, "go", "vet", "./shaders")
	run(t, dir, "go", "build", "-o", "program.exe", ".")
	checkProgram(t, dir, "program.exe")

	testkit.Write(t, dir, map[string]string{"wrong/wrong.go": "package wrong\n\nimport \"game/shaders\"\n\nvar _ = shaders.Switch(true, shaders.SwitchType1, 2)\n"})
	output, _ := try(dir, "go", "build", "./wrong")
	testkit.Contains(t, output, "cannot use shaders.SwitchType1", "cannot use 2")
}

var strict = []string{"-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"}

func TestGeneratedCpp(t *testing.T) {
	testkit.Need(t, "g++", "clang++")
	dir := awkwardProject(t)
	for _, sources := range [][]string{{"main.cpp", "other.cpp"}, {"main.cpp", "other.cpp", "data/shaders.cpp"}} {
		if len(sources) > 2 {
			testkit.Write(t, dir, map[string]string{"shaderbuild.toml": awkward["shaderbuild.toml"] + "\nsource = \"data/shaders.cpp\""})
			run(t, dir, "shaderbuild")
		}
		for _, compiler := range []string{"g++", "clang++"} {
			run(t, dir, slices.Concat([]string{compiler, "-o", "program.exe"}, strict, sources)...)
			checkProgram(t, dir, "program.exe")
		}
	}
	testkit.Write(t, dir, map[string]string{"wrong.cpp": "#include \"shaders.h\"\nusing namespace game::gfx;\n" +
		"auto& a = switch_(true, SwitchText::None_, 1);\nconstexpr auto& b = switch_(true, SwitchText::None_, SwitchType::Minus1);\n"})
	output, _ := try(dir, "g++", "-std=c++17", "-fsyntax-only", "wrong.cpp")
	testkit.Contains(t, output, "wrong.cpp:3:", "the_shader_manifest_excludes_this_variant")
}

func TestNamesThatCollideInCode(t *testing.T) {
	testkit.Need(t, "glslc")
	dir := t.TempDir()
	testkit.Write(t, dir, map[string]string{"a.comp": kernelOf(1),
		"shaderbuild.toml": "embed.go.path = \"s/s.go\"\n[shader.a]\nsource = \"a.comp\"\nname = \"sky_box\"\n[shader.b]\nsource = \"a.comp\"\nname = \"SkyBox\"\n"})
	output, _ := try(dir, "shaderbuild")
	testkit.Contains(t, output, "shaderbuild.toml:3: error: the entry point sky_box and the entry point SkyBox would both be SkyBox in Go", "shaderbuild.toml:6: note:")
}

func TestGoExample(t *testing.T) {
	testkit.Need(t, "glslc")
	dir := copyOfCheckout(t)
	testkit.Must(t, os.Remove(filepath.Join(dir, "examples/compute/shaders/shaders.go")))
	run(t, dir, "go", "generate", "./examples/compute")
	for _, checkout := range []string{dir, testkit.Root()} {
		testkit.Contains(t, run(t, checkout, "go", "run", "./examples/compute"),
			"Scan_OPERATION_SUM [1 3 6 10 15 21 28 36]\nScan_OPERATION_PRODUCT [1 2 6 24 120 720 5040 40320]\n")
	}
}

func TestCppExampleThroughCMake(t *testing.T) {
	if testkit.Need(t, "glslc", "cmake", "ninja", "make", "g++", "clang++"); runtime.GOOS != "linux" {
		t.Skip("the generators and compilers here are Linux's")
	}
	for generator, compiler := range map[string]string{"Ninja": "g++", "Unix Makefiles": "clang++"} {
		t.Run(generator, func(t *testing.T) {
			dir := copyOf(t, "examples/picture", "cmake")
			run(t, dir, "cmake", "-S", "examples/picture", "-B", "my build", "-G", generator, "-DCMAKE_CXX_COMPILER="+compiler, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror")
			build := func() string {
				awaitTick(t)
				defer awaitTick(t)
				return run(t, dir, "cmake", "--build", "my build")
			}
			pixel := func(x, y int) (r, g, b byte) {
				picture := testkit.Read(t, dir, "picture.ppm")
				at := len(picture) - 3*(640*320-640*y-x)
				return picture[at], picture[at+1], picture[at+2]
			}
			build()
			run(t, dir, "my build/picture", "picture.ppm")
			r, g, b := pixel(160, 130)
			sky, _, _ := pixel(5, 5)
			_, green, _ := pixel(310, 120)
			shadow, _, _ := pixel(350, 228)
			if r < 170 || g > 100 || b > 100 || sky != 189 || green < 200 || shadow > 130 {
				t.Errorf("the red sphere is %d %d %d, the sky's red %d, the green sphere's green %d, the shadow %d", r, g, b, sky, green, shadow)
			}

			build() // the first build made a folder beside the sources
			if output := build(); strings.Contains(output, "Building") {
				t.Errorf("work with nothing changed:\n%s", output)
			}
			shader := string(testkit.Read(t, dir, "examples/picture/spheres.frag"))
			testkit.Write(t, dir, map[string]string{"examples/picture/spheres.frag": shader + "// a remark\n"})
			if output := build(); !strings.Contains(output, "(0 compiled") || strings.Contains(output, "Building CXX") {
				t.Errorf("after a comment:\n%s", output)
			}
			testkit.Write(t, dir, map[string]string{"examples/picture/spheres.frag": strings.Replace(shader, "vec3(0.55,", "vec3(0,", 1)})
			if output := build(); strings.Count(output, "Building CXX") != 1 || strings.Contains(output, "main.cpp") {
				t.Errorf("after an edit:\n%s", output)
			}
			run(t, dir, "my build/picture", "picture.ppm")
			if sky, _, _ := pixel(5, 5); sky != 0 {
				t.Errorf("the sky's red is still %d", sky)
			}
		})
	}
}
