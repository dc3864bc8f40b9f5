package config

import (
	"fmt"
	"maps"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// verbatimYAML decodes every key and value as the text that it is. YAML's own
// types would turn -999.0 into -999, and the key null into nothing.
type verbatimYAML struct{}

func (y verbatimYAML) Decoder(string) (viper.Decoder, error) { return y, nil }

func (y verbatimYAML) Decode(content []byte, into map[string]any) error {
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil || len(document.Content) == 0 {
		return err
	}
	if root := document.Content[0]; root.Tag != "!!null" { // as it is after a lone ---
		return y.addSection(into, root, 0)
	}
	return nil
}

// deepest also ends an alias that leads back to its own section.
const deepest = 4

func unaliased(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (y verbatimYAML) addSection(into map[string]any, section *yaml.Node, depth int) error {
	if section.Kind != yaml.MappingNode || depth > deepest {
		return fmt.Errorf("line %d: expected `key: value`", section.Line)
	}
	var merged []*yaml.Node
	for i := 0; i < len(section.Content); i += 2 {
		key, value := unaliased(section.Content[i]), unaliased(section.Content[i+1])
		_, repeated := into[key.Value]
		switch {
		case repeated:
			return fmt.Errorf("line %d: %s is given twice", key.Line, key.Value)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		default:
			if err := y.add(into, key.Value, value, depth); err != nil {
				return err
			}
		}
	}
	return y.merge(into, merged, depth)
}

// merge adds the keys that the sections after << have, and that are not yet set.
func (y verbatimYAML) merge(into map[string]any, sections []*yaml.Node, depth int) error {
	for _, section := range sections {
		more := map[string]any{}
		if err := y.addSection(more, unaliased(section), depth+1); err != nil {
			return err
		}
		maps.Copy(more, into)
		maps.Copy(into, more)
	}
	return nil
}

func (y verbatimYAML) add(into map[string]any, key string, value *yaml.Node, depth int) error {
	switch value.Kind {
	case yaml.ScalarNode:
		if value.Value != "" || value.Style != 0 { // a key with nothing after it is unset
			into[key] = value.Value
		}
	case yaml.SequenceNode:
		items := []string{}
		for _, item := range value.Content {
			if item = unaliased(item); item.Kind != yaml.ScalarNode {
				return fmt.Errorf("line %d: a list holds only plain values", item.Line)
			}
			items = append(items, item.Value)
		}
		into[key] = items
	default:
		section := map[string]any{}
		into[key] = section
		return y.addSection(section, value, depth+1)
	}
	return nil
}
