import type { z } from 'zod';
import * as files from './api/files.ts';
import * as language from './api/language.ts';
import * as outbox from './api/outbox.ts';
import * as preview from './api/preview.ts';
import * as project from './api/project.ts';
import * as runActions from './api/run-actions.ts';
import * as runs from './api/runs.ts';
import * as sources from './api/sources.ts';
import * as trying from './api/try.ts';

/** Every call, by name. The pages take their types from here. */
export const API = {
  ...project,
  ...language,
  ...sources,
  ...trying,
  ...preview,
  ...runs,
  ...runActions,
  ...outbox,
  ...files,
};

export type CallName = keyof typeof API;
export type InputOf<Name extends CallName> = z.input<(typeof API)[Name]['input']>;
export type ResultOf<Name extends CallName> = Awaited<ReturnType<(typeof API)[Name]['answer']>>;
