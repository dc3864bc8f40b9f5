package grid

import (
	"strings"
	"testing"
)

func TestWrite(t *testing.T) {
	header := []string{"city", "note", "n"}
	rows := [][]string{{"東京", "a rather long remark", "1"}, {"Oslo\x1b[2J", "", ""}}
	for limit, want := range map[int]string{
		0: `city         note                  n
-----------  --------------------  -
東京         a rather long remark  1
Oslo\x1b[2J
`,
		25: `city        note        n
----------  ----------  -
東京        a rather …  1
Oslo\x1b[…
`,
		4: `city
----
東京
Osl…
(1 of 3 columns shown; pick with -c, or use --json)
`,
	} {
		var got strings.Builder
		if err := Write(&got, limit, header, rows); err != nil || got.String() != want {
			t.Errorf("within %d: got %v and\n%s", limit, err, &got)
		}
	}
}

func TestBarsShowTheSmallestCount(t *testing.T) {
	if got := Sparkline([]int64{0, 1, 500, 1000}); got != " ▁▄█" {
		t.Errorf("got %q", got)
	}
	if got := Bar(1, 1000, 4) + "|" + Bar(625, 1000, 4); got != "▏|██▌" {
		t.Errorf("got %q", got)
	}
}
