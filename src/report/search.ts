import { WORD_BREAK } from "../formats/search-text.ts";
import type { SqliteFile } from "../system/sqlite-file.ts";
import { parseQuery } from "./query.ts";

/** Titles are scored apart, each against the length of other titles. That score counts this many times. */
const TITLE_WEIGHT = 1.5;
/** A page with ten times the PageRank of another scores 26% more. */
const PAGERANK_EXPONENT = 0.1;
/** The PageRank of a page that nothing links to, where 1 is the average. An old capture of a lost page gets this too. */
const LEAST_STANDING = 0.15;
const SNIPPET_WORDS = 28;
/** A snippet of so many words can still be long, if they are. */
const MAX_SNIPPET_LENGTH = 500;
/** Put around matches. Indexed text holds no control characters of its own. */
const MARK = "\x01";

export interface SearchHit {
  url: string;
  title: string | null;
  /** Of an archived page. */
  timestamp?: string;
  score: number;
  pagerank: number;
  snippet: string;
  /** Where each match starts and ends in `snippet`, in UTF-16 units. */
  highlights: [start: number, end: number][];
}

export interface SearchResult {
  /** The best first, one for each URL. */
  hits: SearchHit[];
  /** How many URLs match. */
  total: number;
  /** No page has every word, so these have only some. */
  isPartial: boolean;
}

interface Match {
  pageId: number;
  score: number;
  pagerank: number;
}

/** BM25, blended with PageRank. */
export function search(file: SqliteFile, typed: string, limit: number): SearchResult {
  const query = parseQuery(typed);
  if (!query) return { hits: [], total: 0, isPartial: false };
  const whole = rankedMatches(file, query.all, query.any);
  const matches = whole.length > 0 ? whole : rankedMatches(file, query.any, query.any);
  const hits = matches.slice(0, limit).map(({ pageId, score, pagerank }): SearchHit => {
    const [[url, title, timestamp, marked]] = file.rows<[string, string | null, string | null, string]>(
      `SELECT url, pages.title, timestamp, snippet(search, 1, ?1, ?1, '…', ${SNIPPET_WORDS})
       FROM search JOIN pages ON pages.id = search.rowid WHERE search MATCH ?2 AND search.rowid = CAST(?3 AS INTEGER)`,
      MARK,
      query.any,
      pageId,
    );
    return { url, title, timestamp: timestamp ?? undefined, score, pagerank, ...toSnippet(marked) };
  });
  return { hits, total: matches.length, isPartial: whole.length === 0 && matches.length > 0 };
}

/** The best capture of each URL that matches, the best first. */
function rankedMatches(file: SqliteFile, inPage: string, inTitle: string): Match[] {
  // SQLite's BM25 is negative. Rows come as one JSON list, which is several times quicker than one by one.
  const rows = file.value<string>(
    `WITH
       scores AS MATERIALIZED (
         SELECT rowid AS id, -bm25(search) AS score, 1 AS is_match FROM search WHERE search MATCH ?1
         UNION ALL
         SELECT rowid, -bm25(title_search) * ${TITLE_WEIGHT}, 0 FROM title_search WHERE title_search MATCH ?2
       ),
       matches AS (SELECT id, sum(score) AS relevance FROM scores GROUP BY id HAVING max(is_match))
     SELECT json_group_array(json_array(id, url_id, relevance, coalesce(pagerank, 0)))
     FROM matches JOIN pages USING (id) LEFT JOIN ranks USING (url_id)`,
    inPage,
    inTitle,
  );
  const size = file.value<number>("SELECT count(*) FROM ranks");
  const matches = (JSON.parse(rows) as number[][]).map(([pageId, urlId, relevance, pagerank]) => {
    const score = relevance * Math.max(LEAST_STANDING, size * pagerank) ** PAGERANK_EXPONENT;
    return { pageId, urlId, score, pagerank };
  });
  const seen = new Set<number>();
  return matches
    .sort((a, b) => b.score - a.score || b.pageId - a.pageId)
    .filter(({ urlId }) => !seen.has(urlId) && seen.add(urlId));
}

function toSnippet(marked: string): Pick<SearchHit, "snippet" | "highlights"> {
  const parts = marked.replaceAll(WORD_BREAK, "").replace(/\s+/g, " ").trim().split(MARK);
  const highlights: SearchHit["highlights"] = [];
  let snippet = "";
  for (const [index, whole] of parts.entries()) {
    const part = whole.length > MAX_SNIPPET_LENGTH ? `${[...whole].slice(0, MAX_SNIPPET_LENGTH).join("")}…` : whole;
    if (index % 2 === 1) highlights.push([snippet.length, snippet.length + part.length]);
    snippet += part;
  }
  return { snippet, highlights };
}
