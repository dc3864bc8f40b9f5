package csv

import (
	"regexp"
	"strings"
	"testing"
)

const twoRows = `a:int64 b:varchar / 5 "x" / 7 "y"`

func TestComments(t *testing.T) {
	runExamples(t, []example{
		{name: "with delimiters and quotes", content: "# one, two\n\n# \"three;\na,b\n5,x\n7,y\n", want: twoRows, note: "skipped 2 lines that began with #"},
		{name: "as wide as the table", content: "#one,two\na,b\n5,x\n7,y\n", want: twoRows, note: "skipped 1 line"},
		{name: "straight above data", content: "#a,b\n5,x\n7,y\n", want: "#" + twoRows},
		{name: "above a header that is one", content: "##v=1\n#a\tb\n5\tx\n7\ty\n", want: "#" + twoRows, note: "skipped 1 line"},
		{name: "above text", content: "#a,b\nv,x\n", want: `#a:varchar b:varchar / "v" "x"`},
		{name: "in doubt", content: "# a,b\nv,x\nw,y\n", want: `# a:varchar b:varchar / "v" "x" / "w" "y"`, note: "--skip 1"},
		{name: "prose in doubt", content: "#a, b\nv,x\nw,y\n", want: `#a:varchar b:varchar / "v" "x" / "w" "y"`, note: "--skip 1"},
		{name: "prose", content: "#by me, today, v2\na,b\nv,x\n", want: `a:varchar b:varchar / "v" "x"`, note: "skipped 1 line"},
		{name: "orders", content: "# a,b\n#1,\"x\ny\"\n#2,z\n", want: `# a:varchar b:varchar / "#1" "x\ny" / "#2" "z"`},
		{name: "orders above a footer", flags: "skip-footer=1", content: "# a,b\n#1,5\n#2,7\nEnd\n", want: `# a:varchar b:int64 / "#1" 5 / "#2" 7`},
		{name: "above trailing delimiters", content: "# a,b\n5,x,\n7,y,\n", want: "# " + twoRows},
		{name: "above words for no value", content: "# a,b\nS1,ND\nS2,5\nS3,7\n", want: `# a:varchar b:varchar / "S1" "ND" / "S2" "5" / "S3" "7"`, note: "read as text"},
		{name: "the name of row numbers", content: "#,b\nx,y\n1,z\n", want: `#:varchar b:varchar / "x" "y" / "1" "z"`},
		{name: "a web server's log", flags: "delimiter=spaces", content: "#Version: 1\n#Date: 2\n#Fields: a b\n5 x\n7 y\n", want: twoRows, note: "skipped 2 lines"},
		{name: "numpy", flags: "delimiter=spaces", content: "# a b\n5 x\n7 y\n", want: twoRows},
		{name: "rows that begin so", content: "#hex,name\n#fff,white\nred,red\n", want: `#hex:varchar name:varchar / "#fff" "white" / "red" "red"`},
		{name: "nothing else", content: "#a\n#b\n", want: `#a:varchar / "#b"`},
	})
}

func TestARuleUnderTheNames(t *testing.T) {
	runExamples(t, []example{
		{name: "sqlcmd", content: "a,b\n---,---\n5,x\n7,y\n", want: twoRows, note: "line 2: skipped a rule"},
		{name: "psql", content: "a|b\n--+--\n5|x\n7|y\n", want: twoRows, note: "skipped a rule"},
		{name: "dashes for no value", content: "a,b\n-,-\nv,x\n", want: `a:varchar b:varchar / "-" "-" / "v" "x"`},
		{name: "dashes that come again", content: "a,b\n---,---\nv,---\n", want: `a:varchar b:varchar / "---" "---" / "v" "---"`},
		{name: "quoted", content: "a,b\n\"---\",\"---\"\n", want: `a:varchar b:varchar / "---" "---"`},
		{name: "overruled", flags: "header skip=0", content: "a,b\n---,---\n", want: `a:varchar b:varchar / "---" "---"`},
	})
}

func TestSingleQuotes(t *testing.T) {
	runExamples(t, []example{
		{name: "round all text", content: "'a';'b'\n5;'x;''s'\n7;NULL\n", want: `a:int64 b:varchar / 5 "x;'s" / 7 "NULL"`, note: "single quotes"},
		{name: "not round the names", content: "a,b\n5,'x'\n", want: `a:int64 b:varchar / 5 "'x'"`, note: `--quote "'"`},
		{name: "round some", content: "a,b\n5,'x'\n7,y\n", want: `a:int64 b:varchar / 5 "'x'" / 7 "y"`},
		{name: "overruled", flags: `quote="`, content: "'a'\n5\n", want: `'a':int64 / 5`},
	})
}

