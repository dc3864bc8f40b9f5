package jsonvalue

import "encoding/binary"

// lead is a prediction of the text between one value of an object and the next:
// the comma, the key, the colon and all white space, as they last stood. Being
// learnt from the file, it follows any habit of spacing or escaping.
type lead struct {
	head  [leadHead / 8]uint64
	size  int
	field *node
	// tail is the text beyond head, or nil.
	tail *[]byte
}

const (
	leadHead    = 32
	longestLead = 1024
)

// headMasks[n] selects the first n bytes of a head.
var headMasks [leadHead + 1][leadHead / 8]uint64

func init() {
	for n := range headMasks {
		for at := range n {
			headMasks[n][at/8] |= 0xff << (at % 8 * 8)
		}
	}
}

// headMatches reports whether the text at p begins as predicted.
func (l *lead) headMatches(text *[leadHead]byte) bool {
	mask := &headMasks[min(uint(l.size), leadHead)]
	return (binary.LittleEndian.Uint64(text[:])^l.head[0])&mask[0]|
		(binary.LittleEndian.Uint64(text[8:])^l.head[1])&mask[1]|
		(binary.LittleEndian.Uint64(text[16:])^l.head[2])&mask[2]|
		(binary.LittleEndian.Uint64(text[24:])^l.head[3])&mask[3] == 0
}

func (l *lead) tailMatches(text []byte) bool {
	return len(text) >= l.size && string(text[leadHead:l.size]) == string(*l.tail)
}

// learn predicts that text[from:to] will lead to field again.
func (l *lead) learn(text []byte, from, to int, field *node) {
	if to-from > longestLead {
		return
	}
	l.size, l.field = to-from, field
	for i := range l.head {
		l.head[i] = load(text, from+8*i)
	}
	if l.size > leadHead {
		if l.tail == nil {
			l.tail = new([]byte)
		}
		*l.tail = append((*l.tail)[:0], text[from+leadHead:to]...)
	}
}
