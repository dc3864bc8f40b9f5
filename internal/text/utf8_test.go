package text

import "testing"

func TestStringsAreValidOnlyIfEachIs(t *testing.T) {
	bytes := []byte("\xffaéb\x80")
	for _, c := range []struct {
		offsets []int32
		want    bool
	}{
		{[]int32{1, 2, 4, 5, 5}, true},
		{[]int32{5}, true},
		{[]int32{1, 3, 5}, false},
		{[]int32{0, 2}, false},
		{[]int32{1, 3}, false},
	} {
		if got := ValidStrings(c.offsets, bytes); got != c.want {
			t.Errorf("%v: got %v", c.offsets, got)
		}
	}
}
