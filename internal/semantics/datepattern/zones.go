package datepattern

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
)

// namedZone is a zone's name in standard or in summer time, with the region that it stands for when parsed.
type namedZone struct {
	short, long string
	minutes     int // ahead of UTC
	region      string
}

// namedZones has the names in wide use. Other zones are written as the time zone database abbreviates them.
var namedZones = []namedZone{
	{"UTC", "Coordinated Universal Time", 0, "UTC"},
	{"GMT", "Greenwich Mean Time", 0, "UTC"},
	{"EST", "Eastern Standard Time", -300, "America/New_York"},
	{"EDT", "Eastern Daylight Time", -240, "America/New_York"},
	{"CST", "Central Standard Time", -360, "America/Chicago"},
	{"CDT", "Central Daylight Time", -300, "America/Chicago"},
	{"MST", "Mountain Standard Time", -420, "America/Denver"},
	{"MDT", "Mountain Daylight Time", -360, "America/Denver"},
	{"PST", "Pacific Standard Time", -480, "America/Los_Angeles"},
	{"PDT", "Pacific Daylight Time", -420, "America/Los_Angeles"},
	{"AKST", "Alaska Standard Time", -540, "America/Anchorage"},
	{"AKDT", "Alaska Daylight Time", -480, "America/Anchorage"},
	{"BRT", "Brasilia Standard Time", -180, "America/Sao_Paulo"},
	{"BRST", "Brasilia Summer Time", -120, "America/Sao_Paulo"},
	{"BST", "British Summer Time", 60, "Europe/London"},
	{"CET", "Central European Standard Time", 60, "Europe/Paris"},
	{"CEST", "Central European Summer Time", 120, "Europe/Paris"},
	{"EET", "Eastern European Standard Time", 120, "Europe/Bucharest"},
	{"EEST", "Eastern European Summer Time", 180, "Europe/Bucharest"},
	{"MSK", "Moscow Standard Time", 180, "Europe/Moscow"},
	{"IST", "India Standard Time", 330, "Asia/Kolkata"},
	{"ICT", "Indochina Time", 420, "Asia/Ho_Chi_Minh"},
	{"ICT", "Indochina Time", 420, "Asia/Bangkok"},
	{"WIB", "Western Indonesia Time", 420, "Asia/Jakarta"},
	{"SGT", "Singapore Standard Time", 480, "Asia/Singapore"},
	{"CST", "China Standard Time", 480, "Asia/Shanghai"},
	{"HKT", "Hong Kong Standard Time", 480, "Asia/Hong_Kong"},
	{"JST", "Japan Standard Time", 540, "Asia/Tokyo"},
	{"KST", "Korean Standard Time", 540, "Asia/Seoul"},
	{"AEST", "Australian Eastern Standard Time", 600, "Australia/Sydney"},
	{"AEDT", "Australian Eastern Daylight Time", 660, "Australia/Sydney"},
	{"NZST", "New Zealand Standard Time", 720, "Pacific/Auckland"},
	{"NZDT", "New Zealand Daylight Time", 780, "Pacific/Auckland"},
}

func (n *namedZone) name(letters int) string {
	if letters == 4 {
		return n.long
	}
	return n.short
}

func (e *element) appendZone(dst []byte, instant int64, z *calendar.Zone) []byte {
	seconds := int(z.Offset(instant) / calendar.MicrosPerSecond)
	switch {
	case e.kind == localizedOffset:
		return appendLocalized(dst, seconds, e.least)
	case e.kind == offset && (seconds == 0 || e.least < 4 && seconds/60 == 0):
		return append(dst, e.text...)
	case e.kind == offset:
		return appendOffset(dst, seconds, e.least)
	case e.kind == zoneID || strings.ContainsAny(z.Location().String(), "+-") && z.IsFixed():
		return appendZoneID(dst, z)
	}
	return appendZoneName(dst, time.UnixMicro(instant).In(z.Location()), e.least)
}

// appendZoneID writes a zone's region, or its offset in the usual form.
func appendZoneID(dst []byte, z *calendar.Zone) []byte {
	id := z.Location().String()
	sign := strings.IndexAny(id, "+-")
	if sign < 0 || strings.Contains(id, "/") || !z.IsFixed() {
		return append(dst, id...)
	}
	dst = append(dst, id[:sign]...)
	if seconds := int(z.Offset(0) / calendar.MicrosPerSecond); seconds != 0 {
		return appendOffset(dst, seconds, 5)
	}
	if sign == 0 {
		return append(dst, 'Z')
	}
	return dst
}

func appendZoneName(dst []byte, t time.Time, letters int) []byte {
	short, seconds := t.Zone()
	if short == "LMT" {
		// Local mean time, from before a region had a standard, goes by the name of its standard time today.
		if t = time.Date(2025, time.January, 1, 0, 0, 0, 0, t.Location()); t.IsDST() {
			t = t.AddDate(0, 6, 0)
		}
		short, seconds = t.Zone()
	}
	for i := range namedZones {
		if n := &namedZones[i]; n.minutes*60 == seconds && (n.short == short || n.region == t.Location().String()) {
			return append(dst, n.name(letters)...)
		}
	}
	if letters < 4 && short != "" && isLetter(short[0]) {
		return append(dst, short...)
	}
	return appendLocalized(dst, seconds, 4)
}

