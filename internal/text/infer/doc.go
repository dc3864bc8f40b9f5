// Package infer gives columns of text the narrowest types that hold every value
// exactly, and builds them as Arrow arrays.
//
// Each value has traits, such as being a number or having a leading zero, and
// each trait rules some types out. A [Column] is the union of its values' traits,
// so the types that remain do not depend on how a file was cut into chunks.
//
// A reader finds its names with [FindHeader], shows every value to a [Table],
// settles it as [Evidence], and builds each column under its [Plan] with a
// [Builder]. A Builder gathers evidence too, so a reader may guess the plans from
// a sample and check them at the end. [Together] gives several files equal types.
package infer
