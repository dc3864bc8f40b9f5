package infer

import (
	"strings"

	"github.com/rugo/rugo/internal/text"
)

// Column is the evidence of one column's values. The zero value has seen none.
type Column struct {
	facts facts
	// witnesses are the values that added to the facts, in file order.
	witnesses []witness
	relaxed   relaxed
}

type witness struct {
	facts
	line  int64
	value string
}

// Fork returns evidence that knows what c knows, to be shown later values and
// merged back.
func (c *Column) Fork() Column { return Column{facts: c.facts, relaxed: c.relaxed} }

// Merge takes in the evidence of later values, whose lines count from linesBefore.
// It reports whether they said anything new.
func (c *Column) Merge(later *Column, linesBefore int64) bool {
	before := c.facts
	c.relaxed.merge(&later.relaxed, linesBefore)
	for _, w := range later.witnesses {
		if c.isNews(w.facts) {
			w.line += linesBefore
			c.facts, c.witnesses = c.facts.with(w.facts), append(c.witnesses, w)
		}
	}
	return c.facts != before
}

// IsText reports whether the column is text whatever values follow.
func (c *Column) IsText() bool { return c.facts.onlyText() }

// IsClosed reports whether the column is text, and no more is to be learnt of how a stated
// type would read it.
func (c *Column) IsClosed() bool { return c.IsText() && c.relaxed.isClosed() }

func (c *Column) isNews(f facts) bool { return c.facts.with(f) != c.facts && !c.IsText() }

// add takes in one value, and reports whether it said anything new.
func (c *Column) add(v *value, cells *Cells, row int) bool {
	if !c.isNews(v.facts) {
		return false
	}
	if !v.any(isWord) {
		c.relaxed.add(v)
	}
	c.facts = c.facts.with(v.facts)
	c.witnesses = append(c.witnesses, witness{v.facts, cells.Line(row), excerpt(cells.At(row))})
	return true
}

// Observe takes in the evidence of some cells.
func (c *Column) Observe(cells *Cells, rules *Rules) {
	if c.IsClosed() {
		return
	}
	rules.emptyNulls(cells, true)
	if c.IsText() {
		c.relaxed.observe(cells, 0, rules)
		return
	}
	var v value
	fast := newFastPath(c.facts)
	for row := fast.skip(cells, 0); row < len(cells.Spans); row = fast.skip(cells, row+1) {
		if rules.readCell(&v, cells, row); c.add(&v, cells, row) {
			if c.IsText() {
				c.relaxed.observe(cells, row, rules)
				return
			}
			fast = newFastPath(c.facts)
		}
		if v.any(isNullWord) {
			cells.emptyRepeats(row)
		}
	}
}

// ObserveText takes in a value that its file marks as text, whatever it looks like.
func (c *Column) ObserveText(cell []byte, line int64) {
	if word := (facts{traits: isWord}); c.isNews(word) {
		c.facts, c.witnesses = c.facts.with(word), append(c.witnesses, witness{word, line, excerpt(cell)})
	}
}

// first returns the first witness that has any of the traits.
func (c *Column) first(wanted traits) (witness, bool) {
	for _, w := range c.witnesses {
		if w.any(wanted) {
			return w, true
		}
	}
	return witness{}, false
}

// excerpt shortens a value for a message.
func excerpt(cell []byte) string {
	head, clipped := text.Clip(cell)
	if clipped {
		return strings.TrimRight(head, " ") + "…"
	}
	return head
}
