package starter

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// limit is the value of a flag that takes a number above zero.
type limit int

func (l *limit) Type() string { return "number" }

func (l *limit) String() string { return strconv.Itoa(int(*l)) }

func (l *limit) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return errors.New("write a whole number above zero")
	}
	*l = limit(number)
	return nil
}

// span is the value of a flag that takes a length of time.
type span time.Duration

func (s *span) Type() string { return "duration" }

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *span) Set(text string) error {
	length, err := time.ParseDuration(text)
	if err != nil || length <= 0 {
		return errors.New("write a time above zero in s, m or h, such as 90s, 45m or 72h")
	}
	*s = span(length)
	return nil
}

// days is the value of a flag that takes whole days.
type days int

func (d *days) Type() string { return "days" }

func (d *days) String() string {
	if *d == 0 {
		return ""
	}
	return fmt.Sprintf("%dd", int(*d))
}

func (d *days) Set(text string) error {
	const most = 36_500
	number, hasUnit := strings.CutSuffix(text, "d")
	count, err := strconv.Atoi(number)
	if !hasUnit || err != nil || count < 1 || count > most {
		return fmt.Errorf("write days, from 1d to %dd", most)
	}
	*d = days(count)
	return nil
}

// since is the value of --since.
type since time.Time

func (s *since) Type() string { return "time" }

func (s *since) String() string {
	if time.Time(*s).IsZero() {
		return ""
	}
	return time.Time(*s).Format(time.RFC3339)
}

func (s *since) Set(text string) error {
	var (
		count  days
		length span
	)
	if count.Set(text) == nil {
		length = span(time.Duration(count) * 24 * time.Hour)
	}
	if length > 0 || length.Set(text) == nil {
		*s = since(time.Now().Add(-time.Duration(length)))
		return nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			*s = since(at)
			return nil
		}
	}
	return errors.New("write a time such as 45m, 12h or 30d, a date such as 2026-01-31, or 2026-01-31T09:00:00Z")
}

// outFile is the value of a flag that takes a path, and neither stdin nor stdout.
type outFile string

func (o *outFile) Type() string { return "file" }

func (o *outFile) String() string { return string(*o) }

func (o *outFile) Set(path string) error {
	if path == "" || path == "-" {
		return errors.New("it takes the name of a file")
	}
	*o = outFile(path)
	return nil
}
