import { type ResponseHead, redirectOf } from "../formats/http-message.ts";
import type { BodyPlan, OutgoingRequest, Reply } from "../model/fetcher.ts";
import type { Effects, Response } from "../model/outcome.ts";
import { isSafeMethod } from "../model/request.ts";
import { isWorthRetrying } from "../model/retry.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { refererFor } from "./redirect.ts";
import type { Rendering } from "./rendering.ts";
import type { Run } from "./run.ts";
import type { Trip } from "./trip.ts";

const IGNORE: BodyPlan = { kind: "ignore" };

/** How one try of one hop ended. */
export type Attempt =
  | { kind: "skipped" }
  | { kind: "private"; address: string }
  | { kind: "retry" }
  | { kind: "redirect"; reply: Reply; head: ResponseHead; location: string }
  | { kind: "final"; reply: Reply; response: Response };

/** Sends a trip's request in the slot that it was given, between the callbacks that may stop it. */
export async function attempt(trip: Trip, run: Run, dispatcher: Dispatcher, rendering?: Rendering): Promise<Attempt> {
  const { task, method } = trip;
  const { gatekeeper, debug } = run;
  const referer = refererFor(task);
  let headers: Record<string, string> = referer ? { referer } : {};
  if (task.init?.headers) Object.assign(headers, task.init.headers);

  if (gatekeeper.screenRequest && task.role !== "sitemap") {
    const verdict = await gatekeeper.screenRequest(task, headers);
    if (verdict.kind !== "send") dispatcher.giveUp(trip.turn.host);
    if (verdict.kind === "skip") return { kind: "skipped" };
    if (verdict.kind === "fail") return finalAttempt(trip, { failure: verdict.failure });
    headers = verdict.headers;
  }

  const wantsRetry = (reply: Reply): boolean =>
    (task.role === "check" && !trip.needsGet && !reply.isPermanent && (reply.head?.status ?? 500) >= 400) ||
    (isSafeMethod(method) && trip.retriesMade < run.settings.retries && isWorthRetrying(reply));
  let early: Promise<Effects> | undefined;
  let start: Buffer | undefined;
  const plan: OutgoingRequest["plan"] = (head, hangUp) => {
    debug?.event("responseHeaders", task.url, String(head.status));
    if (redirectOf(head) !== undefined || wantsRetry({ head })) return IGNORE;
    if (task.role !== "sitemap")
      early = gatekeeper.screenHeaders?.({ task, status: head.status, headers: head.headers });
    void early?.then(({ isSkipped, failure }) => (isSkipped || failure) && hangUp());
    return gatekeeper.planBody(task, head, (bytes) => {
      start = bytes;
      hangUp();
    });
  };

  debug?.event("request", task.url, method === "GET" ? undefined : method);
  const body = task.init?.body === undefined ? undefined : Buffer.from(task.init.body, "base64");
  let reply = await dispatcher.send(
    trip.turn.host,
    { url: task.url, method, headers, body, plan, mayLeave: trip.turn.isHeld },
    trip.retriesMade,
  );
  if (rendering && !task.role && !(await early)?.isSkipped)
    reply = await rendering.render(task, reply, trip.turn.isHeld);

  const { head, privateAddress } = reply;
  const location = head && redirectOf(head);
  if (privateAddress) return { kind: "private", address: privateAddress };
  if (head && location !== undefined) return { kind: "redirect", reply, head, location };
  if (reply.isWithdrawn || wantsRetry(reply)) return { kind: "retry" };
  return finalAttempt(trip, reply, early && (await early), start);
}

export function finalAttempt(
  { task }: Trip,
  reply: Reply,
  early?: Effects,
  start?: Buffer,
): Attempt & { kind: "final" } {
  const { head, body, spool, failure, timings } = reply;
  const response: Response = { task, status: head?.status ?? null, headers: head?.headers ?? {}, timings };
  if (failure) response.failure = failure;
  else if (body) {
    response.body = body;
    response.coding = response.headers["content-encoding"];
  }
  if (spool) response.spool = spool;
  if (early) response.early = early;
  if (start) response.start = start;
  return { kind: "final", reply, response };
}
