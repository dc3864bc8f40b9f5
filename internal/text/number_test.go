package text

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestScanNumberTellsTheForm(t *testing.T) {
	european, english := Marks{',', '.'}, Marks{'.', ','}
	for _, c := range []struct {
		text  string
		marks Marks
		want  Number
	}{
		{"0", Marks{}, Number{}},
		{"-12", Marks{}, Number{12, 2, 0, Negative}},
		{"+1", Marks{}, Number{1, 1, 0, Plus}},
		{"00501", Marks{}, Number{501, 3, 0, LeadingZero}},
		{"0.0120", Marks{}, Number{120, 3, 4, Point}},
		{".5", Marks{}, Number{5, 1, 1, Point}},
		{"12E3", Marks{}, Number{12, 2, -3, Exponent}},
		{"1.5e-3", Marks{}, Number{15, 2, 4, Point | Exponent | SignedExponent}},
		{"-Inf", Marks{}, Number{Form: Negative | Infinity}},
		{"nan", Marks{}, Number{Form: NaN}},
		{"1,250.50", english, Number{125050, 6, 2, Point | Grouped}},
		{"1.250.000,5", european, Number{12500005, 8, 1, Point | Grouped}},
		{"0,05", european, Number{5, 1, 2, Point}},
	} {
		if got, ok := ScanNumber([]byte(c.text), c.marks); !ok || got != c.want {
			t.Errorf("%q: got %+v, %v; want %+v", c.text, got, ok, c.want)
		}
	}
	for _, text := range []string{"", "-", ".", "1e", "1e+", "e5", "0x10", "1_000", " 1", "1,25", "1,2500", "0,250", "1250,000", "1.2.3", "infinite"} {
		if _, ok := ScanNumber([]byte(text), english); ok {
			t.Errorf("%q was read as a number", text)
		}
	}
}

var finiteNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?(\d+))?$`)

// checkNumber compares every conversion with strconv and math/big.
func checkNumber(t *testing.T, text string) {
	raw := []byte(text)
	n, ok := ScanNumber(raw, Marks{})
	match := finiteNumber.FindStringSubmatch(text)
	if finite := ok && n.Form&(NaN|Infinity) == 0; finite != (match != nil) {
		t.Fatalf("%q: read as a finite number: %v", text, finite)
	}
	if match == nil || len(match[3]) > 3 || len(text) > 500 {
		n.Float64(raw)
		n.Int64(raw)
		return
	}
	exact, _ := new(big.Rat).SetString(text)
	mantissa := strings.TrimLeft(strings.Replace(match[1], ".", "", 1), "0")
	fits := func(size int) (float64, bool) {
		value, err := strconv.ParseFloat(text, size)
		same := func(precision int) bool {
			printed, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', precision, size))
			return printed.Cmp(exact) == 0
		}
		return value, err == nil && (same(-1) || same(len(mantissa)-1))
	}
	want, wantFits := fits(64)
	if got, ok := n.Float64(raw); ok != wantFits || math.Float64bits(got) != math.Float64bits(want) {
		t.Errorf("%q as float64: got %v, %v; want %v, %v", text, got, ok, want, wantFits)
	}
	want, wantFits = fits(32)
	if got, ok := n.Float32(raw); ok != wantFits || math.Float32bits(got) != math.Float32bits(float32(want)) {
		t.Errorf("%q as float32: got %v, %v; want %v, %v", text, got, ok, want, wantFits)
	}
	if got, ok := n.Int64(raw); ok != (exact.IsInt() && exact.Num().IsInt64()) || ok && got != exact.Num().Int64() {
		t.Errorf("%q as int64: got %v, %v", text, got, ok)
	}
	if got, ok := n.Uint64(raw); ok != (exact.IsInt() && exact.Num().IsUint64()) || ok && got != exact.Num().Uint64() {
		t.Errorf("%q as uint64: got %v, %v", text, got, ok)
	}
	for _, decimal := range [][2]int32{{9, 2}, {38, 18}, {76, 30}, {20, -2}} {
		scaled := new(big.Rat).Mul(exact, powerOfTen(int(decimal[1])))
		wantFits := scaled.IsInt() && new(big.Rat).Abs(scaled).Cmp(powerOfTen(int(decimal[0]))) < 0
		if got, ok := n.Decimal(raw, decimal[0], decimal[1]); ok != wantFits || ok && bigOf(got).Cmp(scaled.Num()) != 0 {
			t.Errorf("%q as decimal%v: got %v, %v", text, decimal, bigOf(got), ok)
		}
	}
}

func powerOfTen(exponent int) *big.Rat {
	power, _ := new(big.Rat).SetString("1e" + strconv.Itoa(exponent))
	return power
}

func bigOf(words [4]uint64) *big.Int {
	value := big.NewInt(int64(words[3]))
	for i := 2; i >= 0; i-- {
		value.Add(value.Lsh(value, 64), new(big.Int).SetUint64(words[i]))
	}
	return value
}

var hardNumbers = []string{
	"0.1", "0.10000000000000001", "1.000000000000000001", "9007199254740993", "9007199254740992", "-0", "-0.0", "0e999",
	"9223372036854775807", "-9223372036854775808", "9223372036854775808", "18446744073709551615", "18446744073709551616",
	"5e-324", "4.9406564584124654e-324", "3e-324", "2.2250738585072014e-308", "1.7976931348623157e308", "1.8e308", "1e23",
	"0.1000000000000000055511151231257827", "0.100000000000000000000", "1.234567890123456789e-01", "100000000000000000000",
	"5.9604644775390625e-8", "5.960464477539063e-8", "5.960464477539062e-8", "1e99999999999", "12.0", "1e3", "16777217",
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	for _, text := range hardNumbers {
		checkNumber(t, text)
	}
	random := seeded()
	for range 4000 {
		value := randomFloat(random)
		checkNumber(t, strconv.FormatFloat(value, 'g', -1, 64))
		text := []byte(strconv.FormatFloat(value, 'e', 13+random.IntN(8), 64))
		checkNumber(t, string(text))
		if last := strings.IndexByte(string(text), 'e') - 1; last > 0 {
			text[last] = '0' + byte(random.IntN(10))
			checkNumber(t, string(text))
		}
	}
}

func randomFloat(random *rand.Rand) float64 {
	switch random.IntN(6) {
	case 0:
		return math.Float64frombits(random.Uint64())
	case 1:
		return math.Ldexp(1, random.IntN(140)-70)
	case 2:
		return float64(random.Int64()>>random.IntN(64)) / exactTens[random.IntN(12)]
	case 3:
		return math.Nextafter(math.Pow10(random.IntN(30)-10), float64(random.IntN(2))*math.MaxFloat64)
	case 4:
		return -math.Ldexp(float64(random.Int64()>>random.IntN(64)), -random.IntN(40))
	}
	return random.NormFloat64() * math.Pow10(random.IntN(26)-8)
}

func TestEverydayFloatsNeedNoPrinting(t *testing.T) {
	random, unproven := seeded(), 0
	for range 20000 {
		n, _ := ScanNumber(strconv.AppendFloat(nil, random.Float64(), 'f', -1, 64), Marks{})
		if _, proven := provenFloat(n.Mantissa, -int(n.Scale)); !proven {
			unproven++
		}
	}
	if unproven > 2 {
		t.Errorf("%d shortest floats took the slow path", unproven)
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range hardNumbers {
		f.Add(text)
	}
	f.Fuzz(checkNumber)
}

func TestParseBool(t *testing.T) {
	for text, want := range map[string][2]bool{"true": {true, true}, "TRUE": {true, true}, "False": {false, true}} {
		if value, ok := ParseBool([]byte(text)); [2]bool{value, ok} != want {
			t.Errorf("%q: got %v, %v", text, value, ok)
		}
	}
	for _, text := range []string{"", "T", "0", "NO", "truE ", "falsy", "\x14rue"} {
		if _, ok := ParseBool([]byte(text)); ok {
			t.Errorf("%q was read as a bool", text)
		}
	}
}
