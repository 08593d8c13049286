import type { Document, Element } from "domhandler";
import type { Parser, Token, TokenHandler, TreeAdapter } from "parse5";
import { lazyPackage } from "../lazy-package.ts";
import { LazyText } from "./nodes.ts";
import {
  CDATA,
  COMMENT,
  characters,
  DOCTYPE,
  decodeReferences,
  END_OF_INPUT,
  END_TAG,
  rawText,
  START_TAG,
  Tokenizer,
} from "./tokenizer.ts";
import { NodeFactory, type NodeTypes, UNREAD_ATTRIBUTES } from "./tree-adapter.ts";

type Parse5 = typeof import("parse5");
// parse5 marks `Parser` as internal. So its version is pinned, and the tests compare our trees with its own.
const loadParse5 = lazyPackage<Parse5>("parse5");

/** The HTML tags whose attributes the tree builder reads, or copies when it reopens an element. */
const NEEDS_ATTRIBUTES = new Set(
  "html body input svg math a b big code em font i nobr s small strike strong tt u".split(" "),
);
/** Misnested formatting tags are reopened in every block. Past this many elements per tag, they no longer are. */
const MAX_ELEMENTS_PER_TAG = 4;
const SPARE_ELEMENTS = 10_000;

/** The tree that a browser with scripts off builds from these UTF-8 bytes. */
export function buildTree(bytes: Buffer): Document {
  return new TreeBuilder(bytes).build();
}

/** Feeds parse5's tree builder from our tokenizer. */
class TreeBuilder {
  readonly #parse5 = loadParse5();
  readonly #tokenizer: Tokenizer;
  readonly #factory: NodeFactory;
  readonly #parser: Parser<NodeTypes>;
  #tagCount = 0;

  constructor(bytes: Buffer) {
    this.#tokenizer = new Tokenizer(bytes);
    this.#factory = new NodeFactory(this.#tokenizer);
    const treeAdapter = this.#factory as Partial<TreeAdapter<NodeTypes>> as TreeAdapter<NodeTypes>;
    this.#parser = new this.#parse5.Parser({ treeAdapter, scriptingEnabled: false });
  }

  build(): Document {
    const tokenizer = this.#tokenizer;
    const parser = this.#parser;
    const { bytes } = tokenizer;
    const { TokenType } = this.#parse5.Token;
    for (;;) {
      const markup = tokenizer.next(parser.tokenizer.inForeignNode);
      const { textStart, textEnd, start, end } = tokenizer;
      if (textStart < textEnd) this.#text(decodeReferences(characters(bytes, textStart, textEnd)));

      if (markup === START_TAG) this.#startTag();
      else if (markup === END_TAG) parser.onEndTag(this.#tagToken(TokenType.END_TAG, UNREAD_ATTRIBUTES));
      else if (markup === COMMENT)
        parser.onComment({ type: TokenType.COMMENT, data: rawText(bytes, start, end), location: null });
      else if (markup === CDATA) this.#text(characters(bytes, start, end));
      else if (markup === DOCTYPE) this.#doctype(characters(bytes, start, end));
      else if (markup === END_OF_INPUT) break;
    }
    parser.onEof({ type: TokenType.EOF, location: null });
    return parser.document;
  }

  /** A page has one doctype, and its grammar is long: parse5's own tokenizer reads it. */
  #doctype(text: string): void {
    const handler: Partial<TokenHandler> = {
      onDoctype: (token: Token.DoctypeToken) => this.#parser.onDoctype(token),
      onEof: () => {},
    };
    new this.#parse5.Tokenizer({}, handler as TokenHandler).write(text, true);
  }

  #tagToken(type: Token.TagToken["type"], attrs: Token.Attribute[]): Token.TagToken {
    const { name, isSelfClosing } = this.#tokenizer;
    if (name.tagId < 0) name.tagId = this.#parse5.html.getTagID(name.text);
    return {
      type,
      tagName: name.text,
      tagID: name.tagId,
      attrs,
      selfClosing: isSelfClosing,
      ackSelfClosing: false,
      location: null,
    };
  }

  #startTag(): void {
    const parser = this.#parser;
    const needsAttributes = parser.tokenizer.inForeignNode || NEEDS_ATTRIBUTES.has(this.#tokenizer.name.text);
    if (this.#factory.elementCount > ++this.#tagCount * MAX_ELEMENTS_PER_TAG + SPARE_ELEMENTS) {
      parser.activeFormattingElements.clearToLastMarker();
    }
    parser.onStartTag(
      this.#tagToken(this.#parse5.Token.TokenType.START_TAG, needsAttributes ? this.#attributes() : UNREAD_ATTRIBUTES),
    );
    if (parser.tokenizer.state !== this.#parse5.TokenizerMode.DATA) this.#rawText();
  }

  #attributes(): Token.Attribute[] {
    const list: Token.Attribute[] = [];
    this.#tokenizer.forEachAttribute((name, value) => list.push({ name, value }));
    const names = new Set<string>();
    return list.length < 2 ? list : list.filter(({ name }) => !names.has(name) && names.add(name));
  }

  #rawText(): void {
    const tokenizer = this.#tokenizer;
    const parser = this.#parser;
    const { DATA, RCDATA, PLAINTEXT } = this.#parse5.TokenizerMode;
    const { state } = parser.tokenizer;
    parser.tokenizer.state = DATA;
    tokenizer.skipRawText();
    const { bytes, start, end } = tokenizer;
    if (start === end) return;
    if (state === RCDATA) this.#text(decodeReferences(rawText(bytes, start, end)));
    else if (state === PLAINTEXT) this.#text(rawText(bytes, start, end));
    else this.#factory.appendChild(parser.openElements.current as Element, new LazyText(bytes.subarray(start, end)));
  }

  /** The tree builder wants whitespace, NULs and other characters apart, but in a body it treats them alike. */
  #text(text: string): void {
    const parser = this.#parser;
    const { IN_BODY, IN_CELL } = this.#parse5.InsertionMode;
    const isInBody = parser.insertionMode === IN_BODY || parser.insertionMode === IN_CELL;
    if (isInBody && !parser.skipNextNewLine && text !== "" && !text.includes("\0")) this.#run(text);
    else for (const run of text.match(/[ \n\r\t\f]+|\0+|[^ \n\r\t\f\0]+/g) ?? []) this.#run(run);
  }

  #run(chars: string): void {
    const parser = this.#parser;
    const { CHARACTER, NULL_CHARACTER, WHITESPACE_CHARACTER } = this.#parse5.Token.TokenType;
    if (chars.charCodeAt(0) === 0) parser.onNullCharacter({ type: NULL_CHARACTER, chars, location: null });
    else if (/[^ \n\r\t\f]/.test(chars)) parser.onCharacter({ type: CHARACTER, chars, location: null });
    else parser.onWhitespaceCharacter({ type: WHITESPACE_CHARACTER, chars, location: null });
  }
}
