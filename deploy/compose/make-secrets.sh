#!/bin/sh
# Writes random secrets to .env, beside this file. Those that are there are kept: the state depends on them.
set -eu
cd "$(dirname "$0")"
umask 077
touch .env
for name in CLICKFLOCK_TOKEN CLICKFLOCK_METRICS_TOKEN CLICKFLOCK_VISITOR_KEY S3_SECRET GRAFANA_PASSWORD; do
    grep -q "^$name=" .env || echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')" >>.env
done
echo "The secrets are in $PWD/.env"
