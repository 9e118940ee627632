package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"github.com/samber/lo"
)

const (
	deltaField = `{"name":%q,"type":%q,"nullable":true,"metadata":{}}`
	deltaStats = `{"numRecords":%d,"minValues":%s,"maxValues":%s,"nullCount":{"id":0,"customer":0,"cents":0,"note":0}}`

	deltaInfo     = `{"commitInfo":{"timestamp":%d,"operation":"WRITE","operationParameters":{"mode":"Append"}}}` + "\n"
	deltaProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n"
	deltaMetadata = `{"metaData":{"id":%q,"format":{"provider":"parquet","options":{}},"schemaString":%q,` +
		`"partitionColumns":["day"],"configuration":{},"createdTime":%d}}` + "\n"
	deltaAdd = `{"add":{"path":%q,"partitionValues":{"day":"%d"},"size":%d,"modificationTime":%d,` +
		`"dataChange":true,"stats":%q}}` + "\n"
)

func (h *history) writeDelta(folder string) error {
	var fields []string
	for _, f := range [][2]string{
		{"id", "long"}, {"customer", "long"}, {"cents", "long"}, {"note", "string"}, {"day", "integer"},
	} {
		fields = append(fields, fmt.Sprintf(deltaField, f[0], f[1]))
	}
	schema := `{"type":"struct","fields":[` + strings.Join(fields, ",") + "]}"
	stats := fmt.Sprintf(deltaStats, rowsPerFile, lo.Must(json.Marshal(h.low)), lo.Must(json.Marshal(h.high)))
	for commit := range h.commits {
		millis := h.millisOf(commit)
		lines := fmt.Appendf(nil, deltaInfo, millis)
		if commit == 0 {
			lines = fmt.Appendf(lines, deltaProtocol+deltaMetadata, uuid.NewString(), schema, millis)
		}
		for _, file := range lo.RangeFrom(commit*filesPerCommit, filesPerCommit) {
			lines = fmt.Appendf(lines, deltaAdd, nameOf(file), file/filesPerDay, len(h.content), millis, stats)
		}
		if err := writeFile(filepath.Join(folder, "_delta_log", fmt.Sprintf("%020d.json", commit)), lines); err != nil {
			return err
		}
	}
	return h.writeFiles(folder)
}