func TestOtherDelimiters(t *testing.T) {
	runExamples(t, []example{
		{name: "Ctrl-A", content: "a\x01b\n5\x01x,\n7\x01y;\n", want: `a:int64 b:varchar / 5 "x," / 7 "y;"`},
		{name: "stated", flags: "delimiter=~|~", content: "a~|~b\r\n5~|~\"x~|~\"\"\n\"\r\n7~|~|~", want: `a:int64 b:varchar / 5 "x~|~\"\n" / 7 "|~"`},
		{name: "beyond ASCII", flags: "delimiter=§ skip=1", content: "\"\na§b\n5§x\n7§y\n", want: twoRows},
		{name: "spaces", flags: "delimiter=spaces", content: "  a  b \n \n 5\t\"x  z\"\n70  y\n", want: `a:int64 b:varchar / 5 "x  z" / 70 "y"`},
		{name: "found", content: "a~|~b\n5~|~x|z\n7~|~y\n", want: `a:int64 b:varchar / 5 "x|z" / 7 "y"`, note: "--delimiter '~|~'"},
		{name: "found among gaps", content: "~|~b~|~\n5~|~x~|~\n", want: `column_1:int64 b:varchar / 5 "x"`, note: "--delimiter '~|~'"},
		{name: "found above a footer", flags: "skip-footer=1", content: "a<|>b\n5<|>x\n7<|>y\n(2 rows)\n", want: twoRows, note: "--delimiter '<|>'"},
		{name: "one flank", content: "a~|b\nv~|x\n", want: `a~:varchar b:varchar / "v~" "x"`, note: "--delimiter '~|'"},
		{name: "a sign among pipes", content: "a::b|c\nv::x|y\n", want: `a::b:varchar c:varchar / "v::x" "y"`, note: "--delimiter '::'"},
		{name: "two pipes", content: "a||b\n5||x\n7||y\n", want: twoRows, note: "--delimiter '||'"},
		{name: "a column with no name", content: "a||b\n5|1|x\n", want: `a:int64 column_2:int64 b:varchar / 5 1 "x"`},
		{name: "unstated sign", content: "a¦b\nv¦x\n", want: `a¦b:varchar / "v¦x"`, note: "--delimiter '¦'"},
		{name: "unstated spaces", content: "a   b\nvv  x\n", want: `a   b:varchar / "vv  x"`, note: "--delimiter spaces"},
		{name: "the stand-in", flags: "delimiter=::", content: "a::b\n5::\x1f\n", want: "0x1F"},
		{name: "a word", flags: "delimiter=comma", want: "--delimiter"},
	})
}

func TestALongDelimiterIsFoundWhereverTheTextIsCut(t *testing.T) {
	for pad := range 24 {
		const row = "5~|~\"x\"\"~|~\"\n"
		rows := 2*shortenerBytes/len(row) + 1
		got := reading{flags: "delimiter=~|~"}.read(t, "a~|~b"+strings.Repeat(" ", pad)+"\n"+strings.Repeat(row, rows))
		if want := "a:int64 b:varchar" + strings.Repeat(` / 5 "x\"~|~"`, rows); got.String() != want {
			t.Fatalf("with %d more bytes: got %d rows, %v", pad, got.rows(), got.err)
		}
	}
}

