package table

import (
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
)

func (p *part) learnFirstRow(member *File) {
	if guesser, ok := member.inner.(infer.HeaderGuesser); ok {
		p.first = guesser.FirstRow()
	}
}

// agreeOnHeaders overrules the files whose first rows the others show to have been
// misjudged, and returns them.
func (f *folder) agreeOnHeaders() (overruled []*part) {
	firsts := make([]*infer.FirstRow, len(f.parts))
	for i, p := range f.parts {
		firsts[i] = p.first
	}
	for i, mode := range infer.AgreeOnHeaders(firsts) {
		p := f.parts[i]
		option, message := "header", "the first row is the header, as it is in the other files"
		switch mode {
		case infer.GuessHeader:
			continue
		case infer.NoHeader:
			option, message = "no-header", "the first row is data, as the other files have no header"
		}
		p.options = core.Options{option: {"true"}}
		p.lacks = nil
		overruled = append(overruled, p)
		f.config.Env.Note(core.Note{Path: p.Path, Message: message + "; --header and --no-header decide for all"})
	}
	return overruled
}
