import { posix } from 'node:path';
import type { Conventions } from '../../core/wording/conventions.ts';
import { clip, oneLine } from '../../core/wording/text.ts';
import { git } from './git.ts';

const RECENT_TITLES = 10;
const MAX_TEMPLATE = 10_000;
const IN_USUAL_PLACE = '^(\\.github/|docs/)?';
const TEMPLATE = new RegExp(`${IN_USUAL_PLACE}pull_request_template(\\.\\w+)?$`, 'i');
const TEMPLATE_CHOICE = new RegExp(`${IN_USUAL_PLACE}pull_request_template/[^/]+$`, 'i');
const GUIDE = new RegExp(`${IN_USUAL_PLACE}contributing(\\.\\w+)?$`, 'i');

/** The titles come from the branch's history, as the author of a merged pull request can still edit its own. */
export async function readConventions(folder: string, commit: string): Promise<Conventions> {
  const places = ['.', '.github/', 'docs/'].flatMap((place) =>
    ['PULL_REQUEST_TEMPLATE/', 'pull_request_template/'].map((inner) => posix.join(place, inner)).concat(place),
  );
  const [listing, log] = await Promise.all([
    git(folder, ['ls-tree', '-z', commit, '--', ...places]),
    git(folder, ['log', '-z', '--first-parent', `-${RECENT_TITLES}`, '--format=%B', commit, '--']),
  ]);
  // In GitHub's order: .github/, the root, docs/.
  const files = [...listing.matchAll(/100\d+ blob (\w+)\t([^\0]*)\0/g)]
    .map(([, blob = '', path = '']) => ({ blob, path }))
    .sort((a, b) => Number(a.path.startsWith('docs/')) - Number(b.path.startsWith('docs/')));
  const template = files.find(({ path }) => TEMPLATE.test(path));
  return {
    titles: log.split('\0').map(titleIn).filter(Boolean),
    guide: files.find(({ path }) => GUIDE.test(path))?.path,
    template: template && {
      path: template.path,
      text: clip(await git(folder, ['cat-file', 'blob', template.blob]), MAX_TEMPLATE),
    },
    otherTemplates: files.map(({ path }) => path).filter((path) => TEMPLATE_CHOICE.test(path)),
  };
}

/** A merge commit has the pull request's title in its body, and a squash adds the number. */
function titleIn(message: string): string {
  const [subject = '', , body = ''] = message.split('\n');
  return oneLine(subject.startsWith('Merge pull request #') ? body : subject.replace(/ \(#\d+\)$/, ''), 200);
}
