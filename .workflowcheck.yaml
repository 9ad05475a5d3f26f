# Functions that workflowcheck would wrongly take for non-deterministic.
decls:
  # The copy does not depend on the order of the keys.
  maps.Copy: false
  # These depend on their input alone: JSON is written with its keys sorted.
  encoding/json.Marshal: false
  encoding/json.Unmarshal: false
  (github.com/slipway/slipway/spec.Cluster).Digest: false
  # They run only in a SideEffect, whose result the history keeps.
  github.com/slipway/slipway/workflows.newOwner: false
  github.com/slipway/slipway/workflows/internal/v1.newOwner: false
