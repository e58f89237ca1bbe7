import { toMermaid } from '#console/graph/mermaid.ts';
import { DRAWN_KINDS, graphOf } from '#console/graph/of-definition.ts';
import { compileProject, describeProblems } from '#host/project.ts';
import { hint } from '#loader/problems/hint.ts';
import { CommandError } from '#model/command.ts';
import { findNamed } from '#model/names.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage.argument('<name>', 'a process, taskflow or mapping');
  },
  run([written = ''], options) {
    const { definitions, problems } = compileProject(options);
    const drawn = DRAWN_KINDS.flatMap((kind) => definitions.filter((each) => each.kind === kind));
    const names = drawn.map(({ name }) => name);
    const found = findNamed(written, drawn);
    if (!found)
      throw new CommandError(`There is no process, taskflow or mapping "${written}".${hint(written, names)}`, 2);
    const graph = found.keys && graphOf(found.kind, found.keys);
    if (!graph) throw new CommandError(describeProblems(problems.filter(({ file }) => file === found.site.file.name)));
    const mermaid = toMermaid(graph);
    return { json: { name: found.name, kind: found.kind, mermaid }, text: mermaid };
  },
} satisfies Command;
