import { isDeepStrictEqual } from 'node:util';
import type { Catalog } from '#compiler/catalog.ts';
import { compile } from '#compiler/compile.ts';
import { diskWith } from '#host/project.ts';
import type { Definition } from '#loader/load.ts';
import type { Options } from '#model/command.ts';
import type { Machine } from '#model/manifest.ts';
import { pathAt, readDocuments } from '../edit/read.ts';
import type { YamlPath } from '../graph/graph.ts';
import { inProject, type ProjectProblem, problemsOf } from './outline.ts';
import { yamlFilePath } from './sources.ts';
import { type Completion, fieldWords, type Vocabulary, vocabularyOf } from './vocabulary.ts';

export interface DraftProblem extends ProjectProblem {
  /** Set if it is in the document that is being edited. */
  readonly path?: YamlPath;
}

/** The fields that formulas see, from this line on. */
interface FieldScope {
  readonly line: number;
  readonly fields: readonly Completion[];
}

export interface DraftCheck {
  /** The problems of the whole project, as it would be after a save. */
  readonly problems: readonly DraftProblem[];
  readonly scopes: readonly FieldScope[];
  readonly vocabulary: Vocabulary;
  /** Absent while the definition has errors, or if it is not one that runs. */
  readonly compiled?: { readonly reason?: string; readonly machines: Readonly<Record<string, Machine>> };
}

interface Draft {
  readonly file: string;
  readonly text: string;
  /** Which of the file's documents is being edited. */
  readonly document?: number;
}

/** Compiles the project as it would be if the file held this text. Nothing is written. */
export function checkDraft({ file, text, document: index = -1 }: Draft, { project, env }: Options): DraftCheck {
  const absolute = yamlFilePath(project, file);
  const scopes: FieldScope[] = [];
  const compilation = compile({
    dir: project,
    environment: env,
    host: diskWith(absolute, text),
    onStep(site, fields) {
      if (site.file.path !== absolute) return;
      const ownFirst = fields.toSorted((a, b) => Number(a.name.startsWith('run.')) - Number(b.name.startsWith('run.')));
      scopes.push({ line: site.line, fields: ownFirst.flatMap(({ name, type }) => fieldWords(name, type)) });
    },
  });

  const document = readDocuments(text)[index]?.document;
  const own = compilation.definitions.find(
    ({ site }) => site.file.path === absolute && site.document.range?.[0] === document?.range[0],
  );
  const problems = problemsOf(compilation, project).map((problem): DraftProblem => {
    if (!document || !own?.site.spansLine(problem.line) || problem.file !== inProject(project, absolute))
      return problem;
    const offset = (own.site.file.lines.lineStarts[problem.line - 1] ?? 0) + problem.column - 1;
    return { ...problem, path: pathAt(text, document, offset) };
  });
  const isSound = own && !problems.some(({ path, severity }) => path && severity === 'error');
  return {
    problems,
    scopes: scopes
      .sort((a, b) => a.line - b.line)
      .filter(({ fields }, at) => !isDeepStrictEqual(fields, scopes[at - 1]?.fields)),
    vocabulary: vocabularyOf(compilation.catalog),
    compiled: isSound ? compiledOf(own, compilation.catalog) : undefined,
  };
}

function compiledOf({ kind, name }: Definition, { processes, tasks }: Catalog): DraftCheck['compiled'] {
  const process = kind === 'process' || kind === 'taskflow' ? processes.get(name) : undefined;
  if (process) return { reason: process.process.modeReason, machines: process.machines };
  const task = kind === 'mapping' || kind === 'task' ? tasks.get(name) : undefined;
  return task && { machines: { [task.task.machine]: task.machine } };
}