func appendSign(dst []byte, n int) (longer []byte, magnitude int) {
	if n < 0 {
		return append(dst, '-'), -n
	}
	return append(dst, '+'), n
}

// appendOffset writes +01, +0130, +01:30, +013015 or +01:30:15, by the number of letters.
func appendOffset(dst []byte, seconds, letters int) []byte {
	dst, seconds = appendSign(dst, seconds)
	dst = appendTwo(dst, seconds/3600)
	if letters > 1 || seconds/60%60 != 0 {
		dst = appendTwo(append(dst, separatorOf(letters)...), seconds/60%60)
	}
	if letters > 3 && seconds%60 != 0 {
		dst = appendTwo(append(dst, separatorOf(letters)...), seconds%60)
	}
	return dst
}

func separatorOf(letters int) string {
	if letters == 3 || letters == 5 {
		return ":"
	}
	return ""
}

// appendLocalized writes GMT+1, or with four letters GMT+01:00.
func appendLocalized(dst []byte, seconds, letters int) []byte {
	switch dst = append(dst, "GMT"...); {
	case seconds == 0:
		return dst
	case letters == 4:
		return appendOffset(dst, seconds, 5)
	}
	dst, seconds = appendSign(dst, seconds)
	dst = strconv.AppendInt(dst, int64(seconds/3600), 10)
	if seconds%3600 != 0 {
		dst = appendTwo(append(dst, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendTwo(append(dst, ':'), seconds%60)
	}
	return dst
}

func (p *Parser) matchZone(e *element) bool {
	switch e.kind {
	case offset:
		if p.skip(e.text) {
			return p.set(offsetSeconds, 0)
		}
		return p.offset(2, separatorOf(e.least), e.least > 1, e.least > 3)
	case localizedOffset:
		if !p.skip("GMT") {
			return false
		}
		if !p.seesSign() {
			return p.set(offsetSeconds, 0)
		}
		return p.offset(min(e.least, 2), ":", e.least == 4, true)
	}
	return p.zoneID(e)
}

func (p *Parser) seesSign() bool { return len(p.text) > 0 && (p.text[0] == '+' || p.text[0] == '-') }

func (p *Parser) offset(hourDigits int, separator string, needsMinutes, takesSeconds bool) bool {
	if !p.seesSign() {
		return false
	}
	negative := p.text[0] == '-'
	if p.text = p.text[1:]; p.countDigits(2) < hourDigits {
		return false
	}
	total := p.digits(p.countDigits(2)) * 3600
	minutes, hasMinutes := p.sixtieths(separator)
	if total += minutes * 60; hasMinutes && takesSeconds {
		seconds, _ := p.sixtieths(separator)
		total += seconds
	}
	if negative {
		total = -total
	}
	return (hasMinutes || !needsMinutes) && p.set(offsetSeconds, total)
}

// sixtieths takes the minutes or seconds of an offset, if they are next.
func (p *Parser) sixtieths(separator string) (value int64, found bool) {
	before := p.text
	if (separator == "" || p.skip(separator)) && p.countDigits(2) == 2 && p.text[0] < '6' {
		return p.digits(2), true
	}
	p.text = before
	return 0, false
}

// longestZoneID is the length of America/Argentina/ComodRivadavia.
const longestZoneID = 32

// zoneID takes an offset, UTC or GMT with or without one, a region or, for a zoneName, a name.
func (p *Parser) zoneID(e *element) bool {
	before := p.text
	for i := 0; i < len(namedZones) && e.kind == zoneName; i++ {
		if n := &namedZones[i]; p.skip(n.name(e.least)) && !p.seesSign() {
			p.zone = p.named.Find([]byte(n.region))
			return p.zone != nil
		}
		p.text = before
	}
	if isUTC := p.skip("UTC") || p.skip("GMT") || p.skip("UT"); p.seesSign() {
		return p.offset(2, ":", true, true)
	} else if isUTC {
		return p.set(offsetSeconds, 0)
	}
	word := p.text[:min(len(p.text), longestZoneID)]
	if end := bytes.IndexAny(word, " ,]):"); end >= 0 {
		word = word[:end]
	}
	for slash := bytes.IndexByte(word, '/'); slash > 0 && len(word) > slash+1; word = word[:len(word)-1] {
		if p.zone = p.region(word); p.zone != nil {
			p.text = p.text[len(word):]
			return true
		}
	}
	return p.skip("Z") && p.set(offsetSeconds, 0)
}

// region finds a zone by its name as it is, or with a capital for each word.
func (p *Parser) region(name []byte) *calendar.Zone {
	if z := p.named.Find(name); z != nil {
		return z
	}
	capitalized := p.scratch[:copy(p.scratch[:], name)]
	for i, b := range capitalized {
		if isLetter(b) && i > 0 && isLetter(name[i-1]) {
			capitalized[i] |= 0x20
		} else if isLetter(b) {
			capitalized[i] &^= 0x20
		}
	}
	return p.named.Find(capitalized)
}
