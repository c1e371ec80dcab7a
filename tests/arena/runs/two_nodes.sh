#!/bin/bash
# Runs a command beside a two-node Ray cluster. Start it in new network, mount, UTS and process
# namespaces: no route then leads out, and every Ray process ends when this script does.
# Usage: two_nodes.sh SCRATCH HIDDEN COMMAND...   (the second node cannot see the folder HIDDEN)
set -euo pipefail
scratch=$1 hidden=$2
shift 2
[ $$ = 1 ] && [ -z "$(ip route show)" ] || { echo "not in namespaces of its own" >&2; exit 1; }
export RAY_USAGE_STATS_ENABLED=0 RAY_AUTH_MODE=token
RAY_AUTH_TOKEN=$(cat /proc/sys/kernel/random/uuid)
export RAY_AUTH_TOKEN
node=(--num-cpus=1 --num-gpus=0 --object-store-memory=100000000 --disable-usage-stats)

hostname head
unshare --net --mount --uts sleep infinity &
second=$!
until [ "$(readlink /proc/$second/ns/uts)" != "$(readlink /proc/1/ns/uts)" ]; do sleep 0.05; done
until [ "$(cat /proc/$second/comm)" = sleep ]; do sleep 0.05; done
on_second() { nsenter --target $second --net --mount --uts "$@"; }

ip link add first type veth peer name second netns $second
ip address add 10.77.0.1/24 dev first
ip link set first up
ip link set lo up
on_second ip address add 10.77.0.2/24 dev second
on_second ip link set second up
on_second ip link set lo up
on_second hostname second
on_second mount -t tmpfs none "$hidden"
on_second mount -t tmpfs none "$scratch"

# gRPC's fork handlers now and then abort the server that the head starts for a client.
GRPC_ENABLE_FORK_SUPPORT=0 ray start --head --node-ip-address=10.77.0.1 --port=6379 --include-dashboard=false \
    --temp-dir="$scratch" "${node[@]}" >&2
on_second ray start --address=10.77.0.1:6379 --node-ip-address=10.77.0.2 "${node[@]}" >&2
"$@"
