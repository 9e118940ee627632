package plan

// Toward says where an as-of join looks for a row's match.
type Toward uint8

// The directions.
const (
	Backward Toward = iota
	Forward
	Nearest
)

func (t Toward) String() string { return [...]string{"backward", "forward", "nearest"}[t] }

// AsOfRule says which row an as-of join takes, among those with equal keys.
type AsOfRule struct {
	Toward Toward
	// Strict rules out a row with the same time.
	Strict bool
}
