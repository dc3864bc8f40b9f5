//go:build !amd64 || purego

package csv

func index(s *indexState, text []byte, from, to int, separators, breaks []uint32) {
	indexWords(s, text, from, to, separators, breaks)
}
