#!/bin/sh
# Creates the namespace "default" at TEMPORAL_ADDRESS with Slipway's search attributes, and waits until they can be used.
set -u

attributes="SlipwayState SlipwayCloud SlipwayRegion SlipwayAccount"
query="WorkflowId = 'none'"
for name in $attributes; do
	query="$query AND $name = 'none'"
done

for _ in $(seq 60); do
	if temporal workflow count --namespace default --query "$query" >/dev/null 2>&1; then
		exit 0
	fi
	# Closed runs are kept for 7 days. Records are open runs, which never expire.
	temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
		temporal operator namespace create --namespace default --retention 168h
	# One request adds them all: each further one would start from a cached namespace.
	# shellcheck disable=SC2046,SC2086 # the words are meant to split
	temporal operator search-attribute create --namespace default $(printf ' --name %s --type Keyword' $attributes)
	sleep 1
done
echo "namespace.sh: the namespace did not become usable at $TEMPORAL_ADDRESS" >&2
exit 1
