package format

// openCost is what a file counts for beyond its size, so that a partition is not made of countless tiny ones.
const openCost = 4 << 20

// Packer numbers the partitions of a read. It takes the files' pieces in order, and fills one partition after another.
type Packer struct {
	// MaxBytes is the size of a partition. A piece that is larger is one by itself.
	MaxBytes int64

	last   int
	filled int64
}

// Add returns the partition of the next piece.
func (p *Packer) Add(bytes int64) int {
	if p.filled > 0 && bytes > p.MaxBytes-p.filled {
		p.last, p.filled = p.last+1, 0
	}
	p.filled += bytes
	return p.last
}

// EndFile follows a file's last piece.
func (p *Packer) EndFile() {
	if p.filled > 0 {
		p.filled += openCost
	}
}

// Partitions returns their number, which is at least 1. It implements plan.Partitioned.
func (p *Packer) Partitions() int { return p.last + 1 }
