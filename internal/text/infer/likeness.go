package infer

import "slices"

// likeness is what a row resembles, given the rows below it.
type likeness uint8

const (
	likeNames  likeness = iota
	likeLabels          // numbers that name columns, as years do
	likeData
)

// class is the class of a cell's value, with dates counted among timestamps. It
// is zero for a null.
func (r *Rules) class(v *value, cell []byte) traits {
	if slices.Contains(r.Nulls, string(cell)) {
		return 0
	}
	if r.read(v, cell); v.any(isDate) {
		return isTimestamp
	}
	return v.traits & (typedClasses | isWord)
}

// typedClass is the one class of a column's values, or zero if they are text.
func (r *Rules) typedClass(rows []Row, column int) (class traits) {
	var v value
	for _, row := range rows {
		if class |= r.class(&v, row.cell(column)); class.any(isWord) || class&(class-1) != 0 {
			return 0
		}
	}
	return class
}

func (r *Rules) likeness(first Row, below []Row) likeness {
	var v value
	typed := func(cell []byte) bool { return r.class(&v, cell).any(typedClasses) }
	if !slices.ContainsFunc(first.Cells, typed) {
		return likeNames
	}
	var numbers []int64
	// A row that stands alone is data if most of it is typed.
	fitting, words := 0, 0
	for column := range first.Cells {
		own := r.class(&v, first.cell(column))
		wanted := r.typedClass(below, column)
		if len(below) == 0 && own == isWord {
			words++
		} else if len(below) == 0 {
			wanted = own
		}
		if own == 0 || wanted == 0 {
			continue
		}
		if own != wanted {
			return likeNames
		}
		if fitting++; v.traits == isNumber {
			n, _ := v.number.Int64(v.text)
			numbers = append(numbers, n)
		}
	}
	switch {
	case fitting <= words:
		return likeNames
	case len(numbers) == fitting && (areYears(numbers) || countUp(numbers)):
		return likeLabels
	}
	return likeData
}

func areYears(numbers []int64) bool {
	return slices.Min(numbers) >= 1800 && slices.Max(numbers) <= 2100
}

func countUp(numbers []int64) bool {
	for i, n := range numbers {
		if n != numbers[0]+int64(i) {
			return false
		}
	}
	return len(numbers) > 1 && (numbers[0] == 0 || numbers[0] == 1)
}

// namesGroups reports whether a header has the gaps or repeats of merged cells,
// and the row below it reads like the names that they span.
func (r *Rules) namesGroups(header Row, below []Row) bool {
	if len(below) < 2 {
		return false
	}
	var (
		v                  value
		merged, aboveTyped bool
	)
	for column := 1; column < below[0].Filled(); column++ {
		cell := header.cell(column)
		merged = merged || len(cell) == 0 || slices.Equal(cell, header.cell(column-1))
	}
	for column := 0; merged && column < below[0].Filled(); column++ {
		switch class := r.class(&v, below[0].cell(column)); {
		case class == isWord:
			aboveTyped = aboveTyped || r.typedClass(below[1:], column) != 0
		case class != 0:
			return false
		}
	}
	return aboveTyped
}

// wordShare says how many of the first values of a column are words.
type wordShare uint8

const (
	noWords wordShare = iota // as far as a quick look shows
	fewWords
	manyWords
)

func (r *Rules) wordShares(rows []Row, columns int) []wordShare {
	shares := make([]wordShare, columns)
	few := 1 + len(rows)/5
	var v value
	for column := range shares {
		// Reading every cell would be most of the cost of opening a small file.
		if !slices.ContainsFunc(rows, func(row Row) bool { return !seemsNumeric(row.cell(column)) }) {
			continue
		}
		words, typed := 0, 0
		for _, row := range rows {
			switch class := r.class(&v, row.cell(column)); {
			case class == isWord || class != 0 && v.any(isCode|plusWhole):
				words++
			case class != 0:
				typed++
			}
			if words > few || words > 3 && typed == 0 {
				break
			}
		}
		switch {
		case words > few || words > 0 && words >= typed:
			shares[column] = manyWords
		case words > 0:
			shares[column] = fewWords
		}
	}
	return shares
}

func seemsNumeric(cell []byte) bool {
	return len(cell) == 0 || (cell[0]-'0' <= 9 || cell[0] == '-') && cell[len(cell)-1]-'0' <= 9
}
