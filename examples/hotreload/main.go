// Command hotreload shows what a game does with `shaderbuild watch --json`: it
// loads again only the entry points that changed. Pipe the one into the other:
//
//	shaderbuild watch --json | go run ./examples/hotreload
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/shaderbuild/shaderbuild/link"
)

type event struct {
	Event   string
	OK      bool
	Modules []struct{ Name, Path string }
	Changes []struct {
		Module, Name, Change string
		LayoutChanged        bool `json:"layout_changed"`
	}
}

func main() {
	for events := json.NewDecoder(os.Stdin); events.More(); {
		var e event
		if err := events.Decode(&e); err != nil {
			log.Fatal(err)
		}
		if e.Event != "finished" || !e.OK {
			continue // after a failed build, the game keeps the pipelines that it has
		}
		if err := reload(e); err != nil {
			log.Print(err)
		}
	}
}

func reload(e event) error {
	modules := map[string]*link.Unit{}
	for _, module := range e.Modules {
		data, err := os.ReadFile(module.Path)
		if err == nil {
			modules[module.Name], err = link.Load(data)
		}
		if err != nil {
			return err
		}
	}
	for _, change := range e.Changes {
		if change.Change == "removed" {
			fmt.Printf("destroy the pipelines of %s\n", change.Name)
			continue
		}
		unit := modules[change.Module]
		at := slices.IndexFunc(unit.Choices(), func(c link.Choice) bool { return c.Name == change.Name })
		if at < 0 {
			continue // a later build has removed it, and its event is on the way
		}
		code, err := unit.Split(at)
		if err != nil {
			return err
		}
		what := "pipelines"
		if change.LayoutChanged {
			what = "layout and pipelines"
		}
		fmt.Printf("create the %s of %s from %d words\n", what, change.Name, len(code))
	}
	return nil
}
