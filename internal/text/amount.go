package text

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// Amount is a number as accounts spell it, such as ($1,200.00) or 7,00 €-, taken apart.
type Amount struct {
	// Digits have their marks, and no sign.
	Digits   []byte
	Currency []byte
	// CurrencyTrails says that the currency stands after the digits.
	CurrencyTrails bool
	Negative       bool
	Percent        bool
}

// CutAmount takes off what stands around the digits: at most one of a sign and
// parentheses, and at most one of a currency and a percent sign.
func CutAmount(text []byte) (a Amount, ok bool) {
	start, end := 0, len(text)
	for start < end && !isDigit(text[start]) && text[start] != '.' && text[start] != ',' {
		start++
	}
	for end > start && !isDigit(text[end-1]) && text[end-1] != '.' {
		end--
	}
	a.Digits = text[start:end]
	var signs, opened, closed, units int
	for side, rest := range [2][]byte{text[:start], text[end:]} {
		trails := side == 1
		for len(rest) > 0 {
			r, size := utf8.DecodeRune(rest)
			switch {
			case r == '-' || r == '−':
				a.Negative = true
				signs++
			case r == '+':
				signs++
			case r == '(' && !trails:
				a.Negative = true
				opened++
			case r == ')' && trails:
				closed++
			case r == '%' && trails:
				a.Percent = true
				units++
			case r == ' ' || r == '\u00a0' || r == '\u202f':
			default:
				if size = currencyLength(rest); size == 0 {
					return a, false
				}
				a.Currency, a.CurrencyTrails = rest[:size], trails
				units++
			}
			rest = rest[size:]
		}
	}
	return a, start < end && opened == closed && signs+opened <= 1 && units <= 1
}

// currencyLength measures a sign such as €, R$ or US$ at the start of text.
func currencyLength(text []byte) int {
	letters := 0
	for letters < min(len(text), 2) && text[letters]-'A' < 26 {
		letters++
	}
	r, size := utf8.DecodeRune(text[letters:])
	if r != '$' && !unicode.Is(unicode.Sc, r) {
		return 0
	}
	return letters + size
}

// scan reads the digits with a decimal mark and any thousands mark.
func (a *Amount) scan(decimal byte) (Number, bool) {
	n, ok := ScanNumber(a.Digits, MarksOf(decimal))
	if !ok {
		n, ok = ScanSpaced(a.Digits, decimal)
	}
	if a.Negative {
		n.Form |= Negative
	}
	if a.Percent {
		n.Scale += 2
		n.Form |= Point
	}
	return n, ok
}

// IsDoubtful reports whether an amount such as 1.200 € can be read with either decimal mark. Only
// beside euros, or a sign that comes last, is the comma as likely as the point.
func (a *Amount) IsDoubtful() bool {
	if !a.CurrencyTrails && string(a.Currency) != "€" {
		return false
	}
	_, withPoint := a.scan('.')
	_, withComma := a.scan(',')
	return withPoint && withComma && bytes.ContainsAny(a.Digits, ".,")
}

// MarksOf takes whichever of point and comma is not the decimal mark for the thousands mark.
func MarksOf(decimal byte) Marks { return Marks{Decimal: decimal, Thousands: '.' + ',' - decimal} }

// ScanSpaced reads a number whose thousands are parted by spaces or apostrophes.
func ScanSpaced(text []byte, decimal byte) (Number, bool) {
	at := 0
	if len(text) > 0 && text[0] == '-' {
		at++
	}
	for at < len(text) && isDigit(text[at]) {
		at++
	}
	if at == 0 || at > len("-123") || at == len(text) {
		return Number{}, false
	}
	mark := text[at]
	if space, size := utf8.DecodeRune(text[at:]); space == '\u00a0' || space == '\u202f' {
		text, mark = bytes.ReplaceAll(text, text[at:at+size], []byte{' '}), ' '
	}
	if mark != ' ' && mark != '\'' {
		return Number{}, false
	}
	return ScanNumber(text, Marks{Decimal: decimal, Thousands: mark})
}
