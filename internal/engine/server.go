package engine

import (
	"context"
	"fmt"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/slipway/slipway/cloud"
)

// The oldest Temporal that has Update-with-Start, by which every job begins, without being told to.
const oldestMajor, oldestMinor = 1, 26

// CheckServer describes Temporal, and fails if jobs could not begin in the namespace. It starts nothing.
func (c Client) CheckServer(ctx context.Context) (string, error) {
	service := c.Temporal.WorkflowService()
	info, err := service.GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
	if err != nil {
		return "", err
	}
	version := info.GetServerVersion()
	var major, minor int
	_, unnumbered := fmt.Sscanf(version, "%d.%d", &major, &minor) // a hosted service need not give a number
	if unnumbered == nil && (major < oldestMajor || major == oldestMajor && minor < oldestMinor) {
		return "", cloud.Errorf(cloud.Invalid, "Temporal is at version %s, and Slipway needs %d.%d or later",
			version, oldestMajor, oldestMinor).WithHint("whoever runs it can upgrade it, one minor version at a time")
	}

	// Only a server that offers the call gets as far as finding it empty.
	_, err = service.ExecuteMultiOperation(ctx, &workflowservice.ExecuteMultiOperationRequest{Namespace: c.Namespace})
	switch {
	case is[*serviceerror.PermissionDenied](err), is[*serviceerror.Unimplemented](err):
		return "", cloud.Errorf(cloud.Invalid, "Temporal refuses Update-with-Start, so no job can begin: %v", err).
			WithHint("whoever runs it can set frontend.enableExecuteMultiOperation, or let these credentials write")
	case !is[*serviceerror.InvalidArgument](err) && err != nil:
		return "", err
	case version == "":
		return "it has Update-with-Start", nil
	}
	return "version " + version + ", with Update-with-Start", nil
}
