// An outline of a command, a script or a Makefile: enough to tell which files it names, and to what end.

import { posix } from 'node:path';

export interface SimpleCommand {
  /** After wrappers such as `npx`, and for an interpreter its script or module. */
  program: string;
  /** The wrappers and the interpreter. */
  launchers: string[];
  args: string[];
  /** Another command judges its output, so it may be what is being checked. */
  isObserved: boolean;
}

const SUBSTITUTION = /[$<]\(([^()]*)\)|`([^`]*)`/g;
const JUDGES_INPUT = /^\s*(grep|diff|cmp|jq)\b/;
const KEYWORD_OR_VARIABLE = /^(if|then|else|do|while|!|exec|time|\w+=.*)$/;
const WRAPPER = /^(env|cross-env|timeout|xargs|npx|bunx|c8|nyc|uv|poetry|pipenv|bundle|coverage)$/;
const INTERPRETER = /^(sh|bash|dash|zsh|\.|source|node|tsx|ts-node|deno|python[\d.]*|ruby|perl|php)$/;
/** The interpreter only reads the file, or its argument is code. */
const RUNS_NO_FILE = /^(--check|-n|-c|-e|-p|--eval|--test|--run)$/;
const TAKES_VALUE = /^(-r|--require|--import|--loader|-o|-W|-X)$/;

export function outline(text: string): SimpleCommand[] {
  const joined = text.replace(/\\\r?\n/g, ' ').replace(/(?<!\S)#.*/g, '');
  const inner = [...joined.matchAll(SUBSTITUTION)].flatMap(([, first, second]) => split(first ?? second ?? '', true));
  return [...split(joined.replace(SUBSTITUTION, ' _ '), false), ...inner];
}

function split(text: string, isInner: boolean): SimpleCommand[] {
  return text.split(/[;&\n(){}]+|\|\|/).flatMap((pipeline) => {
    const parts = pipeline.split('|');
    return parts.flatMap((part, index) => {
      const isObserved = isInner || parts.slice(index + 1).some((later) => JUDGES_INPUT.test(later));
      const words = part.replace(/^\s*[@+-]+/, '').match(/[^\s'"<>]+/g) ?? [];
      return words.length > 0 ? { ...findProgram(words), isObserved } : [];
    });
  });
}

function findProgram(words: string[]): Omit<SimpleCommand, 'isObserved'> {
  const launchers: string[] = [];
  for (const [index, word] of words.entries()) {
    const name = posix.basename(word);
    const isOption = launchers.length > 0 && (/^(-|\d|run$)/.test(word) || TAKES_VALUE.test(words[index - 1] ?? ''));
    if (KEYWORD_OR_VARIABLE.test(word) || isOption) continue;
    const next = words.slice(index + 1);
    const options = next.slice(0, next.findIndex((each) => !each.startsWith('-')) >>> 0);
    const isLauncher =
      WRAPPER.test(name) || (INTERPRETER.test(name) && !options.some((each) => RUNS_NO_FILE.test(each)));
    if (!isLauncher) return { program: word, launchers, args: words.toSpliced(index, 1) };
    launchers.push(name);
  }
  return { program: '', launchers, args: words };
}
