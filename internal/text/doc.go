// Package text turns values into text and text into values, exactly.
//
// [ScanNumber], [ScanMoment] and [ParseBool] read one cell and say what it could
// be, for inference. A [Builder] reads cells of a stated type. [Plain] and [JSON]
// write single cells, and [Rows] writes whole tables. A Builder reads back all
// that they write. [TypeName] and [ParseType] do the same for types.
package text
