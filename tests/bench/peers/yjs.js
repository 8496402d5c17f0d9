// One document. A stroke is a map with an array of numbers, which its writer appends to.

import { getYDoc, setupWSConnection } from "@y/websocket-server/utils";
import * as decoding from "lib0/decoding";
import * as encoding from "lib0/encoding";
import * as sync from "y-protocols/sync";
import * as Y from "yjs";

const SYNC = 0;

function syncMessage(write) {
  const encoder = encoding.createEncoder();
  encoding.writeVarUint(encoder, SYNC);
  write(encoder);
  return encoding.toUint8Array(encoder);
}

function extend(doc, id, stroke) {
  const strokes = doc.getMap("strokes");
  if (!strokes.has(id)) {
    const style = Object.entries({ color: "#1e1e1e", width: 2 });
    strokes.set(id, new Y.Map([...style, ["points", new Y.Array()]]));
  }
  const points = strokes.get(id).get("points");
  points.push(stroke.slice(points.length));
}

export const greeting = syncMessage((encoder) => sync.writeSyncStep1(encoder, new Y.Doc()));

export function room(strokes) {
  const doc = getYDoc("board");
  let count = 0;
  doc.transact(() => {
    for (const stroke of strokes) extend(doc, `0-${count++}`, stroke);
  });
  return setupWSConnection;
}

export function pen() {
  const doc = new Y.Doc();
  let latest;
  doc.on("update", (update) => {
    latest = update;
  });
  return (id, stroke) => {
    doc.transact(() => extend(doc, id, stroke));
    return syncMessage((encoder) => sync.writeUpdate(encoder, latest));
  };
}

export function reader() {
  const doc = new Y.Doc();
  const strokes = doc.getMap("strokes");
  const points = (id) => strokes.get(id).get("points");
  let changed = [];
  strokes.observeDeep((events) => {
    changed = events.flatMap((event) => event.path[0] ?? [...event.keysChanged]);
  });
  return {
    take(message) {
      changed = [];
      const decoder = decoding.createDecoder(message);
      if (decoding.readVarUint(decoder) === SYNC) {
        sync.readSyncMessage(decoder, encoding.createEncoder(), doc, null);
      }
      return changed;
    },
    start: (id) => points(id).slice(0, 2),
    stroke: (id) => points(id).toArray(),
  };
}
