package main_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/internal/view/stats"
)

// useRADV makes RADV, with no GPU, the only driver.
func useRADV(t *testing.T) {
	drivers, _ := filepath.Glob("/usr/share/vulkan/icd.d/radeon_icd*.json") // the pattern is well formed
	if runtime.GOOS != "linux" || len(drivers) == 0 {
		testkit.Lacks(t, "RADV")
	}
	t.Setenv("VK_DRIVER_FILES", strings.Join(drivers, ":"))
	t.Setenv("RADV_FORCE_FAMILY", "navi21")
	t.Setenv("SHADERBUILD_CACHE", t.TempDir())
}

func savedStats(t *testing.T, dir string, args ...string) (costs map[string]stats.Costs, output string) {
	t.Helper()
	output = run(
		t,
		dir,
		append([]string{"shaderbuild", "stats", "--device", "navi21", "--save", "run.json"}, args...)...)
	var saved stats.Stats
	testkit.Must(t, json.Unmarshal(testkit.Read(t, dir, "run.json"), &saved))
	costs = map[string]stats.Costs{}
	for _, row := range saved.Variants {
		costs[strings.TrimPrefix(row.Name, "shaders/")] = row.Costs
	}
	return costs, output
}

func TestFiguresFromADriver(t *testing.T) {
	testkit.Need(t, "glslc")
	useRADV(t)
	dir := unpack(t, "gpu")
	costs, output := savedStats(t, dir)
	for name, c := range costs {
		if measured := c[stats.Instructions] > 0 && c[stats.Registers] > 0; measured == (name == "alone_frag") {
			t.Errorf("%s has the costs %v\n%s", name, c, output)
		}
	}
	if small, large := costs["sum_comp_COUNT_4"], costs["sum_comp_COUNT_999"]; small[stats.Scratch] != 0 ||
		large[stats.Scratch] < 4*999 {
		t.Errorf("an array of 4 floats costs %v, and one of 999 %v", small, large)
	}
	if plain, foggy := costs["lit_frag_FOG_0"], costs["lit_frag_FOG_1"]; plain[stats.Instructions] >= foggy[stats.Instructions] {
		t.Errorf("without fog it costs %v, and with it %v", plain, foggy)
	}

	if _, again := savedStats(t, dir); strings.Contains(again, "measured") {
		t.Errorf("the driver was asked again:\n%s", again)
	}
	if one, _ := savedStats(t, dir, "lit_frag_FOG_1"); len(one) != 2 || one["lit_vert_FOG_1"][stats.Registers] == 0 {
		t.Errorf("one stage and its partner have the costs %v", one)
	}

	program, err := exec.LookPath("shaderbuild")
	testkit.Must(t, err)
	next := filepath.Join(t.TempDir(), "shaderbuild")
	testkit.Must(t, os.WriteFile(next, append(testkit.Read(t, program), "the next release"...), 0o777))
	testkit.Contains(t, run(t, dir, next, "stats", "--device", "navi21", "sum"), "measured shaders/sum_comp_COUNT_4")

	// The array grows, and the SPIR-V does not.
	savedStats(t, dir)
	replaceIn(t, dir, "sum.comp", "SIZE = COUNT", "SIZE = COUNT + 500")
	output, err = try(dir, "shaderbuild", "stats", "--baseline", "run.json", "--threshold", "10")
	if err == nil || strings.Contains(output, "lit_") || strings.Contains(output, "size grew") {
		t.Errorf("%v\n%s", err, output)
	}
	testkit.Contains(t, output, "sum.comp: error: shaders/sum_comp_COUNT_4: scratch grew from 0 to ")

	t.Setenv("RADV_FORCE_FAMILY", "vega10")
	output, _ = try(dir, "shaderbuild", "stats", "--baseline", "run.json", "--threshold", "10", "sum")
	testkit.Contains(t, output, "measured shaders/sum_comp_COUNT_4", "error: the GPU's figures are not compared")
}

func TestPipelinesForADriverAreValid(t *testing.T) {
	testkit.Need(t, "glslc")
	useRADV(t)
	dir := unpack(t, "gpu")
	log := filepath.Join(dir, "layers.log")
	t.Setenv("LD_LIBRARY_PATH", filepath.Join(os.Getenv("VULKAN_SDK"), "lib"))
	t.Setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
	t.Setenv("VK_KHRONOS_VALIDATION_LOG_FILENAME", log)
	t.Setenv("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "info,error")
	costs, _ := savedStats(t, dir, "-j", "1")
	said, _ := os.ReadFile(log) // there is none without the layers
	if !strings.Contains(string(said), "Validation Layer Active") {
		testkit.Missing(t, "the validation layers")
	}
	if strings.Contains(string(said), "Validation Error") || costs["patch_geom"][stats.Registers] == 0 {
		t.Errorf("the costs are %v, and the layers say:\n%s", costs, said)
	}
}
