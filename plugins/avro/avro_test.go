package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

func TestConformance(t *testing.T) { formattest.Run(t, Format{}) }

// container has the library write values, or bytes that stand for one.
func container(t testing.TB, schema string, options []ocf.WriterOpt, values ...any) []byte {
	t.Helper()
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, avro.MustParse(schema), options...)
	test.Check(t, err)
	for _, value := range values {
		if raw, ok := value.([]byte); ok {
			_, err = writer.Write(raw)
		} else {
			err = writer.Encode(value)
		}
		test.Check(t, err)
	}
	test.Check(t, writer.Close())
	return file.Bytes()
}

func rowOf(fields ...string) string {
	for i, field := range fields {
		fields[i] = fmt.Sprintf(`{"name":"%c","type":%s}`, 'a'+i, field)
	}
	return `{"type":"record","name":"Row","namespace":"n","fields":[` + strings.Join(fields, ",") + `]}`
}

func TestReadsWhatTheLibraryWrites(t *testing.T) {
	for name, c := range map[string]struct {
		schema string
		values []any
		want   string
	}{
		"not a record": {`"string"`, []any{"x"}, "value: varchar\n[\"x\"]"},
		"unions": {
			rowOf(`["long","null"]`, `["int"]`, `["boolean","null","string"]`, `["null"]`),
			[]any{object{"a": 1, "b": 2, "c": "x", "d": nil}, object{"a": nil, "b": 3, "c": nil, "d": nil}, object{"a": 4, "b": 5, "c": true, "d": nil}},
			`a: int64, b: int32, c: struct<boolean: bool, string: varchar>, d: null
			[1,2,{"boolean":null,"string":"x"},null]
			[null,3,null,null]
			[4,5,{"boolean":true,"string":null},null]`,
		},
		"a named type used again": {
			rowOf(`{"type":"fixed","name":"Money","size":20,"logicalType":"decimal","precision":5,"scale":1}`, `["null","Money"]`, `"n.Money"`),
			[]any{object{"a": big.NewRat(-129, 10), "b": nil, "c": big.NewRat(128, 10)}},
			"a: decimal(5,1), b: decimal(5,1), c: decimal(5,1)\n[-12.9,null,12.8]",
		},
		"logical types": {
			rowOf(`{"type":"long","logicalType":"local-timestamp-nanos"}`, `{"type":"int","logicalType":"time-millis"}`, `{"type":"long","logicalType":"unheard-of"}`),
			[]any{object{"a": 1, "b": 1500, "c": 9}},
			"a: timestamp[ns], b: time[ms], c: int64\n" + `["1970-01-01T00:00:00.000000001","00:00:01.500",9]`,
		},
		"an array in runs with sizes": {
			`{"type":"array","items":"int"}`, []any{[]byte{3, 4, 2, 4, 2, 6, 0}}, "value: list<int32 not null>\n[[1,2,3]]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			content := container(t, c.schema, nil, c.values...)
			test.Equal(t, test.Read(t, Format{}, content, core.OpenConfig{}), c.want)
			skipped, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{Columns: []string{}})
			if err != nil || skipped.NumRows() != int64(len(c.values)) {
				t.Errorf("skipping every column gave %d rows and %v", skipped.NumRows(), err)
			}
		})
	}
}

func TestCodecsAgreeWithTheLibrary(t *testing.T) {
	codecs := map[string]ocf.Codec{"none": nil, "deflate": ocf.DeflateCodec(6), "snappy": ocf.SnappyCodec(), "zstd": ocf.MustZstdCodec(nil, nil)}
	for name, codec := range codecs {
		theirs := container(t, `"long"`, []ocf.WriterOpt{ocf.WithCodec(codec), ocf.WithBlockCount(1)}, 1, 2)
		test.Equal(t, test.Read(t, Format{}, theirs, core.OpenConfig{}), "value: int64\n[1]\n[2]")

		table := test.Table(t, "a: map<int32, list<bool>>", `{"a":[{"key":1,"value":[true,null]}]}`)
		ours, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Options: core.Options{"compression": {name}}})
		test.Check(t, err)
		reader, err := ocf.NewReader(bytes.NewReader(ours))
		test.Check(t, err)
		var row any
		test.Check(t, reader.Decode(&row))
		test.Equal(t, fmt.Sprint(row), "map[a:[map[key:1 value:[true <nil>]]]]")
		if err := reader.Decode(&row); !errors.Is(err, io.EOF) {
			t.Errorf("%s: after the last row: %v", name, err)
		}
	}
}

