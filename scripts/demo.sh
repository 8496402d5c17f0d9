#!/usr/bin/env bash
# Runs three relays on loopback, fills a large board, and keeps bots drawing on it until Ctrl+C.
# The keys 1, 2 and 3 kill a relay, or start it again.
# Usage: demo.sh BINARY [flags for `quadboard demo`]. PORT moves the first relay from 8080.
set -euo pipefail

quadboard=$1
shift
[[ $* == *--strokes* ]] || set -- --strokes 1000000 "$@"
port=${PORT:-8080}
names=(library hall lab)

# Settings meant for a real relay must not reach these.
unset "${!QUADBOARD_@}"
folder=$(mktemp -d)
# Each running relay's process, at the index of its name.
relays=()
bots=
finish() {
  kill "${relays[@]}" ${bots:+"$bots"} 2>/dev/null || true
  wait
  rm -rf "$folder"
}
trap finish EXIT
# The line that counts the strokes has no end of its own.
trap 'echo >&2; exit 0' INT TERM

start_relay() {
  local index=$1 other flags=(--edge)
  local name=${names[index]} address=127.0.0.1:$((port + index))
  [[ $name == lab ]] || flags=(--data "$folder/$name")
  for other in "${!names[@]}"; do
    ((other == index)) || flags+=(--peer "127.0.0.1:$((port + 10 + other))")
  done
  "$quadboard" serve --name "$name" "${flags[@]}" \
    --listen "$address" --public-url "http://$address" --cluster-key "$folder/key" \
    --backbone "127.0.0.1:$((port + 10 + index))" --scope host >>"$folder/$name.log" 2>&1 &
  relays[index]=$!
}

# Whether every running relay has all of them, and no other, in its ring.
ring_is_whole() {
  local index status
  for index in "${!relays[@]}"; do
    status=$("$quadboard" status "http://127.0.0.1:$((port + index))" --json 2>/dev/null) || return 1
    [[ $(grep -o '"route"' <<<"$status" | wc -l) -eq ${#relays[@]} ]] || return 1
  done
}

await_ring() {
  local relay deadline=$((SECONDS + 60))
  until ring_is_whole; do
    for relay in "${relays[@]}"; do
      if ! kill -0 "$relay" 2>/dev/null || ((SECONDS > deadline)); then
        cat "$folder"/*.log >&2
        echo "The relays didn't form a ring. If a port is taken, try: make demo PORT=9080" >&2
        exit 1
      fi
    done
    sleep 0.1
  done
}

# In a terminal, it takes the place of the fill's count.
say() {
  [[ ! -t 2 ]] || printf '\r\033[K' >&2
  echo "$*" >&2
}

toggle_relay() {
  local index=$1 running=
  if [[ -z ${relays[index]:-} ]]; then
    say "Starting ${names[index]} again."
    start_relay "$index"
  elif ((index < 2)) && [[ -z ${relays[1 - index]:-} ]]; then
    say "${names[index]} is the last relay with a disk. Press $((2 - index)) to start the other first."
    return
  else
    say "Killing ${names[index]}. Its pages and bots move to another relay."
    { kill -KILL "${relays[index]}" && wait "${relays[index]}"; } 2>/dev/null || true
    unset 'relays[index]'
  fi
  await_ring
  for index in "${!relays[@]}"; do
    running+="${running:+, }${names[index]}"
  done
  say "The ring has closed round $running."
}

"$quadboard" keygen "$folder/key" >/dev/null 2>&1
for index in "${!names[@]}"; do
  start_relay "$index"
done
await_ring

say "Three relays are on ports $port to $((port + 2)). A link works on any of them."
say "Press 1, 2 or 3 to kill library, hall or lab (an edge), and again to bring it back."
say "Ctrl+C stops them all, and the board goes with them."
say
"$quadboard" demo "http://127.0.0.1:$port" "$@" &
bots=$!

# With no bots the command ends once the board is full, and the relays stay.
while true; do
  if [[ -n $bots ]] && ! kill -0 "$bots" 2>/dev/null; then
    wait "$bots"
    bots=
  fi
  if read -r -s -n 1 -t 1 key; then
    [[ $key != [123] ]] || toggle_relay $((key - 1))
  elif (($? == 1)); then
    # The input has ended, or in an old bash the time has run out.
    sleep 0.2
  fi
done
