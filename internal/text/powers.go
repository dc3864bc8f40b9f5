package text

import "math/bits"

const minPower, maxPower = -326, 326

// powers holds the leading 128 bits of each power of ten, rounded down.
var powers [maxPower - minPower + 1]struct{ hi, lo uint64 }

func init() {
	// These are the leading 192 bits of 10^minPower, lowest word first. The excess
	// outweighs the bits that the steps drop, which would leave exact powers one short.
	const excess = 1 << 16
	words := [4]uint64{0xdbc2075a8e0b504e + excess, 0x014bb630f7604b57, 0x84a57695fe98746d}
	for i := range powers {
		powers[i].hi, powers[i].lo = words[2], words[1]
		pushDigit(&words, 0)
		overflow := bits.Len64(words[3])
		for w := range 3 {
			words[w] = words[w]>>overflow | words[w+1]<<(64-overflow)
		}
		words[3] = 0
	}
}
