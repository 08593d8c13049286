import {
  type AnyNode,
  type ChildNode,
  Comment,
  Document,
  type Element,
  type ParentNode,
  ProcessingInstruction,
  type Text,
} from "domhandler";
import type { html, Token, TreeAdapter, TreeAdapterTypeMap } from "parse5";
import { ContentError } from "../content-error.ts";
import { emptyAttributes, LazyElement, LazyText } from "./nodes.ts";
import { Tokenizer } from "./tokenizer.ts";

/** Browsers put deeper elements beside their parent, which also keeps recursive walks within the stack. */
const MAX_DEPTH = 512;
const MAX_ELEMENTS = 1_000_000;
const ELEMENT_WEIGHT = 16;

export type NodeTypes = TreeAdapterTypeMap<
  AnyNode,
  ParentNode,
  ChildNode,
  Document,
  Document,
  Element,
  Comment,
  Text,
  Element,
  ProcessingInstruction
>;

/** Stands for the attributes of the tag that the tokenizer has just passed, which are then read on demand. */
export const UNREAD_ATTRIBUTES: Token.Attribute[] = [];

type TagAttributes = Token.Attribute[] & { size?: number; offset?: number };

/** The attributes of a tag that may be reopened later, by when the tokenizer has moved on. */
export function tagAttributes(list: TagAttributes, { nameEnd, position }: Tokenizer, isRead: boolean): TagAttributes {
  list.size = position - nameEnd;
  list.offset = isRead ? undefined : nameEnd;
  return list;
}

const qualifiedName = ({ prefix, name }: Token.Attribute): string => (prefix ? `${prefix}:${name}` : name);

/** The part of parse5's adapter that its tree builder calls when it keeps no source locations. */
export class NodeFactory implements Partial<TreeAdapter<NodeTypes>> {
  /** About how many bytes of markup the elements so far stand for. */
  weight = 0;
  #elementCount = 0;
  #openCount = 0;
  readonly #tokenizer: Tokenizer;
  readonly #attributeReader: Tokenizer;

  constructor(tokenizer: Tokenizer) {
    this.#tokenizer = tokenizer;
    this.#attributeReader = new Tokenizer(tokenizer.bytes);
  }

  createDocument(): Document {
    return new Document([]);
  }

  createDocumentFragment(): Document {
    return new Document([]);
  }

  createCommentNode(data: string): Comment {
    return new Comment(data);
  }

  createElement(name: string, namespace: html.NS, list: TagAttributes): Element {
    this.weight += ELEMENT_WEIGHT + (list.size ?? 0);
    if (++this.#elementCount > MAX_ELEMENTS)
      throw new ContentError("too-large", `the page has over ${MAX_ELEMENTS} elements`);
    const offset = list === UNREAD_ATTRIBUTES ? this.#tokenizer.nameEnd : list.offset;
    const element = new LazyElement(name, namespace, offset ?? emptyAttributes(), this.#attributeReader);
    if (offset === undefined) this.adoptAttributes(element, list);
    return element;
  }

  adoptAttributes({ attribs }: Element, list: Token.Attribute[]): void {
    for (const attribute of list) attribs[qualifiedName(attribute)] ??= attribute.value;
  }

  onItemPush(): void {
    this.#openCount++;
  }

  onItemPop(): void {
    this.#openCount--;
  }

  appendChild(intended: ParentNode, node: ChildNode): void {
    const isTooDeep = this.#openCount >= MAX_DEPTH && node instanceof LazyElement;
    // A template's content is a level of its own below the template.
    const parent = (isTooDeep && (intended.type === "root" ? intended.parent : intended)?.parent) || intended;
    const { children } = parent;
    if (children.length > 0) {
      node.prev = children[children.length - 1];
      node.prev.next = node;
    }
    node.parent = parent;
    children.push(node);
  }

  insertBefore(parent: ParentNode, node: ChildNode, reference: ChildNode): void {
    parent.children.splice(parent.children.lastIndexOf(reference), 0, node);
    node.parent = parent;
    node.prev = reference.prev;
    node.next = reference;
    if (node.prev) node.prev.next = node;
    reference.prev = node;
  }

  detachNode(node: ChildNode): void {
    if (!node.parent) return;
    node.parent.children.splice(node.parent.children.lastIndexOf(node), 1);
    if (node.prev) node.prev.next = node.next;
    if (node.next) node.next.prev = node.prev;
    node.parent = node.prev = node.next = null;
  }

  insertText(parent: ParentNode, text: string): void {
    const last = parent.lastChild;
    if (last instanceof LazyText) last.data += text;
    else this.appendChild(parent, new LazyText(text));
  }

  insertTextBefore(parent: ParentNode, text: string, reference: ChildNode): void {
    if (reference.prev instanceof LazyText) reference.prev.data += text;
    else this.insertBefore(parent, new LazyText(text), reference);
  }

  setTemplateContent(template: Element, content: Document): void {
    this.appendChild(template, content);
  }

  getTemplateContent(template: Element): Document {
    return template.children[0] as Document;
  }

  setDocumentType(document: Document, name: string, publicId: string, systemId: string): void {
    const doctype = new ProcessingInstruction("!doctype", `!DOCTYPE ${name}`);
    this.appendChild(
      document,
      Object.assign(doctype, { "x-name": name, "x-publicId": publicId, "x-systemId": systemId }),
    );
  }

  setDocumentMode(document: Document, mode: html.DOCUMENT_MODE): void {
    document["x-mode"] = mode;
  }

  getDocumentMode(document: Document): html.DOCUMENT_MODE {
    return document["x-mode"] as html.DOCUMENT_MODE;
  }

  getChildNodes(node: ParentNode): ChildNode[] {
    return node.children;
  }

  getParentNode(node: AnyNode): ParentNode | null {
    return node.parent;
  }

  getAttrList(element: Element): Token.Attribute[] {
    return element.attributes;
  }

  getTagName(element: Element): string {
    return element.name;
  }

  getNamespaceURI(element: Element): html.NS {
    return element.namespace as html.NS;
  }
}
