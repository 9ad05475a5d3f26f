# Temporal's settings for a Slipway fleet. Slipway also works without them.

# PostgreSQL's columns hold no more.
limit.maxIDLength:
  - value: 255

# No outside call.
frontend.enableServerVersionCheck:
  - value: false

# A stopping worker finishes the tasks that it was just given, where it would drop them until they time out.
frontend.enableCancelWorkerPollsOnShutdown:
  - value: true

# A step then starts in the transaction that schedules it, on the worker that has its job.
system.enableActivityEagerExecution:
  - value: true

# One matching service gains nothing from partitions, and idle ones delay tasks.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1

# A command that follows a fleet holds one long poll for each running job.
frontend.namespaceCount:
  - value: 12000

# With one write at a time for each of 16 shards, a fleet's tasks wait past the second that they have to start.
history.shardIOConcurrency:
  - value: 8
