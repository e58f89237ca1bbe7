import type { Json, JsonObject } from './json.ts';

/** The JSONata subset of the Amazon States Language. A string `{% … %}` is an expression. */
export interface MachineDefinition extends Flow {
  QueryLanguage?: 'JSONata';
  Comment?: string;
  TimeoutSeconds?: number;
}

export interface Flow {
  StartAt: string;
  States: Record<string, State>;
}

export type State = Pass | Task | Choice | Wait | Parallel | MapState | Succeed | Fail;

interface Common {
  Comment?: string;
  QueryLanguage?: 'JSONata';
}

export interface Results {
  Assign?: JsonObject;
  Output?: Json;
}

interface Onward extends Common, Results {
  Next?: string;
  End?: true;
}

interface Guarded extends Onward {
  Retry?: Retrier[];
  Catch?: Catcher[];
}

export interface Retrier {
  ErrorEquals: string[];
  MaxAttempts?: number;
  IntervalSeconds?: number;
  BackoffRate?: number;
  MaxDelaySeconds?: number;
  JitterStrategy?: 'FULL' | 'NONE';
}

export interface Catcher extends Results {
  ErrorEquals: string[];
  Next: string;
}

export interface Pass extends Onward {
  Type: 'Pass';
}

export interface Task extends Guarded {
  Type: 'Task';
  Resource: string;
  Arguments?: Json;
  TimeoutSeconds?: number | string;
  HeartbeatSeconds?: number | string;
}

export interface ChoiceRule extends Results {
  Condition: string | boolean;
  Next: string;
}

export interface Choice extends Common, Results {
  Type: 'Choice';
  Choices: ChoiceRule[];
  Default?: string;
}

export interface Wait extends Onward {
  Type: 'Wait';
  Seconds?: number | string;
  Timestamp?: string;
}

export interface Parallel extends Guarded {
  Type: 'Parallel';
  Arguments?: Json;
  Branches: Flow[];
}

export interface MapState extends Guarded {
  Type: 'Map';
  Label?: string;
  Items?: Json;
  ItemReader?: { Resource: string; ReaderConfig?: { InputType: 'JSONL' }; Arguments: Json };
  ItemSelector?: Json;
  ItemProcessor: Flow & { ProcessorConfig?: { Mode: 'INLINE' | 'DISTRIBUTED'; ExecutionType?: Mode } };
  ResultWriter?: { Resource: string; Arguments: Json };
  MaxConcurrency?: number | string;
  ToleratedFailureCount?: number | string;
  ToleratedFailurePercentage?: number | string;
}

export interface Succeed extends Common {
  Type: 'Succeed';
  Output?: Json;
}

export interface Fail extends Common {
  Type: 'Fail';
  Error?: string;
  Cause?: string;
}

export type Mode = 'STANDARD' | 'EXPRESS';

/** The service integrations that compiled machines use. */
export const RESOURCES = {
  invoke: 'arn:aws:states:::lambda:invoke',
  invokeAndWait: 'arn:aws:states:::lambda:invoke.waitForTaskToken',
  job: 'arn:aws:states:::codebuild:startBuild.sync',
  readItems: 'arn:aws:states:::s3:getObject',
  writeResults: 'arn:aws:states:::s3:putObject',
} as const;
