// One room. A stroke is a draw shape, and its writer sends the diffs that tldraw's client would.

import {
  applyObjectDiff,
  DEFAULT_INITIAL_SNAPSHOT,
  diffRecord,
  getTlsyncProtocolVersion,
  InMemorySyncStorage,
  TLSocketRoom,
} from "@tldraw/sync-core";
import { b64Vecs, createTLSchema } from "@tldraw/tlschema";

const PREFIX = "shape:";
const WITHOUT_PRESSURE = 2;

function shape(id, stroke, isComplete) {
  const [x, y] = stroke;
  const points = [];
  for (let at = 0; at < stroke.length; at += 2) {
    points.push({ x: stroke[at] - x, y: stroke[at + 1] - y });
  }
  const path = b64Vecs.encodePoints(points, WITHOUT_PRESSURE);
  return {
    ...{ id: PREFIX + id, typeName: "shape", type: "draw", parentId: "page:page", index: "a1" },
    ...{ x, y, rotation: 0, isLocked: false, opacity: 1, meta: {} },
    props: {
      ...{ color: "black", fill: "none", dash: "draw", size: "m", scale: 1, scaleX: 1, scaleY: 1 },
      ...{ isComplete, isClosed: false, isPen: false },
      segments: [{ type: "free", path, dim: WITHOUT_PRESSURE }],
    },
  };
}

export const greeting = JSON.stringify({
  type: "connect",
  connectRequestId: "bench",
  lastServerClock: -1,
  protocolVersion: getTlsyncProtocolVersion(),
  schema: createTLSchema().serialize(),
});

export function room(strokes) {
  const documents = [...DEFAULT_INITIAL_SNAPSHOT.documents];
  let count = 0;
  for (const stroke of strokes) {
    documents.push({ state: shape(`0-${count++}`, stroke, true), lastChangedClock: 0 });
  }
  const storage = new InMemorySyncStorage({ snapshot: { ...DEFAULT_INITIAL_SNAPSHOT, documents } });
  // With a long timeout, viewers need send it no pings.
  const room = new TLSocketRoom({ storage, clientTimeout: 3_600_000 });
  return (socket) => room.handleSocketConnect({ sessionId: String(count++), socket });
}

export function pen() {
  let [last, clientClock] = [undefined, 0];
  return (id, stroke, complete) => {
    const next = shape(id, stroke, complete);
    const change = last?.id === next.id ? ["patch", diffRecord(last, next)] : ["put", next];
    last = next;
    return JSON.stringify({
      type: "push",
      clientClock: clientClock++,
      diff: { [next.id]: change },
    });
  };
}

export function reader() {
  const shapes = new Map();
  return {
    take(bytes) {
      const message = JSON.parse(bytes);
      const changed = [];
      for (const { diff } of message.data ?? [message]) {
        for (const key in diff) {
          if (!key.startsWith(PREFIX)) continue;
          const [id, [kind, value]] = [key.slice(PREFIX.length), diff[key]];
          shapes.set(id, kind === "put" ? value : applyObjectDiff(shapes.get(id), value));
          changed.push(id);
        }
      }
      return changed;
    },
    isFinished: (id) => shapes.get(id).props.isComplete,
    start: (id) => [shapes.get(id).x, shapes.get(id).y],
    stroke(id) {
      const { x, y, props } = shapes.get(id);
      const points = props.segments.flatMap(({ path, dim }) => b64Vecs.decodePoints(path, dim));
      return points.flatMap((point) => [x + point.x, y + point.y]);
    },
  };
}
