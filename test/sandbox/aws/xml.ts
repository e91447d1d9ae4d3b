import { XMLParser } from 'fast-xml-parser';

/** A piece of an AWS reply under its names on the wire, with lists as arrays and every value a string. */
export type Item = Record<string, any>;

const isListEntry = (name: string) => name === 'item' || name === 'member';
const parser = new XMLParser({
  parseTagValue: false,
  ignoreDeclaration: true,
  isArray: isListEntry,
  htmlEntities: true,
});

function unwrapLists(node: any): any {
  if (typeof node !== 'object') return node;
  const entries = node.item ?? node.member;
  if (entries) return entries.map(unwrapLists);
  return Object.fromEntries(Object.entries(node).map(([name, child]) => [name, unwrapLists(child)]));
}

/** The children of the root element. */
export const parseXml = (text: string): Item => unwrapLists(Object.values(parser.parse(text))[0] || {});

const bodyParser = new XMLParser({
  parseTagValue: false,
  ignoreDeclaration: true,
  trimValues: false,
  htmlEntities: true,
});

/** The children of a REST request's root element. A lone entry is no array, so read lists with `pluck`. */
export const parseBody = (text: string): Item => Object.values<Item>(bodyParser.parse(text))[0] || {};

/** A list whose entries each take the name of its field, as in the REST APIs. */
export class Repeated {
  constructor(readonly entries: unknown[]) {}
}

export function toXml(node: unknown, entry: 'item' | 'member' = 'member'): string {
  if (Array.isArray(node)) return node.map((child) => toXml({ [entry]: child }, entry)).join('');
  if (typeof node !== 'object' || node === null) {
    return String(node).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  }
  return Object.entries(node)
    .filter(([, child]) => child !== undefined)
    .flatMap(([name, child]) =>
      (child instanceof Repeated ? child.entries : [child]).map((one) => `<${name}>${toXml(one, entry)}</${name}>`),
    )
    .join('');
}

/** Everything at a dotted path, through any lists on the way. An empty element counts as nothing. */
export function pluck(node: unknown, path: string): any[] {
  const step = (nodes: any[], name: string) => nodes.flatMap((parent) => parent?.[name] || []);
  return path.split('.').reduce(step, [node].flat());
}
