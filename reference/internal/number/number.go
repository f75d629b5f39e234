// Package number reads and writes fractions as Redis does: scores as doubles,
// and the sums of INCRBYFLOAT in the extended precision of x86.
package number

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// ParseDouble reads a score. Infinities are scores; NaN, and whatever
// overflows or underflows to zero, are not.
func ParseDouble(text string) (float64, bool) {
	f, err := strconv.ParseFloat(withExponent(text), 64)
	if err != nil || math.IsNaN(f) || strings.Contains(text, "_") {
		return 0, false
	}
	if f == 0 && len(text) > 1 {
		exact, _, err := big.ParseFloat(text, 0, 8, big.AwayFromZero)
		return f, err == nil && exact.Sign() == 0
	}
	return f, true
}

// ParseBound reads one end of a range of scores. It is laxer than ParseDouble:
// a number may be out of range or follow spaces, and an empty text is 0.
func ParseBound(text string) (float64, bool) {
	f, err := strconv.ParseFloat(withExponent(strings.TrimLeft(text, " \t\n\v\f\r")), 64)
	return f, text == "" || !errors.Is(err, strconv.ErrSyntax) && !math.IsNaN(f) && !strings.Contains(text, "_")
}

// withExponent gives a hexadecimal number the exponent that Go requires and C
// does not.
func withExponent(text string) string {
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		return text + "p0"
	}
	return text
}

// FormatDouble writes the fewest digits that read back as f.
func FormatDouble(f float64) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case f == 0 && math.Signbit(f):
		return "-0"
	case f == math.Trunc(f) && math.Abs(f) <= 1<<62:
		return strconv.FormatInt(int64(f), 10)
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	_, fraction, _ := strings.Cut(mantissa, ".")
	zeros := exponent - len(fraction) // after the digits; negative for decimal places
	if zeros > -7 && zeros <= 7 || zeros < 0 && exponent > -4 && exponent < 4 {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return mantissa + "e" + power[:1] + strings.TrimLeft(power[1:], "0")
}

// The range of an 80-bit float, and the longest text that Redis reads as one.
const (
	extendedBits     = 64
	maxExponent      = 16384
	minExponent      = -16444
	maxExtendedBytes = 5<<10 - 1
)

// ParseExtended reads a number with a 64-bit mantissa, or an infinity.
func ParseExtended(text string) (*big.Float, bool) {
	if len(text) > maxExtendedBytes || strings.Contains(text, "_") {
		return nil, false
	}
	rough, err := strconv.ParseFloat(withExponent(text), 64)
	if math.IsNaN(rough) || err != nil && !math.IsInf(rough, 0) {
		return nil, false
	}
	if err == nil && math.IsInf(rough, 0) {
		return big.NewFloat(rough), true
	}
	f, _, err := big.ParseFloat(text, 0, extendedBits, big.ToNearestEven)
	return f, err == nil && !f.IsInf() && f.MantExp(nil) <= maxExponent && f.MantExp(nil) >= minExponent
}

// AddExtended returns a+b, or false if that is not finite.
func AddExtended(a, b *big.Float) (*big.Float, bool) {
	if a.IsInf() || b.IsInf() {
		return nil, false
	}
	sum := new(big.Float).SetPrec(extendedBits).Add(a, b)
	return sum, sum.MantExp(nil) <= maxExponent
}

// FormatExtended writes a finite number with up to 17 decimal places.
func FormatExtended(f *big.Float) string {
	text := strings.TrimSuffix(strings.TrimRight(f.Text('f', 17), "0"), ".")
	if text == "-0" {
		return "0"
	}
	return text
}

// MaxExtended returns the largest finite number.
func MaxExtended() *big.Float {
	mantissa := new(big.Float).SetUint64(math.MaxUint64)
	return mantissa.SetMantExp(mantissa, maxExponent-extendedBits)
}
