package notify

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// longestSlackLine keeps a message within the 3,000 characters of a block. Slack would refuse a longer one for ever.
const longestSlackLine = 900

type slackMessage struct {
	// Text is what a phone shows, and all that a receiver without blocks reads.
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	Parse       string       `json:"parse"`
	UnfurlLinks bool         `json:"unfurl_links"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     *slackText  `json:"text,omitempty"`
	Elements []slackText `json:"elements,omitempty"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"`
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// asSlack encodes a message for an incoming webhook. Only the link is markup, so no cloud can mention a channel.
func asSlack(message Message) ([]byte, error) {
	lines := []string{strings.TrimSpace(subjectOf(message.Event) + " " + string(message.Type) + ": " + message.Message)}
	if cause := message.Error; cause != nil && !strings.Contains(message.Message, cause.Message) {
		lines = append(lines, "Cause: "+cause.Error())
	}
	if message.Advice != "" {
		lines = append(lines, "What to do: "+message.Advice)
	}
	for i, line := range lines {
		lines[i] = slackLine(line)
	}
	text := strings.Join(lines, "\n")

	footer := []slackText{plainText(slackLine(footerOf(message)))}
	link := slackEscapes.Replace(message.Link)
	if link != "" {
		footer = append(footer, slackText{Type: "mrkdwn", Text: "<" + link + "|Open in the web UI>"})
	}
	return json.Marshal(slackMessage{
		Text: strings.TrimSpace(text + "\n" + link), Parse: "none",
		Blocks: []slackBlock{{Type: "section", Text: new(plainText(text))}, {Type: "context", Elements: footer}},
	})
}

func footerOf(message Message) string {
	footer := fmt.Sprintf("%s UTC, event %s", message.Time.UTC().Format(time.DateTime), message.ID)
	if message.By != "" {
		footer += ", by " + message.By
	}
	if message.Reason != "" {
		footer += ": " + message.Reason
	}
	return footer
}

func plainText(text string) slackText {
	return slackText{Type: "plain_text", Text: text, Emoji: new(false)}
}

// slackLine makes any text one short line that Slack shows as it is.
func slackLine(text string) string {
	var line strings.Builder
	for _, r := range text {
		if line.Len() >= longestSlackLine {
			return line.String() + "…"
		}
		if !unicode.IsPrint(r) {
			r = ' '
		}
		line.WriteString(slackEscapes.Replace(string(r)))
	}
	return line.String()
}
