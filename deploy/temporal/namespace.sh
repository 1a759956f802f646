#!/bin/sh
# Creates $TEMPORAL_NAMESPACE at $TEMPORAL_ADDRESS unless it exists, and ends once it can be used.
set -eu

ask() { temporal "$@" --address "$TEMPORAL_ADDRESS" --namespace "$TEMPORAL_NAMESPACE"; }

for _ in $(seq 60); do
  # The server's port opens before it answers, and its caches learn of a new namespace some seconds late.
  ask workflow count >/dev/null 2>&1 && exit
  ask operator namespace describe >/dev/null 2>&1 || ask operator namespace create --retention 720h || true
  sleep 2
done
echo "The namespace $TEMPORAL_NAMESPACE at $TEMPORAL_ADDRESS did not become usable." >&2
exit 1
