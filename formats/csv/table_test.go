package csv

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// example is a file, and the table or the part of an error that it must give.
type example struct {
	name, flags, content, want string
	// note is part of the only note, or empty if there is none.
	note string
	// types are stated, as in `a=int32 b=date`.
	types string
}

func statedColumns(t *testing.T, types string) core.StatedTypes {
	stated := core.StatedTypes{Columns: map[string]arrow.DataType{}}
	for pair := range strings.FieldsSeq(types) {
		name, typeName, _ := strings.Cut(pair, "=")
		var err error
		stated.Columns[name], err = text.ParseType(typeName)
		check(t, err)
	}
	return stated
}

func runExamples(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			for _, tiny := range []int{0, 1, 7} {
				r := reading{flags: e.flags, stated: statedColumns(t, e.types), tiny: tiny, scan: core.Scan{Guess: true}}
				got := r.read(t, e.content)
				if got.String() != e.want && (got.err == nil || !strings.Contains(got.String(), e.want)) {
					t.Fatalf("chunks of %d:\ngot  %s\nwant %s", tiny, got, e.want)
				}
				if got.err == nil && (len(got.notes) != min(1, len(e.note)) || !strings.Contains(strings.Join(got.notes, ""), e.note)) {
					t.Fatalf("chunks of %d: the notes are %q, want %q", tiny, got.notes, e.note)
				}
			}
		})
	}
}

