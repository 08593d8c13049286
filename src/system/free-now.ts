import { MessageChannel } from "node:worker_threads";

/** Smaller buffers are not worth the call. */
const MIN_BYTES = 16 * 1024;

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees the memory behind a buffer, by transferring it to a closed port. Left to the garbage collector, pages pile up
 * until they force a full collection, and each new one lands in memory that the processor has not cached.
 */
export function freeNow(bytes: Uint8Array): void {
  // A small part of its memory may be a slice of a pool that others use.
  const isAlone = bytes.length > bytes.buffer.byteLength / 2;
  if (isAlone && bytes.length >= MIN_BYTES) nowhere.postMessage(null, [bytes.buffer as ArrayBuffer]);
}
