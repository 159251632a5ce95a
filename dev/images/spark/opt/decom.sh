#!/bin/bash
# Spark's preStop hook when decommissioning is on: asks the executor to hand over its blocks, and waits for its end.
set -euo pipefail
executor=$(pgrep --oldest --exact java)
kill -s PWR "$executor"
tail --pid="$executor" --follow /dev/null
