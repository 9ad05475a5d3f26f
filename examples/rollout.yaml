# Takes a change to examples/fleet/ through dev, staging and prod. See docs/rollouts.md.
#
#   slipway apply -f examples/fleet/ --rollout examples/rollout.yaml
#
# The soaks suit the simulator. A real fleet's are hours.
apiVersion: slipway/v1
kind: Rollout
metadata: {name: upgrade}
spec:
  maxFailures: 0
  waves:
    - {name: dev, selector: env=dev, batches: [1, 100%], soak: 1s}
    - {name: staging, selector: env=staging, soak: 1s}
    # To hold this wave for `slipway rollout approve upgrade`, add approve: true.
    - {name: prod, selector: env=prod, batches: [1, 100%], soak: 1s}
