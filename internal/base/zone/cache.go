package zone

import "github.com/gleed/gleed/internal/base/calendar"

// Cache remembers the zones that rows name. It belongs to one goroutine, and its zero value is ready.
type Cache struct{ known map[string]*calendar.Zone }

const maxCached = 1024

// Find returns the zone that Load gives for a name, or nil.
func (c *Cache) Find(name []byte) *calendar.Zone {
	z, known := c.known[string(name)]
	if known {
		return z
	}
	if location, err := Load(string(name)); err == nil {
		z = calendar.NewZone(location)
	}
	if c.known == nil || len(c.known) == maxCached {
		c.known = map[string]*calendar.Zone{}
	}
	c.known[string(name)] = z
	return z
}