func TestRefusesBadFiles(t *testing.T) {
	long := func(n int64) []byte { return binary.AppendVarint(nil, n) }
	whole := container(t, `"long"`, nil, 1)
	for want, content := range map[string][]byte{
		"not an Avro":           []byte("a,b\n1,2\n"),
		"cut short":             whole[:len(whole)-1],
		"sync marker":           append(whole[:len(whole)-1:len(whole)-1], ^whole[len(whole)-1]),
		"can contain itself":    container(t, rowOf(`["null","Row"]`), nil),
		"not valid UTF-8":       container(t, `"string"`, nil, []byte{2, 0xff}),
		"too large for an int":  container(t, `"int"`, nil, long(1<<40)),
		"choice 2":              container(t, `["null","int"]`, nil, long(2)),
		"more than its 2 digit": container(t, `{"type":"bytes","logicalType":"decimal","precision":2}`, nil, []byte{2, 100}),
		"more than the rows":    container(t, `"int"`, nil, []byte{2, 2}),
		"past the end":          container(t, `"bytes"`, nil, long(1<<50)),
		"limit":                 container(t, `{"type":"array","items":"null"}`, nil, long(1<<50)),
	} {
		_, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{})
		test.WantError(t, err, "sample", want)
	}
}

func TestOneLargeBlockComesInBatches(t *testing.T) {
	values := make([]any, 12_000)
	for i := range values {
		values[i] = fmt.Sprintf("%01000d", i)
	}
	content := container(t, `"string"`, []ocf.WriterOpt{ocf.WithBlockBytes(1 << 30), ocf.WithCodec(ocf.SnappyCodec())}, values...)
	table, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{})
	test.Check(t, err)
	if len(table.Batches) <= batchesPerTurn || table.NumRows() != int64(len(values)) {
		t.Fatalf("%d rows came in %d batches", table.NumRows(), len(table.Batches))
	}
	test.Equal(t, test.Show(t, table.Slice(11_999, 12_000)), fmt.Sprintf("value: varchar\n[%q]", values[11_999]))
}

func TestNamesThatAvroForbidsComeBack(t *testing.T) {
	var notes test.Notes
	table := test.Table(t, `"a b": uint8, a_b: timestamp[s, Europe/Paris]`, `{"a b":255}`)
	content, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Env: notes.Env()})
	test.Check(t, err)
	test.Equal(t, notes.String(), `column "a b": Avro does not allow this name, so other programs will see "a_b_1" (names changed: 1); rugo reads back the originals`)
	test.Equal(t, test.Read(t, Format{}, content, core.OpenConfig{}), test.Show(t, table))

	reader, err := ocf.NewReader(bytes.NewReader(content))
	test.Check(t, err)
	stale := ocf.WithMetadata(map[string][]byte{originalKey: reader.Metadata()[originalKey]})
	test.Equal(t, test.Read(t, Format{}, container(t, `"int"`, []ocf.WriterOpt{stale}, 3), core.OpenConfig{}), "value: int32\n[3]")
}

func TestReadsWhatFastavroWrites(t *testing.T) {
	for _, codec := range []string{"null", "deflate", "bzip2"} {
		content := test.RunPython(t, nil, "testdata/peer.py", "write", codec)
		_, rows, _ := strings.Cut(test.Read(t, Format{}, content, core.OpenConfig{}), "\n")
		test.Equal(t, rows, `
			[-9223372036854775808,"größe",{"int":7,"string":null},"B",-1.28,"0001-01-01","2024-01-02T00:00:00Z","00000000-0000-0000-0000-000000000001",[{"x":0.5}],{"a":null}]
			[9223372036854775807,null,{"int":null,"string":"seven"},"A",0.00,"2024-02-29","1969-12-31T23:59:59.999999Z","00000000-0000-0000-0000-0000000000ff",[],{"b":{"x":2.0}}]`)
	}
}

