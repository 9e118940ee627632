package valuetext

// DigitValue returns the value of a digit or letter in a base up to 36, and 36 for another byte.
func DigitValue(c byte) byte {
	switch letter := (c | 0x20) - 'a'; {
	case isDigit(c):
		return c - '0'
	case letter < 26:
		return letter + 10
	}
	return 36
}

// AppendHex writes each byte as two upper-case hexadecimal digits.
func AppendHex(dst []byte, data ...byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range data {
		dst = append(dst, digits[b>>4], digits[b&15])
	}
	return dst
}

// AppendUnhex writes the bytes that hexadecimal digits stand for. With an odd number of them, the first is a byte alone.
func AppendUnhex(dst, digits []byte) ([]byte, bool) {
	var b byte
	for i, c := range digits {
		value := DigitValue(c)
		if value >= 16 {
			return dst, false
		}
		if b = b<<4 | value; (len(digits)-i)%2 == 1 {
			dst = append(dst, b)
		}
	}
	return dst, true
}
