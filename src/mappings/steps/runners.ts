import type { StepKind } from '#model/mapping-steps.ts';
import type { RunStep } from '../task/work.ts';
import { aggregate } from './aggregate/run.ts';
import { derive } from './derive/run.ts';
import { distinct } from './distinct/run.ts';
import { filter } from './filter/run.ts';
import { java } from './java/run.ts';
import { join } from './join/run.ts';
import { lookup } from './lookup/run.ts';
import { mask } from './mask/run.ts';
import { normalize } from './normalize/run.ts';
import { procedure } from './procedure/run.ts';
import { rank } from './rank/run.ts';
import { read } from './read/run.ts';
import { rename } from './rename/run.ts';
import { route } from './route/run.ts';
import { script } from './script/run.ts';
import { sequence } from './sequence/run.ts';
import { sort } from './sort/run.ts';
import { todo } from './todo/run.ts';
import { union } from './union/run.ts';
import { write } from './write/run.ts';

export const RUN_STEP: { readonly [Kind in StepKind]: RunStep<Kind> } = {
  read,
  derive,
  filter,
  route,
  lookup,
  join,
  aggregate,
  sort,
  distinct,
  union,
  rank,
  normalize,
  sequence,
  procedure,
  java,
  script,
  mask,
  rename,
  write,
  todo,
};
