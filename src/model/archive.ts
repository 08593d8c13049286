import type { Json } from "./json.ts";
import type { Settings } from "./options.ts";
import type { Response } from "./outcome.ts";

/** A page in an archive. */
export interface Capture {
  url: string;
  /** The pattern, or the host, that page limits and progress count it under. */
  site: string;
  /** The label of the request that fetched it, where the archive knows. */
  label?: string;
  /** The file or listing that it is part of. */
  stream: string;
  /** Given back on a resume, once this capture and all before it are committed: where `stream` goes on. */
  position: Json;
  /** Called at most once, and only if the page is wanted. It resolves whatever goes wrong with this one capture. */
  load(): Promise<Omit<Response, "task"> | undefined>;
}

export interface ArchiveContext {
  settings: Settings;
  /** The last committed position of each stream. */
  positions: Readonly<Record<string, Json | undefined>>;
  /** Aborted when no more captures will be taken. Loads that have begun are still awaited. */
  stopped: AbortSignal;
  /** Aborted when those loads are not wanted either. */
  aborted: AbortSignal;
  /** Whether the site has all the pages that its limit allows, so that its listing can end. */
  isSiteFull(site: string): boolean;
  /** Says that no more captures of the site will be yielded. */
  endSite(site: string): void;
  /** Says how many captures the site has, once that is known. */
  setTotal(site: string, total: number): void;
  /** Tells the user something that leaves the job whole. */
  warn(message: string): void;
  /** Tells the user that part of the archive could not be read. The job goes on, and ends as incomplete. */
  reportProblem(message: string): void;
}

/** Pages that were fetched before. Unlike a frontier, an archive does not grow as it is read. */
export interface Archive {
  /** A state file resumes only the archive with the same identity. */
  readonly identity: Json;
  /** How many captures may be loading at once. */
  readonly maxLoading: number;
  /** Throws a UsageError if the archive cannot be read at all. */
  captures(context: ArchiveContext): AsyncIterable<Capture>;
  /** Called when the last load has ended. */
  close?(): Promise<void>;
}
