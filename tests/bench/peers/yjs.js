// One document, used as a careful Yjs app would. Ink under the pen is its writer's awareness state,
// and a finished stroke is one plain value in a map, with its points packed.

import { getYDoc, setupWSConnection } from "@y/websocket-server/utils";
import * as decoding from "lib0/decoding";
import * as encoding from "lib0/encoding";
import { Awareness, applyAwarenessUpdate, encodeAwarenessUpdate } from "y-protocols/awareness";
import * as sync from "y-protocols/sync";
import * as Y from "yjs";

const [SYNC, AWARENESS] = [0, 1];
const STYLE = { color: "#1e1e1e", width: 2 };
const STEPS_PER_UNIT = 4;

function message(kind, write) {
  const encoder = encoding.createEncoder();
  encoding.writeVarUint(encoder, kind);
  write(encoder);
  return encoding.toUint8Array(encoder);
}

/** Each coordinate as its difference from the last point's, which takes a byte. */
function pack(stroke) {
  const encoder = encoding.createEncoder();
  for (let at = 0; at < stroke.length; at++) {
    encoding.writeVarInt(encoder, (stroke[at] - (stroke[at - 2] ?? 0)) * STEPS_PER_UNIT);
  }
  return encoding.toUint8Array(encoder);
}

function unpack(bytes, most = Infinity) {
  const [decoder, stroke] = [decoding.createDecoder(bytes), []];
  while (stroke.length < most && decoding.hasContent(decoder)) {
    stroke.push((stroke.at(-2) ?? 0) + decoding.readVarInt(decoder) / STEPS_PER_UNIT);
  }
  return stroke;
}

const store = (doc, id, stroke) =>
  doc.getMap("strokes").set(id, { ...STYLE, points: pack(stroke) });

export const greeting = message(SYNC, (encoder) => sync.writeSyncStep1(encoder, new Y.Doc()));

export function room(strokes) {
  const doc = getYDoc("board");
  let count = 0;
  doc.transact(() => {
    for (const stroke of strokes) store(doc, `0-${count++}`, stroke);
  });
  return setupWSConnection;
}

export function pen() {
  const doc = new Y.Doc();
  const awareness = new Awareness(doc);
  let latest;
  doc.on("update", (update) => {
    latest = update;
  });
  return (id, stroke, complete) => {
    // Readers prefer the stored stroke, so no message is spent on clearing the live one.
    if (complete) {
      store(doc, id, stroke);
      return message(SYNC, (encoder) => sync.writeUpdate(encoder, latest));
    }
    // Awareness is JSON, and each state replaces the last.
    awareness.setLocalState({ id, ...STYLE, points: Buffer.from(pack(stroke)).toString("base64") });
    const update = encodeAwarenessUpdate(awareness, [doc.clientID]);
    return message(AWARENESS, (encoder) => encoding.writeVarUint8Array(encoder, update));
  };
}

export function reader() {
  const doc = new Y.Doc();
  const [strokes, awareness, live] = [doc.getMap("strokes"), new Awareness(doc), new Map()];
  const points = (id) => strokes.get(id)?.points ?? live.get(id);
  let changed = [];
  strokes.observe((event) => {
    changed = [...event.keysChanged];
  });
  awareness.on("change", ({ added, updated }) => {
    const states = [...added, ...updated].map((client) => awareness.getStates().get(client));
    for (const { id, points } of states) live.set(id, Buffer.from(points, "base64"));
    changed = states.map((state) => state.id);
  });
  return {
    take(bytes) {
      changed = [];
      const decoder = decoding.createDecoder(bytes);
      if (decoding.readVarUint(decoder) === SYNC) {
        sync.readSyncMessage(decoder, encoding.createEncoder(), doc, null);
      } else {
        applyAwarenessUpdate(awareness, decoding.readVarUint8Array(decoder), null);
      }
      return changed;
    },
    start: (id) => unpack(points(id), 2),
    stroke: (id) => unpack(points(id)),
    isFinished: (id) => strokes.has(id),
  };
}
