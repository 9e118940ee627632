package settings

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

func parseBool(text string) (bool, error) {
	return parseEither(text, "true", "false")
}

func parseOverwriteMode(text string) (bool, error) {
	return parseEither(text, "dynamic", "static")
}

func parseEither(text, yes, no string) (bool, error) {
	if !strings.EqualFold(text, yes) && !strings.EqualFold(text, no) {
		return false, fmt.Errorf("want %s or %s", yes, no)
	}
	return strings.EqualFold(text, yes), nil
}

func countUpTo(limit int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > limit {
			return 0, fmt.Errorf("want a whole number from 1 to %d", limit)
		}
		return n, nil
	}
}

func parseWhole(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	return n, nil
}

// parseRowLimit reads zero and negative numbers as no limit, as Spark does.
func parseRowLimit(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	if n <= 0 {
		return math.MaxInt32, nil
	}
	return int(n), nil
}

var unitShifts = map[string]int{
	"": 0, "b": 0, "k": 10, "kb": 10, "m": 20, "mb": 20, "g": 30, "gb": 30, "t": 40, "tb": 40, "p": 50, "pb": 50,
}

func parseBytes(text string) (int64, error) {
	text = strings.ToLower(text)
	digits := strings.TrimRight(text, "bkmgtp")
	shift, isUnit := unitShifts[text[len(digits):]]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !isUnit || n<<shift>>shift != n {
		return 0, errors.New("want a size such as 1048576, 64k, 512MB or 2g")
	}
	return n << shift, nil
}

func parsePositiveBytes(text string) (int64, error) {
	n, err := parseBytes(text)
	if err == nil && n <= 0 {
		return 0, errors.New("want a size above zero")
	}
	return n, err
}

func parsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("want a folder")
	}
	return text, nil
}

func parseText(text string) (string, error) { return text, nil }

func parseList(text string) ([]string, error) {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }), nil
}
