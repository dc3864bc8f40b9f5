package text

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// floatKinds are prices, floats that need all their digits, and the same far from one.
var floatKinds = map[string]func(*rand.Rand) float64{
	"short":   func(r *rand.Rand) float64 { return float64(r.IntN(1e7)) / 100 },
	"long":    func(r *rand.Rand) float64 { return r.NormFloat64() * 1000 },
	"extreme": func(r *rand.Rand) float64 { return r.NormFloat64() * math.Pow10(r.IntN(400)-200) },
}

func someFloats(next func(*rand.Rand) float64) (values []float64, spellings [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1 << 12 {
		value := next(random)
		values = append(values, value)
		spellings = append(spellings, strconv.AppendFloat(nil, value, 'g', -1, 64))
	}
	return values, spellings
}

// Parsing must also prove that the float is the number, for which strconv has to print it again.
func BenchmarkFloatParsing(b *testing.B) {
	for kind, next := range floatKinds {
		_, spellings := someFloats(next)
		var room []byte
		for name, parse := range map[string]func([]byte) bool{
			"ours": func(spelling []byte) bool {
				n, _ := ScanNumber(spelling, Marks{})
				_, fits := n.Float64(spelling)
				return fits
			},
			"strconv": func(spelling []byte) bool {
				value, _ := strconv.ParseFloat(string(spelling), 64)
				room = strconv.AppendFloat(room[:0], value, 'g', -1, 64)
				return bytes.Equal(room, spelling)
			},
		} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					if !parse(spellings[i%len(spellings)]) {
						b.Fatal("a shortest spelling does not fit its float")
					}
				}
			})
		}
	}
}

func BenchmarkFloatFormatting(b *testing.B) {
	for kind, next := range floatKinds {
		values, _ := someFloats(next)
		var slot floatSlot
		for name, format := range map[string]func(float64){
			"ours":    func(value float64) { style{}.putFloat(&slot, value, 64) },
			"strconv": func(value float64) { strconv.AppendFloat(slot[:0], value, 'g', -1, 64) },
		} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					format(values[i%len(values)])
				}
			})
		}
	}
}
