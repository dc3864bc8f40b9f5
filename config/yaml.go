package config

import (
	"fmt"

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
	return y.addSection(into, document.Content[0])
}

func (y verbatimYAML) addSection(into map[string]any, section *yaml.Node) error {
	if section.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected `key: value`", section.Line)
	}
	for i := 0; i < len(section.Content); i += 2 {
		key, value := section.Content[i], section.Content[i+1]
		if _, repeated := into[key.Value]; repeated {
			return fmt.Errorf("line %d: %s is given twice", key.Line, key.Value)
		}
		if err := y.add(into, key.Value, value); err != nil {
			return err
		}
	}
	return nil
}

func (y verbatimYAML) add(into map[string]any, key string, value *yaml.Node) error {
	switch value.Kind {
	case yaml.ScalarNode:
		if value.Value != "" || value.Style != 0 { // a key with nothing after it is unset
			into[key] = value.Value
		}
	case yaml.SequenceNode:
		items := []string{}
		for _, item := range value.Content {
			if item.Kind != yaml.ScalarNode {
				return fmt.Errorf("line %d: a list holds only plain values", item.Line)
			}
			items = append(items, item.Value)
		}
		into[key] = items
	default:
		section := map[string]any{}
		into[key] = section
		return y.addSection(section, value)
	}
	return nil
}
