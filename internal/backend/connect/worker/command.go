// Package worker runs Go functions on Spark's executors.
//
// Spark calls a Python shim, which starts the user's program and exchanges Arrow batches with it. There the functions
// are called by the embedded engine's own code.
package worker

import (
	_ "embed"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"regexp"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/base/errs"
)

//go:embed shim.py
var shim []byte

// Kind is how Spark calls the shim, by its number for that.
type Kind int32

// The kinds.
const (
	Map       Kind = 207 // with a partition
	Scalar    Kind = 250
	Aggregate Kind = 252 // with a group or a window's frame
)

// Job is what the program is to do with the columns that it gets.
type Job struct {
	Function userfunc.Reference
	Settings map[string]string

	// A scalar function gets its Arguments, and then a guard: it is called only where that is true.
	// An aggregate gets a list of structs of its Arguments for each group.
	Arguments int

	// A table function has Sides. Its input has the keys, and then each side's columns and order. With two sides, a
	// last column says which of them a row belongs to.
	Keys  int
	Sides []Side
}

// Side is an input of a table function.
type Side struct {
	Names []string
	Order []Direction
}

// Direction is that of a sort key.
type Direction struct{ Descending, NullsFirst bool }

// Command is all that the shim needs.
type Command struct {
	Kind Kind
	Job  Job
	// Result is an Arrow stream that has the result's columns.
	Result []byte
	// Program is the name of a file that was uploaded to the server's Session.
	Session, Program string
}

// Pickle returns the command as Spark wants it: a pickle that evaluates one Python expression, and so holds no
// bytecode of any version. The expression loads the shim, once for each process.
func (c Command) Pickle() ([]byte, error) {
	text, err := json.Marshal(c)
	encode := base64.StdEncoding.EncodeToString
	expression := fmt.Sprintf("(lambda shim: (shim or exec(__import__('base64').b64decode('%s'), shim), shim['build']('%s'))[1])"+
		"(vars(__import__('builtins')).setdefault('gleed_shim_%08x', {}))", encode(shim), encode(text), crc32.ChecksumIEEE(shim))
	pickle := binary.LittleEndian.AppendUint32([]byte("\x80\x02cbuiltins\neval\nX"), uint32(len(expression)))
	return append(append(pickle, expression...), "\x85R."...), err
}

// failure is an error on its way from an executor to the client.
type failure struct{ Class, Message string }

var markedFailure = regexp.MustCompile(`<gleed>(\{".*\})</gleed>`)

// Unwrap returns the Go function's own error if Spark's has one inside, and otherwise err.
func Unwrap(err error) error {
	if err == nil {
		return nil
	}
	var inner failure
	if match := markedFailure.FindStringSubmatch(err.Error()); match == nil || json.Unmarshal([]byte(match[1]), &inner) != nil {
		return err
	}
	return errs.New(inner.Class, "%s", inner.Message)
}