func TestFastavroReadsWhatWeWrite(t *testing.T) {
	table := test.Table(t,
		"n: int16, ok: bool, f: float32, d: decimal256(50,2), day: date, at: timestamp[us, UTC], local: timestamp[ms], clock: time[us], "+
			"key: uuid, raw: binary, deep: list<struct<m: map<varchar, float64>>>",
		`{"n":-3,"ok":true,"f":0.5,"d":-1.28,"day":"2024-02-29","at":"1969-12-31T23:59:59.999999Z","local":"2024-01-02T03:04:05","clock":"01:02:03",
		"key":"00000000-0000-0000-0000-0000000000ff","raw":"AP8=","deep":[{"m":{"é":1.5}},null]}`, `{}`)
	content, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{})
	test.Check(t, err)
	test.Equal(t, string(test.RunPython(t, content, "testdata/peer.py", "read")), `
		n=-3|ok=True|f=0.5|d=-1.28|day=2024-02-29|at=1969-12-31 23:59:59.999999+00:00|local=2024-01-02 03:04:05|clock=01:02:03|key=00000000-0000-0000-0000-0000000000ff|raw=b'\x00\xff'|deep=[{'m': {'é': 1.5}}, None]
		n=None|ok=None|f=None|d=None|day=None|at=None|local=None|clock=None|key=None|raw=None|deep=None`)
}

// FuzzBlock expects to accept only rows that the library accepts, and never to panic.
func FuzzBlock(f *testing.F) {
	schema := rowOf(`["null","string","double"]`, `{"type":"map","values":{"type":"array","items":["boolean","null"]}}`,
		`{"type":"enum","name":"E","symbols":["x","y"]}`, `{"type":"bytes","logicalType":"decimal","precision":40}`)
	parsed := avro.MustParse(schema)
	f.Add([]byte{2, 2, 'a', 2, 2, 'k', 4, 0, 1, 2, 0, 0, 2, 2, 0xff})
	f.Fuzz(func(t *testing.T, row []byte) {
		_, err := formattest.ReadAll(t.Context(), Format{}, container(t, schema, nil, row), core.OpenConfig{}, core.Scan{})
		if _, panicked := errors.AsType[*pipeline.PanicError](err); panicked {
			t.Fatal(err)
		}
		var value any
		if rest, theirs := parsed.Decode(row, &value); err == nil && (theirs != nil || len(rest) > 0) {
			t.Fatalf("accepted % x, of which the library says %v", row, theirs)
		}
	})
}

// Java reads a file whatever its defaults and orders, and the specification has an invalid logical type ignored.
func TestHintsInASchemaAreNotChecked(t *testing.T) {
	for field, want := range map[string]string{
		`"string","default":null`:                                          "varchar\n[\"x\"]",
		`"string","order":"ASCENDING"`:                                     "varchar\n[\"x\"]",
		`{"type":"bytes","logicalType":"decimal","precision":2,"scale":5}`: "binary\n[\"eA==\"]",
		`{"type":"bytes","logicalType":"decimal","precision":"9"}`:         "binary\n[\"eA==\"]",
		`{"type":"string","logicalType":"decimal","precision":9}`:          "varchar\n[\"x\"]",
	} {
		content := container(t, rowOf(`"string"`), []ocf.WriterOpt{ocf.WithSchema(rowOf(field))}, object{"a": "x"})
		test.Equal(t, test.Read(t, Format{}, content, core.OpenConfig{}), "a: "+want)
	}
}

func TestSparksOldCalendarIsRebased(t *testing.T) {
	const julianYear1 = -719_164
	content := container(t, rowOf(`{"type":"array","items":{"type":"int","logicalType":"date"}}`),
		[]ocf.WriterOpt{ocf.WithMetadata(map[string][]byte{"org.apache.spark.version": []byte("2.4.8")})}, object{"a": []int32{julianYear1, 0}})
	test.Equal(t, test.Read(t, Format{}, content, core.OpenConfig{}), "a: list<date not null>\n"+`[["0001-01-01","1970-01-01"]]`)
}

func TestAWideTableIsWrittenInEveryCodec(t *testing.T) {
	wide := formattest.NewGenerator(1).Table(formattest.SchemaOf(slices.Repeat([]arrow.DataType{arrow.PrimitiveTypes.Uint8}, 30_000)...), 2)
	for _, codec := range (Format{}).Describe().WriteOptions[0].Choices {
		table := wide
		if codec != "deflate" {
			table = wide.Select(0, 1)
		}
		content, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Options: core.Options{"compression": {codec}}})
		test.Check(t, err)
		got, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{})
		test.Check(t, err)
		test.Check(t, formattest.Compare(got, table))
	}
}
