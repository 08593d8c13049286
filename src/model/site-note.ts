/** What a site database keeps of a page beyond its record. Strings only, since those cross threads fastest. */
export interface SiteNote {
  title?: string;
  /** The title and the text as the full-text index takes them. */
  searchTitle?: string;
  searchText?: string;
  contentHash?: string;
  /** Two lines for each link: its URL, then its text as a JSON string. */
  links?: string;
  /** The page's images, scripts and stylesheets, in the same form. */
  assets?: string;
  /** Where an archived redirect points. A live crawl follows its redirects instead. */
  location?: string;
}
