package arrays

import "encoding/binary"

// FirstWord is the first eight bytes of a string as a number, which is never less for a later string.
func FirstWord(value []byte) uint64 {
	if len(value) >= 8 {
		return binary.BigEndian.Uint64(value)
	}
	var padded [8]byte
	copy(padded[:], value)
	return binary.BigEndian.Uint64(padded[:])
}
