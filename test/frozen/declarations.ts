import { fileURLToPath } from "node:url";
import ts from "typescript";

const DIST = fileURLToPath(new URL("../../dist/", import.meta.url));
const { InTypeAlias, MultilineObjectLiterals, NoTruncation } = ts.NodeBuilderFlags;

/** The built declarations, as a user's compiler loads them. */
export function loadDeclarations() {
  const entry = `${DIST}index.d.ts`;
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, strict: true, types: [] });
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true });
  const isOwn = (node: ts.Node) => node.getSourceFile().fileName.startsWith(DIST);
  const resolved = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const library = checker.getSymbolAtLocation(program.getSourceFile(entry) as ts.SourceFile) as ts.Symbol;
  const exported = new Map(checker.getExportsOfModule(library).map((each) => [each.name, resolved(each)]));

  /** A type that is inferred from a schema is written out, so that it reads the same however the schema is built. */
  function writtenOut(node: ts.Declaration) {
    if (!ts.isTypeAliasDeclaration(node) || !nodesIn(node).some(ts.isTypeQueryNode)) return undefined;
    const flags = InTypeAlias | MultilineObjectLiterals | NoTruncation;
    const type = checker.typeToTypeNode(checker.getTypeAtLocation(node), undefined, flags) as ts.TypeNode;
    return ts.factory.createTypeAliasDeclaration(undefined, node.name.text, undefined, type);
  }

  /** The text of every declaration that an export leads to, by name. */
  function reachable() {
    const texts: [string, string][] = [];
    const symbols = new Set(exported.values());
    for (const symbol of symbols) {
      for (const node of symbol.declarations?.filter(isOwn) ?? []) {
        const inferred = writtenOut(node);
        const text = printer.printNode(ts.EmitHint.Unspecified, inferred ?? node, node.getSourceFile());
        texts.push([symbol.name, text.replace(/^(export )?(declare )?/, "")]);
        for (const name of inferred ? [] : nodesIn(node).filter(ts.isIdentifier)) {
          const used = checker.getSymbolAtLocation(name);
          const target = used && resolved(used);
          if (target?.declarations?.some(isTopLevel)) symbols.add(target);
        }
      }
    }
    return texts.sort(([left], [right]) => (left < right ? -1 : 1)).map(([, text]) => text);
  }

  /** Each kind of event, with the names of its fields. */
  function events() {
    const union = checker.getDeclaredTypeOfSymbol(exported.get("JobEvent") as ts.Symbol) as ts.UnionType;
    return union.types.map((event) => {
      const type = checker.getTypeOfSymbol(event.getProperty("type") as ts.Symbol) as ts.StringLiteralType;
      const fields = event
        .getProperties()
        .map(({ name, flags }) => name + (flags & ts.SymbolFlags.Optional ? "?" : ""));
      return `${type.value}: ${fields.sort().join(" ")}`;
    });
  }

  const files = program.getSourceFiles().filter(isOwn);
  const imports = files.flatMap(({ text }) => ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName));
  return {
    exports: [...exported].map(([name, { flags }]) => `${flags & ts.SymbolFlags.Value ? "value" : "type"} ${name}`),
    files: files.map(({ fileName }) => fileName.slice(DIST.length)),
    packages: [...new Set(imports.filter((name) => !name.startsWith(".")))],
    reachable,
    events,
  };
}

function isTopLevel(node: ts.Node) {
  return ts.isVariableDeclaration(node) || (node.parent !== undefined && ts.isSourceFile(node.parent));
}

function nodesIn(node: ts.Node): ts.Node[] {
  const nodes = [node];
  ts.forEachChild(node, (child) => void nodes.push(...nodesIn(child)));
  return nodes;
}
