package calendar

// ZoneCache remembers the zones that rows name. It belongs to one goroutine, and its zero value is ready.
type ZoneCache struct{ known map[string]*Zone }

const maxCached = 1024

// Find returns the zone that LoadZone gives for a name, or nil.
func (c *ZoneCache) Find(name []byte) *Zone {
	z, known := c.known[string(name)]
	if known {
		return z
	}
	if location, err := LoadZone(string(name)); err == nil {
		z = NewZone(location)
	}
	if c.known == nil || len(c.known) == maxCached {
		c.known = map[string]*Zone{}
	}
	c.known[string(name)] = z
	return z
}
