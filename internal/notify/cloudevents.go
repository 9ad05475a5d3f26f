package notify

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/slipway/slipway/cloud"
)

// asCloudEvent encodes a message in the structured mode, so that a signature of the body covers every attribute.
func (o Origin) asCloudEvent(message Message) ([]byte, error) {
	event := cloudevent.New()
	event.SetID(message.ID)
	event.SetSource("/slipway/" + url.PathEscape(o.Namespace))
	event.SetType("slipway." + string(message.Type))
	event.SetSubject(message.Cluster)
	event.SetTime(message.Time)
	if err := event.SetData(cloudevent.ApplicationJSON, message); err != nil {
		return nil, err
	}
	return json.Marshal(event)
}

// sign sets the headers of Standard Webhooks. The secret may hold several keys, so that one can be rotated.
func sign(header http.Header, id string, body []byte, secret string) error {
	now := time.Now()
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	var signatures []string
	for key := range strings.FieldsSeq(secret) {
		signer, err := standardwebhooks.NewWebhook(key)
		if err != nil {
			return cloud.Errorf(cloud.Invalid, "its secret is not a Standard Webhooks key").
				WithHint("write whsec_ and then base64, such as that of `openssl rand -base64 32`")
		}
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
	}
	if len(signatures) > 0 {
		header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	}
	return nil
}
