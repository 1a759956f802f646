import { bullets, paragraphs } from './text.ts';

/** How a repository wants its pull requests. */
export interface Conventions {
  /** Newest first. */
  titles: string[];
  /** The contributing guide's path. */
  guide: string | undefined;
  template: { path: string; text: string } | undefined;
  otherTemplates: string[];
}

export const DESCRIBE_WHOLE =
  'If you changed files, "title" and "summary" replace the pull request\'s title and description, so make them tell of the whole change as it is now. If you changed none, leave "title" empty and both stay; to change either all the same, give both.';

export function conventionsSection({ titles, guide, template, otherTemplates }: Conventions): string {
  return paragraphs(
    '## The pull request',
    'In your result, "title" is its title and the commit\'s subject, and "summary" is its description, in Markdown. Control links the Issue and adds its own evidence.',
    guide && `Follow the contributing guide, ${guide}.`,
    titles.length > 0 && `Write the title in the style of the latest ones:\n${bullets(titles)}`,
    template && `Fill in the template, ${template.path}, and tick only what is true:\n\n${template.text}`,
    !template && otherTemplates.length > 0 && `Fill in the template that fits, of these: ${otherTemplates.join(', ')}.`,
  );
}

/** For someone else's pull request. */
export function commitSection({ titles, guide }: Conventions): string {
  return paragraphs(
    '## Your commit',
    'In your result, "title" is its subject and "summary" says why. You cannot change the pull request\'s title or description.',
    guide && `Follow the contributing guide, ${guide}.`,
    titles.length > 0 && `Write the subject in the style of the latest ones:\n${bullets(titles)}`,
  );
}
