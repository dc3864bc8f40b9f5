package core

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// OptionKind says which values an option takes.
type OptionKind string

// Every kind but ListOption takes one value.
const (
	StringOption OptionKind = "string"
	BoolOption   OptionKind = "bool"
	IntOption    OptionKind = "int"
	SizeOption   OptionKind = "size" // bytes: 4096, 128MB, 1GiB
	ListOption   OptionKind = "list" // strings, one for each use of the flag
)

// Option is a setting of a format. Its name is also its flag and its key in the
// configuration. Formats that share a name give it the same kind.
type Option struct {
	Name    string     `json:"name"`
	Kind    OptionKind `json:"kind"`
	Help    string     `json:"help"`
	Default string     `json:"default,omitempty"`
	Choices []string   `json:"choices,omitempty"`
}

// Check returns an [OptionError] unless the option takes the value.
func (o Option) Check(value string) error {
	var err error
	wanted := ""
	switch o.Kind {
	case BoolOption:
		_, err = strconv.ParseBool(value)
		wanted = "true or false"
	case IntOption:
		_, err = strconv.Atoi(value)
		wanted = "a whole number"
	case SizeOption:
		_, err = ParseSize(value)
		wanted = "a size such as 128MB"
	case StringOption, ListOption:
	}
	if len(o.Choices) > 0 && !slices.Contains(o.Choices, value) {
		err, wanted = strconv.ErrSyntax, "one of "+strings.Join(o.Choices, ", ")
	}
	if err != nil {
		return &OptionError{Name: o.Name, Err: fmt.Errorf("%q is not %s", value, wanted)}
	}
	return nil
}

// ParseSize reads a number of bytes such as 4096, 128MB or 1GiB.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size such as 128MB", text)
	}
	return int64(size), nil
}

// OptionSet is the options that a format takes for reading, or for writing.
type OptionSet []Option

// Find looks an option up by name.
func (s OptionSet) Find(name string) (Option, bool) {
	if i := slices.IndexFunc(s, func(o Option) bool { return o.Name == name }); i >= 0 {
		return s[i], true
	}
	return Option{}, false
}

// Resolve checks the given options and returns them with defaults filled in.
func (s OptionSet) Resolve(given Options) (Options, error) {
	resolved := Options{}
	for _, option := range s {
		if option.Default != "" {
			resolved[option.Name] = []string{option.Default}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		option, ok := s.Find(name)
		if !ok {
			return nil, &OptionError{Name: name, Err: errors.New("the format has no such option")}
		}
		for _, value := range given[name] {
			if err := option.Check(value); err != nil {
				return nil, err
			}
		}
		resolved[name] = given[name]
	}
	return resolved, nil
}

// ForWriter is the name of an option that reaches only the writer, where the
// reader has an option of the same name.
func ForWriter(name string) string { return "out-" + name }

// KeyedOption is an option with the key that tells it from its format's others.
type KeyedOption struct {
	Option
	Key    string
	Writes bool
}

// Options lists the format's options for reading and then for writing.
func (d Descriptor) Options() (all []KeyedOption) {
	for _, option := range d.ReadOptions {
		all = append(all, KeyedOption{Option: option, Key: option.Name})
	}
	for _, option := range d.WriteOptions {
		key := option.Name
		if _, shared := d.ReadOptions.Find(key); shared {
			key = ForWriter(key)
		}
		all = append(all, KeyedOption{Option: option, Key: key, Writes: true})
	}
	return all
}

// Options holds values by option name. Its getters are for options that
// [OptionSet.Resolve] has checked, and give the zero value for an unset one.
type Options map[string][]string

// Has reports whether the option has a value.
func (o Options) Has(name string) bool { return len(o[name]) > 0 }

// String returns the option's last value.
func (o Options) String(name string) string {
	if values := o[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Bool returns the value of a BoolOption.
func (o Options) Bool(name string) bool {
	value, _ := strconv.ParseBool(o.String(name))
	return value
}

// Int returns the value of an IntOption.
func (o Options) Int(name string) int {
	value, _ := strconv.Atoi(o.String(name))
	return value
}

// Size returns the value of a SizeOption.
func (o Options) Size(name string) int64 {
	value, _ := ParseSize(o.String(name))
	return value
}
