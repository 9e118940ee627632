package storage

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

// sparkOption is an option of a table, under Spark's names for it.
type sparkOption struct {
	names            []string
	reading, writing []Kind // the formats that use it
	// field returns where its value goes: a **string, a **bool or a **int.
	field func(o *format.Options) any
}

var (
	ofCSV  = []Kind{CSV}
	ofJSON = []Kind{JSON}
	ofBoth = []Kind{CSV, JSON}
	ofAll  = []Kind{Parquet, CSV, JSON, Text, Arrow, Avro}
	ofAvro = []Kind{Avro}
)

// refusedForAvro has the options of Spark's that would change the rows, so that they cannot be ignored.
var refusedForAvro = []string{
	"avroSchemaUrl", "positionalFieldMatching", "datetimeRebaseMode", "enableStableIdentifiersForUnionType",
	"stableIdentifierPrefixForUnionType", "recursiveFieldMaxDepth", "ignoreExtension",
}

var sparkOptions = []sparkOption{
	{[]string{"header"}, ofCSV, ofCSV, func(o *format.Options) any { return &o.Header }},
	{[]string{"sep", "delimiter"}, ofCSV, ofCSV, func(o *format.Options) any { return &o.Sep }},
	{[]string{"quote"}, ofCSV, ofCSV, func(o *format.Options) any { return &o.Quote }},
	{[]string{"escape"}, ofCSV, ofCSV, func(o *format.Options) any { return &o.Escape }},
	{[]string{"nullValue"}, ofCSV, ofCSV, func(o *format.Options) any { return &o.NullValue }},
	{[]string{"decimalMark"}, ofCSV, ofCSV, func(o *format.Options) any { return &o.DecimalMark }},
	{[]string{"comment"}, ofCSV, nil, func(o *format.Options) any { return &o.Comment }},
	{[]string{"skipRows"}, ofCSV, nil, func(o *format.Options) any { return &o.SkipRows }},
	{[]string{"dateFormat"}, ofBoth, ofBoth, func(o *format.Options) any { return &o.DateFormat }},
	{[]string{"timestampFormat"}, ofBoth, ofBoth, func(o *format.Options) any { return &o.TimestampFormat }},
	{[]string{"mode"}, ofBoth, nil, func(o *format.Options) any { return &o.ParseMode }},
	// A write refuses this one, as it makes only UTF-8.
	{[]string{"encoding", "charset"}, ofAll, ofAll, func(o *format.Options) any { return &o.Encoding }},
	{[]string{"multiLine"}, ofJSON, nil, func(o *format.Options) any { return &o.MultiLine }},
	{[]string{"ignoreNullFields"}, nil, ofJSON, func(o *format.Options) any { return &o.IgnoreNullFields }},
	{[]string{"compression"}, nil, ofAll, func(o *format.Options) any { return &o.Compression }},
	{[]string{"maxRecordsPerFile"}, nil, ofAll, func(o *format.Options) any { return &o.MaxRecordsPerFile }},
	{[]string{"avroSchema"}, ofAvro, ofAvro, func(o *format.Options) any { return &o.AvroSchema }},
	{[]string{"recordName"}, nil, ofAvro, func(o *format.Options) any { return &o.RecordName }},
	{[]string{"recordNamespace"}, nil, ofAvro, func(o *format.Options) any { return &o.RecordNamespace }},
}

func lookUpOption(given map[string]string, names ...string) (string, bool) {
	for key, text := range given {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) }) {
			return text, true
		}
	}
	return "", false
}

// OptionsFromSpark returns the options for reading or writing a table. As in Spark, CSV has commas and no header unless they
// say so.
func OptionsFromSpark(kind Kind, given map[string]string, writing bool) (o format.Options, err error) {
	if kind == CSV {
		o.Header, o.Sep, o.DecimalMark = new(false), new(","), new(".")
	}
	for _, name := range refusedForAvro {
		if _, isGiven := lookUpOption(given, name); isGiven && kind == Avro {
			return o, errs.New("INVALID_OPTIONS", "the option %s of Avro is not supported", name)
		}
	}
	for _, option := range sparkOptions {
		text, ok := lookUpOption(given, option.names...)
		if !ok || writing && !slices.Contains(option.writing, kind) || !writing && !slices.Contains(option.reading, kind) {
			continue
		}
		switch field := option.field(&o).(type) {
		case **string:
			*field = &text
		case **bool:
			*field = new(false)
			**field, err = strconv.ParseBool(text)
		case **int:
			*field = new(0)
			**field, err = strconv.Atoi(text)
		}
		if err != nil {
			return o, errs.New("INVALID_OPTIONS", "%q is not a valid value for the option %s", text, option.names[0])
		}
	}
	if strings.EqualFold(format.Or(o.Encoding, ""), "utf-8") {
		o.Encoding = nil
	}
	return o, nil
}

// OptionsForSpark is the inverse of OptionsFromSpark.
func OptionsForSpark(o format.Options) map[string]string {
	given := map[string]string{}
	for _, option := range sparkOptions {
		if value := reflect.ValueOf(option.field(&o)).Elem(); !value.IsNil() {
			given[option.names[0]] = fmt.Sprint(value.Elem())
		}
	}
	return given
}

// InfersSchema reports whether a table's options ask for the types of CSV to be inferred.
func InfersSchema(given map[string]string) bool {
	text, _ := lookUpOption(given, "inferSchema")
	return strings.EqualFold(text, "true")
}

// UnknownOptions returns those of a table's options that have no effect.
func UnknownOptions(given map[string]string) []string {
	known := append(lo.FlatMap(sparkOptions, func(o sparkOption, _ int) []string {
		return o.names
	}), "inferSchema", "mergeSchema")
	return lo.Reject(slices.Sorted(maps.Keys(given)), func(key string, _ int) bool {
		return slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, key) })
	})
}

// CheckTable fails if files of a format cannot have these options or these columns.
func CheckTable(env *runenv.Env, kind Kind, given map[string]string, schema []types.Field, partitionBy []string) error {
	reading, err := OptionsFromSpark(kind, given, false)
	if err == nil {
		_, err = readers[kind](reading)
	}
	if err != nil {
		return err
	}
	writing, err := OptionsFromSpark(kind, given, true)
	if err != nil {
		return err
	}
	split, err := hive.NewSplit(schema, partitionBy)
	if err != nil {
		return err
	}
	writing.Encoding = nil // Such a table can be read.
	_, err = writers[kind](env, "", writing, split.Data)
	return err
}
