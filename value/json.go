package value

import (
	"encoding/json"
	"fmt"
	"math"
)

// MarshalJSON returns an object with a member for each column, in their order.
func (r Row) MarshalJSON() ([]byte, error) {
	if r.Schema == nil {
		return object[string](nil, r.Values)
	}
	return object(r.Schema.Names(), r.Values)
}

// MarshalJSON returns an object with a member for each entry, in their order.
// A key that is not a string in JSON is put in quotes.
func (m Map) MarshalJSON() ([]byte, error) { return object(m.Keys, m.Values) }

// object keeps the order and the repeated names that a Go map would lose.
func object[K any](keys []K, values []any) ([]byte, error) {
	if len(keys) != len(values) {
		return nil, fmt.Errorf("there are %d names for %d values", len(keys), len(values))
	}
	text := []byte{'{'}
	for i, key := range keys {
		name, err := json.Marshal(finite(key))
		if err == nil && name[0] != '"' {
			name, err = json.Marshal(string(name))
		}
		if err != nil {
			return nil, err
		}
		member, err := json.Marshal(finite(values[i]))
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "%s:%s", name, member)
	}
	return append(text, '}'), nil
}

// finite replaces the numbers that JSON lacks by the strings that Spark writes for them.
func finite(value any) any {
	switch v := value.(type) {
	case float32:
		if text, is := finite(float64(v)).(string); is {
			return text
		}
	case float64:
		if math.IsNaN(v) {
			return "NaN"
		} else if math.IsInf(v, 0) {
			return map[bool]string{true: "Infinity", false: "-Infinity"}[v > 0]
		}
	case []any:
		elements := make([]any, len(v))
		for i, element := range v {
			elements[i] = finite(element)
		}
		return elements
	}
	return value
}
