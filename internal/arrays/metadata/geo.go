package metadata

import "reflect"

const geoKey = "geo"

// followGeo keeps the geometry columns that are left, each with its bounding box
// column if that is left too.
func followGeo(entry string, c *change) (string, bool) {
	geo := parse(entry)
	columns, changed := geo.object("columns"), false
	for name := range columns {
		switch geometry := columns.object(name); {
		case !c.kept[name]:
			delete(columns, name)
			changed = true
		case !c.keepsCovering(geometry):
			delete(geometry, "covering")
			changed = true
		}
	}
	if !changed || len(columns) == 0 {
		return entry, !changed
	}
	if columns[geo.text("primary_column")] == nil {
		for _, field := range c.fields {
			if columns[field.Name] != nil {
				geo["primary_column"] = field.Name
				break
			}
		}
	}
	return geo.String(), true
}

func (c *change) keepsCovering(geometry object) bool {
	box := geometry.object("covering").object("bbox")
	for side := range box {
		if path := box.list(side); len(path) > 0 {
			if name, _ := path[0].(string); !c.kept[name] {
				return false
			}
		}
	}
	return true
}

// joinGeo drops the bounding boxes, which are optional, and marks as unknown the
// kinds of geometry where they differ.
func joinGeo(first, second object) {
	for name := range first.object("columns") {
		a, b := first.object("columns").object(name), second.object("columns").object(name)
		delete(a, "bbox")
		delete(b, "bbox")
		if a != nil && b != nil && !reflect.DeepEqual(a["geometry_types"], b["geometry_types"]) {
			a["geometry_types"], b["geometry_types"] = []any{}, []any{}
		}
	}
}
