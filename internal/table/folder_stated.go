package table

import (
	"errors"
	"maps"
	"slices"

	"github.com/rugo/rugo/core"
)

// excuse reports whether an error is only that a file lacks a column whose type is stated.
// Another file may have it, so the part is from now on opened without that type.
func (f *folder) excuse(p *part, err error) bool {
	unknown, ok := errors.AsType[*core.UnknownColumnError](err)
	if !ok || f.config.Stated.Columns[unknown.Name] == nil || p.lacking(unknown.Name) != nil {
		return false
	}
	p.lacks = append(slices.Clip(p.lacks), unknown)
	return true
}

func (p *part) lacking(name string) *core.UnknownColumnError {
	if i := slices.IndexFunc(p.lacks, func(e *core.UnknownColumnError) bool { return e.Name == name }); i >= 0 {
		return p.lacks[i]
	}
	return nil
}

// narrow leaves out the types of the columns that the file is known to lack.
func (p *part) narrow(stated core.StatedTypes) core.StatedTypes {
	for _, unknown := range p.lacks {
		stated = without(stated, unknown.Name)
	}
	return stated
}

// checkStated refuses a type for a column that no file has.
func (f *folder) checkStated() error {
	mayDiffer := f.config.Union || f.format.Sparse
	if mayDiffer && len(f.parts) < len(f.table.Entries) {
		return nil // A file that is not read may have it.
	}
	for _, first := range f.parts[0].lacks {
		isHeld := slices.ContainsFunc(f.parts, func(p *part) bool { return p.lacking(first.Name) == nil })
		if isHeld || f.isFromPath(first.Name) {
			continue
		}
		unknown := &core.UnknownColumnError{Name: first.Name}
		for _, p := range f.parts {
			unknown.Known = append(unknown.Known, p.lacking(first.Name).Known...)
		}
		for _, c := range f.constants {
			unknown.Known = append(unknown.Known, c.name)
		}
		return unknown
	}
	return nil
}

// without leaves out the type of a column, unless a schema gives it.
func without(stated core.StatedTypes, name string) core.StatedTypes {
	stated.Columns, stated.Forms = maps.Clone(stated.Columns), maps.Clone(stated.Forms)
	delete(stated.Columns, name)
	delete(stated.Forms, name)
	return stated
}