func TestHeadersAndEnds(t *testing.T) {
	runExamples(t, []example{
		{name: "white space after each row", content: "a,b\n5,x,\t\n7,y,\"\r\n\"\n", want: twoRows},
		{name: "last unnamed", flags: "unnamed=last", content: "a\n5,x\n", want: `a:int64 column_2:varchar / 5 "x"`},
		{name: "first unnamed, by R", flags: "unnamed=first", content: "\"a\" \"b\"\n\"r\" 5 \"x\"\n", want: `column_1:varchar a:int64 b:varchar / "r" 5 "x"`},
		{name: "none unnamed", flags: "unnamed=first", content: "a,b\n5,x\n7,y\n", want: twoRows},
		{name: "a lone row", content: "3,pegs,6\n", want: `column_1:int64 column_2:varchar column_3:int64 / 3 "pegs" 6`, note: "--header"},
		{name: "a lone header", content: "land,area,2020\n", want: "land:varchar area:varchar 2020:varchar"},
		{name: "leading nulls", flags: "no-header", content: "\n5\n", want: "column_1:int64 / null / 5"},
		{name: "footer", flags: "skip-footer=2", content: "a,b\n5,x\n7,y\n,\n\"see\nthis\",z\n\n\"Note: 5\n \n", want: twoRows},
		{name: "footer of a long file", flags: "skip-footer=1", content: "a,b\n5,x\n7,y\n9,\"" + strings.Repeat("1,2\n", headBytes/3) + "\"\n", want: twoRows},
		{name: "footer of all", flags: "skip-footer=2", content: "a,b\n5,x\n", want: "the whole file"},
		{name: "amounts", content: "a,b\n+0.75,+4420\n+3,1.5\n", want: `a:float64 b:varchar / 0.75 "+4420" / 3.0 "1.5"`},
		{name: "telephones", content: "a\n+1.4155551230\n+354.5551230\n", want: `a:varchar / "+1.4155551230" / "+354.5551230"`},
		{name: "a subtotal", content: "a,b\nx,1\ny,2\nTotal,3\nx,4\n", want: `a:varchar b:int64 / "x" 1 / "y" 2 / "Total" 3 / "x" 4`},
		{name: "a row of nulls apart", content: "a,b\nx,1\ny,2\n\nz,\nx,4\n", want: `a:varchar b:int64 / "x" 1 / "y" 2 / "z" null / "x" 4`},
		{name: "a dump", content: "a\tb\n5\tx\\ny\n", want: `a:int64 b:varchar / 5 "x\\ny"`, note: "--from pgcopy"},
		{name: "paths", content: "a\tb\n5\tC:\\Users\\new\n", want: `a:int64 b:varchar / 5 "C:\\Users\\new"`},
	})
}

