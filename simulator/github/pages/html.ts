import { escape as escapeHtml } from 'es-toolkit';

/** HTML that is safe to send. Anything else that goes into a page is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | null | undefined | Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  return content || content === 0 ? escapeHtml(String(content)) : '';
}

/** Put every attribute's value in quotes. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + sourceOf(contents[index])).join(''));
}

export function joined(contents: Content[], separator: string): Content[] {
  return contents.filter(Boolean).map((content, index) => [index > 0 && separator, content]);
}
