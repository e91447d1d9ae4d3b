import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SyntaxKind } from 'typescript/ast';
import { API } from 'typescript/sync';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface SdkCall {
  /** `@aws-sdk/client-ec2` */
  sdk: string;
  /** `DescribeVpcs` */
  operation: string;
  file: string;
  /** Only a kind's deleting methods lead to it, so `plan` never makes it. */
  onlyInDeletion: boolean;
}

/** A top-level declaration, or one of the methods that only a deletion runs. */
interface Unit {
  name?: string;
  file: string;
  deletes?: boolean;
  identifiers: any[];
}

const DELETING_METHODS = ['remove', 'removeTogether', 'prepare', 'secure', 'untag'];

function unitsIn(source, file: string): Unit[] {
  const units: Unit[] = [];
  const open = (node, traits: Partial<Unit>) => {
    const unit = { file, identifiers: [], ...traits };
    units.push(unit);
    node.forEachChild((child) => void visit(child, unit));
  };
  const visit = (node, unit: Unit) => {
    const isNamed = node.kind === SyntaxKind.MethodDeclaration || node.kind === SyntaxKind.PropertyAssignment;
    if (isNamed && DELETING_METHODS.includes(node.name.text)) open(node, { deletes: true });
    else if (node.kind === SyntaxKind.Identifier) unit.identifiers.push(node);
    else node.forEachChild((child) => void visit(child, unit));
  };
  for (const statement of source.statements) {
    if (statement.kind === SyntaxKind.ImportDeclaration) continue;
    open(statement, { name: (statement.declarationList?.declarations[0] ?? statement).name?.text });
  }
  return units;
}

/** Goes by names, and so errs towards what `plan` needs. */
function isOnlyInDeletion(unit: Unit, units: Unit[], asked = new Set<Unit>()): boolean {
  if (unit.deletes || asked.has(unit)) return true;
  asked.add(unit);
  const users = units.filter((other) => other !== unit && other.identifiers.some(({ text }) => text === unit.name));
  return users.length > 0 && users.every((user) => isOnlyInDeletion(user, units, asked));
}

const isMember = (node) => node.parent.kind === SyntaxKind.PropertyAccessExpression && node.parent.name === node;
const isCalled = (node) => node.parent.parent.expression === node.parent;

/** Asks only about likely names, and for all at once, which is several times as fast. */
function symbolsOf(checker, identifiers: any[]): [identifier: any, symbol: any][] {
  const methods = identifiers.filter((node) => isMember(node) && (isCalled(node) || /^[a-z]+[A-Z]/.test(node.text)));
  // By their types, since they may have been taken from a dynamic import.
  const helpers = identifiers.filter(({ text }) => /^(paginate|waitUntil)|Command$/.test(text));
  const symbols = [
    ...checker.getSymbolAtLocation(methods),
    ...checker.getTypeAtLocation(helpers).map((type) => type.getSymbol()),
  ];
  return [...methods, ...helpers].map((node, index) => [node, symbols[index]]);
}

/** Knows a client's method, a paginator and a command by where its type is declared. */
function operationOf(symbol): Pick<SdkCall, 'sdk' | 'operation'> | undefined {
  const declaration = symbol?.declarations[0];
  const [, sdk, path] = /\/(@aws-sdk\/client-[^/]+|@azure\/arm-[^/]+)\/(.*)/.exec(declaration?.path ?? '') ?? [];
  if (!sdk) return undefined;
  if (path!.includes('/waiters/')) throw new Error(`Teach this reader which operation ${path} polls`);
  const operation =
    declaration.kind === SyntaxKind.MethodSignature
      ? symbol.name[0].toUpperCase() + symbol.name.slice(1)
      : (/\/pagination\/(\w+)Paginator\./.exec(path!) ?? /^(\w+)Command$/.exec(symbol.name))?.[1];
  return operation && { sdk, operation };
}

/** Every operation of a cloud's SDK that the product's source can call, as the compiler sees it. */
export function readSdkCalls(): SdkCall[] {
  const api = new API({ cwd: ROOT });
  try {
    const { program, checker } = api.createSnapshot({ openProjects: [`${ROOT}tsconfig.json`] }).getProjects()[0]!;
    const units = program
      .getSourceFileNames()
      .filter((path) => !path.includes('/node_modules/') && path.startsWith(ROOT))
      .map((path) => program.getSourceFile(path)!)
      .filter(({ fileName, text }) => fileName.startsWith(`${ROOT}activities/`) || /@aws-sdk|@azure/.test(text))
      .flatMap((source) => unitsIn(source, relative(ROOT, source.fileName)));
    const unitOf = new Map(units.flatMap((unit) => unit.identifiers.map((node) => [node, unit])));
    return symbolsOf(checker, [...unitOf.keys()]).flatMap(([node, symbol]) => {
      const [found, unit] = [operationOf(symbol), unitOf.get(node)!];
      return found ? [{ ...found, file: unit.file, onlyInDeletion: isOnlyInDeletion(unit, units) }] : [];
    });
  } finally {
    api.close();
  }
}
