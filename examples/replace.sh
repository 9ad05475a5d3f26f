#!/bin/sh
# Changes a pool's flavor under a workload of 6 replicas, of which 5 must stay ready. `make demo` runs it.
set -eu
slipway=$1 dir=$2
mkdir -p "$dir"

"$slipway" sim --listen 127.0.0.1:0 > "$dir/sim.log" &
simulator=$!
trap 'kill $simulator' EXIT
until SLIPWAY_SIM_URL=$(grep -o 'http://[0-9.:]*' "$dir/sim.log"); do
	kill -0 $simulator
	sleep 0.1
done
export SLIPWAY_SIM_URL

apply() {
	sed "s/bx2.4x16/$1/" "$(dirname "$0")/ibm.yaml" | "$slipway" apply --state-dir "$dir/state" -f - --yes --allow-disruption
}
apply bx2.4x16 > /dev/null
curl -fsS --noproxy '*' "$SLIPWAY_SIM_URL/_sim/drift" -o /dev/null \
	-d '{"cloud": "ibm", "cluster": "demo-ibm", "action": "deploy", "pool": "web", "replicas": 6, "minAvailable": 5}'
apply bx2.8x32
echo "The workload:"
curl -fsS --noproxy '*' "$SLIPWAY_SIM_URL/_sim/workloads?cluster=demo-ibm"