// Each way out that a message offers is followed, and must give the table.
func TestAdviceWorks(t *testing.T) {
	const many = 300
	body, rows := "a,b\n"+strings.Repeat("5,x\n", many), "a:int64 b:varchar"+strings.Repeat(` / 5 "x"`, many)
	flags := regexp.MustCompile(`--(no-header --pad-rows|skip-footer \d+|skip \d+|pad-rows|unnamed \w+|quote \S+|escape \S+|delimiter \S+)`)
	for name, c := range map[string]struct {
		content string
		// want has the table for each flag that must be offered.
		want map[string]string
	}{
		"short row":          {body + "7\n8,y\n", map[string]string{"pad-rows": rows + ` / 7 null / 8 "y"`}},
		"short last row":     {body + "7\n", map[string]string{"pad-rows": rows + ` / 7 null`}},
		"short text rows":    {"a,b,c\nx,y,z\nx,y\nx,y\nx,y\n", map[string]string{"pad-rows": `a:varchar b:varchar c:varchar / "x" "y" "z"` + strings.Repeat(` / "x" "y" null`, 3)}},
		"one column's count": {"a\nx\ny\n\n(2 rows affected)\n", map[string]string{"skip-footer 1": `a:varchar / "x" / "y"`}},
		"rare delimiter":     {"a¦b\n1,5¦x\n2,5¦y\n", map[string]string{"delimiter '¦'": `a:float64 b:varchar / 1.5 "x" / 2.5 "y"`}},
		"late single pipe": {"a||b\n" + strings.Repeat("5||x\n", many) + "7|1|y\n", map[string]string{
			"delimiter '|'": "a:int64 column_2:int64 b:varchar" + strings.Repeat(` / 5 null "x"`, many) + ` / 7 1 "y"`,
		}},
		"row cut in two":   {"a,b,c\n5,x,z\n7,line\nbreak,z\n8,y,z\n", nil},
		"shifted row":      {"a,b,c\nx,y,1\nx,y,2\nx,2024-01-31,3\n1,2,3,4\nx,y,3\n", nil},
		"missing first":    {"a,b,c\n5,x,z\n7,y,z\ny,z\n8,y,z\n", nil},
		"footnote":         {body + "\n(300 rows affected)\n", map[string]string{"skip-footer 1": rows}},
		"wider table":      {body + "k,v,w\n1,2,3\n", map[string]string{"skip-footer 2": rows}},
		"narrower table":   {"a,b,c\n5,6,7\n8,9,1\nk,v\n1,2\n", map[string]string{"skip-footer 2": "a:int64 b:int64 c:int64 / 5 6 7 / 8 9 1"}},
		"equal table":      {"a,b\n5,6\n8,9\n\nk,v\n1,2\n", map[string]string{"skip-footer 2": "a:int64 b:int64 / 5 6 / 8 9"}},
		"short wide table": {"a,b\n5,x\n7,y\nk,v,w\n1,2,3\n4,5,6\n", map[string]string{"skip-footer 3": twoRows}},
		"totals":           {"a,b\nx,5\ny,7\nTotal,12\n", map[string]string{"skip-footer 1": `a:varchar b:int64 / "x" 5 / "y" 7`}},
		"settings":         {"gain,5\nk,v,w\n1,2,3\n4,5,6\n", map[string]string{"skip 1": "k:int64 v:int64 w:int64 / 1 2 3 / 4 5 6"}},
		"one name short": {"a,b\nr,5,x\n", map[string]string{
			"unnamed first": `column_1:varchar a:int64 b:varchar / "r" 5 "x"`, "unnamed last": `a:varchar b:int64 column_3:varchar / "r" 5 "x"`,
		}},
		"escaped break": {body + "7,y\\\nz\n", map[string]string{`escape '\'`: rows + ` / 7 "y\nz"`}},
		"single quotes": {body + "7,'y,z'\n", map[string]string{`quote "'"`: rows + ` / 7 "y,z"`}},
		"stray quote":   {body + "7,\"y\n", map[string]string{"quote none": rows + ` / 7 "\"y"`}},
		"used quotes":   {"a,b\n5,\"x\"\n7,\"y\n", nil},
		"uneven rows": {"a,b\nc\nd,e,f\n", map[string]string{
			"no-header --pad-rows": `column_1:varchar column_2:varchar column_3:varchar / "a" "b" null / "c" null null / "d" "e" "f"`,
		}},
	} {
		first := reading{}.read(t, c.content)
		message := strings.Join(first.notes, "\n")
		if first.err != nil {
			message = first.err.Error()
		}
		offers := flags.FindAllStringSubmatch(message, -1)
		if len(offers) != len(c.want) || message == "" {
			t.Errorf("%s: the advice is %q", name, message)
		}
		for _, offer := range offers {
			typed := strings.NewReplacer(" --", " ", ` '\'`, `=\`, ` "'"`, "='", " '", "=", "'", "", " ", "=").Replace(offer[1])
			if got := (reading{flags: typed}).read(t, c.content); got.String() != c.want[offer[1]] {
				t.Errorf("%s: after %q, --%s gives %.200s", name, message, offer[1], got)
			}
		}
	}
}

// The expected values are those of the section on COPY in PostgreSQL's manual.
func TestCopyText(t *testing.T) {
	for _, e := range []example{
		{content: "1\t\\b\\f\\n\\r\\t\\v\\\\\\101\\x42\\q\"\n2\t\\N\n3\t\n4\t\\\\N\n\\.\n",
			want: `column_1:int64 column_2:varchar / 1 "\b\f\n\r\t\u000b\\ABq\"" / 2 null / 3 "" / 4 "\\N"`},
		{content: "\\\\x00ff\t2024-01-31 10:00:00+05:30\tt\t1\n\\N\t2024-01-31 10:00:00.5-08\tf\tNA\n", types: "column_3=bool",
			want: `column_1:binary column_2:timestamp[us, UTC] column_3:bool column_4:varchar / "AP8=" "2024-01-31T04:30:00Z" true "1" / null "2024-01-31T18:00:00.500Z" false "NA"`},
		{content: "\\\\x00\n\\\\xyz\n", want: `column_1:varchar / "\\x00" / "\\xyz"`},
		{content: "\nx\n \n\n", want: `column_1:varchar / "" / "x" / " " / ""`},
		{content: "x\t\\N\n\\N\t\\N\n", want: `column_1:varchar column_2:varchar / "x" null / null null`},
		{content: "a\tb\n5\tone\\\ntwo\nNULL\ty\n", want: `a:int64 b:varchar / 5 "one\ntwo" / null "y"`},
		{content: "1\t\\303\\251\n2\t\\351\n", want: "f.csv, line 2: its escapes spell bytes that are not UTF-8"},
	} {
		for _, tiny := range []int{0, 1, 7} {
			if got := (reading{format: Format{Copy: true}, stated: statedColumns(t, e.types), tiny: tiny}).read(t, e.content); got.String() != e.want {
				t.Errorf("%q in chunks of %d:\ngot  %s\nwant %s", e.content, tiny, got, e.want)
			}
		}
	}
}
