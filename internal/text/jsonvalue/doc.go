// Package jsonvalue reads JSON text into Arrow arrays.
//
// A [Decoder] walks rows, which are objects or arrays, along a tree that has a node for
// each place where a value has been seen. A node gathers evidence of its type,
// remembers the key that followed it last time so that the next key is one
// comparison, and may have a store into which its values are parsed. The
// [Evidence] of several decoders merges to the same types in whatever pieces a
// file was read. A [Builder] reads single values of a stated type, and a
// [Stream] checks the text around the rows, of any size.
//
// The grammar is that of RFC 8259, with NaN, Infinity and -Infinity as numbers.
// Repeated keys, invalid UTF-8 and lone surrogates are faults.
package jsonvalue
