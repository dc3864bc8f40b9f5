package core

import (
	"errors"
	"fmt"
	"slices"
)

// Flag is an option that a message names: a field of the library's options, or an
// [Option] of a format. This is the one place that spells it as the command does.
type Flag string

func (f Flag) String() string { return "--" + string(f) }

// Advise is [fmt.Errorf] for an error that names options, each as a [Flag] among args.
func Advise(format string, args ...any) error {
	return &adviceError{error: fmt.Errorf(format, args...), args: args}
}

type adviceError struct {
	error
	args []any
}

func (e *adviceError) Unwrap() error { return e.error }

func (e *adviceError) Flags() (flags []Flag) {
	for _, arg := range e.args {
		if flag, ok := arg.(Flag); ok {
			flags = append(flags, flag)
		}
	}
	return flags
}

// FlagsOf lists the options that an error is about, or offers as a way out. A program
// can point its own users to its own settings by them.
func FlagsOf(err error) (flags []Flag) {
	for ; err != nil; err = errors.Unwrap(err) {
		if naming, ok := err.(interface{ Flags() []Flag }); ok {
			flags = append(flags, naming.Flags()...)
		}
		if several, ok := err.(interface{ Unwrap() []error }); ok {
			for _, inner := range several.Unwrap() {
				flags = append(flags, FlagsOf(inner)...)
			}
		}
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}
