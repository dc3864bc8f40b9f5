package text

// EightDigits is the value of eight digits that were loaded little-endian, for
// tokenizers that parse as they scan. A zero byte counts as the digit 0.
func EightDigits(word uint64) uint64 { return eightDigits(word) }
