//go:build !amd64 || purego

package lz

// HasKernels reports whether this machine runs the vector kernels. Without them,
// the package is slower than the usual compressors.
func HasKernels() bool { return false }

func (f *finder) link(src []byte, from, size int) { f.linkWords(src, from, size) }

func (f *finder) follow(src []byte, from int) { f.followWords(src, from) }

func (b *block) gather(src []byte, matches []match) (added, used int) {
	return b.gatherWords(src, matches)
}

func spell(out, src []byte, done int, matches []match) (spelled, size int) {
	return spellWords(out, src, done, matches)
}

func (b *block) code(c *coding, out []byte, sequences []sequence) { b.codeWords(c, out, sequences) }
