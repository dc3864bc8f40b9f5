package codec

import "math"

// isSkewed judges from a sample whether Huffman coding would save a twentieth
// of a block, which has at least 32 bytes.
func isSkewed(block []byte) bool {
	const (
		sampleSize = 2048
		tableSize  = 48
	)
	var counts [256]uint32
	total := int64(0)
	// Neighbours are taken together, so that no place in a value is favoured.
	for at := 0; at+32 <= len(block); at += max(32, len(block)/(sampleSize/32)) {
		for _, b := range block[at : at+32] {
			counts[b]++
		}
		total += 32
	}
	// A small sample looks more skewed than the whole, by 0.72 bits for each symbol.
	const bias = 72 * logUnit / 100
	bits := total * log2(total)
	for _, count := range counts {
		if count > 0 {
			bits -= int64(count)*log2(int64(count)) - bias
		}
	}
	size := int64(len(block))
	return bits/total*size/(8*logUnit)+tableSize < size-size/20
}

const logUnit = 1 << 23

// log2 counts in logUnit, and is within 0.01. It uses integers, so that it is the
// same on every machine.
func log2(n int64) int64 {
	bits := int64(math.Float32bits(float32(n)))
	fraction := bits % logUnit
	return bits - 127*logUnit + fraction*(logUnit-fraction)/logUnit*355/1024
}
