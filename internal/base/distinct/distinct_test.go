package distinct

import (
	"slices"
	"strings"
	"testing"
)

func TestTheFirstOfEqualItemsStays(t *testing.T) {
	list := []string{"b", "A", "b", "a", "B"}
	if got := Items(list); !slices.Equal(got, []string{"b", "A", "a", "B"}) {
		t.Errorf("Items gives %q", got)
	}
	if got := By(list, strings.ToLower); !slices.Equal(got, []string{"b", "A"}) {
		t.Errorf("By gives %q", got)
	}
	if !slices.Equal(list, []string{"b", "A", "b", "a", "B"}) {
		t.Errorf("the list has become %q", list)
	}
}
