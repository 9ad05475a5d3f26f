package pages

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/payload"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func eventOf(id int, cluster string, size int) json.RawMessage {
	const format = `{"id":"%d","time":"2030-01-01T00:00:00Z","cluster":%q,"later":%q}`
	return fmt.Appendf(nil, format, id, cluster, strings.Repeat("x", size))
}

// continued is the head as its next run gets it.
func continued(t *testing.T, head Head) (next Head) {
	encoded, err := json.Marshal(head)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &next))
	return next
}

func TestEachEventIsKeptOnceAndFoundByItsCluster(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		head Head
		want []json.RawMessage
	)
	stored := map[string]Page{}
	for id := range 2000 {
		want = append(want, eventOf(id, fmt.Sprint("c", random.IntN(1000)), random.IntN(2000)))
		again := want[random.IntN(len(want))]
		head.Append(Append{Events: []json.RawMessage{want[id], again, []byte(`"no event"`)}}, now)
		if head.Due(now) {
			page, ref := head.NextPage("run")
			stored[ref.ID] = page
			head.Sealed(ref, now)
			head = continued(t, head)
		}
	}

	all := head.Find(Find{})
	require.Greater(t, len(all.Pages), 4)
	var lines []Line
	for _, ref := range all.Pages {
		page, err := stored[ref.ID].Lines()
		require.NoError(t, err)
		lines = append(lines, page...)
		for _, line := range page {
			require.Contains(t, head.Find(Find{Cluster: headerOf(line.Event).Cluster}).Pages, ref)
		}
	}
	lines = append(lines, all.Recent...)
	require.Len(t, lines, len(want))
	for i, line := range lines {
		require.EqualValues(t, i+1, line.Position)
		require.Equal(t, string(want[i]), strings.TrimSpace(string(line.Event)))
	}
	assert.Empty(t, head.Find(Find{Cluster: "never"}).Pages)
	assert.Empty(t, head.Find(Find{Since: now.Add(time.Second)}).Pages)
}

func TestTheFullestHeadFitsAPayload(t *testing.T) {
	var head Head
	for id := range 2 * idsKept {
		head.remember(fmt.Sprint(id))
	}
	for i := range mostPages + 10 {
		ref := Ref{ID: "events/1000000-12345678", Last: 1e6, Latest: now.Add(1), Clusters: make(Names, 500)}
		if i < mostPages {
			head.Pages = append(head.Pages, ref)
		} else {
			head.Sealed(ref, now)
		}
	}
	assert.Len(t, head.Expire(now, 1000), 10)
	for id := 0; !head.Due(now); id++ {
		head.Append(Append{Events: []json.RawMessage{eventOf(-id, "shop", 100)}}, now)
	}
	assert.Less(t, payload.Size(head), payload.MaxInputs)
	assert.Len(t, head.Find(Find{Cluster: "shop"}).Pages, mostPages-mostFilterBytes/500, "those without a filter")
}

func TestPagesExpireByTheirNewestEvent(t *testing.T) {
	aged := func(days int) Ref { return Ref{Latest: now.AddDate(0, 0, -days)} }
	head := Head{Pages: []Ref{aged(399), aged(401), aged(20)}}
	assert.Equal(t, []Ref{aged(401)}, head.Expire(now, 10))
	head.Append(Append{Retention: 30 * 24 * time.Hour}, now)
	head.Append(Append{}, now)
	assert.Equal(t, []Ref{aged(399)}, head.Expire(now, 10))
	assert.Equal(t, []Ref{aged(20)}, head.Pages)
}
