package engine

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/record"
)

// server is a Temporal whose record of "broken" cannot be queried.
type server struct {
	client.Client
	service service
}

type service struct {
	workflowservice.WorkflowServiceClient
	version         string
	updateWithStart error
}

func (s server) QueryWorkflowWithOptions(
	_ context.Context, query *client.QueryWorkflowWithOptionsRequest,
) (*client.QueryWorkflowWithOptionsResponse, error) {
	if query.WorkflowID == record.ClusterID("broken") {
		return nil, serviceerror.NewQueryFailed("its history cannot be replayed")
	}
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(record.Record{Revision: 1})
	return &client.QueryWorkflowWithOptionsResponse{QueryResult: client.NewValue(payloads)}, err
}

func (s server) WorkflowService() workflowservice.WorkflowServiceClient { return s.service }

func (s service) GetSystemInfo(
	context.Context, *workflowservice.GetSystemInfoRequest, ...grpc.CallOption,
) (*workflowservice.GetSystemInfoResponse, error) {
	return &workflowservice.GetSystemInfoResponse{ServerVersion: s.version}, nil
}

func (s service) ExecuteMultiOperation(
	context.Context, *workflowservice.ExecuteMultiOperationRequest, ...grpc.CallOption,
) (*workflowservice.ExecuteMultiOperationResponse, error) {
	return nil, s.updateWithStart
}

func TestOneUnreadableRecordHidesNoOther(t *testing.T) {
	found, err := Client{Temporal: server{}}.Lookups(t.Context(), []string{"broken", "shop"})
	require.NoError(t, err)
	assert.EqualError(t, found[0].Error, "the record of broken cannot be read: its history cannot be replayed")
	assert.Nil(t, found[1].Error)
	assert.True(t, found[1].Exists())
}

func TestACallThatGivesUpNamesTheEngine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := persist(t.Context(), func() error { return context.DeadlineExceeded })
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.EqualError(t, err, "the engine has not answered for 2m0s (context deadline exceeded); "+
			"once it does, run the same command again")
	})
}

func TestCheckServer(t *testing.T) {
	offered, off := serviceerror.NewInvalidArgument("no operations"), serviceerror.NewPermissionDenied("disabled", "")
	for want, service := range map[string]service{
		"version 1.26.2, with Update-with-Start": {version: "1.26.2", updateWithStart: offered},
		"it has Update-with-Start":               {updateWithStart: offered},
		"version 1.9.0, and Slipway needs 1.26":  {version: "1.9.0", updateWithStart: offered},
		"refuses Update-with-Start, so no job":   {version: "1.27.0", updateWithStart: off},
	} {
		said, err := Client{Temporal: server{service: service}}.CheckServer(t.Context())
		if err != nil {
			said = err.Error()
		}
		assert.Contains(t, said, want)
	}
}

func TestTheFirstReleaseIsGivenNoLedgerThatItWouldCut(t *testing.T) {
	rec := record.Record{Ledger: record.Ledger{Items: map[string]record.Item{"pool/web": {Name: "web", Adopted: true}}}}
	assert.ErrorContains(t, Client{FirstRelease: true}.Import(t.Context(), rec), "would drop fields of the record")
}
