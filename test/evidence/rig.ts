import { useActivities } from '../activities/rig.ts';
import { done, run, turns } from '../world/scripts.ts';
import { PROJECTS } from './projects.ts';

/** Gives each case a repository of its own, as one that is merged changes it. */
export function useCases(cases) {
  const repoOf = (title) => `acme/case-${cases.findIndex(([each]) => each === title)}`;
  const world = useActivities({
    repos: Object.fromEntries(cases.map(([title, project]) => [repoOf(title), PROJECTS[project]])),
  });
  return (title, command) =>
    world.label('Fix the total', {
      repo: repoOf(title),
      agent: turns([run(command), done()], [done('It has to be so.')]),
    });
}
