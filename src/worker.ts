// The entry of a worker thread: it processes the responses that the pool sends.
import { type MessagePort, workerData } from "node:worker_threads";
import type { WorkerReport } from "./engine/worker-pool.ts";
import { mergeHooks } from "./extract/scraper.ts";
import { now } from "./model/clock.ts";
import { messageOf } from "./model/errors.ts";
import type { Settings } from "./model/options.ts";
import type { Outcome, Response } from "./model/outcome.ts";
import { createProcessing, workerCookies } from "./wiring/processing.ts";

const { settings, port } = workerData as { settings: Settings; port: MessagePort };
const report = (message: WorkerReport): void => port.postMessage(message);

let isLoading = true;
const script =
  settings.script &&
  (await (
    await import("./wiring/script.ts")
  ).loadScript(
    settings.script,
    workerCookies(() => isLoading),
  ));
const processResponse = await createProcessing(settings, script ? script.hooks : mergeHooks());
isLoading = false;

let received = 0;
let costMs = 0;
const outcomes: [number, Outcome][] = [];

port.on("message", (responses: Response[]) => {
  const startedAt = now();
  for (const response of responses) {
    const id = received++;
    processResponse(response).then(
      // The tick comes after all the promises that are settled by now, so their outcomes travel together.
      (outcome) =>
        outcomes.push([id, outcome]) === 1 && process.nextTick(() => report({ outcomes: outcomes.splice(0), costMs })),
      (error) => report({ fatal: messageOf(error) }),
    );
  }
  costMs = (now() - startedAt) / responses.length;
});
report({ outcomes: [] });
