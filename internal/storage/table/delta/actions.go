package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/samber/lo"
	"github.com/valyala/fastjson"
)

// action is a line of a commit, or a row of a checkpoint, that names no data file. One field is set.
type action struct {
	CommitInfo         *commitInfo         `json:"commitInfo,omitempty"`
	Protocol           *protocol           `json:"protocol,omitempty"`
	Metadata           *metadata           `json:"metaData,omitempty"`
	Txn                *txn                `json:"txn,omitempty"`
	Domain             *domainMetadata     `json:"domainMetadata,omitempty"`
	Sidecar            *sidecar            `json:"sidecar,omitempty"`
	CheckpointMetadata *checkpointMetadata `json:"checkpointMetadata,omitempty"`
}

type commitInfo struct {
	InCommitTimestamp int64             `json:"inCommitTimestamp,omitzero"`
	Timestamp         int64             `json:"timestamp"`
	Operation         string            `json:"operation"`
	Parameters        map[string]string `json:"operationParameters"`
	ReadVersion       *int64            `json:"readVersion,omitempty"`
	IsolationLevel    string            `json:"isolationLevel"`
	IsBlindAppend     bool              `json:"isBlindAppend"`
	Metrics           map[string]string `json:"operationMetrics,omitempty"`
	Engine            string            `json:"engineInfo"`
	ID                string            `json:"txnId"`
}

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string            `json:"provider"`
		Options  map[string]string `json:"options"`
	} `json:"format"`
	Schema           string     `json:"schemaString"`
	PartitionColumns []string   `json:"partitionColumns"`
	Configuration    properties `json:"configuration"`
	CreatedTime      int64      `json:"createdTime,omitzero"`
}

// clone returns a copy that may be edited, and that has empty lists and maps where the protocol allows no null.
func (m metadata) clone() *metadata {
	m.Format.Options = lo.Assign(m.Format.Options)
	m.PartitionColumns = append([]string{}, m.PartitionColumns...)
	m.Configuration = lo.Assign(m.Configuration)
	return &m
}

type txn struct {
	App         string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated int64  `json:"lastUpdated,omitzero"`
}

type domainMetadata struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

type sidecar struct {
	Path string `json:"path"`
}

type checkpointMetadata struct {
	Version int64 `json:"version"`
}

func (a action) appendLine(dst []byte) []byte {
	line, _ := json.Marshal(a) // It has only text, whole numbers and booleans.
	return append(append(dst, line...), '\n')
}

// actions is the content of a commit or of a checkpoint.
type actions struct {
	// name is that of the file.
	name   string
	info   commitInfo
	others []action
	files  []fileAction
}

// metadata returns the new metadata, if there is any.
func (c *actions) metadata() *metadata {
	last, _, _ := lo.FindLastIndexOf(c.others, func(a action) bool { return a.Metadata != nil })
	return last.Metadata
}

// readJSON reads a commit, or a checkpoint in JSON.
func (t *table) readJSON(name string) (*actions, error) {
	content, err := t.folder.Read(name)
	if err != nil {
		return nil, err
	}
	c := &actions{name: name}
	if err := c.parse(content); err != nil {
		return nil, t.damaged(name, err)
	}
	return c, nil
}

// readCommits reads those of some versions, in order.
func (t *table) readCommits(versions []int64) ([]*actions, error) {
	commits := make([]*actions, len(versions))
	return commits, t.each(len(versions), func(i int) (err error) {
		commits[i], err = t.readJSON(commitName(versions[i]))
		return err
	})
}

var scanners = sync.Pool{New: func() any { return new(fastjson.Scanner) }}

func (c *actions) parse(content []byte) error {
	scanner := scanners.Get().(*fastjson.Scanner)
	defer scanners.Put(scanner)
	c.files = make([]fileAction, 0, bytes.Count(content, []byte(`"path"`)))
	count := 0
	for scanner.InitBytes(content); scanner.Next(); count++ {
		if err := c.add(scanner.Value()); err != nil {
			return fmt.Errorf("action %d: %w", count+1, err)
		}
	}
	switch {
	case scanner.Error() != nil:
		return fmt.Errorf("action %d is not JSON: %w", count+1, scanner.Error())
	case count == 0:
		return errors.New("it is empty")
	}
	return nil
}

// add passes over the kinds of actions that it does not know, as the protocol asks.
func (c *actions) add(line *fastjson.Value) error {
	if line.Type() != fastjson.TypeObject {
		return errors.New("it is not an object")
	}
	for kind, key := range fileKeys {
		if value := line.Get(key); isSet(value) {
			f, err := parseFileAction(fileKind(kind), value)
			c.files = append(c.files, f)
			return err
		}
	}
	if info := line.Get("commitInfo"); isSet(info) {
		// It may hold any JSON, so nothing in it is an error.
		c.info = commitInfo{
			InCommitTimestamp: info.GetInt64("inCommitTimestamp"),
			Operation:         string(info.GetStringBytes("operation")),
			Parameters:        textsOf(info.GetObject("operationParameters")),
			Metrics:           textsOf(info.GetObject("operationMetrics")),
			ID:                string(info.GetStringBytes("txnId")),
		}
		return nil
	}
	c.others = append(c.others, action{})
	return json.Unmarshal(line.MarshalTo(nil), &c.others[len(c.others)-1])
}

func isSet(value *fastjson.Value) bool { return value != nil && value.Type() != fastjson.TypeNull }

func textsOf(object *fastjson.Object) map[string]string {
	texts := map[string]string{}
	for _, p := range pairsOf(object) {
		if !p.isNull {
			texts[p.key] = p.value
		}
	}
	return texts
}
