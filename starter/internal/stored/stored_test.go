package stored

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// The fixtures were written by format version 1. Every later Slipway must read them as they are.
func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func TestVersion1Plan(t *testing.T) {
	text := fixture(t, "plan-v1.json")
	plan, err := ParsePlan("p", []byte(text))
	require.NoError(t, err)
	require.Len(t, plan.Plans, 1)
	approval := plan.Plans[0].Preview.Approval
	assert.Equal(t, "embedded in /var/lib/slipway", plan.Engine)
	assert.Equal(t, 1, approval.Revision)
	assert.Equal(t, "pool/web", approval.Steps[0].ID)
	assert.True(t, approval.Steps[0].Disruptive)
	assert.Equal(t, 1, *plan.Plans[0].Goal.Spec.Spec.Pools[1].SizePerZone)

	windows, err := ParsePlan("p", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, plan, windows)
}

func TestVersion1Export(t *testing.T) {
	export, err := ParseExport("e", []byte(fixture(t, "export-v1.json")))
	require.NoError(t, err)
	records := export.Records
	require.Len(t, records, 1)
	assert.Equal(t, 2, records[0].Revision)
	assert.Len(t, records[0].Owner, 26)
	assert.NotEmpty(t, records[0].Ledger.Items["pool/web"].ID)
	assert.Equal(t, record.StateReady, records[0].Summary().State)
}

func TestBadFilesAreToldApart(t *testing.T) {
	plan, export := fixture(t, "plan-v1.json"), fixture(t, "export-v1.json")
	edit := func(text, from, to string) string {
		require.Contains(t, text, from)
		return strings.Replace(text, from, to, 1)
	}
	for _, c := range []struct{ text, want string }{
		{" \n", "is empty"},
		{"\xff\xfe{\x00", "UTF-16"},
		{"apiVersion: slipway/v1\n", "is not a saved plan"},
		{`{"apiVersion": "slipway/v1"}`, "is not a saved plan"},
		{`{"formatVersion": 1, "clusters": []}`, "is not a saved plan"},
		{export, "is not a saved plan"},
		{`{"formatVersion": 2, "anything": []}`, "has format version 2"},
		{plan[:len(plan)/2], "is damaged"},
		{plan + plan, "is damaged"},
		{edit(plan, `"by"`, `"bye"`), "newer Slipway"},
		{edit(plan, `"bx2.4x16"`, `"bx2.8x32"`), "another spec"},
		{edit(plan, `"kind": "apply"`, `"kind": "destroy"`), "not for an apply"},
		{edit(plan, `"name": "demo-ibm"`, `"name": "shop"`), "another cluster"},
		{`{"formatVersion": 1, "engine": "e", "plans": [{"goal": {"kind": "apply"}}]}`, "has no spec"},
	} {
		_, err := ParsePlan("FILE", []byte(c.text))
		require.ErrorContains(t, err, c.want)
		assert.NotEmpty(t, cloud.AsError(err).Hint)
	}
	for _, c := range []struct{ text, want string }{
		{plan, "is not an export"},
		{edit(export, `"formatVersion": 1`, `"formatVersion": 7`), "has format version 7"},
		{edit(export, `"name": "demo-ibm"`, `"name": "shop"`), "another cluster"},
		{edit(export, `"cloud": "ibm"`, `"cloud": "aws"`), "not valid"},
		{`{"formatVersion": 1, "records": [{"name": "shop"}]}`, "no owner"},
	} {
		_, err := ParseExport("FILE", []byte(c.text))
		require.ErrorContains(t, err, c.want)
	}
}

func TestWriteReplacesWholeFiles(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "plan"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(path, []byte("old and longer"), 0o644))
	require.NoError(t, os.Symlink(path, link))
	require.NoError(t, Write(link, []byte("new")))

	data, err := Read(path, nil)
	require.NoError(t, err)
	assert.Equal(t, "new", string(data))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 2)

	missing := filepath.Join(dir, "missing", "plan")
	assert.EqualError(t, Write(missing, nil), "file: cannot write "+missing+": no such file or directory")
}

func FuzzParsePlan(f *testing.F) {
	f.Add([]byte(fixture(f, "plan-v1.json")))
	f.Add([]byte(`{"formatVersion": 1, "engine": "e", "plans": [null]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := ParsePlan("FILE", data)
		if err != nil {
			require.Equal(t, CodeFile, cloud.AsError(err).Code)
			return
		}
		path := filepath.Join(t.TempDir(), "plan")
		require.NoError(t, plan.Save(path))
		saved, err := Read(path, nil)
		require.NoError(t, err)
		again, err := ParsePlan(path, saved)
		require.NoError(t, err)
		require.Len(t, again.Plans, len(plan.Plans))
		for i, entry := range plan.Plans {
			require.Equal(t, entry.Goal.Spec.Digest(), again.Plans[i].Goal.Spec.Digest())
		}
	})
}

func FuzzParseExport(f *testing.F) {
	f.Add([]byte(fixture(f, "export-v1.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		export, err := ParseExport("FILE", data)
		if err != nil {
			require.Equal(t, CodeFile, cloud.AsError(err).Code)
		}
		for _, rec := range export.Records {
			require.Equal(t, rec.Spec.Metadata.Name, rec.Summary().Name)
		}
	})
}
