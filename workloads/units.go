package workloads

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	amountAndUnit   = regexp.MustCompile(`^([0-9][0-9_]*(?:\.[0-9]+)?(?:e\+?[0-9]+)?) ?([a-z]*)$`)
	dottedThousands = regexp.MustCompile(`^[1-9][0-9]{0,2}\.[0-9]{3}$`)
	// As in redis.conf, k is 1,000 and kb is 1,024.
	sizeUnits = map[string]float64{
		"": 1, "b": 1, "k": 1e3, "m": 1e6, "g": 1e9,
		"kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}
	millisecondUnits = map[string]float64{"": 1e3, "ms": 1, "s": 1e3, "m": 60e3, "min": 60e3, "h": 3600e3, "d": 86400e3}
)

// checkThousands refuses a number such as 10.000, which much of the world reads as ten thousand.
func checkThousands(text string) error {
	if !dottedThousands.MatchString(text) {
		return nil
	}
	return fmt.Errorf("%s can be read in two ways: write %s, or %s0", text, strings.Replace(text, ".", "", 1), text)
}

// parseAmount reads a number and a unit, such as 1.5kb.
func parseAmount(text string, units map[string]float64) (float64, bool) {
	match := amountAndUnit.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, false
	}
	amount, err := strconv.ParseFloat(strings.ReplaceAll(match[1], "_", ""), 64)
	unit, known := units[match[2]]
	return amount * unit, known && err == nil
}

func parseSize(text string) (int64, error) {
	if err := checkThousands(text); err != nil {
		return 0, err
	}
	size, ok := parseAmount(text, sizeUnits)
	if !ok || size > maxValueSize || size != math.Trunc(size) && text[len(text)-1] <= '9' {
		return 0, fmt.Errorf("%s is not a size from 0 to 512mb, such as 100 or 4kb", show(text))
	}
	return int64(math.Round(size)), nil
}

// parseMillis reads a duration. A bare number is seconds, and none is 0.
func parseMillis(text string) (int64, error) {
	if strings.EqualFold(text, "none") {
		return 0, nil
	}
	if err := checkThousands(text); err != nil {
		return 0, err
	}
	millis, ok := parseAmount(text, millisecondUnits)
	if d, err := time.ParseDuration(text); !ok && err == nil {
		millis, ok = float64(d)/float64(time.Millisecond), d >= 0
	}
	if !ok || millis > float64(maxTime/time.Millisecond) || millis > 0 && millis < 1 {
		return 0, fmt.Errorf("%s is not a time from 1ms to 100 years, such as 500ms, 90s, 10m, 2h or 7d", show(text))
	}
	return int64(math.Round(millis)), nil
}
