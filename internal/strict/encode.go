package strict

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Encode writes a value's JSON form as block YAML that decodes to the same value.
func Encode(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	root, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	unquote(root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return invisible.ReplaceAllFunc(out.Bytes(), func(char []byte) []byte {
		return bytes.Trim(strconv.AppendQuoteToASCII(nil, string(char)), `"`)
	}), err
}

// invisible matches what the encoder takes for printable although it is not, such as a change of
// direction. Only ASCII is ever written without double quotes, so an escape can stand in its place.
var invisible = regexp.MustCompile(`[\p{Cf}\p{Co}]`)

var (
	word = regexp.MustCompile(`^[\w$][\w./:@+-]*$`)
	// oldScalar matches what tools that read YAML 1.1 take for a boolean, a number or a date.
	oldScalar = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off)|\d[\d_.:TZ+-]*|0[bx]\w+)$`)
	lines     = regexp.MustCompile(`^[!-~](?:[ -~]*[!-~])?(?:\n(?:[ -~]*[!-~])?)*\n[ -~]*[!-~]\n?$`)
)

// unquote drops the quotes of the strings that read the same without them.
func unquote(node *yaml.Node) {
	if node.Style == yaml.DoubleQuotedStyle {
		switch value := node.Value; {
		case word.MatchString(value) && shapeOfPlain(value) == text && !oldScalar.MatchString(value):
			node.Style = 0
		case lines.MatchString(value):
			node.Style = yaml.LiteralStyle
		}
	}
	for _, inner := range node.Content {
		unquote(inner)
	}
}
