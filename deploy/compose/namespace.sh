#!/bin/sh
# Makes $TEMPORAL_NAMESPACE unless it exists, and ends once it can be used. It runs at every start.
set -eu

for _ in $(seq 60); do
  # The server opens its port before it serves, and learns of a new namespace a little after it is made.
  temporal workflow count --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 720h || sleep 2
done
echo "The namespace $TEMPORAL_NAMESPACE at $TEMPORAL_ADDRESS did not become usable" >&2
exit 1
