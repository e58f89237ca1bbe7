import type { DatabaseSpec } from './database.ts';
import type { FilesSpec, SftpSpec } from './files.ts';
import type { ServiceSpec } from './service.ts';

export interface ConnectionBase {
  readonly name: string;
  /** Its steps run inside the environment's network. */
  readonly private: boolean;
}

export type ConnectionSpec = ServiceSpec | FilesSpec | SftpSpec | DatabaseSpec;
