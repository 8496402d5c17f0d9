#!/usr/bin/env bash
# Runs three relays on loopback, fills a large board, and keeps bots drawing on it until Ctrl+C.
# Usage: demo.sh BINARY [flags for `quadboard demo`]. PORT moves the first relay from 8080.
set -euo pipefail

quadboard=$1
shift
port=${PORT:-8080}
names=(library hall lab)

# Settings meant for a real relay must not reach these.
unset "${!QUADBOARD_@}"
folder=$(mktemp -d)
started=()
finish() {
  kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$folder"
}
trap finish EXIT
trap 'exit 0' INT TERM

"$quadboard" keygen "$folder/key" >/dev/null 2>&1
for index in "${!names[@]}"; do
  name=${names[index]}
  address=127.0.0.1:$((port + index))
  storage=(--data "$folder/$name")
  [[ $name != lab ]] || storage=(--edge)
  "$quadboard" serve --name "$name" "${storage[@]}" \
    --listen "$address" --public-url "http://$address" --cluster-key "$folder/key" \
    --backbone "127.0.0.1:$((port + 10 + index))" --peer "127.0.0.1:$((port + 10))" --scope host \
    >"$folder/$name.log" 2>&1 &
  started+=($!)
done

ring_is_whole() {
  local status
  status=$("$quadboard" status "http://127.0.0.1:$port" --json 2>/dev/null) || return 1
  [[ $(grep -o '"route"' <<<"$status" | wc -l) -eq ${#names[@]} ]]
}
until ring_is_whole; do
  for relay in "${started[@]}"; do
    if ! kill -0 "$relay" 2>/dev/null || ((SECONDS > 60)); then
      cat "$folder"/*.log >&2
      echo "The relays didn't start. If a port is taken, try: make demo PORT=9080" >&2
      exit 1
    fi
  done
  sleep 0.2
done

echo "Three relays are on ports $port to $((port + 2)). The last is an edge. A link works on any of them." >&2
echo "They and the board go when you press Ctrl+C." >&2
"$quadboard" demo "http://127.0.0.1:$port" "$@" &
started+=($!)
wait $!
wait
