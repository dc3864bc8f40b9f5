// Package core is the contract between rugo's verbs and its file formats.
//
// A [Format] describes itself as plain data, opens a [Source] as a [File] and
// creates a [Writer]. A File answers questions from its metadata (it is an
// [Inspector]) and yields its rows through a [Reader]. Rows travel as Arrow
// record batches.
//
// Readers and writers look sequential to their callers and do their work on the
// [Env]'s pool, so every pair of formats converts in parallel without knowing
// of each other. Whatever a format cannot do is [errors.ErrUnsupported].
package core
