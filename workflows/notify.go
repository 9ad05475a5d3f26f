package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/notify"
)

// deliveryHeartbeat is how long a sink waits for a worker that has died.
const deliveryHeartbeat = time.Minute

// runNotify has one worker at a time serve a sink. The position in the log is in the activity's heartbeat, so the
// history does not grow. It ends once the sink has left the accounts file.
func runNotify(ctx workflow.Context, delivery notify.Delivery) error {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             "Send each new event of the log",
		StartToCloseTimeout: unbounded, HeartbeatTimeout: deliveryHeartbeat, RetryPolicy: afterDeath(),
	}), notify.DeliverActivity, delivery).Get(ctx, nil)
}

func runDoctorSinks(ctx workflow.Context, probe notify.Probe) ([]notify.Status, error) {
	return read[[]notify.Status](ctx, notify.ProbeActivity, "See how each sink stands", probe)
}
