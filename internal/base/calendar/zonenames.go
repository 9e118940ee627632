package calendar

import (
	"regexp"
	"strconv"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/gleed/gleed/internal/base/errs"
)

var offsetPattern = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(\d\d?)(?::(\d\d?)(?::(\d\d))?|(\d\d)(\d\d)?)?$`)

// shortIDs is java.time.ZoneId.SHORT_IDS.
var shortIDs = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

const maxOffset = 18 * 3600

// LoadZone returns the zone for a region ("Asia/Jakarta"), an offset ("+07:00", "GMT+7") or a short id ("PST").
func LoadZone(name string) (*time.Location, error) {
	switch name {
	case "UTC", "GMT", "UT", "Z":
		return time.UTC, nil
	}
	if long, ok := shortIDs[name]; ok {
		name = long
	}
	if m := offsetPattern.FindStringSubmatch(name); m != nil {
		hours, _ := strconv.Atoi(m[2])
		minutes, _ := strconv.Atoi("0" + m[3] + m[5])
		seconds, _ := strconv.Atoi("0" + m[4] + m[6])
		if offset := hours*3600 + minutes*60 + seconds; offset <= maxOffset && minutes < 60 && seconds < 60 {
			if m[1] == "-" {
				offset = -offset
			}
			return time.FixedZone(name, offset), nil
		}
	} else if location, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return location, nil
	}
	return nil, errs.New("INVALID_TIMEZONE", "%q is not a time zone: use a region such as America/Los_Angeles, or an offset from -18:00 to +18:00", name)
}
