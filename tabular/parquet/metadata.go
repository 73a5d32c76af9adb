package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// pandasIndex returns the columns that hold a data frame's index.
func pandasIndex(f *parquet.File) map[string]bool {
	var frame struct {
		Index []any `json:"index_columns"` // names, or the description of a range
	}
	text, _ := f.Lookup("pandas")
	if json.Unmarshal([]byte(text), &frame) != nil {
		return nil
	}
	names := map[string]bool{}
	for _, column := range frame.Index {
		if name, ok := column.(string); ok {
			names[name] = true
		}
	}
	return names
}

// Parquet has no type for durations. Writers built on Arrow store plain integers, and
// keep the unit in a message of Arrow's own. These are places and codes in its
// Message.fbs and Schema.fbs.
const (
	messageHeader = 8
	schemaFields  = 6
	fieldName     = 4
	fieldTypeCode = 8
	fieldType     = 10
	fieldChildren = 14
	durationUnit  = 4

	durationCode = 18
	defaultUnit  = 1
)

var arrowUnits = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// An arrowField describes a column. The zero value says nothing. Its methods panic on
// damaged data, as the Parquet library does.
type arrowField struct{ flatbuffers.Table }

// arrowFields returns the fields at the top of the file's Arrow schema, by name.
func arrowFields(f *parquet.File) map[string]arrowField {
	text, _ := f.Lookup("ARROW:schema")
	framed, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(framed) == 0 {
		return nil
	}
	const sizeBytes = 4
	b := bytes.TrimPrefix(framed, []byte("\xff\xff\xff\xff"))[sizeBytes:]
	message := flatbuffers.Table{Bytes: b, Pos: flatbuffers.GetUOffsetT(b)}
	return fieldsIn(member(message, messageHeader), schemaFields)
}

func member(t flatbuffers.Table, place flatbuffers.VOffsetT) (m flatbuffers.Table) {
	t.Union(&m, flatbuffers.UOffsetT(t.Offset(place)))
	return m
}

func fieldsIn(t flatbuffers.Table, place flatbuffers.VOffsetT) map[string]arrowField {
	if t.Bytes == nil || t.Offset(place) == 0 {
		return nil
	}
	list := flatbuffers.UOffsetT(t.Offset(place))
	fields := map[string]arrowField{}
	for i := range t.VectorLen(list) {
		at := t.Vector(list) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)
		field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}
		if name := flatbuffers.UOffsetT(field.Offset(fieldName)); name != 0 {
			fields[field.String(field.Pos+name)] = arrowField{field}
		}
	}
	return fields
}

func (f arrowField) children() map[string]arrowField { return fieldsIn(f.Table, fieldChildren) }

func (f arrowField) durationUnit() (unit time.Duration, isDuration bool) {
	if f.Bytes == nil || f.GetByteSlot(fieldTypeCode, 0) != durationCode {
		return 0, false
	}
	duration := member(f.Table, fieldType)
	return arrowUnits[duration.GetInt16Slot(durationUnit, defaultUnit)], true
}
