package text

import (
	"fmt"
	"math/big"
	"testing"
)

func TestPowersAgreeWithPackageBig(t *testing.T) {
	for exponent := int64(minPower); exponent <= maxPower; exponent++ {
		factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(max(exponent, -exponent)), nil)
		want := new(big.Int).Lsh(big.NewInt(1), 2048)
		if exponent < 0 {
			want.Quo(want, factor)
		} else {
			want.Mul(want, factor)
		}
		want.Rsh(want, uint(want.BitLen()-128))
		power := powers[exponent-minPower]
		if got := fmt.Sprintf("%016x%016x", power.hi, power.lo); got != want.Text(16) {
			t.Errorf("1e%d: got %s, want %x", exponent, got, want)
		}
	}
}