func TestDialects(t *testing.T) {
	const ab = `a:int64 b:varchar / 1 "x" / 2 "y"`
	runExamples(t, []example{
		{name: "mixed line ends", content: "a,b\r1,x\r\n\r\r\n2,y\n", want: ab},
		{name: "tabs", content: "a\tb\n1\tx\n2\ty", want: ab},
		{name: "sep line", content: "sep=:\na:b\n1:x\n2:y\n", want: ab},
		{name: "quoted sep line", content: "\"sep=:\"\na:b\n1:x\n2:y\n", want: ab},
		{name: "name like a sep line", content: "\"sep=,\"\nx\n\"y,z\"\n", want: `sep=,:varchar / "x" / "y,z"`},
		{name: "Ctrl-Z after a value", content: "a,b\r\n1,x\r\n2,\"y\"\x1a", want: ab},
		{name: "Ctrl-Z after padding", content: "a,b\n1,x\n2,y\n,\n\x1a", want: ab, note: "dropped 1 row"},
		{name: "filler lines", content: "a,b\n1,x\n\x1a\r\n\"\"\n\f\n2,y\n\x00\x00\x00", want: ab},
		{name: "a block's worth of filler", content: "a,b\n1,x\n2,y\n" + strings.Repeat("\x00", 4095), want: ab},
		{name: "rows lost to zeros", content: "a,b\n1,x\n" + strings.Repeat("\x00", 4096), want: "line 3: 4096 zero bytes in place of rows"},
		{name: "zeros from within a row", content: "a,b\n1,x\n2,y" + strings.Repeat("\x00", 5000), want: "line 3: 5000 zero bytes in place of rows"},
		{name: "nothing but zeros", content: strings.Repeat("\x00", 4096), want: "line 1: 4096 zero bytes in place of rows"},
		{name: "mark saved twice", content: "\ufeff\ufeffa,b\n1,x\n2,y\n", want: ab},
		{name: "tab after delimiter", content: "a,\tb\n1,\t2\n3,\t4\n", want: "a:int64 b:int64 / 1 2 / 3 4"},
		{name: "spaces between quoted names", content: "\"a\" \"b\"\n1 \"x\"\n2 \"y\"\n", want: ab},
		{name: "spaces between bare names", content: "a b\n1 x\n", want: `a b:varchar / "1 x"`, note: "--delimiter ' ' parts it into 2"},
		{name: "spaces in one column", content: "full name\nAl Li\n", want: `full name:varchar / "Al Li"`},
		{name: "names in single quotes", content: "'a','b'\n1,2\n", want: `a:int64 b:int64 / 1 2`, note: "all text is in single quotes"},
		{name: "stray quotes among tabs", content: "a\tb\n1\t\"x\n2\ty\"\n", want: `a:int64 b:varchar / 1 "x\n2\ty"`, note: "line 2: quotes join lines"},
		{name: "prose with commas", content: "a,b\n1,\"x\nso, y\"\n", want: `a:int64 b:varchar / 1 "x\nso, y"`},
		{name: "ditto marks", content: "a,b,c\n1,x,2\n2,\",3\n3,\",4\n", want: `a:int64 b:varchar c:int64 / 1 "x" 2 / 2 ",3\n3," 4`, note: "line 3: quotes join lines"},
		{name: "stated delimiter", flags: "delimiter=:", content: "a:b\n1:x\n2:y\n", want: ab},
		{name: "space after delimiter", content: "a, b\n1, x\n2, \"y\"\n", want: ab},
		{name: "no space before a quote", content: "a, b\n1,\"x\"\n2, y\n", want: ab},
		{name: "spaces that are data", content: "a,b\n1, x\n2, y\n", want: `a:int64 b:varchar / 1 " x" / 2 " y"`},
		{name: "spaces around quotes", content: "a,b\n1, \"x,x\"\n2, \"y,\" \n", want: `a:int64 b:varchar / 1 "x,x" / 2 "y,"`},
		{name: "decimal commas without header", content: "1,25;0,5\n2,5;3,75\n", want: `column_1:float64 column_2:float64 / 1.25 0.5 / 2.5 3.75`, note: "--header"},
		{name: "pipes in values", content: "id,tags\n1,a|b|c\n2,d|e|f\n", want: `id:int64 tags:varchar / 1 "a|b|c" / 2 "d|e|f"`},
		{name: "commas in a semicolon file", content: "name;city, state\nAl;Reno, NV\n", want: `name:varchar city, state:varchar / "Al" "Reno, NV"`},
		{name: "single quotes", flags: "quote='", content: "a,b\n1,'x,''x'\n", want: `a:int64 b:varchar / 1 "x,'x"`},
		{name: "no quotes", flags: "quote=none", content: "a,b\n1,\"x\n2,y\"\n", want: `a:int64 b:varchar / 1 "\"x" / 2 "y\""`},
		{name: "stated escape", flags: `escape=\`, content: "a,b\n1,x\\,y\\\\\n\\N,\"C:\\new \\\"\"\n", want: `a:int64 b:varchar / 1 "x,y\\" / null "C:\\new \""`},
		{name: "found escape", content: "a,b\n1,\"say \\\"hi\\\", ok\"\n", want: `a:int64 b:varchar / 1 "say \"hi\", ok"`, note: "--escape none"},
		{name: "late escape", content: "a,b\n" + strings.Repeat("1,x\n", 200) + "1,\"say \\\"hi\\\"\"\n", want: `line 202: a quote follows a backslash in a quoted field; --escape`},
		{name: "lone quotes", content: "a,b\n\"Big\" box,1\n\"a \"b\", c\",2\n\"5\" pipe\",3\n", note: "line 2: a field starts with a quote",
			want: `a:varchar b:int64 / "\"Big\" box" 1 / "\"a \"b\", c\"" 2 / "\"5\" pipe\"" 3`},
		{name: "unclosed quote meets another", content: "a,b\n1,\"x\n2,\"y\"\n", want: "line 2: a quote opens here"},
		{name: "bad byte in a quoted line", content: "a,b\n1,\"x\n\xe9\"\n", want: "line 3: byte 0xE9 is not UTF-8; name the file's encoding"},
		{name: "bad byte in the header", content: "a,\xe9\n1,x\n", want: "line 1: byte 0xE9"},
		{name: "UTF-16 with no mark", content: "a\x00,\x00b\x00\n\x00", want: "--encoding"},
		{name: "contradiction", flags: "header no-header", want: "--header: contradicts"},
	})
}

func TestTableForms(t *testing.T) {
	const ab = `a:int64 b:varchar / 5 "x" / 7 "y"`
	runExamples(t, []example{
		{name: "empty file"},
		{name: "only a header", content: "a,b", want: "a:varchar b:varchar"},
		{name: "padded title", content: "Report,\n,\na,b\n5,x\n7,y\n", want: ab, note: "skipped 2 title lines above the header on line 3"},
		{name: "title over semicolons", content: "Report, 2024\n\na;b\n5;x\n7;y\n", want: ab, note: "skipped 1 title line"},
		{name: "title above much padding", content: "Report,,\na,b\n5,x,\n7,y,\n,,\n,,\n,,\n1,z,\n", note: "skipped 1 title line",
			want: `a:int64 b:varchar / 5 "x" / 7 "y" / null null / null null / null null / 1 "z"`},
		{name: "long title", content: strings.Repeat("# remark\n", 70) + "a;b\n5;x\n7;y\n", want: ab, note: "skipped 70 lines"},
		{name: "decimal commas in one column", content: "v\n1,5\n2,75\n", want: "--delimiter tab reads whole lines"},
		{name: "ragged delimiters", content: "a,b\n1,x,\n2,y\n3,z,,\n4,w\n", want: `a:int64 b:varchar / 1 "x" / 2 "y" / 3 "z" / 4 "w"`, note: "line 4: some rows end"},
		{name: "mostly spare delimiters", content: "a,b\n1,x,,\n2,y,\n3,z\n4,w,\n", want: `a:int64 b:varchar / 1 "x" / 2 "y" / 3 "z" / 4 "w"`, note: "line 2: some rows end"},
		{name: "shifted values", content: "a,b\nLi, Al,\nWu,\nNg,\nHo, Bo,\nXu,\n", want: "line 2: 3 fields"},
		{name: "skip", flags: "skip=2", content: "\"x\r\ny,z,z\r\na,b\r\n5,x\r\n7,y\r\n", want: ab},
		{name: "settings", content: "gain,5\nmode,fast,on\n\nt,x,y,z\n1,2,3,4\n2,3,4,5\n", want: "line 4: 4 fields, but the header has 2; --skip 3 reads"},
		{name: "settings and a footer", content: "gain,5\nt,x,y\n1,2,3\n2,3,4\nend\n", want: "--skip 1 reads"},
		{name: "uneven rows", content: "a,b\nc\nd,e,f\ng,h\n", want: "line 2: 1 field, but the header has 2; --no-header --pad-rows"},
		{name: "uneven rows read", flags: "no-header pad-rows", content: "a\nb,c\n", want: `column_1:varchar column_2:varchar / "a" null / "b" "c"`},
		{name: "single quotes", content: "a,b\n1,'x, y'\n2,'z'\n", want: `--quote "'"`},
		{name: "blank lines", content: "\n \na,b\n\n5,x\n  \n7,y\n\n", want: ab},
		{name: "one column", content: "a\r\n\r\n1\r\n \r\n\r\n2\r\n\r\n\r\n", want: "a:int64 / null / 1 / null / 2", note: "line 7: dropped 2 rows"},
		{name: "bare rows", content: "a,b\n,\n5,x\n,\n\n,\n", want: `a:int64 b:varchar / null null / 5 "x"`, note: "line 4: dropped 2 rows"},
		{name: "marked null row", content: "a,b\n5,x\n\"\",\n", want: `a:int64 b:varchar / 5 "x" / null null`},
		{name: "padding columns", content: "a,b,,\n5,x,,\n7,y,,\n", want: ab},
		{name: "unnamed column with a value", content: "a,b,\n5,x,\n7,y,9\n", want: `a:int64 b:varchar column_3:int64 / 5 "x" null / 7 "y" 9`},
		{name: "delimiter after the header only", content: "a,b,\n5,x\n7,y\n", want: ab},
		{name: "value after the last delimiter", content: "a,b\n" + strings.Repeat("5,x,\n", 200) + "7,y,z\n", want: "line 202: 3 fields, but the header has 2"},
		{name: "names", content: " a ,a,a_2,,column_4\nv,w,x,y,z\n", want: `a:varchar a_3:varchar a_2:varchar column_4_2:varchar column_4:varchar / "v" "w" "x" "y" "z"`},
		{name: "years", content: "land,2020,2021\nx,5,6\n", want: `land:varchar 2020:int64 2021:int64 / "x" 5 6`, note: "--no-header"},
		{name: "counting names", content: "0,1\n5.5,6\n", want: `0:float64 1:int64 / 5.5 6`, note: "--no-header"},
		{name: "stated header", flags: "header", content: "5,9\n7,8\n", want: `5:int64 9:int64 / 7 8`},
		{name: "stated data", flags: "no-header", content: "a,b\nc,d\n", want: `column_1:varchar column_2:varchar / "a" "b" / "c" "d"`},
		{name: "wide header", content: "a,b,c\n5,x\n7,y\n", want: `a:int64 b:varchar c:varchar / 5 "x" null / 7 "y" null`, note: "the rest are null"},
		{name: "short row", content: "a,b\n5,x\n7\n", want: "line 3: 1 field, but the header has 2; --pad-rows"},
		{name: "padded rows", flags: "pad-rows", content: "a,b\n5,x,,\n7\n", want: `a:int64 b:varchar / 5 "x" / 7 null`},
		{name: "comment is data", content: "a,b\n#5,x\n", want: `a:varchar b:varchar / "#5" "x"`},
	})
}

func TestGroupNames(t *testing.T) {
	got := reading{}.read(t, "who,,score,\nid,name,min,max\n1,a,2,3\n2,b,3,4\n")
	if got.rows() != 3 || len(got.notes) == 0 || !strings.Contains(got.notes[0], "--skip 1") {
		t.Errorf("got %s with the notes %q", got, got.notes)
	}
}

func TestColumnTypes(t *testing.T) {
	// Each column is given with a second one, so that the delimiter is plain.
	file := func(delimiter string, values ...string) string {
		return "v" + delimiter + "\n" + strings.Join(values, delimiter+"\n") + delimiter + "\n"
	}
	runExamples(t, []example{
		{name: "spaces", content: file(",", " 1 ", "2", " ", "3"), want: "v:int64 / 1 / 2 / null / 3"},
		{name: "quoted null word", content: file(",", "1", "2", `"NA"`), want: `v:varchar / "1" / "2" / "NA"`, note: "line 4"},
		{name: "own null word", flags: "null=-999", content: file(",", "1", "-999", `"-999"`, "2"), want: "v:int64 / 1 / null / null / 2"},
		{name: "own null word in text", flags: "null=?", content: file(",", "a", "?", `"?"`, "NA"), want: `v:varchar / "a" / null / "?" / "NA"`},
		{name: "exponents", content: file(",", "12E3", ".5"), want: "v:float64 / 12000.0 / 0.5"},
		{name: "codes", content: file(",", "12E3", "5"), want: `v:varchar / "12E3" / "5"`},
		{name: "padded fraction", content: file(",", "1.5", "008.45"), want: `v:varchar / "1.5" / "008.45"`},
		{name: "decimals", content: file(",", "9007199254740993", "-0.25"), want: "v:decimal(38,2) / 9007199254740993.00 / -0.25"},
		{name: "beyond decimals", content: file(",", "9007199254740993", "NaN"), want: `v:varchar / "9007199254740993" / "NaN"`},
		{name: "thousands", content: file(",", `"1,250"`, `"1,250.50"`), want: "v:float64 / 1250.0 / 1250.5"},
		{name: "millions", content: file(";", "1.250", "1.250.000"), want: "v:int64 / 1250 / 1250000"},
		{name: "spaced thousands", content: file(";", "1 250", "1\u00a0250,5"), want: "v:float64 / 1250.0 / 1250.5"},
		{name: "telephones", content: file(";", "601 250 333"), want: `v:varchar / "601 250 333"`, note: "--type"},
		{name: "addresses", content: file(";", "192.168.100.200"), want: `v:varchar / "192.168.100.200"`},
		{name: "doubtful comma", content: file(";", "1,250", "7"), want: `v:varchar / "1,250" / "7"`, note: "--decimal"},
		{name: "doubtful point", content: "a\tb\n1.250\t0,5\n", want: `a:varchar b:float64 / "1.250" 0.5`, note: "--decimal"},
		{name: "plain point", content: "a;b\n1.250;0.5\n", want: `a:float64 b:float64 / 1.25 0.5`},
		{name: "stated mark", flags: "decimal=,", content: file(",", `"1,250"`, "1.000"), want: "v:float64 / 1.25 / 1000.0"},
		{name: "comma in a comma file", content: file(",", `"13,75"`), want: `v:varchar / "13,75"`, note: "--decimal"},
		{name: "dates", content: file(",", "2024/01/31", "31 Jan 2024", "1.2.2024", "31.01.2024"), want: `v:date / "2024-01-31" / "2024-01-31" / "2024-02-01" / "2024-01-31"`},
		{name: "doubtful dates", content: file(",", "1/2/2024"), want: `v:varchar / "1/2/2024"`, note: "--date-order"},
		{name: "stated order", flags: "date-order=mdy", content: file(",", "1/2/2024"), want: `v:date / "2024-01-02"`},
		{name: "both orders", content: file(",", "13/2/2024", "2/13/2024"), want: `v:varchar / "13/2/2024" / "2/13/2024"`, note: "line 3"},
		{name: "dates among timestamps", content: file(",", "1/2/2024", "1/13/2024 5:06", "1/3/2024 17:00:01"),
			want: `v:timestamp[us] / "2024-01-02T00:00:00" / "2024-01-13T05:06:00" / "2024-01-03T17:00:01"`},
		{name: "far nanoseconds", content: file(",", "9999-01-01", "2024-01-01 00:00:00.000000001"), want: `v:varchar / "9999-01-01" / "2024-01-01 00:00:00.000000001"`},
		{name: "units row", content: file(",", "kg", "1", "2"), want: `v:varchar / "kg" / "1" / "2"`, note: `line 2, column "v": read as text because of "kg"`},
		{name: "NaN among dates", content: file(",", "2024-01-31", "NaN"), want: `v:varchar / "2024-01-31" / "NaN"`, note: `because of "NaN"`},
		{name: "mostly words", content: file(",", "1", "a", "b"), want: `v:varchar / "1" / "a" / "b"`},
	})
}

func TestStatedTypes(t *testing.T) {
	runExamples(t, []example{
		{name: "numbers", types: "a=int64 b=float32 c=varchar", content: "a,b,c\n007,1.5,1\nNA,,2\n", want: `a:int64 b:float32 c:varchar / 7 1.5 "1" / null null "2"`},
		{name: "misfit", types: "a=int64", content: "a,b\n1,x\n1.5,y\n", want: `line 3, column "a": "1.5" does not fit int64`},
		{name: "decimal overflow", types: "a=decimal(3,1)", content: "a,b\n10.5,x\n100.5,y\n", want: `line 3, column "a"`},
		{name: "unknown column", types: "c=int64", content: "a,b\n1,x\n", want: `no column "c"`},
		{name: "decimal commas", types: "a=decimal(9,3) b=int32", content: "a;b\n1,5;1.250\n1,250;2\n", want: "a:decimal(9,3) b:int32 / 1.500 1250 / 1.250 2"},
		{name: "doubtful mark", types: "a=float64", content: "a;b\n1,250;x\n", want: "--decimal decides"},
		{name: "doubtful order", types: "a=date", content: "a,b\n1/2/2024,x\n", want: "--date-order"},
		{name: "nested", types: "a=list<int64>", content: "a,b\n\"[1,2]\",x\n,y\n", want: `a:list<int64> b:varchar / [1,2] "x" / null "y"`},
	})
}
