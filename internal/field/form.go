package field

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// formArguments gives the number of arguments of each form that +as may name.
var formArguments = map[string]int{
	"base64": 0, "string": 0, "not": 0, "seconds": 0, "minutes": 0, "iso8601": 0,
	"csv": 0, "json": 0, "objects": 1, "pairs": 2,
}

var (
	durationUnits = map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute}
	isoDuration   = regexp.MustCompile(`^PT(\d+H)?(\d+M)?(\d+S)?$`)
)

// eachValue converts the values that lie depth lists or maps deep. It fails if one does, or if they are not there.
func eachValue(value any, depth int, convert func(any) (any, bool)) (any, bool) {
	if depth == 0 {
		return convert(value)
	}
	ok := true
	inner := func(value any) any {
		converted, good := eachValue(value, depth-1, convert)
		ok = ok && good
		return converted
	}
	switch value := value.(type) {
	case Tree:
		converted := make(Tree, len(value))
		for key := range value {
			converted[key] = inner(value[key])
		}
		return converted, ok
	case []any:
		converted := make([]any, len(value))
		for i := range value {
			converted[i] = inner(value[i])
		}
		return converted, ok
	}
	return nil, false
}

// encode spells each value as the cloud does.
func (f *Field) encode(value any) any {
	encoded, _ := eachValue(value, f.depth, func(one any) (any, bool) { return f.encodeOne(one), true })
	return encoded
}

func (f *Field) encodeOne(value any) any {
	if spelt, ok := f.Spellings[text(value)]; ok {
		return spelt
	}
	duration, _ := time.ParseDuration(text(value))
	switch f.Form.Name {
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(text(value)))
	case "string":
		return text(value)
	case "not":
		return value != true
	case "seconds", "minutes":
		return json.Number(fmt.Sprint(int64(duration / durationUnits[f.Form.Name])))
	case "iso8601":
		if duration%time.Minute == 0 {
			return fmt.Sprintf("PT%dM", duration/time.Minute)
		}
		return fmt.Sprintf("PT%dS", duration/time.Second)
	}
	return value
}

// decode is the reverse of encode. It takes a number for text and text for a number, since clouds mix them up.
func (f *Field) decode(value any) (any, bool) { return eachValue(value, f.depth, f.decodeOne) }

func (f *Field) decodeOne(value any) (any, bool) {
	if f.Kind == FreeForm {
		return value, true
	}
	switch value.(type) {
	case Tree, []any:
		return nil, false
	case nil:
		value = ""
	}
	spelt := text(value)
	for _, own := range slices.Sorted(maps.Keys(f.Spellings)) {
		if text(f.Spellings[own]) == spelt {
			return f.Kind.parse(own)
		}
	}
	switch f.Form.Name {
	case "base64":
		decoded, err := base64.StdEncoding.DecodeString(spelt)
		return string(decoded), err == nil && utf8.Valid(decoded)
	case "not":
		flag, err := strconv.ParseBool(spelt)
		return !flag, err == nil
	case "seconds", "minutes":
		count, err := strconv.ParseInt(spelt, 10, 32)
		return (time.Duration(count) * durationUnits[f.Form.Name]).String(), err == nil
	case "iso8601":
		if isoDuration.MatchString(spelt) {
			spelt = strings.ToLower(spelt[len("PT"):])
		}
	}
	return f.Kind.parse(spelt)
}

func (k Kind) parse(spelt string) (any, bool) {
	switch k {
	case Boolean:
		flag, err := strconv.ParseBool(spelt)
		return flag, err == nil
	case Integer:
		whole, err := strconv.ParseInt(strings.TrimSuffix(spelt, ".0"), 10, 64)
		return json.Number(strconv.FormatInt(whole, 10)), err == nil
	case Number:
		_, err := strconv.ParseFloat(spelt, 32)
		return json.Number(spelt), err == nil && json.Valid([]byte(spelt))
	case Duration:
		duration, err := time.ParseDuration(spelt)
		return duration.String(), err == nil
	}
	return spelt, true
}

// pack gives a whole list or map the shape that the cloud holds it in.
func (f *Field) pack(value any) any {
	items, _ := value.([]any)
	packed := []any{}
	switch f.Form.Name {
	case "json":
		return text(value)
	case "csv":
		var words []string
		for _, item := range items {
			words = append(words, text(item))
		}
		return strings.Join(words, ",")
	case "objects":
		for _, item := range items {
			packed = append(packed, Tree{f.Form.Args[0]: item})
		}
		return packed
	case "pairs":
		entries, _ := value.(Tree)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			packed = append(packed, Tree{f.Form.Args[0]: key, f.Form.Args[1]: entries[key]})
		}
		return packed
	}
	return value
}

// unpack is the reverse of pack. What has another shape is returned as it is.
func (f *Field) unpack(value any) any {
	items, isList := value.([]any)
	spelt, isText := value.(string)
	unpacked := []any{}
	switch form := f.Form.Name; {
	case form == "json" && isText:
		if tree, err := TreeOf(Tree{"value": json.RawMessage(spelt)}); err == nil {
			return tree["value"]
		}
	case form == "csv" && isText:
		for _, word := range list(spelt) {
			unpacked = append(unpacked, word)
		}
		return unpacked
	case form == "objects" && isList:
		for _, item := range items {
			unpacked = append(unpacked, Path{f.Form.Args[0]}.Get(item))
		}
		return unpacked
	case form == "pairs" && isList:
		entries := Tree{}
		for _, item := range items {
			entries[text(Path{f.Form.Args[0]}.Get(item))] = Path{f.Form.Args[1]}.Get(item)
		}
		return entries
	}
	return value
}

// Plain reports whether the cloud spells the field's value as the spec does.
func (f *Field) Plain() bool { return f.Form.Name == "" && f.Spellings == nil && f.Kind != Struct }
