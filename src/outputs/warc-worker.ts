import { parentPort } from "node:worker_threads";
import { encodeBatch, type WarcBatch } from "./warc-records.ts";

// The thread on which WARC records are made, hashed and compressed. It answers each batch with its bytes.

parentPort?.on("message", async (batch: WarcBatch) => {
  const members = await encodeBatch(batch);
  // Not from Node's pool, which cannot be transferred.
  const bytes = Buffer.allocUnsafeSlow(members.reduce((sum, member) => sum + member.length, 0));
  let filled = 0;
  for (const member of members) filled += member.copy(bytes, filled);
  parentPort?.postMessage(bytes, [bytes.buffer]);
});
