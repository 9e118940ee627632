package csv

import (
	"bytes"
	"encoding/binary"
	"unicode"

	"golang.org/x/text/width"
)

// numeral is what a number's text shows beside its value.
type numeral uint8

const (
	hasFraction    numeral = 1 << iota // or an exponent
	hasMarkGroup                       // thousands, set off by whichever of point and comma is not the decimal mark
	hasGapGroup                        // thousands, set off by a space or an apostrophe
	hasWideText                        // the minus U+2212, or full-width digits
	hasLedgerMinus                     // brackets around it, or a minus after it
	hasPadding                         // a zero that only a code would start with
)

var groupGaps = [][]byte{[]byte(" "), []byte("\u00a0"), []byte("\u202f"), []byte("'"), []byte("’")}

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// shortDigits reads a cell of one to eight digits into a byte each. It has no loop, whose end could not be predicted.
func shortDigits(data []byte, c cell) (n uint64, ok bool) {
	const ones = 0x0101010101010101
	if uint32(c.to-c.from-1) >= 8 || int(c.from)+8 > len(data) {
		return 0, false
	}
	n = (binary.LittleEndian.Uint64(data[c.from:]) ^ '0'*ones) << (uint(c.from-c.to) * 8 & 63)
	return n, (n+(0x80-10)*ones|n)&(0x80*ones) == 0
}

// valueOfDigits returns the number of what shortDigits has read.
func valueOfDigits(n uint64) int64 {
	n = n * (1 + 10<<8) >> 8 & 0x00FF00FF00FF00FF
	n = n * (1 + 100<<16) >> 16 & 0x0000FFFF0000FFFF
	return int64(n * (1 + 10000<<32) >> 32)
}

func cutSign(text []byte) (sign, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[:1], text[1:]
	}
	return nil, text
}

// appendPlainNumber rewrites a number that has the given decimal mark, and perhaps groups of thousands, as CAST reads it.
func appendPlainNumber(out, text []byte, mark byte) (plain []byte, shows numeral, ok bool) {
	sign, text := cutSign(text)
	if len(text) > 1 && (!isDigit(text[0]) || !isDigit(text[len(text)-1])) {
		sign, text, shows = cutOddSign(sign, text)
	}
	whole, text := cutDigits(text)
	out = append(append(out, sign...), whole...)
	if len(whole) > 1 && whole[0] == '0' {
		shows |= hasPadding
	}
	if len(text) > 3 && len(whole) > 0 && len(whole) <= 3 && whole[0] != '0' {
		for gap, kind := groupGap(text, mark); gap != nil && bytes.HasPrefix(text, gap); shows |= kind {
			var group []byte
			if group, text = cutDigits(text[len(gap):]); len(group) != 3 {
				return out, 0, false
			}
			out = append(out, group...)
		}
	}
	var fraction []byte
	if len(text) > 0 && text[0] == mark {
		fraction, text = cutDigits(text[1:])
		out, shows = append(append(out, '.'), fraction...), shows|hasFraction
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		_, unsigned := cutSign(text[1:])
		if exponent, rest := cutDigits(unsigned); len(rest) == 0 && len(exponent) > 0 && len(exponent) <= 3 {
			out, text, shows = append(out, text...), nil, shows|hasFraction
		}
	}
	return out, shows, len(text) == 0 && len(whole)+len(fraction) > 0
}

var minus = []byte("-")

// cutOddSign goes on from cutSign, for what ledgers and East Asian keyboards write.
func cutOddSign(sign, text []byte) (_, rest []byte, shows numeral) {
	const startsFullWidth = 0xef
	if bytes.IndexByte(text, startsFullWidth) >= 0 {
		if text, shows = width.Fold.Bytes(text), hasWideText; sign == nil {
			sign, text = cutSign(text)
		}
	}
	switch last := len(text) - 1; {
	case sign != nil || last < 1:
	case bytes.HasPrefix(text, []byte("−")):
		return minus, text[len("−"):], hasWideText
	case text[0] == '(' && text[last] == ')':
		return minus, text[1:last], shows | hasLedgerMinus
	case text[last] == '-':
		return minus, text[:last], shows | hasLedgerMinus
	}
	return sign, text, shows
}

// unitOf returns the currency sign, percent sign or word beside a number, if text is such a pair.
func unitOf(text []byte) []byte {
	isSign := func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }
	_, text = cutSign(text)
	if number := bytes.TrimLeftFunc(text, isSign); len(number) < len(text) && isNumber(number) {
		return text[:len(text)-len(number)]
	}
	if number := bytes.TrimRightFunc(text, isSign); len(number) < len(text) && isNumber(bytes.TrimSpace(number)) {
		return text[len(number):]
	}
	if gap := bytes.LastIndexByte(text, ' '); gap > 0 && isNumber(text[:gap]) && !isNumber(text[gap:]) {
		return text[gap+1:]
	}
	return nil
}

// groupGap returns what text starts with, if that can set off thousands.
func groupGap(text []byte, mark byte) ([]byte, numeral) {
	if text[0] == mark {
		return nil, 0
	}
	if text[0] == '.' || text[0] == ',' {
		return text[:1], hasMarkGroup
	}
	for _, gap := range groupGaps {
		if bytes.HasPrefix(text, gap) {
			return gap, hasGapGroup
		}
	}
	return nil, 0
}
