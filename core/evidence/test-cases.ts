// Finds the tests in a file by how they are declared and indented, which works across languages and on broken code.

export interface TestCase {
  name: string;
  /** With its decorators. */
  text: string;
  /** By a mark on it, on a group around it or on its file, or because `.only` is on another. */
  isSkipped: boolean;
}

interface Declaration {
  name: string;
  isGroup: boolean;
  start: number;
  end: number;
  indent: number;
}

const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?`;
const SLASH_COMMENTS = new RegExp(
  String.raw`(${QUOTED}|\x60(?:\\.|[^\x60\\])*\x60?|\\.)|//.*|(?<!\w)/\*[^]*?(?:\*/|$)`,
  'g',
);
const HASH_COMMENTS = new RegExp(String.raw`"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|(${QUOTED})|(?<!\S)#.*`, 'g');
const HAS_HASH_COMMENTS = /\.(py|sh|bash|bats|rb|exs)$|(^|\/)[^./]+$/;

/** `test.each(TABLE)` and `test.skipIf(CONDITION)` have an argument list or a template before the title. */
const BEFORE_TITLE = String.raw`(?:\.\w+)*?(?:\.(?:each|for|skipIf|runIf)(?:\([^]{0,4000}?\)|\x60[^\x60]*\x60))?`;
const TITLE = String.raw`(?<quote>['"\x60])(?<title>(?:\\.|(?!\k<quote>)[^\\\n]){0,500})\k<quote>`;
const DECLARATION = new RegExp(
  [
    String.raw`(?:(?<![\w.$'"\x60])|(?<=\bt\.))[xf]?(?:it|test|(?<group>describe|suite|context))${BEFORE_TITLE}(?:\(\s*| )${TITLE}`,
    String.raw`\b(?:def|func|function) (?<function>[Tt]est\w*)\(`,
    String.raw`\bclass (?<class>\w*Test\w*)`,
    String.raw`^(?<shell>test\w*) ?\(\) ?\{`,
  ].join('|'),
  'gm',
);

const SKIP =
  /^(?:x(?:it|test|describe|context)|(?:it|test|describe|suite|context)(?:\.\w+)*?\.(?:skip|todo|fails|failing|skipIf|runIf))\b|^[\w.]+\(\s*(['"`]).*?\1,\s*\{[^}]*\b(?:skip|todo)\s*:(?!\s*false)|\b(?:t|ctx|context|this)\.(?:[sS]kip\w*|todo)\(|(?<!marks=\[?pytest\.)\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|@(?:unittest\.)?(?:skip\w*|expectedFailure)\b|\bskipTest\(|\b__test__ = False/;
const ONLY = /^(?:f(?:it|describe)|(?:it|test|describe|suite|context)(?:\.\w+)*?\.only)\b/;
const LEAVES_AT_ONCE = /^[^\n]*?(?:\{|:\n)\s*return\b[ \t]*(?:;|\n)/;

export function withoutComments(path: string, text: string): string {
  return text.replaceAll('\r\n', '\n').replace(HAS_HASH_COMMENTS.test(path) ? HASH_COMMENTS : SLASH_COMMENTS, '$1');
}

export function findTestCases(path: string, source: string): TestCase[] {
  const code = withoutComments(path, source);
  const declarations = [...code.matchAll(DECLARATION)].map((match) => declarationAt(code, match));
  const texts = declarations.map(({ start, end }, index) =>
    code.slice(start, Math.min(end, declarations[index + 1]?.start ?? end)).trimEnd(),
  );
  const isFileSkipped = code.split('\n').some((line) => /^(?:pytest|__test__)/.test(line) && SKIP.test(line));
  const hasOnly = texts.some((text) => ONLY.test(text));

  const cases: TestCase[] = [];
  let around: { indent: number; isSkipped: boolean; isChosen: boolean }[] = [];
  for (const [index, { name, isGroup, indent }] of declarations.entries()) {
    const text = texts[index] ?? '';
    const own = { indent, isSkipped: SKIP.test(text) || LEAVES_AT_ONCE.test(text), isChosen: ONLY.test(text) };
    around = [...around.filter((outer) => outer.indent < indent), own];
    const isLeftOut = hasOnly && !around.some(({ isChosen }) => isChosen);
    if (!isGroup) cases.push({ name, text, isSkipped: isFileSkipped || isLeftOut || around.some((a) => a.isSkipped) });
  }
  return cases;
}

function declarationAt(code: string, { index, groups = {} }: RegExpExecArray): Declaration {
  const name = groups.title ?? groups.function ?? groups.class ?? groups.shell ?? '';
  const lineStart = code.lastIndexOf('\n', index - 1) + 1;
  const indent = code.slice(lineStart, index + 1).search(/\S/);
  const start = groups.title === undefined ? startOfDecorators(code, lineStart, indent) : index;
  return {
    name,
    isGroup: (groups.group ?? groups.class) !== undefined,
    start,
    end: endOfBlock(code, index, indent),
    indent,
  };
}

/** At the first later line that is not indented further, unless that closes a bracket. */
function endOfBlock(code: string, from: number, indent: number): number {
  const nextLine = new RegExp(String.raw`\n[ \t]{0,${indent}}[^\s)\]}\x60]`, 'g');
  nextLine.lastIndex = from;
  return nextLine.exec(code)?.index ?? code.length;
}

/** A decorator's arguments may take several lines, which are indented further or close a bracket. */
function startOfDecorators(code: string, lineStart: number, indent: number): number {
  let start = lineStart;
  for (let end = lineStart; end > 1; ) {
    const from = code.lastIndexOf('\n', end - 2) + 1;
    const line = code.slice(from, end);
    const first = line.search(/\S/);
    if (first === indent && line[first] === '@') start = from;
    else if (first < indent || (first === indent && !/[)\]]/.test(line[first] ?? ''))) break;
    end = from;
  }
  return start;
}
