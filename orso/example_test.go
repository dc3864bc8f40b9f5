package orso_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/orso"
)

func open(name, content string) *rugo.Table {
	table, err := rugo.OpenBytes(context.Background(), name, []byte(content), rugo.Options{})
	if err != nil {
		panic(err)
	}
	return table
}

func columnsOf(name, content string) []orso.Column {
	table := open(name, content)
	defer table.Close()
	schema, err := table.Schema(context.Background())
	if err != nil {
		panic(err)
	}
	return orso.Columns(schema)
}

func ExampleRelationOf() {
	table := open("orders.jsonl", `{"ids":[7],"total":12345678901234567890.25}`)
	defer table.Close()
	relation, err := orso.RelationOf(context.Background(), table, "orders")
	if err != nil {
		panic(err)
	}
	_ = json.NewEncoder(os.Stdout).Encode(relation)
	// Output: {"name":"orders","columns":[{"name":"ids","type":"ARRAY","nullable":true,"element_type":"INTEGER"},{"name":"total","type":"DECIMAL","nullable":true,"precision":38,"scale":2}],"row_count_estimate":1}
}

// A catalog maps the names of tables to their relations.
func ExampleRelationOf_catalog() {
	catalog := map[string]orso.Relation{}
	for name, content := range map[string]string{"towns": "name,founded\nAlder,1901-04-01\n", "rates": "rate\n0.5\n0.25\n"} {
		table := open(name+".csv", content)
		catalog[name], _ = orso.RelationOf(context.Background(), table, name)
		table.Close()
	}
	fmt.Println(catalog["towns"].Columns[1].Type, catalog["rates"].NumRows)
	// Output: DATE 2
}

func ExampleColumns_comparison() {
	monday, tuesday := columnsOf("monday.csv", "id,fare\n1,10\n"), columnsOf("tuesday.csv", "id,fare\n2,10.5\n")
	fmt.Println(slices.EqualFunc(monday, tuesday, func(a, b orso.Column) bool { return a.Name == b.Name && a.Type == b.Type }))
	// Output: false
}

func ExampleColumns_validation() {
	expected := map[string]string{"id": "BIGINT", "zip": "BIGINT"}
	for _, column := range columnsOf("towns.csv", "id,zip\n1,00501\n") {
		if want, ok := expected[column.Name]; ok && column.Type != want {
			fmt.Printf("%s is %s, not %s\n", column.Name, column.Type, want)
		}
	}
	// Output: zip is VARCHAR, not BIGINT
}
