//go:build !purego

package lz

import "golang.org/x/sys/cpu"

// HasKernels reports whether this machine runs the vector kernels. Without them,
// the package is slower than the usual compressors.
func HasKernels() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 }

func (f *finder) link(src []byte, from, size int) {
	if !HasKernels() {
		f.linkWords(src, from, size)
		return
	}
	// The kernel makes three passes, so it is given what fits the fastest cache.
	var slots [512]uint32
	for offset := 0; offset < size; offset += len(slots) {
		at, count := from+offset, min(len(slots), size-offset)
		linkAVX2(&f.table[0], &src[at], uint32(at), uint32(count), f.shift, &f.distances[offset], &f.linked[offset/8], &slots[0])
	}
}

func (f *finder) follow(src []byte, from int) {
	if !HasKernels() {
		f.followWords(src, from)
		return
	}
	followAVX2(&f.stretches[0].at, &src[from], uint64(from), &f.distances[0], &f.linked[0], &f.matches[0].start)
}

func (b *block) gather(src []byte, matches []match) (added, used int) {
	if !HasKernels() {
		return b.gatherWords(src, matches)
	}
	literals, sequences := b.literals[len(b.literals):cap(b.literals)], b.sequences[len(b.sequences):][:len(matches)]
	return gatherAVX2(&src[0], &matches[0].start, len(matches), &literals[0], &sequences[0].extra, (*uint64)(&b.shortCodes[0][0]), &b.done)
}

func (b *block) code(c *coding, out []byte, sequences []sequence) {
	// A sequence takes at most 26 bits of state and 49 extra.
	if !HasKernels() || len(out)-c.at < 10*len(sequences)+16 {
		b.codeWords(c, out, sequences)
		return
	}
	codeAVX2(&c.pending, &out[0], &sequences[0].extra, &sequences[len(sequences)-1].extra, &b.coders[0].steps[0].bias)
}

func spell(out, src []byte, done int, matches []match) (spelled, size int) {
	// A match of four bytes or more takes at most two bytes more than it covers.
	last := matches[len(matches)-1]
	if !HasKernels() || len(out) < int(last.start+last.length)-done+2*len(matches)+2*margin {
		return spellWords(out, src, done, matches)
	}
	return spellAVX2(&out[0], &src[0], uint64(done), &matches[0].start, len(matches))
}

//go:noescape
func spellAVX2(out, src *byte, done uint64, matches *uint32, count int) (spelled, size int)

//go:noescape
func linkAVX2(table *uint32, text *byte, from, size, shift uint32, distances *uint32, linked *byte, slots *uint32)

//go:noescape
func followAVX2(all *uint32, text *byte, from uint64, distances *uint32, linked *byte, matches *uint32)

//go:noescape
func gatherAVX2(src *byte, matches *uint32, count int, literals *byte, sequences *uint64, codes *uint64, last *uint32) (added, used int)

//go:noescape
func codeAVX2(coding *uint64, out *byte, first, last *uint64, coders *uint32)
