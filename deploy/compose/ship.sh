#!/bin/bash
# Pipes the shop's log into Kafka, as a log shipper would.
set -euo pipefail
PATH=/opt/kafka/bin:$PATH
log=/shop/access.log
topic=(--bootstrap-server kafka:9092 --topic access-log)

has_records() { [[ $(kafka-get-offsets.sh "${topic[@]}") =~ :[1-9][0-9]*$ ]]; }

until [[ -e $log ]] && kafka-topics.sh "${topic[@]}" --create --if-not-exists --partitions 1; do sleep 2; done
# After a restart, what the file holds has been sent already.
if has_records; then lines=0; else lines=+1; fi
# The daemon waits for this mark, so that it meets the shop's past as a backlog and not as late lines.
(until has_records; do sleep 1; done; touch /tmp/shipping) &
tail -n "$lines" -F "$log" | kafka-console-producer.sh "${topic[@]}"
