package text

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// caseTable has the mapping of each character, in pages that are filled when first needed.
type caseTable struct {
	to func(rune) rune
	// isSpecial marks the characters whose mapping is longer than one character or depends on their neighbours.
	isSpecial func(rune) bool
	pages     [unicode.MaxRune>>8 + 1]atomic.Pointer[[256]encodedRune]
}

// encodedRune is a character in UTF-8. A special one has size 0.
type encodedRune struct {
	bytes [utf8.UTFMax]byte
	size  uint32
}

var (
	upperTable = &caseTable{to: unicode.ToUpper, isSpecial: expandsInUpperCase}
	titleTable = &caseTable{to: unicode.ToTitle, isSpecial: expandsInUpperCase}
	lowerTable = &caseTable{to: unicode.ToLower, isSpecial: func(r rune) bool { return r == 'İ' || r == 'Σ' }}
)

func (t *caseTable) of(r rune) *encodedRune {
	page := t.pages[r>>8].Load()
	if page == nil {
		page = t.fill(r >> 8)
	}
	return &page[byte(r)]
}

func (t *caseTable) fill(number rune) *[256]encodedRune {
	page := new([256]encodedRune)
	for i := range page {
		if r := number<<8 + rune(i); utf8.ValidRune(r) && !t.isSpecial(r) {
			page[i].size = uint32(utf8.EncodeRune(page[i].bytes[:], t.to(r)))
		}
	}
	t.pages[number].Store(page)
	return page
}

func expandsInUpperCase(r rune) bool {
	switch r {
	case 'ß', 'ŉ', 'ǰ', '\u0390', '\u03b0', 'և':
		return true
	}
	return r >= 0x1e96 && r <= 0x1e9a || r >= 0x1f50 && r <= 0x1ffc || r >= 0xfb00 && r <= 0xfb17
}
