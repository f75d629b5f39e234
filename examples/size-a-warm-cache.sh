#!/bin/sh
# Starts the server that $1 names, warms it with made-up traffic, and sizes it while that goes on.
# On a server of your own, the last line is all that you need.
set -eu
folder=$(mktemp -d)
"$1" --port 0 --unixsocket "$folder/socket" --save '' --dir "$folder" > /dev/null &
server=$!
sleep 1
bench load "unix://$folder/socket" --workload cache-aside --rate 8000 --duration 2m --quiet > /dev/null 2>&1 &
traffic=$!
trap 'kill $traffic; wait $traffic || true; kill $server; wait $server; rm -r "$folder"' EXIT
sleep 40
bench size "cache=unix://$folder/socket" --duration 15s --maxmemory 4mb,6mb,8mb --goal-hit-ratio 0.85
