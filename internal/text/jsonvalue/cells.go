package jsonvalue

// AddColumns gives the evidence columns that no row need have. stated is as in a [Plan].
func (e *Evidence) AddColumns(names []string, stated func(column string) bool) {
	for _, name := range names {
		column := &node{}
		if stated(name) {
			column = newStatedNode()
		}
		e.root.members.add(name, column)
		e.nodes++
	}
}

// cellRow is [Decoder.Row] for a row that is an array.
func (d *Decoder) cellRow(start int) (int, *Fault) {
	if d.text[start] != '[' {
		d.expected(start, "an array as a row, like the first")
		return 0, d.fault
	}
	d.cells += d.root.store.width
	d.cellLimit = d.cells + maxRowCells
	p, more := d.enter(start, -1, ']')
	for index := 0; more; index++ {
		if index == len(d.places) {
			if err := d.addPlace(); err != nil {
				d.fail(p, err)
				return 0, d.fault
			}
		}
		column := d.places[index]
		end := d.value(column, p, d.rows, 0)
		if end == failed {
			d.fault.Column = column.name
			return 0, d.fault
		}
		p, more = d.proceed(end, ']')
	}
	if d.checkRequired(d.root, start, p, d.rows) == failed {
		return 0, d.fault
	}
	d.rows++
	return p, nil
}

// addPlace finds the column of a cell further to the right than any so far.
func (d *Decoder) addPlace() (err error) {
	index := len(d.places)
	if index == len(d.plan.Header.Names) {
		// Decoders share the header.
		wider := *d.plan.Header
		wider.Widen(2*index + 1)
		d.plan.Header = &wider
	}
	name := d.plan.Header.Names[index]
	column := d.root.members.byName[name]
	if column == nil {
		if column, err = d.addField(d.root, name); err != nil {
			return err
		}
	}
	d.places = append(d.places, column)
	return nil
}
